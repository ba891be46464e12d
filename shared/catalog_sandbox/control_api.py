"""/sandbox/*: the controls of StandIns, over HTTP."""

import base64
import json
import re
from typing import Annotated, Any, Literal

from flask import Blueprint, Flask, current_app, request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from werkzeug import Response
from werkzeug.exceptions import (
    BadGateway,
    BadRequest,
    Forbidden,
    GatewayTimeout,
    HTTPException,
    UnprocessableEntity,
)

from catalog_sandbox.errors import NotSettled, SandboxError
from catalog_sandbox.estate_file import parse_json
from catalog_sandbox.gate import Fault
from catalog_sandbox.stand_ins import COUNTED_CALLS, PLATFORM_CALLS, StandIns

LARGEST_REQUEST = 256 * 1024 * 1024
OWN_HOST = re.compile(r"(?i)(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")

Json = dict[str, Any]
controls = Blueprint("controls", __name__, url_prefix="/sandbox")


def _known_call(call: str) -> str:
    if call not in (known := (*COUNTED_CALLS, *PLATFORM_CALLS)):
        raise ValueError(f"{call!r} is not one of {', '.join(known)}")
    return call


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class FaultRule(Input):
    call: Annotated[str, AfterValidator(_known_call)]
    status: int = Field(ge=400, le=599)
    rate: float = Field(1, ge=0, le=1)
    path: str | None = Field(None, min_length=1)
    lands: bool = False
    hang_ms: float = Field(0, ge=0, le=600_000)


class Table(Input):
    path: str


class Tick(Input):
    job: Literal["poll", "repair"]


class Announcing(Input):
    announce: bool = True
    editor: str | None = Field(None, alias="as", max_length=254, pattern=r"^[^@\s]+@[^@\s]+$")


class Settling(Input):
    timeout: float = Field(3600, gt=0, le=86_400)


def control_api(stand_ins: StandIns) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.extensions["stand_ins"] = stand_ins
    app.json.sort_keys = False  # type: ignore[attr-defined]  # The order of a table's columns means something.
    app.before_request(_refuse_other_sites)
    app.register_blueprint(controls)
    app.register_error_handler(HTTPException, problem)
    app.register_error_handler(ValidationError, _invalid)
    app.register_error_handler(ValueError, lambda error: problem(UnprocessableEntity(str(error))))
    app.register_error_handler(NotSettled, lambda error: problem(GatewayTimeout(str(error))))
    return app


def problem(error: HTTPException, **members: object) -> Response:
    """RFC 9457 problem details."""
    response = error.get_response()
    details = {"type": "about:blank", "title": error.name, "status": error.code, "detail": error.description}
    return Response(json.dumps(details | members), error.code, response.headers, "application/problem+json")


@controls.get("/estate")
def get_estate() -> Json:
    return _stand_ins().estate()


@controls.patch("/estate")
def patch_estate() -> Json:
    how = _announcing()
    return {"published": _stand_ins().patch(_body(), how.announce, how.editor)}


@controls.post("/recreate")
def recreate() -> Json:
    how = _announcing()
    return {"published": _stand_ins().recreate(Table.model_validate(_body()).path, how.announce, how.editor)}


@controls.post("/publish")
def publish() -> Json:
    return {"message_id": _stand_ins().publish(request.get_data())}


@controls.post("/tick")
def tick() -> Json:
    job = Tick.model_validate(_body()).job
    try:
        answer = _stand_ins().tick(job)
    except (OSError, SandboxError) as error:
        raise BadGateway(f"The worker gave no answer: {error}") from error
    return {"status": answer.status, "body": answer.body.decode(errors="replace")}


@controls.post("/settle")
def settle() -> Json:
    _stand_ins().settle(timeout=Settling.model_validate(request.args.to_dict()).timeout)
    return {}


@controls.put("/faults")
def put_faults() -> list[Json]:
    rules = [rule.model_dump() for rule in TypeAdapter(list[FaultRule]).validate_python(_body())]
    _stand_ins().gate.set_faults(Fault(**rule) for rule in rules)
    return rules


@controls.get("/calls")
def get_calls() -> Json:
    return _stand_ins().calls()


@controls.delete("/calls")
def zero_calls() -> Json:
    _stand_ins().gate.zero_counts()
    return {}


@controls.get("/refusals")
def get_refusals() -> Json:
    return _stand_ins().gate.refusals()


@controls.get("/environment")
def get_environment() -> Json:
    return _stand_ins().environment()


@controls.get("/dead-letters")
def get_dead_letters() -> Json:
    messages = [
        {"message_id": message.id, "data": base64.b64encode(message.data).decode(), "attributes": message.attributes}
        for message in _stand_ins().pubsub.dead_letters()
    ]
    return {"messages": messages}


@controls.post("/dead-letters/replay")
def replay_dead_letters() -> Json:
    return {"published": _stand_ins().pubsub.replay_dead_letters()}


def _stand_ins() -> StandIns:
    stand_ins: StandIns = current_app.extensions["stand_ins"]
    return stand_ins


def _announcing() -> Announcing:
    return Announcing.model_validate(request.args.to_dict())


def _body() -> Any:
    try:
        return parse_json(request.get_data())
    except ValueError as error:
        raise BadRequest(f"The body is not JSON: {error}") from error


def _refuse_other_sites() -> None:
    """Any web page can make a browser send requests to loopback, or point its own name there."""
    host = request.headers.get("Host", "")
    if not OWN_HOST.fullmatch(host):
        raise Forbidden("The sandbox answers only to 127.0.0.1 and localhost.")
    own_origin = request.headers.get("Origin") in (None, f"http://{host}")
    own_site = request.headers.get("Sec-Fetch-Site") in (None, "same-origin", "none")
    if request.method not in ("GET", "HEAD") and not (own_origin and own_site):
        raise Forbidden("The sandbox takes no writes from other sites.")


def _invalid(error: ValidationError) -> Response:
    errors = [{"at": ".".join(map(str, each["loc"])) or "body", "message": each["msg"]} for each in error.errors()]
    detail = "; ".join(f"{each['at']}: {each['message']}" for each in errors)
    return problem(UnprocessableEntity(detail), errors=errors)

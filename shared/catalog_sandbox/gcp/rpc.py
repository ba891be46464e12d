"""What the gRPC stand-ins share: refusals, handlers on raw protobuf messages, and paging."""

import zlib
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, Protocol, TypeVar

import grpc
from grpc import StatusCode

from catalog_sandbox.gate import Failed
from catalog_sandbox.grpc_codes import CODES

Message = Any
"""A raw protobuf message: several times cheaper than its proto-plus wrapper, but without type stubs."""

_MAX_REQUEST_BYTES = 2_000_000


class Refused(Exception):
    def __init__(self, code: StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def invalid(message: str) -> Refused:
    return Refused(StatusCode.INVALID_ARGUMENT, message)


def not_found(name: str) -> Refused:
    return Refused(StatusCode.NOT_FOUND, f"Resource '{name}' was not found")


def denied(permission: str, name: str) -> Refused:
    message = f"Permission '{permission}' denied on resource '{name}' (or it may not exist)."
    return Refused(StatusCode.PERMISSION_DENIED, message)


class Serve(Protocol):
    def __call__(self, call: str, answer: Callable[[], Any], paths: Collection[str] = (), location: str = "") -> Any:
        """Passes the gate, then runs `answer` with the world to itself."""


class Methods:
    """One service's methods. Each names the kind of call it is, and says which tables and location it is about."""

    def __init__(self, serve: Serve, service: str) -> None:
        self._serve = serve
        self._service = service
        self._handlers: dict[str, grpc.RpcMethodHandler[Any, Any]] = {}

    def add(
        self,
        method: str,
        request_type: Any,
        call: str,
        answer: Callable[[Message], Any],
        about: Callable[[Message], tuple[Collection[str], str]],
        *,
        streams: bool = False,
    ) -> None:
        def checked(request: Message) -> Any:
            if request.ByteSize() > _MAX_REQUEST_BYTES:
                raise invalid(f"Request payload size exceeds the limit: {_MAX_REQUEST_BYTES} bytes.")
            return answer(request)

        def handle(request: Message, context: grpc.ServicerContext) -> Any:
            with aborting(context, call):
                result = self._serve(call, lambda: checked(request), *about(request))
                return iter(result) if streams else result

        handler = grpc.unary_stream_rpc_method_handler if streams else grpc.unary_unary_rpc_method_handler
        self._handlers[method] = handler(handle, request_type.FromString, lambda reply: reply.SerializeToString())

    def handler(self) -> grpc.GenericRpcHandler:
        return grpc.method_handlers_generic_handler(self._service, self._handlers)


@contextmanager
def aborting(context: grpc.ServicerContext, call: str) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        # The message travels in a trailer, and clients drop trailers of over 8 KB.
        context.abort(refusal.code, str(refusal)[:800])
    except Failed as failure:
        quota = f"Quota exceeded for quota metric '{call}' and limit 'requests per minute per user per region'."
        detail = quota if failure.over_quota else str(failure)
        context.abort(CODES.get(failure.status, StatusCode.UNKNOWN), detail)


class Numbered(Protocol):
    @property
    def serial(self) -> int: ...


N = TypeVar("N", bound=Numbered)


def page(
    items: Sequence[N], request: Message, default: int, most: int, wanted: Callable[[N], bool] = lambda _: True
) -> tuple[list[N], str]:
    """One page of items that are in order of their serials, and the token for the next."""
    if request.page_size < 0:
        raise invalid("page_size must not be negative.")
    size = min(request.page_size or default, most)
    query = _fingerprint(request)
    issued_for, _, last = request.page_token.partition("-")
    if request.page_token and not (issued_for == query and last.isdecimal()):
        raise invalid("The page token is invalid, or was issued for a request with other parameters.")
    start = bisect_right(items, int(last), key=lambda item: item.serial) if last else 0
    found = list(islice(filter(wanted, (items[at] for at in range(start, len(items)))), size + 1))
    return found[:size], f"{query}-{found[size - 1].serial}" if len(found) > size else ""


def _fingerprint(request: Message) -> str:
    query = type(request)()
    query.CopyFrom(request)
    query.ClearField("page_token")
    query.ClearField("page_size")
    return f"{zlib.crc32(query.SerializeToString(deterministic=True)):08x}"


def set_time(timestamp: Message, seconds: float) -> None:
    timestamp.seconds, micros = divmod(round(seconds * 1_000_000), 1_000_000)
    timestamp.nanos = micros * 1000

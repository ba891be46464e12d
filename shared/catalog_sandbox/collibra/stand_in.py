"""Joins the estate, the two APIs and the gate."""

import gc
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from email.utils import formatdate
from typing import Any

from catalog_sandbox.collibra import auth, estate, graph, rest
from catalog_sandbox.collibra.editor import Editor
from catalog_sandbox.collibra.patch_plan import plan
from catalog_sandbox.collibra.patching import Patcher
from catalog_sandbox.collibra.timeouts import Timeouts
from catalog_sandbox.collibra.wire import Call, Exchange, Handler, Refused, Request, Response, Server
from catalog_sandbox.collibra.world import World
from catalog_sandbox.gate import Failed, Gate

TOKEN_PATH = "/rest/oauth/v2/token"


class CollibraStandIn:
    def __init__(self, gate: Gate) -> None:
        self.graphql_enabled = True
        """Some instances have no Knowledge Graph API, and answer 404."""
        self.clock_offset = 0.0
        """Seconds by which its clock is ahead of everybody else's. That clock dates its history and its answers."""
        self.sends_date = True
        """A proxy may drop the `Date` header."""
        self.timeouts = Timeouts()
        self.observers: list[Callable[[Exchange], None]] = []
        """Called with each request and its answer, just before that is sent."""
        self._gate = gate
        self._lock = threading.RLock()
        self._world = World(self._now)
        self.quirks = self._world.quirks
        self._accounts = auth.Accounts(lambda: gate.now())
        self._rest = rest.Rest(self._world)
        self._server: Server | None = None

    def start(self) -> None:
        self._server = Server(Handler, self._answer)

    def stop(self) -> None:
        if self._server:
            self._server.stop()
            self._server = None

    @property
    def url(self) -> str:
        if self._server is None:
            raise RuntimeError("The Collibra stand-in has no URL until it is started.")
        return f"http://127.0.0.1:{self._server.port}"

    @property
    def credentials(self) -> dict[str, str]:
        return {"client_id": auth.CLIENT_ID, "client_secret": self._accounts.client_secret}

    @property
    def basic_credentials(self) -> dict[str, str]:
        return {"username": auth.USER_NAME, "password": self._accounts.password}

    def rotate_secret(self) -> None:
        self._accounts.rotate()

    def remove_relation_types(self, *public_ids: str) -> None:
        """Not every instance has each built-in one. No relation may be of these types."""
        with self._lock:
            for public_id in public_ids:
                del self._world.relation_types[public_id]

    def record(self) -> list[Exchange]:
        """A list that gains every exchange from now on."""
        exchanges: list[Exchange] = []
        self.observers.append(exchanges.append)
        return exchanges

    def load(self, whole_estate: Mapping[str, Any]) -> list[str]:
        with _collector_paused():
            return self._apply(whole_estate, user_name=None)

    def patch(self, merge_patch: Mapping[str, Any], editor: str | None = None) -> list[str]:
        """Returns the IDs of the assets and terms that it added, changed or removed."""
        return self._apply(merge_patch, user_name=editor or "steward")

    def comment(self, full_name: str) -> None:
        """Leaves an activity in the asset's history that changes nothing in it."""
        with self._lock:
            Editor(self._world, "steward").comment(self._world.assets[full_name])

    def export(self) -> dict[str, Any]:
        with self._lock:
            return {"collibra": estate.export(self._world)}

    def _apply(self, merge_patch: Mapping[str, Any], user_name: str | None) -> list[str]:
        with self._lock:
            planned = plan(self._world, merge_patch.get("collibra", {}))
            editor = Editor(self._world, user_name)
            Patcher(editor, planned).apply()
            return list(editor.changed)

    def _now(self) -> float:
        return self._gate.now() + self.clock_offset

    def _answer(self, request: Request) -> Response:
        response = self._accounts.issue_token(request) if request.path == TOKEN_PATH else self._counted(request)
        if self.sends_date:
            date = formatdate(self._now() + self.quirks.date_header_error, usegmt=True)
            response = replace(response, headers={**response.headers, "Date": date})
        for observer in self.observers:
            observer(Exchange(request, response))
        return response

    def _counted(self, request: Request) -> Response:
        kind = "collibra.read" if request.method == "GET" or request.path == graph.PATH else "collibra.write"
        call = self._understand(request)

        def answer() -> Any:
            with self._lock:
                return call.answer()

        try:
            return self.timeouts.applied_to(request, Response(200, self._gate.serve(kind, answer, call.paths)))
        except Refused as refusal:
            return refusal.response
        except Failed as failure:
            return Refused(failure.status, "injectedFault", str(failure)).response

    def _understand(self, request: Request) -> Call:
        try:
            self._accounts.check(request)
            with self._lock:
                return self._route(request)
        except Refused as refusal:
            return _refusing(refusal)

    def _route(self, request: Request) -> Call:
        if request.path.startswith(rest.BASE):
            return self._rest.route(request)
        if request.path != graph.PATH or not self.graphql_enabled:
            raise Refused(404, "notFound", f"Nothing is served at {request.path}.")
        if request.method != "POST":
            raise Refused(405, "methodNotAllowed", "Send queries by POST.")
        return graph.prepare(self._world, request.json(), self.quirks)


def _refusing(refusal: Refused) -> Call:
    """A refused request passes the gate too, so that it is counted and delayed like any other."""

    def refuse() -> None:
        raise refusal

    return Call(refuse)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes millions of objects and no garbage, and the collector would walk them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > 100_000:
            # One walk is due in any case: better now than in the middle of a timed request.
            gc.collect()
        if was_enabled:
            gc.enable()

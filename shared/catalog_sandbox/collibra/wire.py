"""HTTP/1.1 on loopback."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs, urlsplit

from catalog_sandbox.platform.loopback_server import LoopbackServer


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, list[str]]
    headers: Mapping[str, str]
    """By lower-case name."""
    body: bytes

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    def json(self) -> dict[str, Any]:
        if self.content_type != "application/json":
            raise Refused(415, "unsupportedMediaType", "The body must be application/json.")
        try:
            body = json.loads(self.body)
        except ValueError as error:
            raise Refused(400, "jsonParseError", f"The body is not JSON: {error}") from None
        if not isinstance(body, dict):
            raise Refused(400, "jsonMappingError", "The body must be a JSON object.")
        return body


@dataclass(frozen=True)
class Response:
    status: int
    body: Any
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Exchange:
    request: Request
    response: Response


@dataclass(frozen=True)
class Call:
    """A request that has been understood, and not yet answered."""

    answer: Callable[[], Any]
    paths: frozenset[str] = frozenset()


class Refused(Exception):
    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.response = Response(status, {"statusCode": status, "errorCode": code, "userMessage": message})


Server = LoopbackServer[Callable[[Request], Response]]


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 16

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def finish(self) -> None:
        with suppress(ConnectionError):
            super().finish()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        query = parse_qs(url.query, keep_blank_values=True)
        response = self.server.answer(Request(self.command, url.path, query, headers, body))
        payload = json.dumps(response.body, separators=(",", ":"), check_circular=False).encode()
        status = response.status
        if self.command == "DELETE" and status == 200:
            status = 204
            payload = b""
        self.send_response_only(status)
        for name, value in {"Content-Type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        pass

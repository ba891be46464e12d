import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

from catalog_sync.rules.model.collibra import COLUMN_TYPE, SCHEMA_TYPE, TABLE_TYPE, Needs
from catalog_sync.rules.model.term_routes import BUILT_IN_ROUTES, TermRoutes

DATASET = "BigQuery>acme>sales"
ORDERS = f"{DATASET}>orders"
TERM_TYPE = "00000000-0000-0000-0000-000000011001"
ROUTES = TermRoutes(tuple(BUILT_IN_ROUTES.values()), frozenset([TERM_TYPE]))
GROUPS_RELATION = "00000000-0000-0000-0000-000000007021"
PHYSICAL_TYPES = frozenset({SCHEMA_TYPE, TABLE_TYPE, COLUMN_TYPE})


def load(collibra, **sections):
    collibra.load({"collibra": sections})


def tables(names, columns=0, **values):
    """Assets for these tables of DATASET, and their columns."""
    suffixes = ["", *(f">c{n}(column)" for n in range(columns))]
    return {f"{DATASET}>{name}{suffix}": dict(values) for name in names for suffix in suffixes}


def ids(collibra, section="assets"):
    return {name: each["id"] for name, each in collibra.export()["collibra"][section].items()}


def by_name(things):
    return {each.name: each for each in things}


def all_needs(client, **changes):
    vocabulary = client.vocabulary()
    everything = {
        "attribute_ids": frozenset(each.id for each in vocabulary.attribute_types),
        "role_ids": frozenset(each.id for each in vocabulary.roles),
        "inherited_owners": True,
        "tags": True,
        "terms": ROUTES,
        "scored_type_ids": PHYSICAL_TYPES,
    }
    return Needs(**everything | changes)


def read(client, needs, *full_names):
    return {asset.full_name: asset for asset in client.assets(full_names, full_names, needs)}


def graphql(exchanges):
    return [json.loads(each.request.body) for each in exchanges if each.request.path.startswith("/graphql")]


class Answer(NamedTuple):
    status: int = 200
    body: object = b""
    headers: dict | None = None


class ScriptedServer(HTTPServer):
    """Says what the stand-in never would. It gives its answers in turn, and the last one for ever."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Scripted)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers = [Answer()]
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Scripted(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answers, requests = self.server.answers, self.server.requests
        status, body, headers = answers[min(len(requests), len(answers) - 1)]
        requests.append(self)
        payload = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"Content-Length": len(payload)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    do_POST = do_PUT = do_CONNECT = do_GET

    def log_message(self, *_):
        pass

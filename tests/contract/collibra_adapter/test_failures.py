import socket

import pytest

from catalog_sandbox.gate import Fault
from catalog_sync.adapters.collibra import CollibraClient
from catalog_sync.adapters.retries import ATTEMPTS
from catalog_sync.ports.errors import Forbidden, Refused, ServiceError, Unavailable
from catalog_sync.rules.model.collibra import TABLE_TYPE, AttributeKind, AttributeType, Needs
from tests.contract.collibra_adapter.support import Answer

EMPTY = Answer(200, {"results": []})
NO_ROWS = {"data": {"rows": []}}


def connect(url, clock, timeout=5):
    return CollibraClient(url, lambda: {"username": "u", "password": "s3cret"}, clock, timeout)


def test_graphql_being_off_is_refused_with_the_cure(collibra, client, gate):
    collibra.graphql_enabled = False
    with pytest.raises(Refused, match=r"Knowledge Graph API is switched off, or the URL is wrong.*administrator"):
        client.identify([TABLE_TYPE])
    assert gate.counts() == {"collibra.read": 1}


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (Answer(200, b"<html>Sign in</html>"), Unavailable),
        (Answer(200, b'{"data": {"rows": ['), Unavailable),
        (Answer(200, NO_ROWS | {"results": []}, {"Content-Length": 999}), Unavailable),
        (Answer(200, {"data": {"rows": None}}), Unavailable),
        (Answer(200, []), Unavailable),
        (Answer(502, b"Bad gateway"), Unavailable),
        (Answer(429), Unavailable),
        (Answer(403), Forbidden),
        (Answer(404), Refused),
        (Answer(400), Refused),
    ],
)
@pytest.mark.parametrize("api", ["graphql", "rest"])
def test_a_bad_answer_is_never_taken_for_absence(server, clock, answer, kind, api):
    server.answers = [answer]
    client = connect(server.url, clock)
    with pytest.raises(ServiceError) as raised:
        client.identify([TABLE_TYPE]) if api == "graphql" else client.relation_types()
    assert (type(raised.value), len(server.requests)) == (kind, ATTEMPTS if kind is Unavailable else 1)


@pytest.mark.parametrize(("classification", "kind"), [("ValidationError", Refused), ("DataFetching", Unavailable)])
def test_graphql_errors_fail_the_read_even_beside_data(server, clock, classification, kind):
    errors = [{"message": "Too\nbig", "extensions": {"classification": classification}}]
    server.answers = [Answer(200, NO_ROWS | {"errors": errors})]
    with pytest.raises(kind, match="Too big"):
        connect(server.url, clock).identify([TABLE_TYPE])


def test_a_row_of_the_wrong_form_fails_the_read(server, clock):
    server.answers = [Answer(200, {"data": {"rows": [None]}})]
    with pytest.raises(Unavailable, match="documented form"):
        list(connect(server.url, clock).names([TABLE_TYPE]))


def test_names_that_the_server_matches_loosely_are_left_out(server, clock):
    common = {"type": {"id": TABLE_TYPE}, "domain": {"id": "d", "name": "D"}, "status": None}
    rows = [common | {"id": name, "fullName": name} for name in ("a_b", "A_B", "axb", "a_b>c", "axb>c", "A_b>c")]
    server.answers = [Answer(200, {"data": {"rows": rows}})]
    client = connect(server.url, clock)
    assert [each.id for each in client.assets(["a_b"], ["a_b"], Needs())] == ["a_b", "a_b>c"]
    assert [each.id for each in client.names([TABLE_TYPE], ["a_b>"])] == ["a_b>c"]


def test_a_short_retry_after_is_waited_for(server, clock):
    server.answers = [Answer(429, b"", {"Retry-After": 3}), EMPTY]
    assert connect(server.url, clock).relation_types() == []
    assert 3 in clock.slept


def test_a_long_retry_after_is_left_to_the_queue(server, clock):
    server.answers = [Answer(503, b"", {"Retry-After": 120}), EMPTY]
    with pytest.raises(Unavailable):
        connect(server.url, clock).relation_types()
    assert (len(server.requests), clock.slept) == (1, [])


def test_a_write_is_sent_once(client, gate):
    gate.set_faults([Fault("collibra.write", 503)])
    with pytest.raises(Unavailable):
        client.set_attribute(TABLE_TYPE, AttributeType(TABLE_TYPE, "Note", AttributeKind.PLAIN_TEXT), ["text"])
    assert gate.counts() == {"collibra.write": 1}


def test_a_server_that_never_answers_is_given_up_on(clock):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(Unavailable, match="in time"):
        connect(f"http://127.0.0.1:{silent.getsockname()[1]}", clock, timeout=0.02).relation_types()


@pytest.fixture
def no_proxy_settings(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def test_the_proxy_variable_is_read_once_and_honoured(server, clock, monkeypatch, no_proxy_settings):
    server.answers = [Answer(502)]
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    client = connect(server.url.replace("http:", "https:"), clock)
    monkeypatch.delenv("HTTPS_PROXY")
    with pytest.raises(Unavailable):
        client.relation_types()
    assert {request.command for request in server.requests} == {"CONNECT"}


def test_the_ca_variable_is_honoured(server, clock, monkeypatch, tmp_path, no_proxy_settings):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "missing.pem"))
    with pytest.raises(Refused, match=r"missing\.pem"):
        connect(server.url.replace("http:", "https:"), clock).relation_types()

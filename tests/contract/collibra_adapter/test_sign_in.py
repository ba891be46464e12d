import base64
import logging
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from catalog_sync.adapters.collibra import CollibraClient, graph
from catalog_sync.ports.errors import Forbidden, Refused, ServiceError
from catalog_sync.rules.model.collibra import TABLE_TYPE
from tests.contract.collibra_adapter.support import Answer, ScriptedServer, load, tables

OAUTH = {"client_id": "urn:x", "client_secret": "s3cret"}
BASIC = {"username": "zoë", "password": "s3cret"}
EMPTY = Answer(200, {"results": []})
TOKEN = Answer(200, {"access_token": "t0ken", "token_type": "Bearer", "expires_in": 300})


def statuses(exchanges):
    return [("token" if "oauth" in each.request.path else "read", each.response.status) for each in exchanges]


def test_a_token_is_renewed_before_it_expires_in_mid_scan(collibra, client, clock, monkeypatch):
    monkeypatch.setattr(graph, "MAX_LIST_LENGTH", 2)
    load(collibra, assets=tables(range(5)))
    exchanges = collibra.record()
    assert len([clock.sleep(100) for _ in client.names([TABLE_TYPE])]) == 5
    assert statuses(exchanges) == [("token", 200), ("read", 200), ("read", 200), ("token", 200), ("read", 200)]


@pytest.mark.parametrize("kind", ["credentials", "basic_credentials"])
def test_40_threads_that_meet_a_rotation_read_the_secret_once(collibra, clock, gate, kind):
    reads = []
    client = CollibraClient(collibra.url, lambda: reads.append(1) or getattr(collibra, kind), clock, timeout=30)
    assert reads == []
    expected = client.relation_types()
    collibra.rotate_secret()
    together = threading.Barrier(40, timeout=20)
    collibra.observers.append(lambda exchange: exchange.response.status == 401 and together.wait())
    with ThreadPoolExecutor(40) as pool:
        assert list(pool.map(lambda _: client.relation_types(), range(40))) == [expected] * 40
    assert (len(reads), gate.counts()) == (2, {"collibra.read": 81})


def test_a_rotation_is_survived_when_renewal_is_what_finds_it(collibra, client, clock):
    client.relation_types()
    collibra.rotate_secret()
    clock.sleep(600)
    exchanges = collibra.record()
    client.relation_types()
    assert statuses(exchanges) == [("token", 401), ("token", 200), ("read", 200)]


@pytest.mark.parametrize(("wrong", "tries"), [(OAUTH, 1), (BASIC, 2), ({"password": "s3cret"}, 0)])
def test_wrong_credentials_are_forbidden_until_they_are_put_right(collibra, clock, wrong, tries):
    secret = [wrong]
    client = CollibraClient(collibra.url, lambda: secret[-1], clock, timeout=30)
    exchanges = collibra.record()
    with pytest.raises(Forbidden):
        client.relation_types()
    assert len(exchanges) == tries
    secret.append(collibra.credentials)
    assert client.relation_types()


def test_basic_is_utf8_and_no_session_cookie_is_kept(server, clock):
    server.answers = [EMPTY._replace(headers={"Set-Cookie": "JSESSIONID=1; Path=/"})]
    CollibraClient(server.url, lambda: BASIC, clock, timeout=5).vocabulary()
    headers = server.requests[-1].headers
    assert (base64.b64decode(headers["Authorization"][6:]), headers["Cookie"]) == ("zoë:s3cret".encode(), None)


@pytest.mark.parametrize(
    "answers",
    [
        [Answer(400, {"error": "invalid_client", "error_description": "s3cret is wrong"})],
        [Answer(200, {"error": "odd", "error_description": "s3cret is wrong"})],
        [Answer(200, {"access_token": "t0ken\nbroken"})],
        [Answer(200, b"<html>s3cret</html>")],
        [TOKEN, Answer(400, {"userMessage": "Bearer t0ken of s3cret is no good"})],
        [TOKEN, Answer(200, {"errors": [{"message": "t0ken"}]})],
    ],
)
def test_secrets_reach_no_error_and_no_log(server, clock, caplog, answers):
    caplog.set_level(logging.DEBUG)
    server.answers = answers
    with pytest.raises(ServiceError) as raised:
        CollibraClient(server.url, lambda: OAUTH, clock, timeout=5).identify([TABLE_TYPE])
    told = "".join(traceback.format_exception(raised.value)) + caplog.text
    assert [secret for secret in ("s3cret", "t0ken") if secret in told] == []


@pytest.mark.parametrize("credentials", [OAUTH, BASIC])
def test_a_redirect_is_never_followed(server, clock, credentials):
    with ScriptedServer() as elsewhere:
        server.answers = [Answer(307, b"", {"Location": elsewhere.url})]
        with pytest.raises(Refused, match="redirects"):
            CollibraClient(server.url, lambda: credentials, clock, timeout=5).vocabulary()
        assert elsewhere.requests == []


@pytest.mark.parametrize(
    "url", ["", "collibra.invalid", "http://collibra.invalid", "https://u:s3cret@collibra.invalid", "https://a:b"]
)
def test_an_unsafe_or_malformed_url_is_refused_without_being_repeated(clock, url):
    with pytest.raises(Refused, match="CATALOG_SYNC_COLLIBRA_URL") as raised:
        CollibraClient(url, dict, clock, timeout=5)
    assert "s3cret" not in str(raised.value)

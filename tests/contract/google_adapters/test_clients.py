import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import google.auth
import pytest
import requests
from google.api_core import exceptions as api
from google.auth import exceptions as auth
from google.auth.credentials import AnonymousCredentials

from catalog_sync.adapters.google.clients import GoogleClients, translated
from catalog_sync.ports.errors import Absent, AlreadyThere, Forbidden, Refused, ServiceError, Stale, Unavailable
from catalog_sync.settings import Settings

LOCAL = {"google_endpoint": "127.0.0.1:1", "bigquery_endpoint": "http://127.0.0.1:1"}
CLIENTS = ("bigquery", "catalog", "glossary", "lineage", "projects", "publisher", "secrets", "tasks")
NO_TOKEN = "Getting metadata from plugin failed with error"


@pytest.fixture(autouse=True)
def searches_for_credentials(monkeypatch):
    searches = []

    def default(**options):
        searches.append(options)
        raise auth.DefaultCredentialsError("none here")

    monkeypatch.setattr(google.auth, "default", default)
    monkeypatch.delenv("PUBSUB_EMULATOR_HOST", raising=False)
    return searches


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        (api.ResourceExhausted("quota"), Unavailable),
        (api.ServiceUnavailable("down"), Unavailable),
        (api.ServiceUnavailable(f"{NO_TOKEN}: Failed to resolve 'oauth2.googleapis.com'"), Unavailable),
        (api.ServiceUnavailable(f"{NO_TOKEN}: Reauthentication is needed."), Forbidden),
        (api.ServiceUnavailable(f"{NO_TOKEN}: ('invalid_grant: Bad Request', {{}})"), Forbidden),
        (api.DeadlineExceeded("late"), Unavailable),
        (api.Unknown("?"), Unavailable),
        (api.Cancelled("gone"), Unavailable),
        (api.Forbidden("slow down", errors=[{"reason": "rateLimitExceeded"}]), Unavailable),
        (api.Forbidden("used up", errors=[{"reason": "quotaExceeded"}]), Unavailable),
        (requests.ReadTimeout(), Unavailable),
        (requests.ConnectionError(), Unavailable),
        (requests.JSONDecodeError("cut", "{", 1), Unavailable),
        (auth.TransportError("no route"), Unavailable),
        (auth.RefreshError("try later", retryable=True), Unavailable),
        (api.PreconditionFailed("etag"), Stale),
        (api.Aborted("raced"), Stale),
        (api.Forbidden("no", errors=[{"reason": "accessDenied"}]), Forbidden),
        (api.PermissionDenied("no"), Forbidden),
        (api.Unauthenticated("who?"), Forbidden),
        (auth.RefreshError("invalid_grant"), Forbidden),
        (api.NotFound("nothing"), Absent),
        (api.AlreadyExists("twice"), AlreadyThere),
        (api.InvalidArgument("two\nlines"), Refused),
        (api.FailedPrecondition("not empty"), Refused),
        (api.MethodNotImplemented("preview"), Refused),
    ],
    ids=repr,
)
def test_a_vendors_error_becomes_ours_in_one_line(error, kind):
    with pytest.raises(ServiceError) as raised, translated("BigQuery"):
        raise error

    assert type(raised.value) is kind
    assert len(raised.value.detail.splitlines()) == 1


def test_our_own_bugs_are_not_blamed_on_a_service():
    with pytest.raises(KeyError), translated("BigQuery"):
        raise KeyError("etag")


def test_missing_credentials_are_reported_with_the_cure():
    with pytest.raises(Forbidden, match="gcloud auth application-default login"):
        _ = GoogleClients(Settings()).credentials


def test_with_local_endpoints_no_credentials_are_looked_for(searches_for_credentials):
    clients = GoogleClients(Settings(**LOCAL))

    assert all(getattr(clients, name) for name in CLIENTS)
    assert isinstance(clients.credentials, AnonymousCredentials)
    assert searches_for_credentials == []


def test_threads_share_one_client():
    clients = GoogleClients(Settings(**LOCAL))
    with ThreadPoolExecutor(16) as pool:
        assert len(set(pool.map(lambda _: clients.catalog, range(16)))) == 1


def test_calls_are_attributed_to_the_first_project_that_is_known(monkeypatch):
    assert GoogleClients(Settings(**LOCAL)).project("own") == "own"
    assert GoogleClients(Settings(**LOCAL, data_projects="data,more")).project("own") == "data"
    monkeypatch.setattr(google.auth, "default", lambda scopes: (AnonymousCredentials(), "signed-in"))
    assert GoogleClients(Settings(data_projects="data")).project("own") == "signed-in"
    assert GoogleClients(Settings(project="host")).project("own") == "host"


def test_importing_the_adapters_imports_no_client():
    program = "import sys, catalog_sync.wiring; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()

    assert "catalog_sync.adapters.google.lineage" in modules
    assert [name for name in modules if name.startswith(("google.cloud.", "google.api_core", "grpc"))] == []

"""What we assume of the store, of identity and of delivery. Most of it shows only in a deployment that has worked."""

import os
from contextlib import suppress

from catalog_sync.adapters.probes.probe import FailedError, ProbeList, expect, need, refusal_fails
from catalog_sync.adapters.probes.services import MARK
from catalog_sync.adapters.probes.site import Site
from catalog_sync.adapters.store.firestore import FirestoreStore
from catalog_sync.parallel import in_parallel
from catalog_sync.ports.errors import Absent, Contended, Forbidden
from catalog_sync.ports.store import Delete, Put
from catalog_sync.rules.model.google import Table

probe = ProbeList("The deployment")

DELIVERY_SECONDS = 600
SHORTEST_RETENTION_SECONDS = 86400
CLOCK_SKEW_SECONDS = 60


@probe(
    "In Firestore, a version on a deleted document fails as an unmet precondition",
    "A lost race is reported as a failure of the store",
)
def deleted_document_fails_its_precondition(site: Site) -> None:
    _need_firestore(site)
    need(site.situation.scratch_table or site.situation.scratch_asset, "leave to write, by either scratch option")
    delete = Delete("changes", MARK)

    def remove() -> None:
        site.store.commit([delete])

    with site.undone_by(remove):
        versions = site.store.commit([Put("changes", MARK, b"{}", expires=site.clock.now())])
        remove()
        with refusal_fails(), suppress(Contended):
            site.store.commit([Put("changes", MARK, b"[]", versions[0], expires=site.clock.now())])
            raise FailedError("The write was accepted.")


@probe(
    "Firestore's default indexes serve a search by tags, ordered by name",
    'Hints by asset ID fail with "requires an index"',
)
def tags_need_no_index(site: Site) -> None:
    _need_firestore(site)
    need(not os.environ.get("FIRESTORE_EMULATOR_HOST"), "the real Firestore, since the emulator has no index rules")
    with refusal_fails():
        list(site.store.find("records", [MARK, f"{MARK}_2"]))


@probe("TLS and default credentials work as Google's clients document", "No call to Google succeeds")
def default_credentials_work(site: Site) -> None:
    need(not site.settings.google_endpoint, "the real Google, since the stand-ins use neither")
    try:
        _ = site.clients.credentials
        _ = site.tables
    except Forbidden as error:
        if "could not sign in" in error.detail and error.service != "Collibra":
            raise FailedError("Google did not accept the credentials.") from error
        raise


@probe("Cloud Run accepts a task's OIDC token, whose audience is the worker's URL", "No task is delivered")
def tasks_reach_the_worker(site: Site) -> None:
    need(site.settings.worker_url.startswith("https:"), "--url, with a deployment on Cloud Run")
    run = need(site.situation.latest_run, "a plan or a sync on the deployment")
    if run.state != "succeeded":
        is_waiting = run.state == "running" and run.phase == "surveying" and not run.slices and not run.interruption
        expect(
            not is_waiting or site.clock.now() < run.started + DELIVERY_SECONDS, "A run has not begun in 10 minutes."
        )
        need(None, "the latest plan or sync to succeed")


@probe(
    "Cloud Run accepts a person's ID token from Application Default Credentials",
    "`--url` is refused with 401; go through `gcloud run services proxy`",
)
def persons_token_is_accepted(site: Site) -> None:
    # Where this is not so, the request never gets here, and the command says why.
    need(site.situation.by_persons_token, "--url with the deployment's own address, and a person's sign-in")


@probe(
    "The log sink's filter matches a rebuild, and its entry has the form that we read",
    "Google's side is put right only by the daily repair",
    silent=True,
)
def log_sink_tells_of_rebuilds(site: Site) -> None:
    need(site.settings.topic, "--url, since only a deployment has a log sink")
    known_since = site.situation.known_since

    def read(path: str) -> Table | None:
        with suppress(Absent):
            return site.bigquery.read(path)
        return None

    rebuilt = {}
    for path, table in zip(known_since, in_parallel(read, list(known_since)), strict=True):
        if table and table.created > known_since[path]:
            age = site.clock.now() - table.created
            if DELIVERY_SECONDS < age < SHORTEST_RETENTION_SECONDS:
                rebuilt[path] = table.created
    need(rebuilt, "a synced table that was rebuilt in the last day, and over 10 minutes ago")
    for path, created in rebuilt.items():
        expect(site.situation.has_heard_of(path, created - CLOCK_SKEW_SECONDS), "A rebuild went unheard.")


def _need_firestore(site: Site) -> None:
    need(isinstance(site.store, FirestoreStore), "--url, with a deployment that keeps its state in Firestore")

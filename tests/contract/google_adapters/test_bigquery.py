import pytest

from catalog_sandbox.gate import Fault
from catalog_sync.ports.errors import Absent, DatasetAbsent, Forbidden, Refused, Stale, Unavailable
from tests.contract.google_adapters.world import ORDERS, describing, estate

COLUMNS = {
    "ssn": {"policyTags": {"names": ["projects/acme/locations/us/taxonomies/1/policyTags/2"]}},
    "name": {"description": "By hand", "collation": "und:ci", "maxLength": "40", "newKey": {"a": 1}},
    "address": {"type": "RECORD"},
    "address.city": {"description": "Old"},
}
TABLE = estate({ORDERS: {"description": "Orders", "columns": COLUMNS}})


def requests_of(google):
    sent = []
    google.clients.bigquery._http.hooks["response"].append(lambda response, **_: sent.append(response.request))
    return sent


def test_one_read_gives_every_description_and_the_location(start):
    stand_ins, google = start(TABLE)
    table = google.bigquery.read(ORDERS)

    assert (table.path, table.kind, google.bigquery.location("acme>sales")) == (ORDERS, "TABLE", "us")
    assert table.descriptions == {"": "Orders", "ssn": "", "name": "By hand", "address": "", "address.city": "Old"}
    assert stand_ins.calls() == {"bigquery.read": 1}


def test_a_location_is_forgotten_after_some_minutes(start):
    stand_ins, google = start(estate({"acme>sales": {"location": "EU"}}))
    assert google.bigquery.location("acme>sales") == google.bigquery.location("acme>sales") == "eu"
    google.clock.sleep(601)
    google.bigquery.location("acme>sales")

    assert stand_ins.calls() == {"bigquery.read": 2}


def test_one_patch_changes_the_named_descriptions_and_nothing_else(start):
    stand_ins, google = start(TABLE)
    expected, sent = stand_ins.estate()["google"][ORDERS], requests_of(google)
    expected["description"], expected["columns"]["ssn"]["description"] = "New", "Secret"
    del expected["columns"]["address.city"]["description"]
    table = google.bigquery.read(ORDERS)
    as_read = repr(table.resource)

    google.bigquery.patch(table, describing({"": "New", "ssn": "Secret", "address.city": None}))

    assert stand_ins.estate()["google"][ORDERS] == expected
    assert stand_ins.calls() == {"bigquery.read": 1, "bigquery.write": 1}
    assert google.pacer.taken == [("bigquery.read", ""), ("bigquery.write", "")]
    assert "policyTags" not in sent[-1].body
    assert repr(table.resource) == as_read


def test_the_schema_is_sent_only_when_a_column_changes(start):
    _, google = start(estate({ORDERS: {"kind": "materialized_view", "description": "Old", "columns": COLUMNS}}))
    sent = requests_of(google)
    google.bigquery.patch(google.bigquery.read(ORDERS), describing({"": None, "name": "By hand"}))

    assert sent[-1].body == '{"description": null}'
    assert google.bigquery.read(ORDERS).descriptions[""] == ""


def test_nothing_is_sent_for_no_change_or_an_unknown_column(start):
    stand_ins, google = start(TABLE)
    table = google.bigquery.read(ORDERS)
    google.bigquery.patch(table, describing({"": "Orders", "ssn": None}))
    with pytest.raises(Refused, match="no column 'nope'"):
        google.bigquery.patch(table, describing({"nope": "x"}))

    assert stand_ins.calls() == {"bigquery.read": 1}


def test_a_datasets_patch_leaves_its_access_list_alone(start):
    _, google = start()
    sent = requests_of(google)
    google.bigquery.patch(google.bigquery.read("acme>sales"), describing({"": "Sales"}))

    assert "updateMode=UPDATE_METADATA" in sent[-1].url
    assert google.bigquery.read("acme>sales").descriptions == {"": "Sales"}


@pytest.mark.parametrize("path", [ORDERS, "acme>sales"])
def test_a_patch_does_not_overwrite_an_edit_made_since_the_read(start, path):
    stand_ins, google = start()
    table = google.bigquery.read(path)
    stand_ins.patch({"google": {path: {"description": "Theirs"}}})
    with pytest.raises(Stale):
        google.bigquery.patch(table, describing({"": "Ours"}))

    assert stand_ins.estate()["google"][path]["description"] == "Theirs"
    assert stand_ins.calls()["bigquery.write"] == 1


@pytest.mark.parametrize("path", ["acme>sales>größe 注文-1", "example.com:acme>sales>orders"])
def test_unusual_names_reach_their_table(start, path):
    _, google = start(estate({path: {"columns": {"a % b": {}}}}))
    google.bigquery.patch(google.bigquery.read(path), describing({"a % b": "Ratio"}))
    table = google.bigquery.read(path)

    assert (table.path, table.descriptions["a % b"]) == (path, "Ratio")


@pytest.mark.parametrize(
    ("path", "kind", "calls"),
    [
        ("acme>sales>nope", Absent, 1),
        ("acme>nope>orders", DatasetAbsent, 1),
        ("acme>nope", DatasetAbsent, 1),
        ("nope>sales>orders", DatasetAbsent, 1),
        ("acme>sales>orders?view=BASIC", Absent, 0),
        ("acme>sales/x>orders", DatasetAbsent, 0),
    ],
)
def test_an_absent_table_is_told_from_an_absent_dataset(start, path, kind, calls):
    stand_ins, google = start()
    with pytest.raises(Absent) as raised:
        google.bigquery.read(path)

    assert type(raised.value) is kind
    assert "http" not in raised.value.detail
    assert sum(stand_ins.calls().values()) == calls


@pytest.mark.parametrize(("status", "kind", "calls"), [(503, Unavailable, 4), (403, Forbidden, 1), (401, Forbidden, 1)])
def test_a_read_is_retried_only_where_that_can_help(start, status, kind, calls):
    stand_ins, google = start()
    stand_ins.gate.set_faults([Fault("bigquery.read", status)])
    with pytest.raises(kind):
        google.bigquery.read(ORDERS)

    assert stand_ins.calls() == {"bigquery.read": calls}
    assert len(google.pacer.taken) == calls


def test_the_limit_on_updates_to_one_table_is_worth_retrying_but_not_by_the_adapter(start):
    stand_ins, google = start()
    for n in range(5):
        google.bigquery.patch(google.bigquery.read(ORDERS), describing({"": str(n)}))
    with pytest.raises(Unavailable, match="rate limits"):
        google.bigquery.patch(google.bigquery.read(ORDERS), describing({"": "One more"}))

    assert stand_ins.calls()["bigquery.write"] == 6


def test_a_patch_that_hangs_ends_at_the_timeout(start):
    stand_ins, google = start(call_timeout_seconds=0.3)
    table = google.bigquery.read(ORDERS)
    stand_ins.gate.set_faults([Fault("bigquery.write", 400, hang_ms=1000)])

    with pytest.raises(Unavailable, match="no answer in time"):
        google.bigquery.patch(table, describing({"": "New"}))

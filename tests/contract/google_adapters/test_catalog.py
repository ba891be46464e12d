import grpc
import pytest
from google.cloud import dataplex_v1 as dataplex

from catalog_sandbox.gate import Fault
from catalog_sync.ports.errors import Absent, Forbidden, Refused, Unavailable
from catalog_sync.rules.model.google import AspectPlace, Field
from catalog_sync.rules.model.refs import TableRef
from tests.contract.google_adapters.world import ENTRY, GOVERNANCE, NUMBER, ORDERS, estate

SERVICE = "google.cloud.dataplex.v1.CatalogService"


def table_with(columns):
    """An aspect of ours, and one of another team's, on the table and on each column."""

    def aspects(column):
        return {
            "aspects": {"acme.global.governance": {"status": f"On {column}"}, "acme.global.finance": {"centre": "7"}}
        }

    return estate({ORDERS: {**aspects(""), "columns": {f"c{n}": aspects(f"c{n}") for n in range(columns)}}})


def answering(answer):
    return grpc.unary_unary_rpc_method_handler(answer, response_serializer=lambda sent: type(sent).serialize(sent))


def test_a_table_takes_one_write_and_one_read(start):
    stand_ins, google = start()
    aspects = {
        AspectPlace(GOVERNANCE): {"days": 90, "contact": {"steward": "Jane"}},
        AspectPlace(GOVERNANCE, "address.city"): {"status": "Accepted"},
        AspectPlace(GOVERNANCE, "id"): {},
    }
    google.catalog.write(ENTRY, aspects)
    entry = google.catalog.read(ENTRY, [GOVERNANCE])

    assert (entry.name, entry.columns, entry.aspects) == (ENTRY, {"id", "address", "address.city"}, aspects)
    assert stand_ins.calls() == {"catalog.read": 1, "catalog.write": 1}
    assert google.pacer.taken == [("catalog.read", "us")]


def test_a_write_touches_only_the_aspects_that_it_names(start):
    stand_ins, google = start(table_with(3))
    expected = stand_ins.estate()["google"][ORDERS]
    del expected["aspects"]["acme.global.governance"], expected["columns"]["c0"]["aspects"]["acme.global.governance"]
    expected["columns"]["c1"]["aspects"]["acme.global.governance"] = {"days": 1}

    google.catalog.write(ENTRY, {})
    google.catalog.write(ENTRY, {AspectPlace(GOVERNANCE): None})
    google.catalog.write(ENTRY, {AspectPlace(GOVERNANCE, "c0"): None, AspectPlace(GOVERNANCE, "c1"): {"days": 1}})

    assert stand_ins.estate()["google"][ORDERS] == expected
    assert stand_ins.calls() == {"catalog.write": 2}


def test_a_dataset_has_no_columns(start):
    _, google = start()
    entry = google.catalog.read(TableRef.parse("acme>sales").entry_name("us"), [GOVERNANCE])

    assert (entry.columns, entry.aspects) == (frozenset(), {})


@pytest.mark.parametrize(("columns", "calls"), [(97, 1), (98, 2), (100, 3), (450, 6)])
def test_a_wide_table_is_read_whole(start, bulk_lane, columns, calls):
    stand_ins, google = start(table_with(columns))
    entry = google.catalog.read(ENTRY, [GOVERNANCE])

    assert len(entry.columns) == columns
    assert entry.aspects == {AspectPlace(GOVERNANCE, name): {"status": f"On {name}"} for name in ("", *entry.columns)}
    assert stand_ins.calls() == {"catalog.read": calls}
    assert google.pacer.lanes == {"bulk"}


def test_a_wide_table_is_read_whole_with_several_types(start):
    _, google = start(table_with(250))

    assert len(google.catalog.read(ENTRY, [GOVERNANCE, f"{NUMBER}.global.finance"]).aspects) == 502


def test_a_listed_aspect_that_does_not_come_back_is_not_taken_for_absent(start):
    stand_ins, google = start(table_with(150))

    def remove_all_after_the_listing(call, _):
        if stand_ins.calls()["catalog.read"] == 3:
            stand_ins.patch({"google": {ORDERS: {"columns": {f"c{n}": {"aspects": None} for n in range(150)}}}})

    stand_ins.gate.before.append(remove_all_after_the_listing)
    with pytest.raises(Unavailable, match="cut short"):
        google.catalog.read(ENTRY, [GOVERNANCE])


def test_an_entry_may_be_larger_than_grpcs_usual_limit(scripted):
    large = dataplex.Entry(aspects={GOVERNANCE: dataplex.Aspect(data={"status": "x" * 5_000_000})})
    google = scripted(SERVICE, GetEntry=answering(lambda *_: large))

    assert len(google.catalog.read(ENTRY, [GOVERNANCE]).aspects[AspectPlace(GOVERNANCE)]["status"]) == 5_000_000


def test_an_entry_is_absent_until_it_is_ingested(start):
    stand_ins, google = start(lag_s=30)
    stand_ins.patch({"google": {"acme>sales>new": {"columns": {"id": {}}}}})
    entry = TableRef.parse("acme>sales>new").entry_name("us")

    with pytest.raises(Absent):
        google.catalog.read(entry, [GOVERNANCE])
    with pytest.raises(Absent):
        google.catalog.write(entry, {AspectPlace(GOVERNANCE): {"days": 1}})
    google.clock.sleep(31)
    assert google.catalog.read(entry, [GOVERNANCE]).columns == {"id"}


@pytest.mark.parametrize(
    ("wording", "kind"),
    [
        ("The action is not allowed on the Dataplex managed entry group", Absent),
        ("Permission denied on the entry, or it may not exist.", Absent),
        ("Permission 'dataplex.entries.get' denied on resource 'x' (or it may not exist).", Forbidden),
        ("The caller does not have permission", Forbidden),
    ],
)
def test_a_denial_is_not_mistaken_for_an_absent_entry(scripted, wording, kind):
    google = scripted(
        SERVICE, GetEntry=answering(lambda _, call: call.abort(grpc.StatusCode.PERMISSION_DENIED, wording))
    )

    with pytest.raises(kind):
        google.catalog.read(ENTRY, [GOVERNANCE])


@pytest.mark.parametrize(
    ("status", "kind", "reads"), [(429, Unavailable, 4), (503, Unavailable, 4), (403, Forbidden, 1)]
)
def test_a_failed_read_may_be_retried_but_a_write_is_sent_once(start, status, kind, reads):
    stand_ins, google = start()
    stand_ins.gate.set_faults([Fault("catalog.read", status), Fault("catalog.write", status)])
    with pytest.raises(kind):
        google.catalog.read(ENTRY, [GOVERNANCE])
    with pytest.raises(kind):
        google.catalog.write(ENTRY, {AspectPlace(GOVERNANCE): {"days": 1}})

    assert stand_ins.calls() == {"catalog.read": reads, "catalog.write": 1}


def test_a_write_that_hangs_ends_at_the_timeout(start):
    stand_ins, google = start(call_timeout_seconds=0.1)
    stand_ins.gate.set_faults([Fault("catalog.write", 400, hang_ms=500)])

    with pytest.raises(Unavailable, match="Deadline"):
        google.catalog.write(ENTRY, {AspectPlace(GOVERNANCE): {"days": 1}})


def test_a_value_that_does_not_fit_the_template_is_refused(start):
    _, google = start()

    with pytest.raises(Refused, match="days"):
        google.catalog.write(ENTRY, {AspectPlace(GOVERNANCE): {"days": "many"}})


def test_aspect_types_are_listed_in_every_location_with_their_fields(start):
    fields = {"a.b": "bool", "notes": "richText", "labels": "array"}
    tier = {"type": "enum", "values": ["gold", "silver"], "required": True}
    stand_ins, google = start(estate(aspect_types={"acme.global.one": fields, "acme.eu.two": {"tier": tier}}))

    assert {each.name: each.fields for each in google.catalog.aspect_types("acme")} == {
        "acme.global.one": {
            "a": Field("record"),
            "a.b": Field("bool"),
            "notes": Field("richText"),
            "labels": Field("array", item=Field("string")),
        },
        "acme.eu.two": {"tier": Field("enum", required=True, enum_values=("gold", "silver"))},
    }
    assert google.catalog.aspect_type(NUMBER, "eu", "two").key == f"{NUMBER}.eu.two"
    assert stand_ins.calls() == {"aspect_type.read": 2}
    with pytest.raises(Absent):
        google.catalog.aspect_type("acme", "global", "two")


def test_a_reused_record_is_opened_wherever_it_appears_but_not_within_itself(scripted):
    def reference(name):
        return {"name": name, "type_": "record", "type_ref": "person"}

    person = {
        "type_": "record",
        "type_id": "person",
        "record_fields": [{"name": "id", "type_": "int"}, reference("boss")],
    }
    fields = [reference("owner"), {"name": "team", "type_": "array", "array_items": person}, reference("deputy")]
    name = "projects/655216118709/locations/global/aspectTypes/people"
    answer = dataplex.AspectType(name=name, metadata_template={"type_": "record", "record_fields": fields})
    google = scripted(SERVICE, GetAspectType=answering(lambda *_: answer))
    found = google.catalog.aspect_type("dataplex-types", "global", "people").fields

    assert list(found) == ["owner", "owner.id", "owner.boss", "team", "deputy", "deputy.id", "deputy.boss"]
    assert (found["owner.boss"], found["team"].item) == (Field("record"), Field("record"))


def test_a_list_that_lacks_a_location_is_not_returned(scripted):
    answer = dataplex.ListAspectTypesResponse(unreachable_locations=["eu"])
    google = scripted(SERVICE, ListAspectTypes=answering(lambda *_: answer))

    with pytest.raises(Unavailable, match="could not reach eu"):
        google.catalog.aspect_types("dataplex-types")

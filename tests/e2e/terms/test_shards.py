"""Date-sharded tables: descriptions go to each shard, and aspects and terms to the one entry of their group."""

from collections import Counter

import pytest

from catalog_sync.ports.pacing import current_meter
from catalog_sync.usecases.tables import read_shards
from tests.e2e.deployment import writes
from tests.e2e.estates import CLASSIFICATION, DESCRIPTION, GOVERNANCE, TERMS, config, estate, governance
from tests.e2e.terms import support
from tests.e2e.terms.support import EMAIL, PHONE, SECRET, kinds, linking, links, spreading, synced

GROUP = "acme>ga>events_*"
NODE = "bigquery:sharded:acme.ga.events_"
OLD, MIDDLE, NEW, NEWEST = (f"acme>ga>events_2024010{day}" for day in (1, 2, 3, 4))
RAW, REPORT = "acme>ga>raw", "acme>ga>report"
COLUMNS = {"columns": {"x": {}, "y": {}}}


def x_of(shard):
    return f"{shard}>x(column)"


def classified(value, *terms, description=None):
    attributes = {"Security Classification": value, "Description": description}
    return {"attributes": {name: text for name, text in attributes.items() if text}, "terms": list(terms)}


def export(assets, google=None, **more):
    """Three shards, all of which Collibra knows."""
    tables = {GROUP: {}} | dict.fromkeys([OLD, MIDDLE, NEW, RAW, REPORT], COLUMNS) | (google or {})
    assets = {OLD: {}, MIDDLE: {}, NEW: {}} | assets
    return estate(tables, assets, collibra={"terms": support.TERMS}, **more)


def classification(app, column=None, path=GROUP):
    place = app.google(path)["columns"][column] if column else app.google(path)
    return (governance(place) or {}).get("classification")


def reclassify(app, name, value, announce=True):
    app.edit_asset(name, {"attributes": {"Security Classification": value}}, announce)


CURATED = {
    OLD: classified("Old", PHONE, description="First"),
    x_of(OLD): classified("Old x", EMAIL),
    MIDDLE: classified("Middle", SECRET, description="Second"),
    x_of(MIDDLE): {},
}


def test_each_shard_gets_its_description_and_the_group_all_terms_and_the_newest_values(deploy):
    label = {"from": "attribute", "attribute": "Security Classification", "to": "bigquery.label>level"}
    app = deploy(export(CURATED), linking(DESCRIPTION, CLASSIFICATION, TERMS, label))
    planned = support.lines(app.plan())
    assert app.sync()["state"] == "succeeded"

    assert [app.google(shard).get("description") for shard in (OLD, MIDDLE, NEW)] == ["First", "Second", None]
    assert app.google(OLD)["labels"] == {"level": "old"}
    assert governance(app.google(GROUP)) == {"classification": "Middle", "terms": "Confidential;Phone"}
    assert classification(app, "x") == "Old x"
    assert links(app) == {GROUP: {PHONE, SECRET}, f"{GROUP}.x": {EMAIL}}
    assert planned == support.lines(app.changes(path="acme>ga"))
    assert kinds(app) == []
    with app.counting() as calls:
        app.repair()
    assert writes(calls) == {}

    of_group = app.get("/v1/explain", path=GROUP)
    reasons = {each["target"]: each["reason"] for each in of_group["values"]}
    assert MIDDLE in reasons[CLASSIFICATION["to"]]
    assert {each["term"] for each in of_group["terms"]} == {PHONE, SECRET, EMAIL}
    for shard in (OLD, NEW):
        assert any(GROUP in note for note in app.get("/v1/explain", path=shard)["notes"])
    assert "events_20240102" in app.api.get("/explain", query_string={"path": GROUP}).text


def test_the_group_follows_edits_to_any_shard_and_an_uncurated_new_one_takes_nothing_away(deploy):
    app = synced(deploy, export(CURATED), linking(CLASSIFICATION))

    app.patch({"google": {NEWEST: COLUMNS}, "collibra": {"assets": {f"BigQuery>{NEWEST}": {}}}})
    reclassify(app, OLD, "Older")
    assert classification(app) == "Middle"
    reclassify(app, NEW, "New")
    assert classification(app) == "New"
    app.edit_asset(MIDDLE, {"terms": []})
    reclassify(app, NEW, None)
    assert (classification(app), links(app)[GROUP]) == ("Middle", {PHONE})

    for shard in (OLD, MIDDLE):
        reclassify(app, shard, None, announce=False)
    app.hint(GROUP)
    assert (classification(app), kinds(app)) == (None, [])


def test_a_missing_shards_values_and_terms_stay_until_a_run_confirms_that_it_is_gone(deploy):
    app = synced(deploy, export(CURATED), linking(CLASSIFICATION))

    app.edit_asset(MIDDLE, None)
    app.hint(OLD)
    assert (classification(app), links(app)[GROUP], kinds(app)) == ("Middle", {PHONE, SECRET}, ["asset_missing"])

    app.repair()
    assert (classification(app), links(app)[GROUP], kinds(app)) == ("Old", {PHONE}, [])


def test_hiding_the_shards_domain_holds_the_run_and_takes_nothing_from_the_group(deploy):
    shards = [f"acme>ga>events_202301{day:02}" for day in range(1, 13)]
    assets = {shard: classified(shard, PHONE) | {"domain": "Web"} for shard in shards}
    app = synced(deploy, export(assets, dict.fromkeys(shards, COLUMNS)), linking(CLASSIFICATION))

    support.hide_domain(app, "Web")

    assert app.repair()["state"] == "held"
    assert (classification(app), links(app)) == (shards[-1], {GROUP: {PHONE}})


def test_only_shards_in_scope_feed_the_group_and_a_retraction_puts_back_what_was_there(deploy):
    by_hand = {GROUP: {"aspects": {GOVERNANCE: {"classification": "By hand"}}, "terms": ["Ours.Web"]}}
    app = synced(deploy, export(CURATED, by_hand), linking(CLASSIFICATION, scope={"include": [OLD]}))
    assert (classification(app), links(app)[GROUP]) == ("Old", {"Ours.Web", PHONE})

    app.save(linking(CLASSIFICATION, scope={"exclude": ["acme>ga>events_20*"]}))
    app.sync(retract=True)
    assert (classification(app), classification(app, "x"), links(app)) == ("By hand", None, {GROUP: {"Ours.Web"}})


def test_an_edit_on_the_group_is_written_back_to_the_shard_that_supplied_the_value(deploy):
    app = synced(deploy, export(CURATED), config(CLASSIFICATION, directions={"default": "BOTH_DIRECTIONS"}))

    app.edit_google(GROUP, {"aspects": {GOVERNANCE: {"classification": "Edited"}}})
    held = [app.asset(shard).get("attributes", {}).get("Security Classification") for shard in (OLD, MIDDLE, NEW)]
    assert held == ["Old", "Edited", None]

    reclassify(app, NEW, "New")
    assert (classification(app), app.conflicts()) == ("New", [])


def test_a_late_column_is_waited_for_and_one_that_only_old_shards_have_is_a_problem(deploy):
    assets = {f"{OLD}>gone(column)": classified("Old")}
    app = synced(deploy, export(assets, {OLD: {"columns": {"gone": {}}}}), config(CLASSIFICATION), lag_s=4)

    new_column = {f"BigQuery>{NEW}>z(column)": classified("Z")}
    app.patch({"google": {NEW: {"columns": {"z": {}}}}, "collibra": {"assets": new_column}})

    assert classification(app, "z") == "Z"
    assert [(each["kind"], each["path"]) for each in app.problems()] == [("sharded_table", f"{GROUP}>gone")]


@pytest.mark.parametrize(
    "reading",
    [
        {},
        {"entry_suffix": "", "lineage_name": "prefix"},
        {"shards_have_entries": True, "lineage_name": "wildcard"},
        {"lineage_name": "shard"},
    ],
    ids=str,
)
def test_terms_flow_into_and_out_of_the_group_under_each_reading_of_googles_documents(deploy, reading):
    assets = {RAW: {"terms": [SECRET]}, x_of(OLD): classified("Old x", EMAIL)}
    app = deploy(export(assets), spreading(CLASSIFICATION))
    vars(app.world.google.sharding).update(reading)
    app.patch({"lineage": [[RAW, NEW], [GROUP, REPORT]], "google": {GROUP: {}}}, announce=False)
    app.sync()

    found = links(app)
    assert (found[GROUP], found[f"{GROUP}.x"], classification(app, "x")) == ({SECRET}, {EMAIL}, "Old x")
    assert EMAIL in found[REPORT]
    assert (SECRET in found[REPORT]) == (reading.get("lineage_name") != "shard")
    assert (f"{OLD}.x" in found) == ("shards_have_entries" in reading)

    app.edit_asset(x_of(OLD), {"terms": []})
    assert EMAIL not in set().union(*links(app).values())
    app.edit_google(GROUP, {"terms": [SECRET, EMAIL]}, announce=False)
    app.repair()
    assert (EMAIL in links(app)[REPORT], kinds(app)) == (True, [])


def test_a_stop_that_covers_every_shard_stops_at_the_group(deploy):
    world = export({RAW: {"terms": [SECRET]}}, lineage=[[RAW, NODE], [NODE, REPORT]])
    app = synced(deploy, world, spreading(stop=[{"path": "acme>ga>events_????????"}]))

    assert links(app) == {RAW: {SECRET}}


def test_an_origin_is_gone_only_with_its_whole_group(deploy):
    app = synced(deploy, export({OLD: {"terms": [SECRET]}}, lineage=[[NODE, REPORT]]))

    app.edit_google(OLD, None)
    app.repair()
    assert (links(app), kinds(app)) == ({GROUP: {SECRET}, REPORT: {SECRET}}, ["table_not_found"])

    app.patch({"google": {MIDDLE: None, NEW: None}})
    app.repair()
    assert links(app) == {REPORT: {SECRET}}
    assert [each["path"] for each in app.problems() if each["kind"] == "origin_gone"] == [GROUP]


def test_a_dated_copy_with_its_own_entry_is_an_ordinary_table_and_its_hint_costs_no_more(deploy):
    table, copy = "acme>ga>orders_", "acme>ga>orders_20240101"
    assets = {REPORT: classified("Report", PHONE), copy: classified("Copy", PHONE)}
    app = synced(deploy, export(assets, {table: COLUMNS, copy: COLUMNS}), linking(CLASSIFICATION))
    assert (classification(app, path=copy), classification(app, path=table)) == ("Copy", None)
    assert links(app) == {copy: {PHONE}, REPORT: {PHONE}}

    costs = []
    for name in (REPORT, copy):
        with app.counting() as calls:
            reclassify(app, name, "Edited")
        costs.append(calls)
    assert costs[0] == costs[1]


def test_a_hint_for_one_shard_reads_only_the_shards_that_supply_something(deploy):
    shards = [f"acme>ga>events_2023{month:02}{day:02}" for month in (1, 2) for day in range(1, 23)]
    assets = {shard: classified(shard) for shard in shards}
    app = synced(deploy, export(assets, dict.fromkeys(shards, COLUMNS)), config(CLASSIFICATION))
    assert classification(app) == shards[-1]

    with app.counting() as calls:
        reclassify(app, MIDDLE, "Middle")

    assert classification(app) == "Middle"
    # One finds the hint's asset, one reads its shard, and one reads that with the group's suppliers.
    assert calls["collibra.read"] == 3


@pytest.mark.parametrize("by", ["plan", "sync", "hint"])
def test_a_read_of_all_shards_that_outlasts_a_task_goes_on_in_the_next(deploy, monkeypatch, by):
    shards = [f"acme>ga>events_202301{day:02}" for day in range(1, 21)]
    assets = {shard: {} for shard in shards} | {shards[0]: classified("Oldest", PHONE), shards[6]: classified("Newer")}
    app = deploy(export(assets, dict.fromkeys(shards, COLUMNS)), linking(CLASSIFICATION))
    seconds_by_task = Counter()
    at_full_speed = read_shards._assets_of

    def slowly(*arguments):
        seconds_by_task[current_meter.get()] += 70
        app.clock.skip(70)
        return at_full_speed(*arguments)

    monkeypatch.setattr(read_shards, "in_batches", lambda widths: [(shard,) for shard, _ in widths])
    monkeypatch.setattr(read_shards, "_assets_of", slowly)

    if by == "plan":
        assert {each["new"] for each in app.plan() if each["path"] == GROUP} == {"Newer", PHONE}
    elif by == "sync":
        assert app.sync()["state"] == "succeeded"
    else:
        app.hint(shards[0])
    if by != "plan":
        assert (classification(app), links(app), kinds(app)) == ("Newer", {GROUP: {PHONE}}, [])
    assert max(seconds_by_task.values()) < 540


@pytest.mark.parametrize("new_name", ["acme>ga>hits_20240101", "acme>ga>archive"])
def test_a_shard_that_is_renamed_out_of_its_group_takes_the_groups_edges_along(deploy, new_name):
    app = synced(deploy, export({OLD: {"terms": [SECRET]}}, {"acme>ga>hits_*": {}}, lineage=[[NODE, REPORT]]))

    support.rename_table(app, OLD, new_name)
    app.repair()

    found = links(app)
    assert (found.get(REPORT), found.get(GROUP), kinds(app)) == ({SECRET}, None, [])

import pytest

from tests.e2e.deployment import writes
from tests.e2e.estates import DESCRIPTION, ORDERS, STATUS, config, estate
from tests.e2e.outbound.support import accepted, aspect, to, written

SALES, SCRATCH, PAY, OTHER = "acme>sales", "acme>sales_tmp>scratch", "acme>hr>pay", "other>sales>orders"
ALL = {SALES, ORDERS, SCRATCH, PAY, OTHER}


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        ({"include": []}, ALL),
        ({"exclude": ["acme"]}, {OTHER}),
        ({"include": ["acme>*"], "exclude": ["acme>sales_tmp"]}, {SALES, ORDERS, PAY}),
        ({"include": [ORDERS, PAY], "exclude": ["*>h?"]}, {ORDERS}),
        ({"include": ["acme>Sales", "acme>nothing", OTHER]}, {OTHER}),
    ],
)
def test_a_full_sync_writes_what_is_in_scope_and_says_nothing_of_the_rest(deploy, scope, expected):
    app = deploy(accepted(*ALL), config(STATUS, scope=scope))

    assert app.sync()["counts"]["total"] == len(expected)
    assert written(app) == expected
    assert app.problems() == []


def test_a_table_of_the_same_name_in_another_system_is_never_written(deploy):
    snowflake = {f"{system}>{ORDERS}": {"status": "Obsolete"} for system in ("Snowflake", "BigQuery2", "bigquery")}
    app = deploy(estate({ORDERS: {}, SALES: {}}, {SALES: {}}, collibra={"assets": snowflake}), config(STATUS))

    with app.counting() as calls:
        app.sync()
        app.patch({"collibra": {"assets": {f"Snowflake>{ORDERS}": {"status": "Accepted"}}}})
        app.hint(ORDERS)

    assert writes(calls) == {}
    assert app.problems() == []


def test_each_listed_system_is_ours_whatever_its_name_holds(deploy):
    assets = {f"BQ Prod (EU)>{ORDERS}": {"status": "Accepted"}, f"GCP>BigQuery>{PAY}": {"status": "Accepted"}}
    assets = {name: asset | {"type": "Table"} for name, asset in assets.items()}
    world = estate({ORDERS: {}, PAY: {}}, collibra={"assets": assets})
    app = deploy(world, config(STATUS, systems=["BQ Prod (EU)", "GCP>BigQuery"]))

    app.sync()

    assert written(app) == {ORDERS, PAY}


def test_no_cause_writes_to_a_table_out_of_scope_and_narrowing_removes_nothing(deploy):
    app = deploy(accepted(ORDERS), config(STATUS, DESCRIPTION), quiet_seconds=0)
    app.sync()
    app.save(config(STATUS, DESCRIPTION, scope={"exclude": [SALES]}))

    with app.counting() as calls:
        app.edit_asset(ORDERS, {"status": None, "attributes": {"Description": "New"}})
        app.hint(ORDERS)
        app.edit_google(ORDERS, {"description": "Typed by hand"})
        app.repair()
        app.edit_asset(ORDERS, None)
        app.sync(force=True)

    assert writes(calls) == {}
    assert aspect(app) == {"status": "Accepted"}


def test_a_save_governs_work_that_was_queued_before_it(deploy):
    tables = [f"acme>sales>t{n}" for n in range(6)]
    app = deploy(accepted(*tables), config(STATUS))
    app.world.tasks.hold()
    app.hint(*tables)

    app.save(config(STATUS, scope={"include": [tables[0]]}))
    app.world.tasks.release()
    app.settle()

    assert written(app) == {tables[0]}


def test_widening_backfills_nothing_until_an_edit_a_hint_or_a_full_sync(deploy):
    edited, column_edited, hinted, untouched = tables = [f"acme>sales>t{n}" for n in range(4)]
    world = accepted(*tables)
    world["google"][column_edited] = {"columns": {"id": {}}}
    app = deploy(world, config(STATUS, scope={"include": ["acme>mart"]}))
    app.sync()

    app.save(config(STATUS))
    app.repair()
    assert written(app) == set()

    app.edit_asset(edited, {"tags": ["PII"]})
    app.edit_asset(f"{column_edited}>id(column)", {"status": "Candidate"})
    app.hint(hinted)
    assert written(app) == set(tables) - {untouched}

    app.sync()
    assert written(app) == set(tables)


def test_a_new_mapping_arrives_with_the_next_sync_and_a_deleted_one_removes_nothing(deploy):
    app = deploy(estate({ORDERS: {}}, {ORDERS: {"status": "Accepted", "tags": ["PII"]}}), config(STATUS))
    app.sync()

    app.save(config({"from": "tags", "to": to("tags")}))
    app.settle()
    assert aspect(app) == {"status": "Accepted"}

    app.edit_asset(ORDERS, {"status": None})
    app.sync()
    app.repair()
    assert aspect(app) == {"status": "Accepted", "tags": "PII"}

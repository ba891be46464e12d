"""A removal may name only the attribute, which Collibra no longer knows. Every deployment in these tests does so."""

from dataclasses import replace

import pytest

from catalog_sync.ports.store import MAX_TAGS
from catalog_sync.rules.model.collibra import Named
from catalog_sync.rules.model.table_state import KnownAsset, TableState
from catalog_sync.usecases.state import documents
from catalog_sync.usecases.state.checkpoint import CHECKPOINT, Checkpoint
from catalog_sync.usecases.state.documents import TABLE_STATES
from tests.e2e.automatic.helpers import T0, T1, assets_patch, at_call
from tests.e2e.estates import CLASSIFICATION, GLOSSARY, config, estate, governance, standard_estate
from tests.e2e.terms.support import in_glossary

COLUMN = f"{T0}>c0(column)"
REMOVAL = {"attributes": {"Security Classification": None}}


def synced(deploy):
    app = deploy(standard_estate(2, columns=1), config(CLASSIFICATION))
    app.sync()
    app.tick("poll")
    return app


def remove(app, name, removal=REMOVAL):
    app.edit_asset(name, removal, announce=False)
    with app.counting() as calls:
        app.tick("poll")
    return calls


@pytest.mark.parametrize("max_tags", [MAX_TAGS, 3], ids=["tagged", "too wide to tag"])
def test_a_removal_reaches_its_own_table_and_no_other(deploy, monkeypatch, max_tags):
    monkeypatch.setattr(documents, "MAX_TAGS", max_tags)
    app = synced(deploy)
    calls = remove(app, COLUMN)
    assert governance(app.google(T0)["columns"]["c0"]) is None
    assert (calls["collibra.read"], calls["catalog.read"]) == (2, 1)


def test_the_widest_table_stays_within_the_limit_on_tags():
    state = TableState(T0, sources=[KnownAsset(f"a{n}", "", Named("", "")) for n in range(9991)])
    state.attribute_ids = [f"b{n}" for n in range(9991 * 7)]
    assert len(TABLE_STATES.put(state).tags) == 9992


def test_a_removal_that_is_polled_while_the_first_sync_is_under_way_arrives_a_little_later(deploy):
    app = deploy(standard_estate(1, columns=0), config(CLASSIFICATION))
    app.tick("poll")

    def remove_and_poll():
        app.world.pubsub.hold()  # As if the poll's hint had been dealt with at once, and led nowhere.
        app.world.patch(assets_patch({T0: REMOVAL}), announce=False)
        app.clock.skip(1)
        app.world.tick("poll")

    at_call(app, "catalog.read", remove_and_poll)
    app.hint(T0)
    assert governance(app.google(T0)) == {"classification": "Internal"}
    app.clock.skip(app.settings.lease_seconds)
    app.tick("poll")
    assert governance(app.google(T0)) is None


def test_tables_that_an_earlier_release_synced_get_one_repair_at_the_first_removal_that_matters(deploy):
    app = synced(deploy)
    store = app.functions.services("worker").store
    store.commit([TABLE_STATES.put(replace(each, attribute_ids=[])) for each in TABLE_STATES.each(store)])
    store.commit([CHECKPOINT.put(Checkpoint(first=app.clock.now(), reached=app.clock.now()))])

    assert "catalog.read" not in remove(app, T0, {"attributes": {"Description": None}})
    remove(app, T0)
    assert governance(app.google(T0)) is None
    repair = app.get("/v1/status")["last_repair"]

    app.edit_asset(COLUMN, REMOVAL)
    remove(app, T1)
    assert governance(app.google(T1)) is None
    assert app.get("/v1/status")["last_repair"] == repair


def test_a_terms_removed_definition_leaves_the_glossary(deploy):
    terms = {"terms": {"Privacy.Email": {"definition": "An address."}}}
    app = deploy(estate({T0: {}}, {T0: {"terms": ["Privacy.Email"]}}, collibra=terms), config(glossary=GLOSSARY))
    app.sync()
    app.tick("poll")
    assert "An address." in str(in_glossary(app))

    app.patch({"collibra": {"terms": {"Privacy.Email": {"definition": None}}}}, announce=False)
    app.tick("poll")
    assert "An address." not in str(in_glossary(app))

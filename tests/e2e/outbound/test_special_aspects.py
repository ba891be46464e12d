"""Aspect types that are built into the catalog, or whose content it hides."""

import base64
import json
from dataclasses import replace

import pytest

from catalog_sync.usecases.state.documents import CONFIGS
from tests.e2e.estates import DESCRIPTION, GOVERNANCE, ORDERS, STATUS, config
from tests.e2e.outbound.support import aspect, attribute, orders, raised

OVERVIEW = "dataplex-types.global.overview"
USE_OVERVIEW = "dataplex.entryGroups.useOverviewAspect"
TO_OVERVIEW = {"from": "description", "to": f"{OVERVIEW}>content"}
PROFILE = "acme.global.profile"
ASSET = {"status": "Accepted", "attributes": {"Description": "<p>All <b>orders</b></p>"}}


def overview(app):
    return app.google(ORDERS)["aspects"].get(OVERVIEW)


def check(app, configuration):
    return app.api.post("/v1/config/check", data=json.dumps(configuration)).json


def mappable(app):
    return [field["name"] for field in app.get("/v1/aspect-fields")["fields"]]


def with_a_profile():
    theirs = {"aspects": {PROFILE: {"sample": "theirs"}}}
    return orders(ASSET, theirs, aspect_types={PROFILE: {"sample": "string", "note": "string"}})


def test_an_aspect_type_that_holds_data_is_neither_offered_nor_saved(deploy):
    app = deploy(with_a_profile())
    app.world.google.catalog_switches.data_aspect_types.add(PROFILE)
    refused = app.put_config(config({"from": "status", "to": f"{PROFILE}>note"}))
    assert refused.status_code == 422
    assert "METADATA_AND_DATA" in refused.text
    assert f"{GOVERNANCE}>status" in mappable(app)
    assert f"{PROFILE}>note" not in mappable(app)


@pytest.mark.parametrize(("seconds_later", "is_empty"), [(0, False), (0, True), (600, False)])
def test_a_mapping_is_suspended_once_its_aspect_type_holds_data(deploy, seconds_later, is_empty):
    to_profile = attribute("Description", "", to=f"{PROFILE}>note")
    app = deploy(with_a_profile(), config(STATUS, to_profile))
    app.sync()
    before = app.google(ORDERS)["aspects"][PROFILE]
    assert before == {"sample": "theirs", "note": "All orders"}

    app.world.google.catalog_switches.data_aspect_types.add(PROFILE)
    app.world.google.catalog_switches.hidden_data_is_empty = is_empty
    app.clock.skip(seconds_later)
    app.edit_asset(ORDERS, {"status": "Obsolete", "attributes": {"Description": "New"}})
    assert app.google(ORDERS)["aspects"] == {PROFILE: before, GOVERNANCE: {"status": "Obsolete"}}
    (problem,) = app.problems()
    assert problem["kind"] == "configuration"
    assert "suspended" in problem["message"]
    assert "METADATA_AND_DATA" in problem["message"]

    app.save(config(STATUS))
    assert app.sync(retract=True)["state"] == "succeeded"
    assert app.google(ORDERS)["aspects"][PROFILE] == before


def test_an_aspect_that_really_is_empty_is_written(deploy):
    app = deploy(orders(ASSET, {"aspects": {GOVERNANCE: {}}}), config(STATUS))
    with app.counting() as calls:
        app.hint(ORDERS)
    assert aspect(app) == {"status": "Accepted"}
    assert calls["catalog.write"] == 1


@pytest.mark.parametrize("project", ["dataplex-types", "655216118709"])
def test_the_overview_is_written_and_retracted_beside_its_other_fields(deploy, project):
    theirs = {"contentType": "MARKDOWN", "links": ["https://example.com"], "content": "Theirs"}
    mapping = {"from": "description", "to": f"{project}.global.overview>content"}
    app = deploy(orders(ASSET, {"aspects": {OVERVIEW: theirs}}), config(mapping))
    app.world.google.denied.add(("dataplex-types", "dataplex.aspectTypes.use"))
    assert app.sync()["state"] == "succeeded"
    assert overview(app) == theirs | {"content": "<p>All <b>orders</b></p>"}
    assert app.plan() == []
    app.save(config())
    app.sync(retract=True)
    assert overview(app) == theirs


def test_plain_text_in_the_overview_is_neither_html_nor_markdown(deploy):
    asset = {"attributes": {"Security Classification": "<i>a</i> *b*\n\n[c](d) order_id"}}
    app = deploy(orders(asset), config(attribute("Security Classification", "", to=f"{OVERVIEW}>content")))
    app.hint(ORDERS)
    assert overview(app) == {"content": "<div>&lt;i&gt;a&lt;/i&gt; &#42;b&#42;<br><br>&#91;c&#93;(d) order_id</div>"}


def test_an_edit_of_the_overview_is_written_back_once(deploy):
    app = deploy(orders(ASSET), config(TO_OVERVIEW, directions={"default": "BOTH_DIRECTIONS"}))
    app.sync()
    app.edit_google(ORDERS, {"aspects": {OVERVIEW: {"content": "2 * 3"}}})
    assert app.asset(ORDERS)["attributes"]["Description"] == "2 * 3"
    assert overview(app) == {"content": "2 * 3"}
    assert app.plan() == []


def test_check_asks_for_the_overviews_own_permission_in_the_tables_project(deploy):
    app = deploy(orders(ASSET), config(TO_OVERVIEW))
    app.world.google.denied.update({("acme", USE_OVERVIEW), ("dataplex-types", "dataplex.aspectTypes.use")})
    assert check(app, config(TO_OVERVIEW))["lacking_permissions"] == {"acme": [USE_OVERVIEW]}
    assert check(app, config(STATUS))["lacking_permissions"] == {}
    assert TO_OVERVIEW["to"] in mappable(app)
    app.hint(ORDERS)
    assert USE_OVERVIEW in app.problems()[0]["message"]


def test_every_other_built_in_field_is_refused_by_either_name_of_its_project(deploy):
    app = deploy(orders(ASSET))
    for project in ("dataplex-types", "655216118709"):
        for field in ("guidelines>instructions", "contacts>identities", "overview>contentType"):
            refused = app.put_config(config({"from": "status", "to": f"{project}.global.{field}"}))
            assert refused.status_code == 422
            assert "Of its built-in aspects, only dataplex-types.global.overview" in refused.text


@pytest.mark.parametrize("seconds_later", [0, 600])
def test_a_stored_mapping_to_another_built_in_aspect_holds_up_nothing_else(deploy, seconds_later):
    app = deploy(orders(ASSET), config(STATUS, DESCRIPTION))
    app.world.google.denied.add(("acme", "dataplex.entryGroups.useGuidelinesAspect"))
    services = app.functions.services("api")
    guidelines = "dataplex-types.global.guidelines"
    saved = CONFIGS.one(services.store, "1")
    sent = json.dumps(config(STATUS, {"from": "description", "to": f"{guidelines}>instructions"}))
    aspect_types = {**saved.names.aspect_types, guidelines: services.catalog.aspect_type(*guidelines.split("."))}
    names = replace(saved.names, aspect_types=aspect_types)
    services.store.commit([CONFIGS.put(replace(saved, sent=base64.b64encode(sent.encode()).decode(), names=names))])
    app.restart()
    app.clock.skip(seconds_later)
    app.hint(ORDERS)
    assert app.google(ORDERS)["aspects"] == {GOVERNANCE: {"status": "Accepted"}}
    app.clock.skip(600)
    app.hint(ORDERS)
    assert raised(app) == [("configuration", "")]

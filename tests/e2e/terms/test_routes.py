"""Terms reach columns directly, through a Data Attribute, or as a Data Category."""

import pytest

from tests.e2e.estates import DESCRIPTION, GOVERNANCE, STATUS, governance, standard_estate
from tests.e2e.terms.support import (
    EMAIL,
    PHONE,
    SECRET,
    TERMS,
    edit_assets,
    edit_terms,
    explained,
    hide_domain,
    holders,
    in_glossary,
    kinds,
    linking,
    links,
    path,
    spreading,
    synced,
    world,
)

CONTACT = "Categories.Contact Data"
REPORT = "Reports.Sales"
ALL_TERMS = TERMS | {CONTACT: {"type": "Data Category", "inherits": [SECRET], "description": "<p>To reach one</p>"}}
TERMS_FIELD = {"from": "terms", "to": f"{GOVERNANCE}>terms"}
MAIL = {"Mail": {"terms": [EMAIL]}}
THROUGH_MAIL = {"data_attributes": ["Mail"]}


def routed(edges, columns, data_attributes=MAIL, terms=ALL_TERMS, **more):
    """`columns` are named as `a.x`, each with its part of the estate."""
    estate = world(edges, dict.fromkeys(columns, ()), terms, collibra={"data_attributes": data_attributes}, **more)
    for asset, spec in zip(estate["collibra"]["assets"].values(), columns.values(), strict=True):
        asset.update(spec)
    return estate


def edit_attributes(app, changes, announce=True):
    app.patch({"collibra": {"data_attributes": changes}}, announce)


def id_of(app, section, name):
    return app.world.estate()["collibra"][section][name]["id"]


def test_all_three_routes_feed_the_glossary_the_mapping_and_the_origins(deploy):
    columns = {"a.x": THROUGH_MAIL | {"terms": [PHONE]}, "a.y": {"categories": [CONTACT]}}
    app = synced(deploy, routed("a b", columns), spreading(TERMS_FIELD))

    assert links(app) == {"a.x": {EMAIL, PHONE}, "a.y": {CONTACT}, "b": {EMAIL, CONTACT}}
    assert governance(app.google(path("a"))["columns"]["x"]) == {"terms": "Email;Phone"}
    assert in_glossary(app)[CONTACT]["description"] == "To reach one"
    assert {name: each["assignments"] for name, each in explained(app, "a").items()} == {
        EMAIL: [{"column": "x", "route": "data_attribute", "via": "Mail", "is_followed": True}],
        PHONE: [{"column": "x", "route": "direct", "via": None, "is_followed": True}],
        CONTACT: [{"column": "y", "route": "data_category", "via": None, "is_followed": True}],
    }


@pytest.mark.parametrize("told_by", ["the poller", "a hint about the start", "a hint about the end"])
def test_an_edit_anywhere_on_a_route_arrives_also_from_an_origin_out_of_scope(deploy, told_by):
    estate = routed("out b", {"out.x": {}, "a.x": {}}, {"Mail": {}})
    app = synced(deploy, estate, spreading(scope={"exclude": [path("out")]}))
    app.tick("poll")
    mail = id_of(app, "data_attributes", "Mail")

    def tell(start, *ends):
        if told_by == "the poller":
            app.tick("poll")
        else:
            app.publish({"asset_ids": [start] if told_by.endswith("start") else list(ends)})

    def set_columns(start, **spec):
        edit_assets(app, {"out.x": spec, "a.x": spec}, announce=False)
        tell(start, *(app.asset(f"{path(table)}>x(column)")["id"] for table in ("out", "a")))
        return links(app)

    def set_terms(*terms):
        edit_attributes(app, {"Mail": {"terms": list(terms)}}, announce=False)
        tell(id_of(app, "terms", EMAIL), mail)
        return links(app)

    with_email = {"a.x": {EMAIL}, "b": {EMAIL}}
    assert set_columns(mail, data_attributes=["Mail"]) == {}
    assert [set_terms(EMAIL), set_terms(), set_terms(EMAIL)] == [with_email, {}, with_email]
    assert set_columns(mail, data_attributes=[]) == {}
    assert set_columns(mail, data_attributes=["Mail"]) == with_email
    contact = id_of(app, "terms", CONTACT)
    assert set_columns(contact, categories=[CONTACT]) == {"a.x": {EMAIL, CONTACT}, "b": {EMAIL, CONTACT}}
    assert (set_columns(contact, categories=[]), kinds(app)) == (with_email, [])


def test_a_deleted_attribute_or_category_is_missing_until_a_run_closes(deploy):
    columns = {"a.x": THROUGH_MAIL | {"terms": [EMAIL]}, "a.y": {"categories": [CONTACT]}}
    app = synced(deploy, routed("a b", columns))
    before = links(app)
    app.tick("poll")

    edit_attributes(app, {"Mail": None}, announce=False)
    edit_terms(app, {CONTACT: None}, announce=False)
    app.tick("poll")
    assert set(kinds(app)) == {"asset_missing", "term_missing"}
    edit_assets(app, {"a.x": {"terms": []}})
    assert links(app) == before
    assert (app.repair()["state"], links(app), kinds(app)) == ("succeeded", {}, [])


def test_an_attribute_that_is_imported_anew_is_not_missing(deploy):
    app = synced(deploy, routed("a b", {"a.x": THROUGH_MAIL}))
    edit_attributes(app, {"Mail": {"id": "11111111-1111-4111-8111-111111111111"}})
    assert (holders(app, EMAIL), kinds(app)) == ({"a.x", "b"}, [])


@pytest.mark.parametrize("cost", ["its domain", "a term's columns", "a term's tables downstream"])
def test_hidden_attributes_count_towards_the_guard(deploy, cost):
    names = [f"c{n}" for n in range(11)]
    google = {"a": {"columns": {name: {} for name in names}}}
    if cost == "its domain":
        attributes = {name: {"terms": [f"Many.{name}"]} for name in names}
        estate = routed("", {"a.c0": {"data_attributes": names}}, attributes, google=google)
    elif cost == "a term's columns":
        estate = routed("", {f"a.{name}": THROUGH_MAIL for name in names}, google=google)
    else:
        estate = routed([("out", name) for name in names], {"out.x": THROUGH_MAIL})
    app = synced(deploy, estate, spreading(scope={"exclude": [path("out")]}))
    before = links(app)
    hide_domain(app, "Logical Data Model")

    run = app.repair()
    assert (run["state"], links(app)) == ("held", before)
    assert "11 of the 11" in run["message"] and "'Logical Data Model'" in run["message"]
    assert (app.sync(force=True)["state"], links(app), kinds(app)) == ("succeeded", {}, [])


def test_what_narrower_routes_and_types_leave_out_stays_until_a_retraction(deploy):
    terms = ALL_TERMS | {REPORT: {"type": "Report", "inherits": [SECRET]}}
    estate = routed("a b", {"a.x": THROUGH_MAIL, "a.y": {"terms": [REPORT, PHONE]}}, terms=terms)
    app = synced(deploy, estate, spreading(TERMS_FIELD) | {"term_types": ["Business Asset"]})
    before = app.world.estate()["google"]
    assert links(app) == {"a.x": {EMAIL}, "a.y": {REPORT, PHONE}, "b": {EMAIL, REPORT}}

    app.save(spreading(TERMS_FIELD) | {"term_routes": ["direct"]})
    hide_domain(app, "Logical Data Model")
    app.hint(path("a"))
    assert (app.repair()["state"], kinds(app), app.world.estate()["google"]) == ("succeeded", [], before)
    assert not explained(app, "a")[REPORT]["assignments"][0]["is_followed"]

    assert (app.sync(retract=True)["state"], links(app), kinds(app)) == ("succeeded", {"a.y": {PHONE}}, [])
    assert governance(app.google(path("a"))["columns"]["y"]) == {"terms": "Phone"}
    assert set(in_glossary(app)) == {PHONE}


def test_routes_can_be_extended_forwards_and_backwards(deploy):
    estate = routed("", {"a": {}, "a.x": {}, "b.x": THROUGH_MAIL}, {"Mail": {"categories": [CONTACT]}})
    routes = [
        "DataCategoryCategorizesDataAsset > DataAttributeRepresentsColumn",
        "00000000-0000-0000-0000-000000007038 > reverse ColumnIsPartOfTable",
    ]
    app = synced(deploy, estate, linking(term_routes=routes))
    edit_assets(app, {"a": {"terms": [PHONE]}})
    assert links(app) == {"a.x": {PHONE}, "b.x": {CONTACT}}


def test_a_default_route_whose_relation_type_collibra_lacks_is_unused(deploy):
    app = deploy(world(held={"a": [PHONE]}))
    app.world.collibra.remove_relation_types("DataAttributeRepresentsColumn", "DataCategoryCategorizesDataAsset")
    app.save(linking(term_routes=["direct", "data_attribute", "data_category"]))
    assert (app.sync()["state"], links(app)) == ("succeeded", {"a": {PHONE}})


def test_bad_routes_and_types_are_refused_with_the_cause(deploy):
    app = deploy(world(terms=TERMS | {REPORT: {"type": "Report"}}))
    represents = "BusinessAssetRepresentsDataAsset"
    for settings, cause in [
        ({"term_routes": []}, "no asset would hold a term"),
        ({"term_routes": None}, "This is blank"),
        ({"term_routes": ["data_atribute"]}, "'data_attribute'"),
        ({"term_routes": ["A > B > C"]}, "the limit is 2"),
        ({"term_routes": [f"{represents} >"]}, "is not a relation type's public ID"),
        ({"term_routes": ["DataAttributeRepresentsColumn"]}, "does not start at one of the term types"),
        ({"term_routes": ["BusinessAssetGroupsBusinessAsset"]}, "does not end at a Schema, Table or Column"),
        ({"term_types": ["Busines Term"]}, "no asset type 'Busines Term'"),
        ({"term_types": ["Table"]}, "not a kind of Business Asset"),
        ({"propagation": {"target_terms": [REPORT]}}, "term_types does not count"),
    ]:
        [error] = app.put_config(linking(**settings)).json["errors"]
        assert cause in error["message"]


def test_a_first_sync_by_routes_makes_a_quarter_of_a_collibra_call_a_table(deploy):
    attributes = {f"A{n}": {"terms": [EMAIL]} for n in range(60)}
    estate = standard_estate(60, columns=2, collibra={"terms": ALL_TERMS, "data_attributes": attributes})
    for n in range(60):
        estate["collibra"]["assets"][f"BigQuery>acme>sales>t{n}>c0(column)"]["data_attributes"] = [f"A{n}"]
        estate["collibra"]["assets"][f"BigQuery>acme>sales>t{n}>c1(column)"]["categories"] = [CONTACT]
    app = deploy(estate, linking(DESCRIPTION, STATUS))

    with app.counting() as calls:
        app.sync()

    assert (len(holders(app, EMAIL)), len(holders(app, CONTACT))) == (60, 60)
    assert calls["collibra.read"] <= 0.25 * 60


def test_a_definition_that_an_editor_has_emptied_gives_way_to_the_description(deploy):
    terms = {PHONE: {"definition": "<p><br></p>", "description": "A number"}}
    app = synced(deploy, world(held={"a": [PHONE]}, terms=terms), linking())
    assert in_glossary(app)[PHONE]["description"] == "A number"


def test_a_built_in_route_that_is_spelled_out_is_still_that_route(deploy):
    app = synced(deploy, routed("a b", {"a.x": THROUGH_MAIL}))
    spelled_out = "BusinessAssetRepresentsDataAsset > DataAttributeRepresentsColumn"
    app.save(spreading() | {"term_routes": [spelled_out]})
    edit_attributes(app, {"Mail": {"terms": []}})
    assert links(app) == {}

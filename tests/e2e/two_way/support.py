"""Short words for the edits and looks that these tests share. A path may name a column."""

from catalog_sync.rules.model.refs import ColumnRef
from tests.e2e.deployment import writes
from tests.e2e.estates import CLASSIFICATION, DESCRIPTION, GOVERNANCE, STATUS, config, estate, governance

BOTH, TO, FROM, OTHER = "BOTH_DIRECTIONS", "TO_THIRD_PARTY", "FROM_THIRD_PARTY", "OTHER"
COPY = "acme>mart>orders_copy"
ENTRY = "projects/acme/locations/us/entryGroups/lake/entries/orders"
ATTRIBUTES = {"description": "Description", "classification": "Security Classification"}


def directed(default, *mappings, overrides=(), **sections):
    directions = {"default": default, "description": "By ticket", "overrides": list(overrides)}
    return config(*mappings or (DESCRIPTION, CLASSIFICATION, STATUS), directions=directions, **sections)


def split_column(path):
    place = ColumnRef.parse(path)
    return place.table.path, place.column


def asset_name(path):
    return f"{path}(column)" if split_column(path)[1] else path


def as_asset(**values):
    """`description` and `classification` are attributes; other keys are the asset's own."""
    attributes = {ATTRIBUTES[key]: value for key, value in values.items() if key in ATTRIBUTES}
    return {"attributes": attributes} | {key: value for key, value in values.items() if key not in ATTRIBUTES}


def as_table(column="", **values):
    """`description` is BigQuery's; other keys are fields of the governance aspect."""
    fields = {key: value for key, value in values.items() if key != "description"}
    change = {key: values[key] for key in values.keys() - fields.keys()}
    change |= {"aspects": {GOVERNANCE: fields}} if fields else {}
    return {"columns": {column: change}} if column else change


def estate_of(assets, google=(), **more):
    """Google has each asset's table or column, blank, unless `google` says otherwise (None: it lacks it)."""
    tables = {}
    for path, values in (dict.fromkeys(assets, ()) | dict(google)).items():
        if values is not None:
            table, column = split_column(path)
            held = tables.setdefault(table, {})
            (held.setdefault("columns", {}).setdefault(column, {}) if column else held).update(as_table(**dict(values)))
    return estate(tables, {asset_name(path): as_asset(**values) for path, values in assets.items()}, **more)


def synced(deploy, configuration, assets, google=(), **more):
    app = deploy(estate_of(assets, google, **more), configuration)
    app.hint(*{split_column(path)[0] for path in assets})
    return app


def edit_collibra(app, path, announce=True, **values):
    app.edit_asset(asset_name(path), as_asset(**values), announce)


def edit_google(app, path, announce=True, **values):
    table, column = split_column(path)
    app.edit_google(table, as_table(column, **values), announce)


def edit_both(app, path, collibra, google):
    """Before the product has seen either."""
    edit_google(app, path, announce=False, **google)
    edit_collibra(app, path, **collibra)


def rebuild(app, table, **values):
    app.world.recreate(table, announce=not values)
    if values:
        edit_google(app, table, **values)
    app.settle()


def in_collibra(app, path):
    held = app.asset(asset_name(path)).get("attributes", {})
    return {key: held[name] for key, name in ATTRIBUTES.items() if name in held}


def in_google(app, path):
    table, column = split_column(path)
    held = app.google(table)["columns"][column] if column else app.google(table)
    return ({"description": held["description"]} if "description" in held else {}) | (governance(held) or {})


def asset_id(app, path):
    return app.asset(asset_name(path))["id"]


def post_link(app, path, identifier, scope="bigquery", **more):
    body = {"asset_id": asset_id(app, path), "scope": scope, "identifier": identifier}
    return app.api.post("/v1/external-ids", json=body | more)


def link(app, path, identifier, scope="bigquery", **more):
    response = post_link(app, path, identifier, scope, **more)
    assert response.status_code == 201, response.text
    app.settle()
    return response.json


def links_of(app, path):
    return app.listed("/v1/external-ids", "links", asset_id=asset_id(app, path))


def links_to(app, identifier, scope="bigquery"):
    return app.listed("/v1/external-ids", "links", scope=scope, identifier=identifier)


def resolve(app, conflict, keep):
    response = app.api.post(f"/v1/conflicts/{conflict['id']}/resolve", json={"keep": keep})
    app.settle()
    return response


def conflicts(app):
    return [(each["path"], each["agreed"], each["collibra"], each["google"]) for each in app.conflicts()]


def problem_kinds(app):
    return [problem["kind"] for problem in app.problems()]


def writes_after_hints(app, *tables):
    with app.counting() as calls:
        app.hint(*tables)
    return writes(calls)


DBT = "dbt@acme.iam.gserviceaccount.com"


def edit_as(app, editor, path, **values):
    table, column = split_column(path)
    app.world.patch({"google": {table: as_table(column, **values)}}, editor=editor)
    app.settle()


def both_sides(app, path, name="description"):
    return in_collibra(app, path).get(name), in_google(app, path).get(name)

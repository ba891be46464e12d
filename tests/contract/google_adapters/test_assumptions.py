"""What we take Google to do. These run on the stand-ins, or on a real project once you name things in it:

    CONTRACT_TABLE        project>dataset>table, with a nested column, over 100 columns, and lineage two levels down
    CONTRACT_ASPECT_TYPE  project.location.id, with a string field and no required one
    CONTRACT_TERM         projects/NUMBER/locations/L/glossaries/G/terms/T, linked to that table
    CONTRACT_SCRATCH=1    also run the tests that write, which overwrite that table's descriptions and aspects,
                          and add a category and a term to that glossary for a moment

    pytest -o addopts=--import-mode=importlib tests/contract/google_adapters/test_assumptions.py

The option lifts the suite's ban on other hosts. Calls use your default credentials and the CATALOG_SYNC_* settings.
"""

import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from catalog_sync.adapters.clock import SystemClock
from catalog_sync.adapters.google import lineage
from catalog_sync.adapters.google.catalog import MAX_ASPECTS
from catalog_sync.ports.errors import Absent, AlreadyThere, DatasetAbsent, Stale
from catalog_sync.rules.model.google import AspectPlace, GlossaryItem, TablePatch
from catalog_sync.rules.model.refs import TableRef
from catalog_sync.settings import Settings
from tests.contract.google_adapters.world import GLOSSARY, ORDERS, Adapters, describing, estate

REAL = "CONTRACT_TABLE" in os.environ
writes = pytest.mark.skipif(REAL and os.environ.get("CONTRACT_SCRATCH") != "1", reason="needs CONTRACT_SCRATCH=1")


@pytest.fixture
def site(start):
    if REAL:
        google = Adapters(Settings(), SystemClock())
        path, aspect_type, term = (os.environ[f"CONTRACT_{name}"] for name in ("TABLE", "ASPECT_TYPE", "TERM"))
    else:
        marts = [f"acme>mart>m{n}" for n in range(3)]
        given = estate(lineage=[edge for mart in marts for edge in ([ORDERS, mart], [mart, f"{mart}_copy"])])
        given["google"][ORDERS]["columns"] |= {f"c{n}": {} for n in range(MAX_ASPECTS)}
        given["google"][ORDERS]["terms"] = ["Personal.Email"]
        _, google = start(given)
        path, aspect_type, term = ORDERS, "acme.global.governance", google.glossary.contents(GLOSSARY)[1][0].name
    table, found_type = google.bigquery.read(path), google.catalog.aspect_type(*aspect_type.rsplit(".", 2))
    return SimpleNamespace(
        **vars(google),
        table=table,
        entry=TableRef.parse(path).entry_name(table.location),
        nested=next(column for column in table.descriptions if "." in column),
        type=found_type,
        field=next(name for name, field in found_type.fields.items() if field.type == "string" and "." not in name),
        term=term,
    )


def test_the_schema_aspect_names_the_columns_as_bigquery_does(site):
    assert site.catalog.read(site.entry, [site.type.key]).columns == site.table.descriptions.keys() - {""}


def test_an_empty_path_selects_the_entrys_own_aspects(site):
    schema = "655216118709.global.schema"

    assert list(site.catalog._get(site.entry, [schema], [""])) == [schema]
    assert list(site.catalog._get(site.entry, [schema], [f"Schema.{site.nested}"])) == []


def test_a_dash_lists_aspect_types_in_every_location(site):
    assert site.type in site.catalog.aspect_types(site.type.project_id)


def test_a_missing_entry_is_told_from_a_denial(site):
    with pytest.raises(Absent):
        site.catalog.read(f"{site.entry}_missing", [site.type.key])
    with pytest.raises(Absent):
        site.links.on_entry(f"{site.entry}_missing")
    assert site.links.to_term(f"{site.term}-missing", site.table.location) == []


def test_bigquery_says_whether_the_table_or_its_dataset_is_missing(site):
    with pytest.raises(DatasetAbsent):
        site.bigquery.read(f"{TableRef.parse(site.table.path).dataset}_missing>table")
    with pytest.raises(Absent) as raised:
        site.bigquery.read(f"{site.table.path}_missing")
    assert type(raised.value) is Absent


def test_a_link_is_found_from_its_entry_and_from_its_term(site):
    links = {link for link in site.links.on_entry(site.entry) if link.term == site.term}

    assert links
    assert links <= set(site.links.to_term(site.term, site.table.location))


def test_the_streaming_search_finds_the_edges_that_a_search_by_node_does(site):
    root = TableRef.parse(site.table.path).lineage_name
    edges = [edge for edge in site.lineage.downstream([root]) if edge.upstream == root]

    assert edges
    assert all(edge.seen == 0 < site.lineage.last_seen(root, edge.downstream) for edge in edges)


def test_a_full_lineage_answer_is_cut_only_in_its_last_level(site, monkeypatch):
    root = TableRef.parse(site.table.path).lineage_name

    def edges():
        return {(edge.upstream, edge.downstream) for edge in site.lineage.downstream([root])}

    whole = edges()
    first_level = sum(upstream == root for upstream, _ in whole)
    monkeypatch.setattr(lineage, "MAX_LINKS", first_level + 1)

    assert len(whole) > first_level + 1
    assert edges() == whole


@writes
def test_the_full_view_lists_every_aspect_key(site):
    aspects = {AspectPlace(site.type.key, column): {site.field: "Contract"} for column in site.table.descriptions}
    site.catalog.write(site.entry, aspects)
    try:
        assert len(aspects) > MAX_ASPECTS
        assert site.catalog.read(site.entry, [site.type.key]).aspects == aspects
    finally:
        site.catalog.write(site.entry, dict.fromkeys(aspects))


@writes
def test_a_term_can_be_moved_to_another_parent(site):
    glossary = site.term.rpartition("/terms/")[0]
    category = GlossaryItem(f"{glossary}/categories/contract-test", "Contract test", glossary, "")
    term = GlossaryItem(f"{glossary}/terms/contract-test", "Contract test", glossary, "")
    moved = replace(term, parent=category.name)
    try:
        site.glossary.create(category)
        site.glossary.create(term)
        site.glossary.update(moved)
        assert moved in site.glossary.contents(glossary)[1]
    finally:
        site.glossary.delete(term.name)
        site.glossary.delete(category.name)


@writes
def test_null_clears_a_description_and_an_old_etag_is_refused(site):
    site.bigquery.patch(site.table, describing({"": "Contract", site.nested: "Contract"}))
    described = site.bigquery.read(site.table.path)
    site.bigquery.patch(described, describing({"": None, site.nested: None}))

    assert site.bigquery.read(site.table.path).descriptions == {**site.table.descriptions, "": "", site.nested: ""}
    with pytest.raises(Stale):
        site.bigquery.patch(described, describing({"": "Late"}))


@writes
def test_a_patch_of_one_label_leaves_the_others(site):
    def labels_after(labels):
        site.bigquery.patch(site.bigquery.read(site.table.path), TablePatch({"labels": labels}))
        return site.bigquery.read(site.table.path).resource.get("labels", {})

    before = site.table.resource.get("labels", {})
    labels_after({"contract_one": "1"})

    assert labels_after({"contract_two": "2"}) == before | {"contract_one": "1", "contract_two": "2"}
    assert labels_after({"contract_one": None, "contract_two": None}) == before


@writes
def test_a_nested_column_takes_an_aspect_that_outlives_the_tables_own(site):
    on_table, on_column = AspectPlace(site.type.key), AspectPlace(site.type.key, site.nested)
    site.catalog.write(site.entry, {on_table: {site.field: "Table"}, on_column: {site.field: "Column"}})
    site.catalog.write(site.entry, {on_table: None})
    aspects = site.catalog.read(site.entry, [site.type.key]).aspects
    site.catalog.write(site.entry, {on_column: None})

    assert (aspects.get(on_table), aspects.get(on_column)) == (None, {site.field: "Column"})


@writes
def test_one_pair_cannot_be_linked_under_two_ids(site):
    existing = next(link for link in site.links.on_entry(site.entry) if link.term == site.term)
    second = replace(existing, name=f"{existing.name.rpartition('/')[0]}/contract-test")
    try:
        with pytest.raises(AlreadyThere):
            site.links.create(second)
    finally:
        site.links.delete(second.name)

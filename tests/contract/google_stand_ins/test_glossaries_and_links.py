import pytest
from google.api_core import exceptions

from catalog_sandbox.gate import Fault
from tests.contract.google_stand_ins.sample import GLOSSARY, LAG_S, NUMBER, ORDERS, entry_name

DEFINITION = "projects/dataplex-types/locations/global/entryLinkTypes/definition"
US = "projects/acme/locations/us"
GROUP = f"{US}/entryGroups/@bigquery"


def add_term(glossaries, term_id="email", glossary=GLOSSARY, **fields):
    return glossaries.create_glossary_term(parent=glossary, term_id=term_id, term={"parent": glossary, **fields})


def add_category(glossaries, category_id, parent=GLOSSARY):
    return glossaries.create_glossary_category(parent=GLOSSARY, category_id=category_id, category={"parent": parent})


def term_entry(term_name):
    return f"{term_name.partition('/glossaries/')[0]}/entryGroups/@dataplex/entries/{term_name}"


def link(catalog, term, link_id="ours", source=None, path="", parent=GROUP, types=("SOURCE", "TARGET")):
    references = [{"name": source or entry_name(), "path": path, "type_": types[0]}, {"name": term, "type_": types[1]}]
    entry_link = {"entry_link_type": DEFINITION, "entry_references": references}
    return catalog.create_entry_link(parent=parent, entry_link_id=link_id, entry_link=entry_link)


def lookup(catalog, entry, name=US, **options):
    return catalog.lookup_entry_links({"name": name, "entry": entry, **options}, retry=None)


@pytest.fixture
def email(glossaries, clock):
    """The entry of a term that the catalog has ingested."""
    term = add_term(glossaries, display_name="Email")
    clock.now += LAG_S
    return term_entry(term.name)


def test_a_term_is_created_renamed_moved_and_deleted(glossaries, google):
    category = add_category(glossaries, "contact_data")
    term = add_term(glossaries, description="An address")
    assert term.name == f"projects/{NUMBER}/locations/global/glossaries/collibra/terms/email"
    changed = {"name": term.name, "display_name": "E-mail", "parent": category.name, "description": "Not masked"}
    glossaries.update_glossary_term(term=changed, update_mask={"paths": ["display_name", "parent"]})
    held = google.glossary_contents()["acme.global.collibra"]["terms"][-1]
    assert (held["id"], held["name"], held["description"]) == ("email", "contact_data.E-mail", "An address")
    assert glossaries.get_glossary(name=GLOSSARY).term_count == 2
    glossaries.delete_glossary_term(name=term.name)
    with pytest.raises(exceptions.NotFound):
        glossaries.get_glossary_term(name=term.name)


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"term_id": "0194c1f2"}, exceptions.InvalidArgument),
        ({"term_id": "Email"}, exceptions.InvalidArgument),
        ({"term_id": "email-"}, exceptions.InvalidArgument),
        ({"term_id": "e" * 64}, exceptions.InvalidArgument),
        ({"description": "é" * 513}, exceptions.InvalidArgument),
        ({"parent": ""}, exceptions.InvalidArgument),
        ({"parent": "projects/acme/locations/eu/glossaries/local"}, exceptions.InvalidArgument),
        ({"parent": f"{GLOSSARY}/categories/absent"}, exceptions.NotFound),
        ({"glossary": f"{GLOSSARY}2"}, exceptions.NotFound),
        ({"term_id": "taken"}, exceptions.AlreadyExists),
    ],
)
def test_a_term_that_breaks_a_rule_is_refused(glossaries, fields, error):
    add_term(glossaries, "taken")
    with pytest.raises(error):
        add_term(glossaries, **fields)


def test_an_update_needs_a_mask(glossaries):
    with pytest.raises(exceptions.InvalidArgument, match="update_mask"):
        glossaries.update_glossary_term(term=add_term(glossaries))


def test_a_full_glossary_takes_no_more(glossaries, google):
    google.glossary_limits.terms = google.glossary_limits.categories = 1
    with pytest.raises(exceptions.FailedPrecondition, match="1 terms"):
        add_term(glossaries)
    with pytest.raises(exceptions.FailedPrecondition, match="1 categories"):
        add_category(glossaries, "second")


def test_categories_nest_three_deep_and_a_deleted_one_hands_its_children_up(glossaries):
    first = add_category(glossaries, "a")
    second = add_category(glossaries, "b", first.name)
    third = add_category(glossaries, "c", second.name)
    with pytest.raises(exceptions.InvalidArgument, match="3 levels"):
        add_category(glossaries, "d", third.name)
    for parent, cause in ((third.name, "beneath itself"), (add_category(glossaries, "e").name, "3 levels")):
        with pytest.raises(exceptions.InvalidArgument, match=cause):
            moved = {"name": first.name, "parent": parent}
            glossaries.update_glossary_category(category=moved, update_mask={"paths": ["parent"]})
    glossaries.delete_glossary_category(name=second.name)
    below = glossaries.list_glossary_categories({"parent": GLOSSARY, "filter": f'immediate_parent="{first.name}"'})
    assert [category.name for category in below] == [third.name]


def test_terms_are_listed_fifty_at_a_time_unless_more_are_asked_for(glossaries, google):
    google.patch({"google": {ORDERS: {"terms": [f"Many.T{index}" for index in range(1000)]}}})
    assert len(glossaries.list_glossary_terms(parent=GLOSSARY).terms) == 50
    pages = glossaries.list_glossary_terms({"parent": GLOSSARY, "page_size": 5000}).pages
    assert [len(page.terms) for page in pages] == [1000, 1]


def test_a_link_is_created_read_and_deleted(catalog, google, email):
    heard = []
    google.on_own_write.append(lambda entry: heard.append(entry["protoPayload"]["resourceName"]))
    created = link(catalog, email, path="Schema.address.city")
    assert created.name == f"projects/{NUMBER}/locations/us/entryGroups/@bigquery/entryLinks/ours"
    assert created.entry_link_type == DEFINITION.replace("dataplex-types", "655216118709")
    assert [(end.name, end.path) for end in catalog.get_entry_link(name=created.name).entry_references] == [
        (entry_name(project=NUMBER), "Schema.address.city"),
        (email, ""),
    ]
    assert google.export_one(ORDERS)["columns"]["address.city"]["terms"] == ["Email"]
    catalog.delete_entry_link(name=f"{GROUP}/entryLinks/ours")
    with pytest.raises(exceptions.NotFound):
        catalog.delete_entry_link(name=created.name)
    assert heard == []


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"link_id": "under_score"}, exceptions.InvalidArgument),
        ({"link_id": "1st"}, exceptions.InvalidArgument),
        ({"path": "Schema.SSN"}, exceptions.InvalidArgument),
        ({"path": "ssn"}, exceptions.InvalidArgument),
        ({"parent": GROUP.replace("/us/", "/global/")}, exceptions.InvalidArgument),
        ({"types": ("TARGET", "SOURCE")}, exceptions.InvalidArgument),
        ({"types": ("UNSPECIFIED", "UNSPECIFIED")}, exceptions.InvalidArgument),
        ({"source": entry_name("acme>sales>absent")}, exceptions.NotFound),
        ({"link_id": "taken"}, exceptions.AlreadyExists),
        ({"path": "Schema.id"}, exceptions.AlreadyExists),
    ],
)
def test_a_link_that_breaks_a_rule_is_refused(catalog, email, fields, error):
    link(catalog, email, "taken", path="Schema.id")
    with pytest.raises(error):
        link(catalog, email, **fields)


def test_a_terms_entry_lags_and_goes_by_project_number(catalog, glossaries, clock):
    entry = term_entry(add_term(glossaries).name)
    with pytest.raises(exceptions.NotFound, match=f"Entry `{entry}` does not exist"):
        link(catalog, entry)
    clock.now += LAG_S
    with pytest.raises(exceptions.NotFound):
        link(catalog, entry.replace(f"entries/projects/{NUMBER}", "entries/projects/acme"))
    assert link(catalog, entry).entry_references[1].name == entry


def test_a_term_of_another_region_cannot_be_linked(catalog, glossaries, clock):
    term = add_term(glossaries, glossary="projects/acme/locations/eu/glossaries/local")
    clock.now += LAG_S
    with pytest.raises(exceptions.InvalidArgument, match="global"):
        link(catalog, term_entry(term.name))


def test_linking_needs_the_right_to_use_the_term(catalog, google, email):
    google.denied.add(("acme", "dataplex.glossaryTerms.use"))
    with pytest.raises(exceptions.PermissionDenied, match=r"glossaryTerms\.use"):
        link(catalog, email)


def test_a_terms_links_come_ten_at_a_time_from_one_location(catalog, google, email):
    tables = [*(f"acme>sales>t{index}" for index in range(25)), "example.com:lab>europe>t"]
    google.patch({"google": {table: {"terms": ["Email"]} for table in tables}})
    assert [len(page.entry_links) for page in lookup(catalog, email, page_size=100).pages] == [10, 10, 5]
    assert len(list(lookup(catalog, email, "projects/acme/locations/eu"))) == 1
    assert list(lookup(catalog, email, "projects/acme/locations/global")) == []
    with pytest.raises(exceptions.InvalidArgument, match="page token"):
        lookup(catalog, entry_name(), page_token=lookup(catalog, email).next_page_token)


def test_a_lookup_honours_its_mode_and_types_and_includes_columns(catalog):
    [found] = lookup(catalog, entry_name(), entry_mode="SOURCE", entry_link_types=[DEFINITION])
    assert found.entry_references[0].path == "Schema.ssn"
    assert list(lookup(catalog, entry_name(), entry_mode="TARGET")) == []
    assert list(lookup(catalog, entry_name(), entry_link_types=[DEFINITION.replace("definition", "synonym")])) == []
    with pytest.raises(exceptions.NotFound):
        lookup(catalog, entry_name("acme>sales>absent"))


def test_a_deleted_term_takes_everyones_links_along(glossaries, google):
    [made_by_hand] = glossaries.list_glossary_terms(parent=GLOSSARY)
    glossaries.delete_glossary_term(name=made_by_hand.name)
    assert google.links() == []


def test_a_fault_on_a_table_reaches_the_writes_of_its_links(catalog, gate, email):
    created = link(catalog, email)
    gate.set_faults([Fault("link.write", 500, path=ORDERS)])
    with pytest.raises(exceptions.InternalServerError):
        catalog.delete_entry_link(name=created.name)
    with pytest.raises(exceptions.InternalServerError):
        link(catalog, email, "another", path="Schema.id")
    assert gate.counts() == {"glossary.write": 1, "link.write": 3}

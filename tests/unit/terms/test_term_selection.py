"""Which terms propagate. See docs/terms.md."""

import pytest

from catalog_sync.rules.terms.term_selection import Selection, pin, with_missing
from tests.unit.samples import propagation, relation_type, term

RELATIONS = [relation_type("BusinessAssetGroupsBusinessAsset")]
TERMS = {
    each.id: each
    for each in [
        term("Confidential", "Classification"),
        term("Public", "Classification"),
        term("Personal", "Privacy", parents=["confidential"], communities=["Legal"]),
        term("Email", "Contact", parents=["personal"], communities=["Customers", "Legal"]),
        term("Email", "Marketing", term_id="newsletter"),
    ]
}


def selection(terms_now=TERMS, **keys):
    """Saved while Collibra had TERMS."""
    section = propagation(**keys)
    pinned, mistakes = pin(section, TERMS.values(), RELATIONS)
    assert not mistakes
    return Selection(section, pinned, terms_now)


@pytest.mark.parametrize(
    ("keys", "selected"),
    [
        ({}, {"confidential", "personal", "email"}),
        ({"target_terms": ["Personal"]}, {"personal", "email"}),
        ({"target_terms": ["Marketing.Email"]}, {"newsletter"}),
        ({"target_terms": ["newsletter"]}, {"newsletter"}),
        ({"target_terms": ["Privacy"]}, {"personal", "email"}),
        ({"term_groups": ["Legal"]}, {"personal", "email"}),
        ({"term_groups": ["Classification"]}, {"confidential", "public"}),
        ({"target_terms": ["Confidential"], "term_groups": ["Contact", "Marketing"]}, {"email"}),
    ],
)
def test_targets_bring_their_heirs_and_groups_narrow_them(keys, selected):
    assert selection(**keys).selected() == selected


@pytest.mark.parametrize(
    ("keys", "key", "words"),
    [
        ({"target_terms": ["Email"]}, "target_terms[0]", "ambiguous"),
        ({"target_terms": ["Privacy.Persnal"]}, "target_terms[0]", "Did you mean 'Privacy.Personal'?"),
        ({"term_groups": ["Public"]}, "term_groups[0]", "no domain or community"),
        ({"inheritance_relation": "Parent"}, "inheritance_relation", "no relation type"),
        ({"stop": [{"path": "acme", "terms": ["Nothing"]}]}, "stop[0].terms[0]", "no term or group"),
    ],
)
def test_an_unknown_or_ambiguous_name_is_refused(keys, key, words):
    _, [mistake] = pin(propagation(**keys), TERMS.values(), RELATIONS)
    assert mistake.key == f"propagation.{key}"
    assert words in mistake.message


def test_a_rename_after_the_save_changes_nothing():
    renamed = TERMS | {"confidential": term("Restricted", "Classification", term_id="confidential")}
    assert selection(renamed).selected() == {"confidential", "personal", "email"}


def test_a_cycle_of_inheritance_ends():
    cyclic = TERMS | {"confidential": term("Confidential", "Classification", parents=["email"])}
    assert selection(cyclic).selected() == {"confidential", "personal", "email"}


def test_a_stop_is_for_the_very_term_and_not_its_heirs():
    assert selection(stop=[{"path": "acme", "terms": ["Personal"]}]).named(["Personal"]) == {"personal"}


def test_a_configured_term_that_cannot_be_read_is_named():
    assert selection().unreadable() == []
    assert selection({"public": TERMS["public"]}).unreadable() == ["Classification.Confidential"]


def test_a_hidden_term_still_passes_inheritance_on_until_it_is_confirmed_gone():
    visible = {"confidential": TERMS["confidential"], "email": term("Email", "Contact")}
    assert selection(with_missing(visible, TERMS, purge=[])).selected() == {"confidential", "personal", "email"}
    assert selection(with_missing(visible, TERMS, purge=["personal"])).selected() == {"confidential"}

"""Stored keys and the IDs of term links are digests, so these values must never change."""

import pytest

from catalog_sync.rules.model.digest import digest
from catalog_sync.rules.model.edits.history import fingerprint
from tests.unit.samples import conflict
from tests.unit.snapshots import Table


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["acme>sales>orders"], "4129e3f5c96ae351355aa2b8011ff532"),
        (["a", "b"], "59b271ae1bbcb1d31d41929817f4b16f"),
        ([None, 1.5, True, ["a"]], "c091ba7dec14328354d31831ac96c7e7"),
        (["é"], "4a99557e4033c3539de2eb65472017ca"),
        (["\ud83d"], "7586f70fb89addbc55ee252028451c6f"),
    ],
)
def test_a_digest_is_the_start_of_the_sha256_of_its_parts_joined_by_nul(parts, expected):
    assert digest(*parts) == expected


def test_a_remembered_texts_digest_ignores_spacing():
    assert fingerprint(" dbt \n text") == "16e18e4bbc5a"


def test_a_conflicts_id_is_stable():
    assert conflict("Ours", "Theirs").id == "1da6442661c366b24beced58cc9e41ee-b8f79b3f"


def test_a_term_links_id_is_stable():
    orders = Table(columns=["ID"], glossary="acme.global.collibra")
    orders.steward_assigns("Email", column="ID")
    orders.sync()
    [name] = orders.term_links
    assert name.endswith("/catalog-sync-a4d83112841a9cddd20141ef425c3ad6")

"""A megabyte of whatever users can put into an answer."""

import pytest

from catalog_sync.adapters.collibra import CollibraClient, rows
from tests.contract.collibra_adapter.support import Answer

ASSET = "a0000000-0000-0000-0000-000000000001"
MEGABYTE = 1_000_000


@pytest.mark.parametrize(
    "description",
    ["a" * MEGABYTE + " " + ASSET, "[" * MEGABYTE + ASSET, '{"a":' * 600 + f'"{ASSET}"' + "}" * 600],
    ids=["hexadecimal", "unclosed", "deep"],
)
def test_an_id_is_found_in_any_description_of_an_activity(server, clock, description):
    server.answers = [Answer(200, {"results": [{"id": "a", "timestamp": 1000, "description": description}]})]
    client = CollibraClient(server.url, lambda: {"username": "u", "password": "secret"}, clock, timeout=5)
    [[activity]] = client.activities(0, 2)
    assert activity.mentioned_ids == {ASSET}


def test_a_long_choice_and_very_many_values_come_whole():
    attribute = {"createdOn": None, "type": {"id": "t"}}
    long_choice = attribute | {"stringValues": "a" * MEGABYTE + ", b"}
    assert rows.attributes({"attributes": [long_choice]}) == {"t": ("a" * MEGABYTE, "b")}
    assert rows.attributes({"attributes": [attribute | {"stringValue": "a"}] * MEGABYTE}) == {"t": ("a",) * MEGABYTE}

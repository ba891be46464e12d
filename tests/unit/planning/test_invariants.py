"""What holds after any history. Each is random, and its seed repeats it."""

import random

import pytest

from tests.unit.samples import BOTH, DAY, FROM_GOOGLE, NEITHER, TO_GOOGLE
from tests.unit.snapshots import Table

FIELDS = ["description", "note", "security"]
COLUMNS = ["", "id"]
PLACES = [(field, column) for field in FIELDS for column in COLUMNS]
DIRECTIONS = [BOTH, TO_GOOGLE, FROM_GOOGLE, NEITHER]
TERMS = ["Email", "Secret"]
SEEDS = range(12)
EVENTS = 25


def new_table(direction):
    return Table(*FIELDS, columns=["id"], direction=direction, glossary="acme.global.collibra")


def edit_collibra(table, chance):
    field, column = chance.choice(PLACES)
    table.steward_sets(column, **{field: chance.choice([None, "A", "B", "C"])})
    if chance.random() < 0.3:
        table.steward_assigns(*chance.sample(TERMS, chance.randint(0, 2)), column=column)


def edit_google(table, chance):
    field, column = chance.choice(PLACES)
    table.person_types(column, **{field: chance.choice([None, "A", "B", "Typed"])})


def anything_happens(table, chance):
    event = chance.choice(["collibra"] * 3 + ["google"] * 3 + ["dbt", "rebuild", "import", "night", "crash", "resolve"])
    if event == "collibra":
        edit_collibra(table, chance)
    elif event == "google":
        edit_google(table, chance)
    elif event == "dbt":
        table.dbt_writes("dbt text", chance.choice(COLUMNS))
    elif event == "rebuild":
        table.rebuild()
    elif event == "import":
        table.import_again_empty(chance.choice(COLUMNS))
    elif event == "night":
        table.wait(DAY)
    elif event == "crash":
        table.sync(crash=chance.choice(["before writing", "after writing"]))
    elif table.conflict_ids:
        table.keep(chance.choice(["collibra", "google"]))


def moments(direction, seed):
    """The table, each time that it is due for a sync."""
    chance = random.Random(seed)
    table = new_table(direction)
    for _ in range(EVENTS):
        for _ in range(chance.randint(1, 3)):
            anything_happens(table, chance)
        yield table


def google_side(table):
    return {place: table.in_google(*place) for place in PLACES}


@pytest.mark.parametrize("direction", [BOTH, TO_GOOGLE, FROM_GOOGLE])
@pytest.mark.parametrize("seed", SEEDS)
def test_planning_again_after_a_sync_gives_no_step_and_no_new_conflict(direction, seed):
    for table in moments(direction, seed):
        first = table.sync()
        second = table.sync()
        assert second.plan.steps == []
        assert second.conflicts.keys() == first.conflicts.keys()


@pytest.mark.parametrize("direction", DIRECTIONS)
@pytest.mark.parametrize("seed", SEEDS)
def test_no_direction_does_what_it_forbids(direction, seed):
    for table in moments(direction, seed):
        outcome = table.sync()
        if direction in (FROM_GOOGLE, NEITHER):
            assert not (outcome.to_google or outcome.linked or outcome.unlinked)
        if direction in (TO_GOOGLE, NEITHER):
            assert not outcome.to_collibra
        if direction != BOTH:
            assert not outcome.conflicts
        assert all(outcome.to_collibra.values()), "a blank in Google never clears Collibra"


@pytest.mark.parametrize("seed", SEEDS)
def test_one_way_every_value_in_collibra_ends_up_in_google(seed):
    for table in moments(TO_GOOGLE, seed):
        table.sync()
        for place in PLACES:
            assert table.in_collibra(*place) in (None, table.in_google(*place))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_side_that_was_not_read_is_never_taken_for_blank(seed):
    for table in moments(BOTH, seed):
        table.sync()
        settled = table.sync()
        for side in ["bigquery", "catalog", "links"]:
            outcome = table.sync(unread=[side])
            assert outcome.writes_nothing
            assert outcome.conflicts.keys() == settled.conflicts.keys()
        assert table.sync().writes_nothing


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_that_is_not_ours_is_removed(seed):
    chance = random.Random(seed)
    table = new_table(TO_GOOGLE)
    table.person_types(number=7.0)
    by_hand = table.person_links("Email", "id")
    ever_ours = set()
    for _ in range(EVENTS):
        chance.choice([edit_collibra, edit_google])(table, chance)
        before = google_side(table)
        table.sync(retract=chance.random() < 0.2)
        for place in PLACES:
            if table.in_collibra(*place):
                ever_ours.add(place)
            elif place not in ever_ours or place[0] == "description":
                assert table.in_google(*place) == before[place]
            elif table.in_google(*place) is None:
                ever_ours.discard(place)
        assert table.in_google("number") == 7.0
        assert by_hand in table.term_links


@pytest.mark.parametrize("seed", range(30))
def test_a_retraction_restores_what_was_there(seed):
    chance = random.Random(seed)
    table = new_table(TO_GOOGLE)
    for _ in range(6):
        edit_google(table, chance)
    by_hand = table.person_links("Email")
    before = google_side(table)
    for _ in range(EVENTS):
        edit_collibra(table, chance)
        table.sync(crash=chance.choice([None, None, "before writing", "after writing"]))
    table.configure()
    table.sync(retract=True)
    assert google_side(table) == before
    assert list(table.term_links) == [by_hand]
    assert not table.is_remembered

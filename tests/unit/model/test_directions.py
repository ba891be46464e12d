from itertools import product

import pytest

from catalog_sync.rules.assets.external_ids import by_ordinal
from catalog_sync.rules.model.directions import Direction, Sides, Verdict, decide

BOTH, TO, FROM, OTHER = Direction
AGREE, SEND, RECEIVE, CONFLICT, LEAVE = Verdict
WAS = Sides("was", "was")
PAIRS = [Sides(*pair) for pair in product([None, "a", "b", "c"], repeat=2)]
SITUATIONS = list(product(PAIRS, [None, *PAIRS], [False, True], [False, True]))


def verdicts(direction, where=lambda now: True):
    return {
        decide(direction, now, agreed, rebuilt=rebuilt, in_conflict=in_conflict)
        for now, agreed, rebuilt, in_conflict in SITUATIONS
        if where(now)
    }


def test_directions_have_egerias_ordinals():
    assert by_ordinal(Direction) == {0: "BOTH_DIRECTIONS", 1: "TO_THIRD_PARTY", 2: "FROM_THIRD_PARTY", 99: "OTHER"}


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        (Sides("was", "was"), {TO: AGREE, FROM: AGREE, BOTH: AGREE}),
        (Sides("new", "was"), {TO: SEND, FROM: RECEIVE, BOTH: SEND}),
        (Sides("was", "new"), {TO: SEND, FROM: RECEIVE, BOTH: RECEIVE}),
        (Sides("new", "new"), {TO: AGREE, FROM: AGREE, BOTH: AGREE}),
        (Sides("one", "two"), {TO: SEND, FROM: RECEIVE, BOTH: CONFLICT}),
        (Sides(None, "was"), {TO: SEND, FROM: RECEIVE, BOTH: SEND}),
        (Sides(None, "new"), {TO: SEND, FROM: RECEIVE, BOTH: CONFLICT}),
        (Sides("was", None), {TO: SEND, FROM: LEAVE, BOTH: SEND}),
        (Sides("new", None), {TO: SEND, FROM: LEAVE, BOTH: SEND}),
    ],
)
def test_who_edited_follows_from_the_last_agreed_value(now, expected):
    assert {direction: decide(direction, now, WAS) for direction in expected} == expected


@pytest.mark.parametrize("history", [{"agreed": None}, {"agreed": Sides("a", "a"), "rebuilt": True}])
@pytest.mark.parametrize(
    ("now", "expected"),
    [(Sides("a", "b"), CONFLICT), (Sides("b", "a"), CONFLICT), (Sides("a", None), SEND), (Sides("b", "b"), AGREE)],
)
def test_at_first_contact_and_on_a_rebuilt_table_any_two_values_conflict(history, now, expected):
    assert decide(BOTH, now, **history) is expected


def test_at_first_contact_googles_value_fills_a_blank_in_collibra():
    assert decide(BOTH, Sides(None, "a"), None) is RECEIVE


def test_a_rebuild_with_the_old_text_does_not_undo_a_clearing_in_collibra():
    assert decide(BOTH, Sides(None, "was"), WAS, rebuilt=True) is SEND
    assert decide(BOTH, Sides(None, "was"), Sides(None, "was"), rebuilt=True) is AGREE


@pytest.mark.parametrize("direction", [BOTH, FROM])
@pytest.mark.parametrize("rebuilt", [False, True])
def test_sides_that_differ_only_by_a_round_trip_still_agree(direction, rebuilt):
    inexact = Sides("a b", "a  b")
    assert decide(direction, inexact, inexact, rebuilt=rebuilt) is AGREE


@pytest.mark.parametrize("now", [Sides("was", "two"), Sides("one", "was"), Sides("one", None)])
def test_a_conflict_stays_when_one_side_only_goes_back_or_blank(now):
    assert decide(BOTH, now, WAS, in_conflict=True) is CONFLICT


@pytest.mark.parametrize("falsy", [0, 0.0, False])
def test_zero_and_false_are_values(falsy):
    assert decide(BOTH, Sides(1, falsy), Sides(1, 1)) is RECEIVE


def test_no_direction_ever_does_what_it_does_not_permit():
    assert verdicts(TO) == {AGREE, SEND}
    assert verdicts(FROM) == {AGREE, RECEIVE, LEAVE}
    assert verdicts(BOTH) == {AGREE, SEND, RECEIVE, CONFLICT}
    assert verdicts(OTHER) == {LEAVE}


@pytest.mark.parametrize("direction", [BOTH, TO, FROM])
def test_equal_sides_always_agree_and_a_blank_is_never_received(direction):
    assert verdicts(direction, lambda now: now.collibra == now.google) == {AGREE}
    assert RECEIVE not in verdicts(direction, lambda now: now.google is None)

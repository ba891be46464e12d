"""Decides whether a value that differs in Google may go into Collibra.

`directions.decide` knows only the two sides and what they last agreed on. This module has the last word: it keeps
our own writes and programs' texts out of Collibra, and lets no write-back destroy content unless a steward says so.
"""

from dataclasses import dataclass, replace

from catalog_sync.rules.model.collibra import AttributeKind
from catalog_sync.rules.model.directions import Direction, Sides, Verdict, decide
from catalog_sync.rules.model.edits.authorship import Authorship
from catalog_sync.rules.model.edits.history import History, Sign, fingerprint, without_spacing
from catalog_sync.rules.planning import desired_values
from catalog_sync.rules.planning.desired_values import DesiredValue
from catalog_sync.rules.planning.field_state import FieldState
from catalog_sync.rules.values import conversions, rich_text

_TEXT_FIELDS = ("text", "string", "richText")
_TEXT_ATTRIBUTES = (AttributeKind.RICH_TEXT, AttributeKind.PLAIN_TEXT)
_SIGNS: dict[Sign, str] = {
    "service_account": "A service account has edited the table in Google.",
    "rebuild": "The table was rebuilt, so Google's text may be a program's.",
    "new_column": "The column was created anew, so Google's text may be a program's.",
    "came_back": "Google's text is one that was replaced before, so it may be a program's.",
}


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    reason: str = ""
    """Why there is a conflict, or why a value is left although the direction asks for it to be written back."""
    overrules: bool = False
    """Whether the value is sent because a steward has kept Collibra's against this very text before."""


_PLAIN = {verdict: Decision(verdict) for verdict in Verdict}


def decide_value(state: FieldState, desired: DesiredValue, in_conflict: bool) -> Decision:
    """Decides which side follows the other. `in_conflict` says that the slot has an open conflict."""
    now = Sides(desired.value, state.google)
    agreed = state.agreed_with(desired)
    verdict = decide(desired.direction, now, agreed, rebuilt=state.rebuilt, in_conflict=in_conflict)
    if verdict not in (Verdict.RECEIVE, Verdict.CONFLICT):
        return _PLAIN[verdict]
    if verdict is Verdict.RECEIVE and state.history.approved == _approval(state, desired):
        return _PLAIN[verdict]

    if desired.direction is Direction.FROM_THIRD_PARTY:
        decision = _where_google_leads(state, desired)
    elif state.is_as_written and agreed is None:
        # Another mapping of ours wrote it, so nobody's edit is at stake.
        return _PLAIN[Verdict.SEND]
    else:
        decision = _where_both_edit(state, desired, verdict, in_conflict)
    if decision.verdict not in (Verdict.CONFLICT, Verdict.LEAVE):
        return decision

    # Whitespace alone is nothing to trouble a steward with.
    unspaced = agreed and _unspaced(agreed)
    verdict = decide(desired.direction, _unspaced(now), unspaced, rebuilt=state.rebuilt, in_conflict=in_conflict)
    if verdict is Verdict.RECEIVE and decision.verdict is Verdict.CONFLICT:
        return _where_both_edit(state, desired, verdict, in_conflict)
    if verdict in (Verdict.AGREE, Verdict.SEND):
        return _PLAIN[verdict]
    return decision


def lost_content(desired: DesiredValue) -> list[str]:
    """Names what Collibra's value holds and its copy in Google does not, which a write-back would destroy."""
    field = desired.rule.target.field
    attribute = desired.rule.attribute
    raw = desired_values.raw_values(desired.rule, desired.feeding.asset)
    rich = desired_values.rich_texts(desired)
    lost = []
    if desired.was_cut or (desired.unfit and field.type in _TEXT_FIELDS):
        lost.append("the text beyond Google's limit")
    if field.value_type != "richText":
        for text in rich:
            lost += rich_text.lost_in_plain(text)
    is_split = len(raw) > 1 or (attribute is not None and attribute.kind is AttributeKind.MULTI_VALUE)
    if is_split and field.type in _TEXT_FIELDS:
        texts = [rich_text.to_plain(text) for text in rich] or [conversions.as_text(each) for each in raw]
        if (rich and field.type == "richText") or any(conversions.JOINER in text for text in texts):
            lost.append("where one value ends and the next begins")
    return list(dict.fromkeys(lost))


def note_googles_text(state: FieldState, authorship: Authorship) -> History:
    """Stores who seems to have written Google's text. Those signs fade, and the text may have to wait for longer."""
    last_agreed = state.last_agreed
    is_agreed = last_agreed is not None and last_agreed.google == state.google and not last_agreed.rebuilt
    if is_agreed or not isinstance(state.google, str):
        return state.history.without_pending()
    sign = authorship.sign_at(state.column)
    if sign is None and state.rebuilt:
        sign = "rebuild"
    return state.history.with_pending(state.google, sign, by_person="person" in authorship.editors)


def note_collibras_text(state: FieldState, desired: DesiredValue) -> History:
    """Stops counting Collibra's text as a program's once a steward has changed it."""
    present = {_collibras_text(desired, desired.value)}
    from_program = tuple(present.intersection(state.history.from_program))
    from_either = tuple(present.intersection(state.history.from_either))
    return replace(state.history, from_program=from_program, from_either=from_either)


def note_sending(state: FieldState, desired: DesiredValue) -> History:
    if state.google is None or not _is_free_text(desired):
        return state.history
    return state.history.with_replaced(state.google)


def note_receiving(state: FieldState, desired: DesiredValue, new_text: object) -> History:
    """Returns the history after a write-back. It holds whether or not the write-back lands."""
    history = state.history
    if not _is_free_text(desired):
        return history
    written = _collibras_text(desired, new_text)
    if _sign(state) and history.pending_by_person:
        history = replace(history, from_either=(*history.from_either, written))
    elif _sign(state):
        history = replace(history, from_program=(*history.from_program, written))
    if desired.value in (None, new_text):
        return history
    return history.with_replaced(desired.value)


def note_resolution(state: FieldState, desired: DesiredValue, keeps_google: bool) -> History:
    if state.google is None:
        return state.history
    if keeps_google:
        return replace(state.history, approved=_approval(state, desired))
    if not _is_free_text(desired):
        return state.history
    # The steward has made Collibra's text their own.
    return replace(state.history.with_overruled(state.google, desired.value is None), from_program=(), from_either=())


def _where_google_leads(state: FieldState, desired: DesiredValue) -> Decision:
    if state.is_as_written:
        return Decision(Verdict.LEAVE, "it is a value that we wrote ourselves")
    if lost := lost_content(desired):
        return Decision(Verdict.LEAVE, f"that would lose {_listed(lost)}")
    return _PLAIN[Verdict.RECEIVE]


def _where_both_edit(state: FieldState, desired: DesiredValue, verdict: Verdict, in_conflict: bool) -> Decision:
    objections = []
    if _is_free_text(desired) and state.google is not None:
        if state.history.is_overruled(state.google, desired.value is None):
            return Decision(Verdict.SEND, overrules=True)
        sign = _sign(state)
        if _follows_a_program(state, desired) and not in_conflict:
            verdict = Verdict.RECEIVE
        elif sign and desired.value is not None:
            objections.append(_SIGNS[sign])
    if state.google is not None and (lost := lost_content(desired)):
        objections.append(f"Keeping Google's would lose {_listed(lost)} in Collibra.")
    if objections:
        return Decision(Verdict.CONFLICT, " ".join(objections))
    return _PLAIN[verdict]


def _follows_a_program(state: FieldState, desired: DesiredValue) -> bool:
    """Says whether Collibra's text is a program's. One that may be a person's does not yield to a service account."""
    present = _collibras_text(desired, desired.value)
    if present in state.history.from_either:
        return state.history.pending_sign != "service_account"
    return present in state.history.from_program


def _sign(state: FieldState) -> Sign | None:
    """Returns what speaks for a program as the author of Google's text."""
    if state.history.pending_sign:
        return state.history.pending_sign
    last = state.last_agreed
    # A table that an earlier release synced has no history, but it has the text that our first write replaced.
    if last and state.google != last.google and without_spacing(state.google) == without_spacing(last.original):
        return "came_back"
    if state.history.has_replaced(state.google):
        return "came_back"
    return None


def _is_free_text(desired: DesiredValue) -> bool:
    attribute = desired.rule.attribute
    if attribute is None or attribute.kind not in _TEXT_ATTRIBUTES:
        return False
    return desired.rule.target.field.type in _TEXT_FIELDS


def _collibras_text(desired: DesiredValue, text: object) -> str:
    return fingerprint(desired.rule.source_key, text)


def _approval(state: FieldState, desired: DesiredValue) -> str:
    """Identifies an approved write-back. It lapses if either side changes, even in what Google's form omits."""
    return fingerprint(state.google, *desired_values.raw_values(desired.rule, desired.feeding.asset))


def _unspaced(sides: Sides) -> Sides:
    return Sides(without_spacing(sides.collibra), without_spacing(sides.google))


def _listed(things: list[str]) -> str:
    if len(things) == 1:
        return things[0]
    return f"{', '.join(things[:-1])} and {things[-1]}"

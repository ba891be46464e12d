"""Whether a value that differs in Google may go into Collibra.

`directions.decide` knows only the two sides and what they last agreed on. This module has the last word: it keeps
our own writes and programs' texts out of Collibra, and lets no write-back destroy content unless a steward says so.
"""

from dataclasses import dataclass, replace

from catalog_sync.rules.model.authorship import Authorship
from catalog_sync.rules.model.collibra import AttributeKind
from catalog_sync.rules.model.directions import Direction, Sides, Verdict, decide
from catalog_sync.rules.model.history import History, Sign, fingerprint, without_spacing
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
    """For a conflict, or for a value that is left although the direction asks for it to be written back."""
    overrules: bool = False
    """It is sent because a steward has kept Collibra's against this very text before."""


_PLAIN = {verdict: Decision(verdict) for verdict in Verdict}


def judge(state: FieldState, desired: DesiredValue, in_conflict: bool) -> Decision:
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
    return _PLAIN[verdict] if verdict in (Verdict.AGREE, Verdict.SEND) else decision


def lost_content(desired: DesiredValue) -> list[str]:
    """What Collibra's value holds that its copy in Google does not, and a write-back would therefore destroy."""
    field, attribute = desired.rule.target.field, desired.rule.attribute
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
    """The signs of a program fade, while its text may have to wait for its asset or for another conflict."""
    last_agreed = state.last_agreed
    is_agreed = last_agreed is not None and last_agreed.google == state.google and not last_agreed.rebuilt
    if is_agreed or not isinstance(state.google, str):
        return state.history.without_pending()
    sign = authorship.sign_at(state.column) or ("rebuild" if state.rebuilt else None)
    return state.history.with_pending(state.google, sign, by_person="person" in authorship.editors)


def note_collibras_text(state: FieldState, desired: DesiredValue) -> History:
    """Once a steward has changed it, Collibra's text is no longer a program's."""
    present = {_collibras_text(desired, desired.value)}
    from_program = tuple(present.intersection(state.history.from_program))
    from_either = tuple(present.intersection(state.history.from_either))
    return replace(state.history, from_program=from_program, from_either=from_either)


def note_sending(state: FieldState, desired: DesiredValue) -> History:
    if state.google is None or not _is_free_text(desired):
        return state.history
    return state.history.with_replaced(state.google)


def note_receiving(state: FieldState, desired: DesiredValue, new_text: object) -> History:
    """Holds whether or not the write-back lands."""
    history = state.history
    if not _is_free_text(desired):
        return history
    written = _collibras_text(desired, new_text)
    if _sign(state) and history.pending_by_person:
        history = replace(history, from_either=(*history.from_either, written))
    elif _sign(state):
        history = replace(history, from_program=(*history.from_program, written))
    return history if desired.value in (None, new_text) else history.with_replaced(desired.value)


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
    return Decision(Verdict.CONFLICT, " ".join(objections)) if objections else _PLAIN[verdict]


def _follows_a_program(state: FieldState, desired: DesiredValue) -> bool:
    """Whether Collibra's text is a program's. One that may be a person's does not give way to a service account."""
    present = _collibras_text(desired, desired.value)
    if present in state.history.from_either:
        return state.history.pending_sign != "service_account"
    return present in state.history.from_program


def _sign(state: FieldState) -> Sign | None:
    """What speaks for a program as the author of Google's text."""
    if state.history.pending_sign:
        return state.history.pending_sign
    last = state.last_agreed
    # A table that an earlier release synced has no history, but it has the text that our first write replaced.
    if last and state.google != last.google and without_spacing(state.google) == without_spacing(last.original):
        return "came_back"
    return "came_back" if state.history.has_replaced(state.google) else None


def _is_free_text(desired: DesiredValue) -> bool:
    attribute = desired.rule.attribute
    return (
        attribute is not None and attribute.kind in _TEXT_ATTRIBUTES and desired.rule.target.field.type in _TEXT_FIELDS
    )


def _collibras_text(desired: DesiredValue, text: object) -> str:
    return fingerprint(desired.rule.source_key, text)


def _approval(state: FieldState, desired: DesiredValue) -> str:
    """It lapses if either side changes, even in what Google's form does not show."""
    return fingerprint(state.google, *desired_values.raw_values(desired.rule, desired.feeding.asset))


def _unspaced(sides: Sides) -> Sides:
    return Sides(without_spacing(sides.collibra), without_spacing(sides.google))


def _listed(things: list[str]) -> str:
    return things[0] if len(things) == 1 else f"{', '.join(things[:-1])} and {things[-1]}"

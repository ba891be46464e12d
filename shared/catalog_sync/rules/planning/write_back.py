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

_TEXT_FIELDS = ("description", "string", "richText")
_TEXT_ATTRIBUTES = (AttributeKind.RICH_TEXT, AttributeKind.PLAIN_TEXT)
_SIGNS: dict[Sign, str] = {
    "service_account": "A service account edited it in Google.",
    "mixed_editors": "A service account may have edited it in Google.",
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
    raw = desired_values.raw_values(desired.rule, desired.source.asset)
    rich = desired_values.rich_texts(desired)
    lost = []
    if desired.was_cut or (desired.unfit and field.type in _TEXT_FIELDS):
        lost.append("the text beyond Google's limit")
    if (field.item or field).type != "richText":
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
        return state.history.with_pending(None, None)
    sign = authorship.sign_at(state.column) or ("rebuild" if state.rebuilt else None)
    return state.history.with_pending(state.google, sign)


def note_collibras_text(state: FieldState, desired: DesiredValue) -> History:
    """Once a steward has changed it, Collibra's text is no longer a program's."""
    present = _collibras_text(desired, desired.value)
    return replace(state.history, from_program=(present,) if present in state.history.from_program else ())


def note_sending(state: FieldState, desired: DesiredValue) -> History:
    if state.google is None or not _is_free_text(desired):
        return state.history
    return state.history.with_replaced(state.google)


def note_receiving(state: FieldState, desired: DesiredValue, new_text: object) -> History:
    """Holds whether or not the write-back lands."""
    history = state.history
    if not _is_free_text(desired):
        return history
    if _sign(state) not in (None, "mixed_editors"):
        history = replace(history, from_program=(*history.from_program, _collibras_text(desired, new_text)))
    return history if desired.value in (None, new_text) else history.with_replaced(desired.value)


def note_resolution(state: FieldState, desired: DesiredValue, keeps_google: bool) -> History:
    if state.google is None:
        return state.history
    if keeps_google:
        return replace(state.history, approved=_approval(state, desired))
    if not _is_free_text(desired):
        return state.history
    # The steward has made Collibra's text their own.
    return replace(state.history.with_overruled(state.google, desired.value is None), from_program=())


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
        if _collibras_text(desired, desired.value) in state.history.from_program and not in_conflict:
            verdict = Verdict.RECEIVE
        elif sign and desired.value is not None:
            objections.append(_SIGNS[sign])
    if state.google is not None and (lost := lost_content(desired)):
        objections.append(f"Keeping Google's would lose {_listed(lost)} in Collibra.")
    return Decision(Verdict.CONFLICT, " ".join(objections)) if objections else _PLAIN[verdict]


def _sign(state: FieldState) -> Sign | None:
    """What speaks for a program as the author of Google's text."""
    if state.history.pending_sign not in (None, "mixed_editors"):
        return state.history.pending_sign
    last_agreed = state.last_agreed
    is_the_original = (
        last_agreed is not None
        and state.google != last_agreed.google
        and without_spacing(state.google) == without_spacing(last_agreed.original)
    )
    if is_the_original or state.history.has_replaced(state.google):
        return "came_back"
    return state.history.pending_sign


def _is_free_text(desired: DesiredValue) -> bool:
    attribute = desired.rule.attribute
    return (
        attribute is not None and attribute.kind in _TEXT_ATTRIBUTES and desired.rule.target.field.type in _TEXT_FIELDS
    )


def _collibras_text(desired: DesiredValue, text: object) -> str:
    return fingerprint(desired.rule.source_key, text)


def _approval(state: FieldState, desired: DesiredValue) -> str:
    """It lapses if either side changes, even in what Google's form does not show."""
    return fingerprint(state.google, *desired_values.raw_values(desired.rule, desired.source.asset))


def _unspaced(sides: Sides) -> Sides:
    return Sides(without_spacing(sides.collibra), without_spacing(sides.google))


def _listed(things: list[str]) -> str:
    return things[0] if len(things) == 1 else f"{', '.join(things[:-1])} and {things[-1]}"

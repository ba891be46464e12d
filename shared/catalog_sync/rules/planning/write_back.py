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
from catalog_sync.rules.planning.desired_values import Offer
from catalog_sync.rules.planning.field_state import Slot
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


def judge(slot: Slot, offer: Offer, in_conflict: bool) -> Decision:
    now = Sides(offer.value, slot.google)
    agreed = slot.agreed_with(offer)
    verdict = decide(offer.direction, now, agreed, rebuilt=slot.rebuilt, in_conflict=in_conflict)
    if verdict not in (Verdict.RECEIVE, Verdict.CONFLICT):
        return _PLAIN[verdict]
    if verdict is Verdict.RECEIVE and slot.history.approved == _approval(slot, offer):
        return _PLAIN[verdict]

    if offer.direction is Direction.FROM_THIRD_PARTY:
        decision = _where_google_leads(slot, offer)
    elif slot.is_as_written and agreed is None:
        # Another mapping of ours wrote it, so nobody's edit is at stake.
        return _PLAIN[Verdict.SEND]
    else:
        decision = _where_both_edit(slot, offer, verdict, in_conflict)
    if decision.verdict not in (Verdict.CONFLICT, Verdict.LEAVE):
        return decision

    # Whitespace alone is nothing to trouble a steward with.
    unspaced = agreed and _unspaced(agreed)
    verdict = decide(offer.direction, _unspaced(now), unspaced, rebuilt=slot.rebuilt, in_conflict=in_conflict)
    if verdict is Verdict.RECEIVE and decision.verdict is Verdict.CONFLICT:
        return _where_both_edit(slot, offer, verdict, in_conflict)
    return _PLAIN[verdict] if verdict in (Verdict.AGREE, Verdict.SEND) else decision


def lost_content(offer: Offer) -> list[str]:
    """What Collibra's value holds that its copy in Google does not, and a write-back would therefore destroy."""
    field, attribute = offer.rule.target.field, offer.rule.attribute
    raw = desired_values.raw_values(offer.rule, offer.source.asset)
    rich = desired_values.rich_texts(offer)
    lost = []
    if offer.was_cut or (offer.unfit and field.type in _TEXT_FIELDS):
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


def note_googles_text(slot: Slot, authorship: Authorship) -> History:
    """The signs of a program fade, while its text may have to wait for its asset or for another conflict."""
    memory = slot.memory
    is_agreed = memory is not None and memory.google == slot.google and not memory.rebuilt
    if is_agreed or not isinstance(slot.google, str):
        return slot.history.with_pending(None, None)
    sign = authorship.sign_at(slot.column) or ("rebuild" if slot.rebuilt else None)
    return slot.history.with_pending(slot.google, sign)


def note_collibras_text(slot: Slot, offer: Offer) -> History:
    """Once a steward has changed it, Collibra's text is no longer a program's."""
    present = _collibras_text(offer, offer.value)
    return replace(slot.history, from_program=(present,) if present in slot.history.from_program else ())


def note_sending(slot: Slot, offer: Offer) -> History:
    if slot.google is None or not _is_free_text(offer):
        return slot.history
    return slot.history.with_replaced(slot.google)


def note_receiving(slot: Slot, offer: Offer, new_text: object) -> History:
    """Holds whether or not the write-back lands."""
    history = slot.history
    if not _is_free_text(offer):
        return history
    if _sign(slot) not in (None, "mixed_editors"):
        history = replace(history, from_program=(*history.from_program, _collibras_text(offer, new_text)))
    return history if offer.value in (None, new_text) else history.with_replaced(offer.value)


def note_resolution(slot: Slot, offer: Offer, keeps_google: bool) -> History:
    if slot.google is None:
        return slot.history
    if keeps_google:
        return replace(slot.history, approved=_approval(slot, offer))
    if not _is_free_text(offer):
        return slot.history
    # The steward has made Collibra's text their own.
    return replace(slot.history.with_overruled(slot.google, offer.value is None), from_program=())


def _where_google_leads(slot: Slot, offer: Offer) -> Decision:
    if slot.is_as_written:
        return Decision(Verdict.LEAVE, "it is a value that we wrote ourselves")
    if lost := lost_content(offer):
        return Decision(Verdict.LEAVE, f"that would lose {_listed(lost)}")
    return _PLAIN[Verdict.RECEIVE]


def _where_both_edit(slot: Slot, offer: Offer, verdict: Verdict, in_conflict: bool) -> Decision:
    objections = []
    if _is_free_text(offer) and slot.google is not None:
        if slot.history.is_overruled(slot.google, offer.value is None):
            return Decision(Verdict.SEND, overrules=True)
        sign = _sign(slot)
        if _collibras_text(offer, offer.value) in slot.history.from_program and not in_conflict:
            verdict = Verdict.RECEIVE
        elif sign and offer.value is not None:
            objections.append(_SIGNS[sign])
    if slot.google is not None and (lost := lost_content(offer)):
        objections.append(f"Keeping Google's would lose {_listed(lost)} in Collibra.")
    return Decision(Verdict.CONFLICT, " ".join(objections)) if objections else _PLAIN[verdict]


def _sign(slot: Slot) -> Sign | None:
    """What speaks for a program as the author of Google's text."""
    if slot.history.pending_sign not in (None, "mixed_editors"):
        return slot.history.pending_sign
    memory = slot.memory
    is_the_original = (
        memory is not None
        and slot.google != memory.google
        and without_spacing(slot.google) == without_spacing(memory.original)
    )
    if is_the_original or slot.history.has_replaced(slot.google):
        return "came_back"
    return slot.history.pending_sign


def _is_free_text(offer: Offer) -> bool:
    attribute = offer.rule.attribute
    return attribute is not None and attribute.kind in _TEXT_ATTRIBUTES and offer.rule.target.field.type in _TEXT_FIELDS


def _collibras_text(offer: Offer, text: object) -> str:
    return fingerprint(offer.rule.source_key, text)


def _approval(slot: Slot, offer: Offer) -> str:
    """It lapses if either side changes, even in what Google's form does not show."""
    return fingerprint(slot.google, *desired_values.raw_values(offer.rule, offer.source.asset))


def _unspaced(sides: Sides) -> Sides:
    return Sides(without_spacing(sides.collibra), without_spacing(sides.google))


def _listed(things: list[str]) -> str:
    return things[0] if len(things) == 1 else f"{', '.join(things[:-1])} and {things[-1]}"

"""One value in Google with our memory of it, and the moves that are open to it."""

from dataclasses import dataclass, replace
from typing import Any

from catalog_sync.rules.config.resolved import Target
from catalog_sync.rules.model.directions import Sides
from catalog_sync.rules.model.history import NO_HISTORY, History
from catalog_sync.rules.model.table_state import Memory, Side, Step
from catalog_sync.rules.planning import desired_values
from catalog_sync.rules.planning.desired_values import Offer
from catalog_sync.rules.values import conversions

Move = Step | Memory | None
"""Write something, only remember something, or forget the value."""


@dataclass(slots=True)
class Slot:
    key: str
    column: str
    target: Target
    google: Any
    memory: Memory | None
    history: History = NO_HISTORY

    @property
    def rebuilt(self) -> bool:
        return self.memory is not None and self.memory.rebuilt

    @property
    def is_ours(self) -> bool:
        return self.memory is not None and self.memory.owns(self.google)

    @property
    def is_as_written(self) -> bool:
        return self.memory is not None and self.memory.is_as_written(self.google)

    @property
    def is_as_received(self) -> bool:
        return self.memory is not None and self.memory.received and self.memory.google == self.google

    @property
    def original(self) -> Any:
        """What a retraction would put back."""
        removed_by_us = self.google is None and not self.rebuilt
        return self.memory.original if self.memory and (self.is_ours or removed_by_us) else self.google

    def agreed_with(self, offer: Offer) -> Sides | None:
        """None at first contact, which a mapping from another source is too."""
        memory = self.memory
        return Sides(memory.collibra, memory.google) if memory and memory.source == offer.rule.source_key else None

    def agree(self, offer: Offer, sides: Sides) -> Memory:
        memory = Memory(offer.source.asset.id, offer.rule.source_key, *sides, self.original, offer.direction.sends)
        memory.received = self.is_as_received and sides.google == self.google
        return memory

    def send(self, offer: Offer) -> Move:
        if offer.value is not None:
            return self._step_to(offer.value, self.agree(offer, Sides(offer.value, offer.value)))
        if self.is_ours and desired_values.is_struck_out(offer):
            # A description outlasts a clearing, but must not go on saying what a steward has struck out.
            return self._blank_out()
        return self.remove()

    def remove(self) -> Move:
        """A field goes if it is ours. A description always stays."""
        if self.memory is None:
            return None
        if not self.target.aspect_type:
            return replace(self.memory, collibra=None)
        return self._blank_out()

    def _blank_out(self) -> Move:
        assert self.memory is not None
        blank = replace(self.memory, collibra=None, google=None, original=self.original, rebuilt=False, received=False)
        if self.google is None:
            return blank
        return self._step_to(None, None if blank.is_empty else blank) if self.is_ours else None

    def withdraw(self) -> Move:
        """Puts back what was there before our first write, unless somebody has edited the value since."""
        is_as_we_left_it = self.memory is not None and self.google == self.memory.google
        return self._step_to(self.original, None) if is_as_we_left_it and self.google != self.original else None

    def receive(self, offer: Offer) -> Move:
        """Raises Unfit where Google's value cannot go into the attribute."""
        rule, attribute = offer.rule, offer.rule.attribute
        assert attribute is not None, "only attributes are two-way"
        old = desired_values.raw_values(rule, offer.source.asset)
        new = conversions.to_collibra(self.google, self.target.field, attribute.kind, several=len(old) > 1)
        echo, _ = desired_values.in_googles_form(rule, new, self.column)
        if echo is None:
            raise conversions.Unfit("it would leave the attribute blank")
        memory = replace(self.agree(offer, Sides(echo, self.google)), original=self.google, received=True)
        if echo == offer.value:
            # Writing it would change nothing but Collibra's formatting.
            return memory
        return Step("collibra", self.key, self.column, f"collibra>{attribute.name}", old, new, memory)

    def _step_to(self, new: Any, memory: Memory | None) -> Step:
        side: Side = "catalog" if self.target.aspect_type else "bigquery"
        return Step(side, self.key, self.column, self.target.label, self.google, new, memory)

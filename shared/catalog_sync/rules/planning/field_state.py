"""One value in Google with our memory of it, and the moves that are open to it."""

from dataclasses import dataclass, replace
from typing import Any

from catalog_sync.rules.config.resolved import Target
from catalog_sync.rules.model.directions import Sides
from catalog_sync.rules.model.history import NO_HISTORY, History
from catalog_sync.rules.model.table_state import LastAgreed, Side, Step
from catalog_sync.rules.planning import desired_values
from catalog_sync.rules.planning.desired_values import DesiredValue
from catalog_sync.rules.values import conversions

Move = Step | LastAgreed | None
"""Write something, only remember something, or forget the value."""


@dataclass(slots=True)
class FieldState:
    key: str
    column: str
    target: Target
    google: Any
    last_agreed: LastAgreed | None
    history: History = NO_HISTORY

    @property
    def rebuilt(self) -> bool:
        return self.last_agreed is not None and self.last_agreed.rebuilt

    @property
    def is_ours(self) -> bool:
        return self.last_agreed is not None and self.last_agreed.owns(self.google)

    @property
    def is_as_written(self) -> bool:
        return self.last_agreed is not None and self.last_agreed.is_as_written(self.google)

    @property
    def is_as_received(self) -> bool:
        return self.last_agreed is not None and self.last_agreed.received and self.last_agreed.google == self.google

    @property
    def original(self) -> Any:
        """What a retraction would put back."""
        removed_by_us = self.google is None and not self.rebuilt
        return self.last_agreed.original if self.last_agreed and (self.is_ours or removed_by_us) else self.google

    def agreed_with(self, desired: DesiredValue) -> Sides | None:
        """None at first contact, which a mapping from another source is too."""
        last_agreed = self.last_agreed
        return (
            Sides(last_agreed.collibra, last_agreed.google)
            if last_agreed and last_agreed.source == desired.rule.source_key
            else None
        )

    def agree(self, desired: DesiredValue, sides: Sides) -> LastAgreed:
        last_agreed = LastAgreed(
            desired.source.asset.id, desired.rule.source_key, *sides, self.original, desired.direction.sends
        )
        before = self.last_agreed
        last_agreed.received = before is not None and before.received and sides.collibra == before.collibra
        return last_agreed

    def send(self, desired: DesiredValue) -> Move:
        if desired.value is not None:
            return self._step_to(desired.value, self.agree(desired, Sides(desired.value, desired.value)))
        if self.is_ours and desired_values.is_struck_out(desired):
            # A description outlasts a clearing, but must not go on saying what a steward has struck out.
            return self._blank_out()
        return self.remove()

    def remove(self) -> Move:
        """A field goes if it is ours. A description always stays."""
        if self.last_agreed is None:
            return None
        if not self.target.aspect_type:
            return replace(self.last_agreed, collibra=None)
        return self._blank_out()

    def _blank_out(self) -> Move:
        assert self.last_agreed is not None
        blank = replace(
            self.last_agreed, collibra=None, google=None, original=self.original, rebuilt=False, received=False
        )
        if self.google is None:
            return blank
        return self._step_to(None, None if blank.is_empty else blank) if self.is_ours else None

    def withdraw(self) -> Move:
        """Puts back what was there before our first write, unless somebody has edited the value since."""
        is_as_we_left_it = self.last_agreed is not None and self.google == self.last_agreed.google
        return self._step_to(self.original, None) if is_as_we_left_it and self.google != self.original else None

    def receive(self, desired: DesiredValue) -> Move:
        """Raises Unfit where Google's value cannot go into the attribute."""
        rule, attribute = desired.rule, desired.rule.attribute
        assert attribute is not None, "only attributes are two-way"
        old = desired_values.raw_values(rule, desired.source.asset)
        new = conversions.to_collibra(self.google, self.target.field, attribute.kind, several=len(old) > 1)
        echo, _ = desired_values.in_googles_form(rule, new, self.column)
        if echo is None:
            raise conversions.Unfit("it would leave the attribute blank")
        last_agreed = replace(self.agree(desired, Sides(echo, self.google)), original=self.google, received=True)
        if echo == desired.value:
            # Writing it would change nothing but Collibra's formatting.
            return last_agreed
        return Step("collibra", self.key, self.column, f"collibra>{attribute.name}", old, new, last_agreed)

    def _step_to(self, new: Any, last_agreed: LastAgreed | None) -> Step:
        side: Side = "catalog" if self.target.aspect_type else "bigquery"
        return Step(side, self.key, self.column, self.target.label, self.google, new, last_agreed)

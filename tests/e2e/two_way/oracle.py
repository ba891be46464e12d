"""What people may expect of one two-way value. It knows only what they did, and nothing of agreed values."""

from dataclasses import dataclass, field


@dataclass
class Expectation:
    """Each method gets the two sides as they were before the deed. None is blank."""

    is_description: bool
    wanted: set = field(default_factory=set)
    """What people wrote and no person has replaced or given up since. None stands for a clearing in Collibra."""
    deeds: set = field(default_factory=set)
    """Who has been at work since the sides last agreed."""
    like_a_programs: set = field(default_factory=set)
    """What was typed just after a rebuild. Another text in Google may replace it."""
    blanked: str | None = None
    collibra_as_left: str | None = None
    may_clear: bool = True
    """A second clearing before the first has settled may add up to no change at all, which nobody could notice."""

    def edited_in_collibra(self, collibra, google, new):
        self.wanted = self.wanted - {collibra} | {new}
        self.deeds.add("collibra")
        self.collibra_as_left = new
        self.may_clear &= new is not None

    def edited_in_google(self, collibra, google, new):
        self.wanted = self.wanted - {google or self.blanked, None} | {new}
        self.deeds.add("google")
        if "rebuild" in self.deeds:
            self.wanted -= self.like_a_programs & {collibra}
            self.like_a_programs.add(new)

    def blanked_in_google(self, collibra, google):
        self.wanted -= {google} - {collibra, None}
        self.blanked, self.collibra_as_left = google or self.blanked, collibra

    def rebuilt(self, collibra, google):
        """Whatever is typed on the new table does not replace Collibra's value: its author never saw that."""
        self.blanked_in_google(collibra, google)
        self.wanted |= {collibra} - {None}
        self.blanked = None
        self.deeds.add("rebuild")

    def resolved(self, collibra, google, keep):
        self.wanted = {google if keep == "google" and google else collibra}
        self.may_clear = False
        if keep == "collibra" and google:
            self.like_a_programs.discard(collibra)

    def check(self, collibra, google, *, in_conflict, halted):
        """Once everything has settled. `halted` says that the asset has a conflict, here or on another value."""
        if in_conflict:
            assert "google" in self.deeds and len(self.deeds) > 1, "a false conflict"
            assert collibra != google, "a conflict over equal values"
        if halted:
            assert self.wanted <= {collibra, google}, "an edit was lost while its asset was halted"
        else:
            assert collibra == google or (collibra is None and self.is_description), "the sides did not converge"
            assert (self.wanted or {self.collibra_as_left}) == {collibra}, "an edit was lost without a conflict"
        if collibra == google or not halted:
            self.wanted, self.deeds = {collibra} - {None}, set()
            self.blanked, self.collibra_as_left, self.may_clear = None, collibra, collibra is not None

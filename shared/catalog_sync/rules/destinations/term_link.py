"""The link between a glossary term and a table or column. `planning/plan_links.py` decides which are wanted."""

from collections.abc import Mapping

from catalog_sync.rules.model.table_state import KnownTermLink, Side, Step


class TermLinkDestination:
    """A term link is only ever created or deleted. Its slot is its ID, and its value is the term's name."""

    name = "term"
    side: Side = "link"
    permissions = (
        "dataplex.entries.link",
        "dataplex.entryGroups.useDefinitionEntryLink",
        "dataplex.entryLinks.create",
        "dataplex.entryLinks.delete",
    )

    @classmethod
    def creation(cls, link_id: str, term_link: KnownTermLink) -> Step:
        return Step(cls.side, link_id, term_link.column, cls.name, None, term_link.label, link=term_link)

    @classmethod
    def deletion(cls, link_id: str, term_link: KnownTermLink, term_name: str) -> Step:
        return Step(cls.side, link_id, term_link.column, cls.name, term_name, None, link=term_link)

    @staticmethod
    def has_landed(step: Step, term_links: Mapping[str, KnownTermLink]) -> bool:
        """Says whether a table with these term links is as the step would leave it."""
        if step.new is None:
            return step.slot not in term_links
        return step.slot in term_links

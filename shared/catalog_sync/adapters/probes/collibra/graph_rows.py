"""One GraphQL query, with no second look at a list that may have been cut."""

from catalog_sync.adapters.collibra.session import Json, Session

_FILTERS = {"assets": "AssetFilter", "domains": "DomainFilter", "communities": "CommunityFilter"}


def graph_rows(
    session: Session, fields: str, where: Json | None = None, limit: int = 1000, offset: int = 0, root: str = "assets"
) -> list[Json]:
    arguments = f"where: $where, order: {{id: asc}}, limit: {limit}, offset: {offset}"
    text = f"query ($where: {_FILTERS[root]}) {{rows: {root}({arguments}) {{id {fields}}}}}"
    return session.query(text, {"where": where} if where else {})

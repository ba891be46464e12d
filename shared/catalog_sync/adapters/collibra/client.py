"""The Collibra port. Names are matched here once more, because the server may ignore case or see wildcards."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager

from catalog_sync.adapters.collibra import organization, rest, rows
from catalog_sync.adapters.collibra.activities import read_activities
from catalog_sync.adapters.collibra.graph import VALUES_PER_FILTER, Graph, Shape, id_in
from catalog_sync.adapters.collibra.scores import Marks, read_marks
from catalog_sync.adapters.collibra.session import Json, Session
from catalog_sync.parallel import in_chunks
from catalog_sync.ports.collibra import ClockOffset
from catalog_sync.ports.errors import COLLIBRA, Unavailable
from catalog_sync.ports.pacing import Clock, current_meter
from catalog_sync.rules.model.collibra import (
    DEFINITION_ATTRIBUTE,
    Activity,
    Asset,
    AssetName,
    AttributeType,
    AttributeValue,
    Holder,
    Needs,
    Owner,
    RelationType,
    Term,
    Vocabulary,
)
from catalog_sync.rules.model.paths import SEPARATOR, is_uuid

PREFIXES_PER_QUERY = 100

_NAME_ONLY = Shape(rows.NAME)


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise Unavailable(COLLIBRA, f"An answer was not of the documented form ({type(error).__name__}).") from error


class CollibraClient:
    def __init__(self, url: str, credentials: Callable[[], Mapping[str, str]], clock: Clock, timeout: float) -> None:
        self._session = Session(url, credentials, clock, timeout)
        self._graph = Graph(self._session)

    @_understood()
    def vocabulary(self) -> Vocabulary:
        return rest.vocabulary(self._session)

    @_understood()
    def relation_types(self) -> list[RelationType]:
        return rest.relation_types(self._session)

    @_understood()
    def identify(self, ids: Collection[str]) -> list[AssetName]:
        found: dict[str, AssetName] = {}
        for batch in in_chunks(_uuids(ids), VALUES_PER_FILTER):
            where = {"_or": [id_in(batch), {"attributes": {"any": id_in(batch)}}]}
            found |= {row["id"]: rows.asset_name(row) for row in self._graph.rows("assets", where, _NAME_ONLY)}
        return list(found.values())

    def names(self, type_ids: Collection[str], prefixes: Collection[str] = (), after: str = "") -> Iterator[AssetName]:
        if type_ids:
            where = {"type": id_in(type_ids)} | _ids_after(after)
            with _understood():
                yield from map(rows.asset_name, self._under(prefixes, where, _NAME_ONLY))

    def names_within(self, container_ids: Collection[str], type_ids: Collection[str]) -> Iterator[AssetName]:
        if type_ids and (ids := _uuids(container_ids)):
            with _understood():
                parents = organization.with_communities_below(self._graph, ids)
                where = {"type": id_in(type_ids), "domain": {"_or": [id_in(ids), {"parent": id_in(parents)}]}}
                yield from map(rows.asset_name, self._graph.rows("assets", where, _NAME_ONLY))

    @_understood()
    def assets(self, full_names: Collection[str], parents: Collection[str], needs: Needs) -> list[Asset]:
        found = self._named(set(full_names), [parent + SEPARATOR for parent in sorted(parents)], _shape_of(needs))
        inherited: dict[str, tuple[Owner, ...]] = {}
        if needs.inherited_owners and needs.role_ids:
            inherited = organization.inherited_owners(self._graph, _domain_ids(found), needs.role_ids)
        scored = [rows.asset_name(row) for row in found if row["type"]["id"] in needs.scored_type_ids]
        marks = read_marks(self._session, scored, parents)
        return [_asset(row, inherited.get(row["domain"]["id"], ()), marks.get(row["id"], Marks())) for row in found]

    @_understood()
    def terms(self, type_ids: Collection[str], inheritance_relation_id: str | None) -> list[Term]:
        parents = [rows.sources({"type": id_in([inheritance_relation_id])})] if inheritance_relation_id else []
        shape = Shape("fullName displayName domain {id name}", (rows.attributes_of([DEFINITION_ATTRIBUTE]), *parents))
        found = list(self._graph.rows("assets", {"type": id_in(type_ids)}, shape)) if type_ids else []
        communities = organization.communities_above(self._graph, _domain_ids(found))
        return [
            Term(
                row["id"],
                rows.term_name(row),
                rows.named(row["domain"]),
                communities[row["domain"]["id"]],
                "\n\n".join(map(str, rows.attributes(row).get(DEFINITION_ATTRIBUTE, ()))),
                rows.source_ids(row),
            )
            for row in found
        ]

    def holders(self, prefixes: Collection[str], term_ids: Collection[str] | None, after: str = "") -> Iterator[Holder]:
        wanted = None if term_ids is None else set(_uuids(term_ids))
        if wanted == set():
            return
        relation = {"type": id_in([rows.REPRESENTS_RELATION])}
        if wanted and len(wanted) <= VALUES_PER_FILTER:
            relation["source"] = id_in(wanted)
        shape = Shape(rows.NAME, (rows.sources(relation),))
        where = {"incomingRelations": {"any": relation}} | _ids_after(after)
        with _understood():
            for row in self._under(prefixes, where, shape):
                if held := tuple(each for each in rows.source_ids(row) if wanted is None or each in wanted):
                    yield Holder(*rows.name_fields(row), held)

    def activities(self, start: float, end: float) -> Iterator[list[Activity]]:
        with _understood():
            yield from read_activities(self._session, start, end)

    def clock_offset(self) -> ClockOffset | None:
        return self._session.clock_offset

    def set_attribute(self, asset_id: str, attribute: AttributeType, values: Sequence[AttributeValue]) -> None:
        rest.set_attribute(self._session, asset_id, attribute, values)

    def _named(self, full_names: set[str], prefixes: list[str], shape: Shape) -> list[Json]:
        starts = tuple(prefixes)

        def is_asked_for(row: Json) -> bool:
            return row["fullName"] in full_names or bool(row["fullName"].startswith(starts))

        exact = [{"fullName": {"in": batch}} for batch in in_chunks(sorted(full_names), VALUES_PER_FILTER)]
        found: dict[str, Json] = {}
        for choices in in_chunks(exact + _starting_with(prefixes), PREFIXES_PER_QUERY):
            for page in self._graph.pages("assets", {"_or": choices}, shape, is_asked_for):
                found |= {row["id"]: row for row in page}
                if meter := current_meter.get():
                    meter.hold_assets(len(found))
        return list(found.values())

    def _under(self, prefixes: Collection[str], where: Json, shape: Shape) -> Iterator[Json]:
        """One listing, so that it is in the order of IDs. No prefixes means everywhere."""
        starts = tuple(_outermost(prefixes))
        narrowed = {"_or": _starting_with(starts)} if 0 < len(starts) <= PREFIXES_PER_QUERY else {}
        found = self._graph.rows("assets", where | narrowed, shape)
        return (row for row in found if row["fullName"].startswith(starts or ""))


def _shape_of(needs: Needs) -> Shape:
    lists = [
        rows.attributes_of(needs.attribute_ids) if needs.attribute_ids else None,
        rows.responsibilities_of(needs.role_ids, limit=6) if needs.role_ids else None,
        rows.TAGS if needs.tags else None,
        rows.HELD_TERMS if needs.terms else None,
    ]
    return Shape(f"{rows.NAME} status {{name}}", tuple(filter(None, lists)))


def _asset(row: Json, inherited_owners: tuple[Owner, ...], marks: Marks) -> Asset:
    return Asset(
        *rows.name_fields(row),
        status=row["status"] and row["status"]["name"],
        attributes=rows.attributes(row),
        tags=tuple(sorted(tag["name"] for tag in row.get("tags", ()))),
        owners=rows.owners(row),
        inherited_owners=inherited_owners,
        terms=rows.held_terms(row),
        score=marks.score,
        rating=marks.rating,
    )


def _domain_ids(found: list[Json]) -> set[str]:
    return {row["domain"]["id"] for row in found}


def _uuids(ids: Collection[str]) -> list[str]:
    """Anything else is no ID of Collibra's, and would make it refuse the whole query."""
    return sorted({each.lower() for each in ids if is_uuid(each)})


def _ids_after(last_id: str) -> Json:
    return {"id": {"gt": last_id}} if last_id else {}


def _starting_with(prefixes: Sequence[str]) -> list[Json]:
    return [{"fullName": {"startsWith": prefix}} for prefix in prefixes]


def _outermost(prefixes: Collection[str]) -> list[str]:
    kept: list[str] = []
    for prefix in sorted(prefixes):
        if not kept or not prefix.startswith(kept[-1]):
            kept.append(prefix)
    return kept

"""Articulation scores and ratings, which only REST has, and which it cannot list by ID.

So they are read by name prefix, cheapest guess first. One page of a prefix that several tables share often holds
them all. One page of a table's name holds it and its columns, unless longer names (t10 and t100 beside t1) crowd
them out. What is still missing is read by its exact name, or as `table>`, and only those reads go past one page.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from catalog_sync.adapters.collibra.session import Json, Session
from catalog_sync.parallel import in_parallel
from catalog_sync.ports.errors import COLLIBRA, Unavailable
from catalog_sync.rules.model.collibra import AssetName
from catalog_sync.rules.model.paths import SEPARATOR

PAGE = 1000
AT_ONCE = 5
TABLES_PER_WASTED_GUESS = 10


class Scores(NamedTuple):
    score: float | None = None
    rating: float | None = None


class _Read(NamedTuple):
    name: str
    mode: str
    assets: list[AssetName]
    is_guess: bool


def read_scores(session: Session, assets: Iterable[AssetName], tables: Collection[str]) -> dict[str, Scores]:
    """By asset ID. `tables` are the full names under which the assets that are columns lie."""
    return _Search(session, assets, set(tables)).run()


class _Search:
    def __init__(self, session: Session, assets: Iterable[AssetName], tables: set[str]) -> None:
        self._session = session
        self._missing: dict[str, list[AssetName]] = defaultdict(list)
        self._wanted: set[str] = set()
        for asset in assets:
            self._missing[_table_of(asset.full_name, tables)].append(asset)
            self._wanted.add(asset.id)
        self._found: dict[str, Scores] = {}
        self._guessed: set[str] = set()

    def run(self) -> dict[str, Scores]:
        # A shared guess costs one request and saves one for each table that it settles.
        credit = max(1, len(self._missing) // TABLES_PER_WASTED_GUESS)
        while credit > 0 and (guesses := self._shared_guesses()[:credit]):
            unsettled = len(self._missing)
            self._read_all(guesses)
            credit += unsettled - len(self._missing) - len(guesses)
        while self._missing:
            self._read_all(list(self._single_reads()))
        return self._found

    def _shared_guesses(self) -> list[_Read]:
        projects = groupby(sorted(self._missing), key=lambda table: table.rsplit(SEPARATOR, 2)[0])
        guesses: list[_Read] = []
        for _, tables in projects:
            guesses.extend(self._guesses_among(list(tables)))
        return sorted(guesses, key=lambda guess: -len(guess.assets))

    def _guesses_among(self, tables: list[str]) -> Iterator[_Read]:
        if len(tables) < 2:
            return
        prefix = _shared_start(tables[0], tables[-1])
        assets = []
        for table in tables:
            assets.extend(self._missing[table])
        if self._is_worth_a_guess(prefix, assets):
            yield _Read(prefix, "START", assets, is_guess=True)
            return
        for _, alike in groupby(tables, key=lambda table: table[: len(prefix) + 1]):
            yield from self._guesses_among(list(alike))

    def _single_reads(self) -> Iterator[_Read]:
        guess = None
        for table, assets in sorted(self._missing.items()):
            if guess and table.startswith(guess):
                continue  # That answer may cover this table too.
            itself = [asset for asset in assets if asset.full_name == table]
            columns = [asset for asset in assets if asset.full_name != table]
            if itself and columns and self._is_worth_a_guess(table, assets):
                guess = table
                yield _Read(table, "START", assets, is_guess=True)
                continue
            if itself:
                yield _Read(table, "EXACT", itself, is_guess=False)
            if columns:
                yield _Read(table + SEPARATOR, "START", columns, is_guess=False)

    def _is_worth_a_guess(self, prefix: str, assets: list[AssetName]) -> bool:
        return prefix not in self._guessed and len(assets) <= PAGE

    def _read_all(self, reads: list[_Read]) -> None:
        for found in in_parallel(self._fetch, reads, AT_ONCE):
            self._found |= found
        self._guessed |= {read.name for read in reads if read.is_guess}
        still_missing = {}
        for table, assets in self._missing.items():
            left = [asset for asset in assets if asset.id not in self._found]
            if left:
                still_missing[table] = left
        self._missing = still_missing

    def _fetch(self, read: _Read) -> dict[str, Scores]:
        parameters: Json = {
            "name": read.name,
            "nameMatchMode": read.mode,
            "typeIds": sorted({asset.type_id for asset in read.assets}),
            "typeInheritance": "false",
            "excludeMeta": "false",
            "limit": PAGE,
            "countLimit": 0,
        }
        if read.is_guess:
            return self._scores_in(self._session.page("/assets", parameters | {"sortField": "NAME"}))
        found: dict[str, Scores] = {}
        cursor: str | None = ""
        while lacking := [asset for asset in read.assets if asset.id not in found]:
            if cursor is None:
                detail = f"Its REST API did not return {lacking[0].full_name!r}, so that asset's score is not known."
                raise Unavailable(COLLIBRA, detail)
            page = self._session.page("/assets", parameters | {"sortField": "ID", "cursor": cursor})
            found |= self._scores_in(page)
            cursor = page.get("nextCursor")
            if not cursor or not page["results"]:
                cursor = None
        return found

    def _scores_in(self, page: Json) -> dict[str, Scores]:
        return {row["id"]: _scores(row) for row in page["results"] if row["id"] in self._wanted}


def _scores(row: Json) -> Scores:
    score = None
    if row.get("articulationScore") is not None:
        score = float(row["articulationScore"])
    rating = None
    if row.get("ratingsCount"):
        rating = float(row["avgRating"])
    return Scores(score, rating)


def _shared_start(one: str, other: str) -> str:
    while not other.startswith(one):
        one = one[:-1]
    return one


def _table_of(full_name: str, tables: set[str]) -> str:
    name = full_name
    while name and name not in tables:
        name = name.rpartition(SEPARATOR)[0]
    return name or full_name

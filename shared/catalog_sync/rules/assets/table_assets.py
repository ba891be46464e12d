"""The assets that feed a table, and what has become of those that used to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from catalog_sync.rules.assets.external_ids import ExternalId
from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.model import paths
from catalog_sync.rules.model.collibra import Asset, AssetName, Named
from catalog_sync.rules.model.directions import Direction
from catalog_sync.rules.model.problems import Kind, Problem
from catalog_sync.rules.model.table_state import KnownAsset, LastAgreed, TableState


@dataclass(frozen=True)
class FeedingAsset:
    asset: Asset
    column: str
    """As Collibra spells it; empty for the table itself."""
    direction: Direction
    is_oldest_link: bool = True
    halted: bool = False
    """The asset has a conflict on another table."""
    by_link: bool = False


@dataclass(frozen=True)
class Missing:
    """An asset or a term that Collibra no longer returns. It may be deleted, or only hidden from us."""

    id: str
    domain: Named


@dataclass(frozen=True, order=True)
class Rename:
    """An asset that has kept its UUID now names another table."""

    old: str
    new: str
    of_column: bool = False
    """Then the column alone may have moved."""


@dataclass
class TableAssets:
    live: list[FeedingAsset] = field(default_factory=list)
    kept: list[KnownAsset] = field(default_factory=list)
    """Missing, or no longer covered by the configuration. What we wrote for them stays."""
    missing: list[Missing] = field(default_factory=list)
    successors: dict[str, str] = field(default_factory=dict)
    """The new ID of each asset that was re-imported."""
    moved: set[str] = field(default_factory=set)
    """The tables to which assets were renamed."""
    renames: set[Rename] = field(default_factory=set)
    agreed_elsewhere: list[tuple[str, LastAgreed]] = field(default_factory=list)
    """At a table's first sync: the slots and agreements of the table that its assets named before."""
    problems: list[Problem] = field(default_factory=list)


def column_key(name: str, columns: Collection[str]) -> str:
    """In lower case. Collibra writes a nested column as `a.b` or `a>b`, but a column's name may hold `>` too."""
    key = name.lower()
    return key if key in columns else key.replace(f"{paths.COLUMN_SUFFIX}>", ".").replace(">", ".")


def follows(link: ExternalId, full_name: str) -> bool:
    """A table's columns follow its link by name."""
    return paths.covers(link.asset_name, full_name)


def worth_remembering(config: ResolvedConfig, table_state: TableState) -> list[KnownAsset]:
    """Without the assets of a former system for which nothing of ours is left, as after a retraction."""
    former = {
        each.asset_id
        for each in table_state.sources
        if not paths.from_full_name(each.full_name, config.document.systems)
    }
    if not former or table_state.intents:
        return table_state.sources
    owners = {last_agreed.asset_id for last_agreed in table_state.values.values()} | {
        each.asset_id for each in table_state.conflicts
    }
    linked = {link.term_id for link in table_state.links.values()}
    owners |= {each.asset_id for each in table_state.sources if any(term.id in linked for term in each.terms)}
    return [each for each in table_state.sources if each.asset_id in owners or each.asset_id not in former]


def vanished_ids(live: Sequence[FeedingAsset], known: Sequence[KnownAsset]) -> set[str]:
    """The assets and terms that we knew here and did not get this time."""
    now = {source.asset.id: {term.id for term in source.asset.terms} for source in live}
    assets = {each.asset_id for each in known} - now.keys()
    return assets | {term.id for each in known for term in each.terms if term.id not in now.get(each.asset_id, ())}


def trace(
    config: ResolvedConfig,
    table: str,
    live: Sequence[FeedingAsset],
    known: Sequence[KnownAsset],
    links: Sequence[ExternalId],
    visible: Mapping[str, AssetName],
    purge: Collection[str],
) -> TableAssets:
    """`visible` tells which of the vanished IDs Collibra still has. Of the others, those in `purge` are gone."""
    assets = TableAssets()
    here = {(source.asset.id, source.column) for source in live}
    by_name = {source.asset.full_name: source.asset.id for source in live}
    for old in known:
        if (old.asset_id, old.column) in here:
            continue
        now = visible.get(old.asset_id)
        own_path = paths.from_full_name(old.full_name, config.document.systems)
        if now is None and old.full_name in by_name:
            assets.successors[old.asset_id] = by_name[old.full_name]
        elif own_path is None or own_path not in config.scope:
            assets.kept.append(old)
        elif now and now.full_name != old.full_name:
            assets.moved |= config.tables_in_scope([now]) - {table}
            new_table = config.table_of(now)
            if new_table and new_table != table and not old.by_link:
                assets.renames.add(Rename(table, new_table, of_column=bool(old.column)))
        elif old.by_link and not any(follows(link, old.full_name) for link in links):
            continue
        elif now:
            assets.kept.append(old)
        elif old.asset_id not in purge:
            assets.kept.append(old)
            _note_missing(assets, table, "asset_missing", Missing(old.asset_id, old.domain))
    before = {assets.successors.get(each.asset_id, each.asset_id): each for each in known}
    assets.live = [_with_missing_terms(each, before.get(each.asset.id), assets, table, visible, purge) for each in live]
    return assets


def _with_missing_terms(
    source: FeedingAsset,
    old: KnownAsset | None,
    assets: TableAssets,
    table: str,
    visible: Collection[str],
    purge: Collection[str],
) -> FeedingAsset:
    held = {term.id for term in source.asset.terms}
    gone = (term for term in (old.terms if old else ()) if term.id not in held and term.id not in visible)
    missing = tuple(term for term in gone if term.id not in purge)
    for term in missing:
        _note_missing(assets, table, "term_missing", Missing(term.id, term.domain))
    return replace(source, asset=replace(source.asset, terms=source.asset.terms + missing)) if missing else source


def _note_missing(assets: TableAssets, table: str, kind: Kind, missing: Missing) -> None:
    assets.missing.append(missing)
    assets.problems.append(missing_problem(kind, table, missing))


def missing_problem(kind: Kind, table: str, missing: Missing) -> Problem:
    what = "assets" if kind == "asset_missing" else "terms"
    message = f"Collibra no longer returns some {what} of the domain {missing.domain.name!r}. What we wrote stays."
    return Problem(kind, table, message, cause=missing.domain.id)

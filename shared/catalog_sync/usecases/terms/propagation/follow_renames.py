"""Tells a renamed table from a column that has moved to another table."""

from collections.abc import Collection

from catalog_sync.ports.errors import Refused
from catalog_sync.rules.assets.table_assets import Rename
from catalog_sync.rules.model.collibra import Needs
from catalog_sync.usecases.terms.terms_pass import TermsPass


def table_renames(stage: TermsPass, renames: Collection[Rename]) -> list[Rename]:
    """A column has only moved if Collibra has more under the old name, and Google has both tables."""
    old_names = {prefix + each.old for each in renames if each.of_column for prefix in stage.config.prefixes}
    left_behind = stage.services.collibra.assets(old_names, old_names, Needs()) if old_names else []
    inhabited = set(map(stage.config.table_of, left_behind))

    def is_move(rename: Rename) -> bool:
        is_in_doubt = rename.of_column and rename.old in inhabited
        return is_in_doubt and _is_in_google(stage, rename.old) and _is_in_google(stage, rename.new)

    return [each for each in sorted(renames) if not is_move(each)]


def _is_in_google(stage: TermsPass, table: str) -> bool:
    """Where we may not look, it counts as a rename: a term too many does less harm than one too few."""
    stage.time_slice.keep_leases()
    try:
        stage.services.bigquery.read(table)
    except Refused:
        return False
    return True

"""The permissions that a configuration needs, by the part that each project plays."""

from catalog_sync.rules.config.resolved import ResolvedConfig
from catalog_sync.rules.config.schema import DESCRIPTION
from catalog_sync.rules.model.collibra import SCHEMA_TYPE

READ_TABLES = ("bigquery.datasets.get", "bigquery.tables.get")
DESCRIBE_TABLES = ("bigquery.tables.update",)
DESCRIBE_DATASETS = ("bigquery.datasets.update",)
WRITE_ASPECTS = ("dataplex.entries.get", "dataplex.entries.update")
LINK_TERMS = (
    "dataplex.entries.link",
    "dataplex.entryGroups.useDefinitionEntryLink",
    "dataplex.entryLinks.create",
    "dataplex.entryLinks.delete",
)
READ_LINEAGE = ("datalineage.events.get",)
USE_ASPECT_TYPES = ("dataplex.aspectTypes.get", "dataplex.aspectTypes.use")
KEEP_GLOSSARY = (
    *(f"dataplex.glossaryCategories.{verb}" for verb in ("create", "delete", "list", "update")),
    *(f"dataplex.glossaryTerms.{verb}" for verb in ("create", "delete", "get", "list", "update", "use")),
)


def on_data_projects(config: ResolvedConfig) -> set[str]:
    describes_datasets = any(rule.target.key == DESCRIPTION for rule in config.rules_for(SCHEMA_TYPE))
    wanted = {
        READ_TABLES: True,
        DESCRIBE_TABLES: DESCRIPTION in config.targets,
        DESCRIBE_DATASETS: describes_datasets,
        WRITE_ASPECTS: any(key != DESCRIPTION for key in config.targets),
        LINK_TERMS: bool(config.glossary),
        READ_LINEAGE: config.document.propagation is not None,
    }
    return {permission for group, needed in wanted.items() if needed for permission in group}

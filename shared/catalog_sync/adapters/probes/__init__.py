"""The probes behind `catalog-sync doctor`. They see the services as they are, beneath the adapters' safeguards."""

from catalog_sync.adapters.probes import bigquery, catalog, deployment, lineage, links, table_kinds
from catalog_sync.adapters.probes.collibra import filters, history, reads, writes

PROBES = (
    *bigquery.probe.all,
    *catalog.probe.all,
    *links.probe.all,
    *table_kinds.probe.all,
    *lineage.probe.all,
    *reads.probe.all,
    *filters.probe.all,
    *writes.probe.all,
    *history.probe.all,
    *deployment.probe.all,
)

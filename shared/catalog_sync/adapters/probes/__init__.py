"""The probes behind `catalog-sync doctor`. They see the services as they are, beneath the adapters' safeguards."""

from catalog_sync.adapters.probes import (
    bigquery,
    catalog,
    collibra_history,
    collibra_reads,
    collibra_writes,
    deployment,
    lineage,
    links,
)

PROBES = (
    *bigquery.probe.all,
    *catalog.probe.all,
    *links.probe.all,
    *lineage.probe.all,
    *collibra_reads.probe.all,
    *collibra_writes.probe.all,
    *collibra_history.probe.all,
    *deployment.probe.all,
)

"""Terms spreading from one table to all that is derived from it, with no quotas."""

import json
import random
import time

from tests.benchmarks.bench import deployed
from tests.benchmarks.checks import require
from tests.benchmarks.estates import HUB, HUB_NUMBER, SYSTEM, full_name
from tests.benchmarks.full_sync import writes_among
from tests.benchmarks.meters import on_write
from tests.benchmarks.report import at_full_size, at_most

GLOSSARY = f"{HUB}.global.collibra"
GROUP = "Classification"
CONFIG = {"systems": [SYSTEM], "glossary": GLOSSARY, "propagation": {"term_groups": [GROUP]}}
TERMS = [f"{GROUP}.{name}" for name in ("Confidential", "Export Controlled", "Financial", "Health", "Personal")]
ORIGIN_ID = "0194c1f2-7a55-7c1e-9d10-3b6f0a2c4e81"
CALLS_PER_TERM = 1473
"""Half of what DataHub's term propagation action spends on this graph."""


def propagation(bench):
    """One term and five terms down 1,000 tables and 1,946 edges, and a repeat of each."""
    tables = [f"{HUB}>warehouse>t{n}" for n in range(bench.size(1000, 60))]
    edges = _edges(tables)
    require(bench.report.quick or len(edges) == 1946, "this is not the graph that the budget was set on")
    for subject, terms in {"one term": TERMS[:1], "five terms": TERMS}.items():
        with deployed(_estate(tables, edges), CONFIG) as deployment:
            bench.report.about(f"{subject} down {len(tables):,} tables and {len(edges):,} edges")
            _spread(bench.report, deployment, tables, terms)
            _repeat(bench.report, deployment)


def _edges(tables):
    """Each table is made from one to three earlier ones, so the first reaches them all."""
    draw, edges = random.Random(7), []
    for n, table in enumerate(tables[1:], start=1):
        sources = min(n, draw.randint(1, 3))
        edges += [[source, table] for source in draw.sample(tables[:n], sources)]
    return edges


def _estate(tables, edges):
    assets = {full_name(table): {} for table in tables} | {full_name(tables[0]): {"id": ORIGIN_ID}}
    return {
        "projects": {HUB: HUB_NUMBER},
        "glossaries": [GLOSSARY],
        "google": {table: {"columns": {"id": {}}} for table in tables},
        "lineage": edges,
        "collibra": {"terms": {term: {} for term in TERMS}, "assets": assets},
    }


def _spread(report, deployment, tables, terms):
    started, writes = time.monotonic(), []
    with on_write(deployment.gate, lambda *_: writes.append(time.monotonic())):
        deployment.patch({"collibra": {"assets": {full_name(tables[0]): {"terms": terms}}}})
        deployment.drain()
    lacking = [table for table in tables if deployment.google.export_one(table).get("terms") != terms]
    require(not lacking, f"{len(lacking)} tables lack their terms, such as {lacking[:3]}")
    report.add("time to the last link", max(writes) - started, "s")
    calls = deployment.gate.counts()
    for call, count in sorted(calls.items()):
        report.add(f"{call} calls", count)
    report.add("all calls", sum(calls.values()), "", at_full_size(at_most(CALLS_PER_TERM * len(terms))))


def _repeat(report, deployment):
    deployment.gate.zero_counts()
    started = time.monotonic()
    deployment.publish(json.dumps({"asset_ids": [ORIGIN_ID]}).encode())
    deployment.drain()
    require(deployment.calls().get("collibra.read"), "the repeated hint was not handled")
    report.add("the hint repeated: time", time.monotonic() - started, "s")
    report.add("the hint repeated: all calls", sum(deployment.gate.counts().values()))
    report.add("the hint repeated: writes", writes_among(deployment.calls()), "", at_most(0))

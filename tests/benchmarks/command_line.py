"""The installed command, as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median

from tests.benchmarks.bench import deployed
from tests.benchmarks.checks import require
from tests.benchmarks.estates import CONFIG, Estate, Shape
from tests.benchmarks.full_sync import CALLS_PER_TABLE, writes_among
from tests.benchmarks.meters import PATIENCE_S, timed
from tests.benchmarks.report import at_most, under

COMMAND = Path(sys.executable).with_name("catalog-sync")
HELP_RUNS = 9
FIRST_CALLS = at_most(sum(CALLS_PER_TABLE.values()))


def syncs(bench):
    """The same full sync over HTTP, by the command with --url, and by the command on a laptop."""
    tables = bench.size(500, 20)
    for name, sync in {"over HTTP": _over_http, "sync --url": _with_url, "sync on a laptop": _on_a_laptop}.items():
        with deployed(Estate(Shape(tables))) as deployment:
            bench.report.about(f"{name}, {tables} tables")
            for outcome, label, budget in (("changed", "first", FIRST_CALLS), ("unchanged", "unchanged", None)):
                deployment.gate.zero_counts()
                seconds, counts = timed(sync, deployment)
                require(counts[outcome] == len(deployment.model.assets), f"not all were {outcome}: {counts}")
                deployment.require_synced()
                calls = deployment.calls()
                bench.report.add(f"{label}: time", seconds, "s")
                bench.report.add(f"{label}: calls a table", sum(calls.values()) / counts["total"], "", budget)
            bench.report.add("unchanged: writes", writes_among(calls), "", at_most(0))


def help_text(bench):
    """`catalog-sync --help`, from start to exit."""
    runs = [timed(_run, ["--help"]) for _ in range(HELP_RUNS)]
    require(all("Usage:" in output for _, output in runs), "--help printed no usage")
    bench.report.about(f"median of {HELP_RUNS}")
    bench.report.add("time", median(seconds for seconds, _ in runs), "s", under(0.3))


def catalog_sync(deployment, *arguments):
    return _run(arguments, env=deployment.client_environment(), cwd=deployment.folder)


def _over_http(deployment):
    return deployment.sync()


def _with_url(deployment):
    return json.loads(catalog_sync(deployment, "sync", "--yes", "--json", "--url", deployment.url))["counts"]


def _on_a_laptop(deployment):
    """The functions stay idle, so the laptop's state file is the estate's only store."""
    (deployment.folder / "config.yaml").write_text(json.dumps(CONFIG), encoding="utf-8")
    arguments = ("sync", "config.yaml", "--yes", "--json", "--state", "laptop.sqlite")
    return json.loads(catalog_sync(deployment, *arguments))["counts"]


def _run(arguments, **options):
    done = subprocess.run(
        [COMMAND, *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE_S, **options
    )
    require(done.returncode == 0, f"catalog-sync {' '.join(arguments)} exited {done.returncode}: {done.stderr[-1000:]}")
    return done.stdout

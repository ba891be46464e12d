"""External IDs: a lookup must cost the same however many links there are."""

import random
from contextlib import closing
from statistics import median
from urllib.parse import urlencode
from uuid import UUID

from catalog_sync.adapters.clock import SystemClock
from catalog_sync.adapters.store.sqlite import SqliteStore
from catalog_sync.parallel import in_chunks
from catalog_sync.rules.assets.external_ids import ExternalId
from catalog_sync.usecases.state.documents import EXTERNAL_IDS
from tests.benchmarks.bench import COUNTING_FUNCTIONS, deployed
from tests.benchmarks.checks import require
from tests.benchmarks.meters import timed
from tests.benchmarks.report import at_full_size, at_most

ISSUER = "servicenow"
CONFIG = {"id_scopes": [{"name": ISSUER, "description": "The CMDB"}]}
FEW = 100
ENDS = {
    "from the asset": lambda link: {"asset_id": link.asset_id},
    "from the external ID": lambda link: {"scope": ISSUER, "identifier": link.identifier},
}


def lookups(bench):
    """Looking up a link from either end, among 100 and among 100,000."""
    many, report = bench.size(100_000, 2000), bench.report
    with (
        deployed({}, CONFIG, source=COUNTING_FUNCTIONS) as small,
        deployed({}, CONFIG, source=COUNTING_FUNCTIONS) as large,
    ):
        pairs = list(zip(_store_links(small, FEW), _store_links(large, many), strict=True))
        for end, query in ENDS.items():
            # In turns, so that whatever else the machine is doing slows both alike.
            costs = [(_look_up(small, one, query), _look_up(large, other, query)) for one, other in pairs]
            (few_ms, few_calls), (many_ms, many_calls) = map(_medians, zip(*costs, strict=True))
            report.about(end)
            report.add(f"time among {FEW}", few_ms, "ms")
            report.add(f"time among {many:,}", many_ms, "ms")
            report.add("the second against the first", many_ms / few_ms, "times", at_full_size(at_most(1.25)))
            report.add(f"store calls among {FEW}", few_calls)
            report.add(f"store calls among {many:,}", many_calls, "", at_most(few_calls))


def _store_links(deployment, count):
    """Puts them straight into the store, as posting them would take an hour. Returns a sample."""
    draw = random.Random(count)
    links = [
        ExternalId(str(UUID(int=draw.getrandbits(128))), f"Application {n}", ISSUER, f"CI{n:07}", created=n)
        for n in range(count)
    ]
    with closing(SqliteStore(deployment.function_variables["CATALOG_SYNC_SQLITE_PATH"], SystemClock())) as store:
        for chunk in in_chunks(links, 5000):
            store.commit([EXTERNAL_IDS.put(link) for link in chunk])
    return draw.sample(links, FEW)


def _look_up(deployment, link, query):
    calls_before = deployment.store_calls("api")
    seconds, answer = timed(deployment.api, "GET", f"/v1/external-ids?{urlencode(query(link))}")
    require([each["id"] for each in answer["links"]] == [link.id], f"{link.id} was looked up as {answer}")
    return 1000 * seconds, deployment.store_calls("api") - calls_before


def _medians(costs):
    return tuple(map(median, zip(*costs, strict=True)))

"""What we assume of Collibra's history, which the poller reads."""

import json
from collections import Counter
from contextlib import suppress

from catalog_sync.adapters.collibra.activities import CATEGORIES, read_activity
from catalog_sync.adapters.collibra.graph import id_in
from catalog_sync.adapters.collibra.rest import PAGE
from catalog_sync.adapters.collibra.session import Json
from catalog_sync.adapters.probes.collibra.graph_rows import graph_rows
from catalog_sync.adapters.probes.collibra.writes import scratch_description
from catalog_sync.adapters.probes.probe import FailedError, ProbeList, expect, need
from catalog_sync.adapters.probes.site import Site
from catalog_sync.ports.errors import COLLIBRA, Forbidden, Refused, Throttled, TimedOut, Unavailable

probe = ProbeList(COLLIBRA)

RECENT_SECONDS = 30 * 86400
CLOCK_TOLERANCE_SECONDS = 240
_IMPORTS_WAIT = "Some of an import waits for the daily repair"


@probe("Activities with one timestamp keep their order across offsets", _IMPORTS_WAIT, silent=True)
def simultaneous_activities_keep_their_order(site: Site) -> None:
    moments = Counter(row["timestamp"] for row in _recent(site))
    crowded = [moment for moment, count in moments.most_common(1) if count >= 4]
    moment = need(crowded, "four activities with one timestamp in the last 30 days, as an import leaves")[0]
    window = {"startDate": moment - 1, "endDate": moment + 1}
    whole = [row["id"] for row in site.rest_rows("/activities", **window)]
    size = max(1, len(whole) // 4)
    paged = []
    for offset in range(0, 4 * size, size):
        paged += [row["id"] for row in site.rest_rows("/activities", offset=offset, limit=size, **window)]
    expect(paged == whole[: 4 * size], "Read in pages, they came in another order.")


@probe("An import is not collapsed into one activity", _IMPORTS_WAIT, silent=True)
def import_is_listed_in_full(site: Site) -> None:
    recent = [row for row in _recent(site) if row.get("callId")]
    listed = Counter(row["callId"] for row in recent)
    # The call at the end of a full page may go on in the next.
    whole_calls = recent[:-1] if len(recent) == PAGE else recent
    alone = [row for row in whole_calls if listed[row["callId"]] == 1]
    for row in sorted(alone, key=lambda row: -(row.get("callCount") or 1))[:8]:
        in_call = site.rest_rows("/activities", callId=row["callId"], limit=2)
        expect(len(in_call) <= 1, "One row of the history stood for several activities.")
    need(len(listed) < len(recent), "an import or a bulk edit in the last 30 days")


@probe(
    "The `Date` header of a REST answer is by the clock that dates the history, to within 4 minutes. "
    "Without a usable header, that clock is ours",
    "Edits are late by the difference, or wait for the daily repair",
    silent=True,
)
def date_header_follows_the_history(site: Site) -> None:
    for row in _recent(site):
        expect(row["timestamp"] / 1000 < _their_now(site) + CLOCK_TOLERANCE_SECONDS, "An activity is in the future.")
    asset_id = site.scratch_asset()["id"]
    before = {row["id"] for row in site.rest_rows("/activities", contextId=asset_id)}

    def new_activities() -> list[Json]:
        return [row for row in site.rest_rows("/activities", contextId=asset_id) if row["id"] not in before]

    with scratch_description(site):
        ours = need(site.eventually(new_activities), "a history that shows an edit within seconds")[0]
        difference = abs(ours["timestamp"] / 1000 - _their_now(site))
        expect(difference < CLOCK_TOLERANCE_SECONDS, f"They differ by {difference / 60:.0f} minutes.")


@probe(
    "Each activity on an asset names that asset, or one of its attributes",
    "That kind of edit waits for the daily repair",
    silent=True,
)
def activity_leads_to_its_asset(site: Site) -> str:
    deletions = [row["timestamp"] for row in _recent(site, activityType="DELETE")]
    last_deletion = max(deletions, default=0)
    tried = []
    for category in ("ATTRIBUTE", "RELATION", "STATUS", "TAGS", "RATING"):
        for row in _recent(site, categories=category, limit=1):
            ids = read_activity(row).mentioned_ids
            expect(ids, f"An activity of the category {category} holds no ID.")
            as_asset = graph_rows(site.collibra, "", id_in(ids), limit=1)
            if as_asset or graph_rows(site.collibra, "", {"attributes": {"any": id_in(ids)}}, limit=1):
                tried.append(category)
            else:
                # What it names may have been deleted since.
                expect(row["timestamp"] <= last_deletion, f"An activity of the category {category} leads nowhere.")
    need(tried, "an edit of an asset in the last 30 days")
    return f"Tried with {', '.join(tried)}."


@probe("The activity for a move names what moved", "Inherited owners wait for the daily repair", silent=True)
def move_names_what_moved(site: Site) -> None:
    moves = _moves(site, "Domain", "Community")
    for row in need(moves, "a domain or community that was moved in the last 30 days"):
        expect(read_activity(row).owners_changed_on, "A move did not lead to what had moved.")


@probe(
    "New, renamed, moved and deleted assets, and moved domains, are in the history's category `OTHERS`, "
    "so the poller's filter loses nothing that we sync",
    "Those edits wait for the daily repair",
    silent=True,
)
def category_filter_keeps_what_we_sync(site: Site) -> str:
    tried = []
    for kind, row in _latest_edits(site).items():
        window = {"startDate": row["timestamp"] - 1, "endDate": row["timestamp"] + 1}
        kept = site.rest_rows("/activities", categories=CATEGORIES, activityType=row["activityType"], **window)
        if row["id"] in {each["id"] for each in kept}:
            tried.append(kind)
        else:
            # After a full page, it may be in the next.
            expect(len(kept) >= PAGE, f"The filter left out {kind}.")
    need(tried, "one of those edits in the last 30 days")
    return f"Tried with {', '.join(tried)}."


@probe(
    "An instance that cannot filter its history says so with a 4xx other than 401 or 403",
    "Every poll fails, and edits wait for the daily repair",
)
def unfiltered_history_is_told_by_a_refusal(site: Site) -> None:
    try:
        _recent(site, categories=CATEGORIES, limit=1)
    except (Throttled, TimedOut):
        raise
    except (Refused, Unavailable) as error:
        # If this fails too, the filter was not the cause.
        _recent(site, limit=1)
        if isinstance(error, Forbidden | Unavailable):
            raise FailedError("The filter was answered with another kind of error.") from error
        return
    need(None, "an instance that cannot filter its history, which this one can")


def _latest_edits(site: Site) -> dict[str, Json]:
    """The latest activity of each kind that no category is named for."""
    found: dict[str, Json] = {}
    for verb in ("ADD", "UPDATE", "DELETE"):
        for row in _recent(site, activityType=verb, resourceDiscriminators=["Asset"]):
            if kind := _asset_edit(row):
                found.setdefault(kind, row)
    for row in _moves(site, "Domain")[:1]:
        found["a moved domain"] = row
    return found


def _asset_edit(row: Json) -> str | None:
    with suppress(ValueError):
        match row["activityType"], json.loads(row.get("description") or ""):
            case "UPDATE", {"field": "name"}:
                return "a renamed asset"
            case "UPDATE", {"field": "domain" | "vocabulary"}:
                return "a moved asset"
            case "ADD" | "DELETE" as verb, {"affected": {"type": "Asset" | "TE"}, **others}:
                if not others.keys() & {"kind", "role", "field"}:
                    return "a new asset" if verb == "ADD" else "a deleted asset"
    return None


def _moves(site: Site, *kinds: str) -> list[Json]:
    communities = {row["name"] for row in graph_rows(site.collibra, "name", root="communities")}
    updates = _recent(site, activityType="UPDATE", resourceDiscriminators=kinds)
    return [row for row in updates if _is_move(row, communities)]


def _recent(site: Site, **parameters: object) -> list[Json]:
    return site.rest_rows("/activities", startDate=int((site.clock.now() - RECENT_SECONDS) * 1000), **parameters)


def _their_now(site: Site) -> float:
    offset = site.collibra.clock_offset
    return site.clock.now() + (offset.least if offset else 0)


def _is_move(row: Json, communities: set[str]) -> bool:
    """Told by its new value, whatever the field is called: it is a community, and that is no new name."""
    with suppress(ValueError):
        match json.loads(row.get("description") or ""):
            case {"field": "name"}:
                return False
            case {"new": {"name": str(name)}} | {"new": str(name)}:
                return name in communities
    return False

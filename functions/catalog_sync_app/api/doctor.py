"""The routes that try our assumptions on the services. The one that only reads is a GET, so viewers have it too."""

from pydantic import Field

from catalog_sync.ports.probes import Verdict
from catalog_sync.usecases.queries.doctor import try_assumptions
from catalog_sync_app.api.routing import In, route
from catalog_sync_app.api.shapes import Out
from catalog_sync_app.context import caller, services


class ProbeQuery(In):
    start: int = Field(0, ge=0)
    """The `next_start` of the answer before."""
    errors: bool = False
    """Whether to include the services' error texts, which may hold names and values."""
    direct: bool = False
    """Whether the caller sent its own ID token, with no proxy in between."""


class ScratchRequest(ProbeQuery):
    scratch_table: str = Field("", max_length=2200)
    """A table that probes may write to, as project>dataset>table."""
    scratch_asset: str = Field("", max_length=2000)
    """The ID or full name of an asset that probes may write to."""


class FindingOut(Out):
    name: str
    service: str
    assumption: str
    verdict: Verdict
    note: str
    """What was seen, or what it would take to try."""
    otherwise: str
    """The consequence if the assumption is wrong."""
    silent: bool
    """Whether that could go unnoticed."""
    safeguard: str
    error: str | None = Field(None, exclude_if=lambda error: not error)


class FindingList(Out):
    findings: list[FindingOut]
    next_start: int | None = Field(None, exclude_if=lambda start: start is None)


@route("GET", "/doctor")
def get_doctor(query: ProbeQuery) -> FindingList:
    """Tries the assumptions by reading only, for as long as one request may take."""
    return _findings(ScratchRequest(**query.model_dump()))


@route("POST", "/doctor", errors=(409,))
def run_doctor(body: ScratchRequest) -> FindingList:
    """Also tries those that need a write, on a scratch table or asset that it leaves as it found it."""
    return _findings(body)


def _findings(asked: ScratchRequest) -> FindingList:
    is_person = "@" in caller() and not caller().endswith(".gserviceaccount.com")
    found = try_assumptions(
        services(), asked.start, asked.direct and is_person, asked.scratch_table, asked.scratch_asset
    )
    shown = []
    for finding in found.findings:
        assumption = finding.assumption
        error = finding.error if asked.errors else None
        shown.append(
            FindingOut.of(
                assumption, assumption=assumption.text, verdict=finding.verdict, note=finding.note, error=error
            )
        )
    return FindingList(findings=shown, next_start=found.following)

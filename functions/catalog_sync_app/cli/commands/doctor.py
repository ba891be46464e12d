"""The `doctor` command, which tries the product's assumptions on the user's own services."""

import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from catalog_sync_app.cli.api import Api, Json
from catalog_sync_app.cli.connection import connect
from catalog_sync_app.cli.failure import NOT_DONE, Failure
from catalog_sync_app.cli.options import AsJson, State, Url
from catalog_sync_app.cli.progress import waiting_for
from catalog_sync_app.cli.terminal import say, say_json

ScratchTable = Annotated[
    str | None,
    typer.Option(metavar="PATH", help="A table that probes may write to, and leave as it was: 'acme>tmp>wide'."),
]
ScratchAsset = Annotated[
    str | None, typer.Option(metavar="ASSET", help="Likewise an asset in Collibra, by its ID or full name.")
]

NAMELESS_FAILURE = {"detail": "The probes could not be run. Standard error says why."}
"""Takes the place of a failure's own text in JSON, which is for bug reports."""

_STYLES = {"holds": "green", "fails": "red", "not tried": "yellow"}
_INDENT = " " * 13


def doctor(
    scratch_table: ScratchTable = None,
    scratch_asset: ScratchAsset = None,
    url: Url = None,
    state: State = None,
    as_json: AsJson = False,
) -> int:
    """Try what catalog-sync assumes of Collibra and Google on your own services."""
    if "" in (scratch_table, scratch_asset):
        raise Failure("A scratch option is empty. Name a table or an asset, or leave the option out.")
    scratch = {"scratch_table": scratch_table, "scratch_asset": scratch_asset}
    given = {key: value for key, value in scratch.items() if value}
    with connect(url, state, if_absent="do without") as api, waiting_for("Trying each assumption"):
        findings = _findings(api, given, errors=not as_json)
    if as_json:
        say_json({"findings": findings})
    else:
        _show(findings)
    return NOT_DONE if any(finding["verdict"] == "fails" for finding in findings) else 0


def _findings(api: Api, scratch: Json, errors: bool) -> list[Json]:
    findings = []
    start: int | None = 0
    while start is not None:
        options = {"start": start, "errors": errors, "direct": api.sends_id_token}
        if not scratch:
            page = api.get("/doctor", **options)
        elif api.is_local:
            with _interruptions_put_off():
                page = api.post("/doctor", scratch | options)
        else:
            page = api.post("/doctor", scratch | options)
        findings += page["findings"]
        start = page.get("next_start")
    return findings


@contextmanager
def _interruptions_put_off() -> Iterator[None]:
    """A signal must not fall between a write and its undoing. A deployment finishes its request in any case."""
    received = []
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if received:
        raise KeyboardInterrupt


def _show(findings: list[Json]) -> None:
    service = ""
    for finding in findings:
        if finding["service"] != service:
            service = finding["service"]
            say((service, "bold"))
        verdict = finding["verdict"]
        say("  ", (verdict.ljust(11), _STYLES[verdict]), finding["assumption"], ".")
        if finding["note"]:
            say(_INDENT, finding["note"])
        if "error" in finding:
            say(_INDENT, (finding["error"], "dim"))
        if verdict != "holds":
            say(_INDENT, "Consequence: " if verdict == "fails" else "If it fails: ", finding["otherwise"], ".")
            if finding["safeguard"]:
                say(_INDENT, "Safeguard: ", finding["safeguard"], ".")
    counts = Counter(finding["verdict"] for finding in findings)
    say()
    say(f"Hold: {counts['holds']}. Fail: {counts['fails']}. Not tried: {counts['not tried']}.")

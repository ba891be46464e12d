"""The commands that start and end runs: `plan`, `sync` and `cancel`."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext, redirect_stdout
from typing import Annotated

import typer

from catalog_sync_app.cli import config_file, views
from catalog_sync_app.cli.api import Api, Json, segment
from catalog_sync_app.cli.commands.check import File
from catalog_sync_app.cli.config_file import Document
from catalog_sync_app.cli.confirming import asker
from catalog_sync_app.cli.connection import connect
from catalog_sync_app.cli.failure import NOT_DONE, Failure, Refusal
from catalog_sync_app.cli.following import follow
from catalog_sync_app.cli.options import AsJson, State, Url
from catalog_sync_app.cli.terminal import note, say, say_json

CHANGES_BEFORE_ASKING = 10
PROBLEMS_SHOWN = 10

Force = Annotated[bool, typer.Option("--force", help="Remove what is missing from Collibra, however much it is.")]
Retract = Annotated[
    bool, typer.Option("--retract", help="Also withdraw what we wrote that the configuration no longer asks for.")
]


def plan(
    file: File = None,
    force: Force = False,
    retract: Retract = False,
    url: Url = None,
    state: State = None,
    as_json: AsJson = False,
) -> int:
    """Print each change that a sync would make. Writes nothing."""
    given = config_file.read(file) if file else None
    with connect(url, state, "plans", "do without") as api:
        document = config_file.require(given or config_file.saved(api), "plan")
        run = _make_plan(api, document, {"force": force, "retract": retract})
        if as_json:
            say_json(run | {"changes": list(_changes(api, run)), "problems": _problems(api, run)})
        else:
            _show_plan(api, run)
    return _exit_code(run)


def sync(
    file: File = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not make a plan and ask first.")] = False,
    force: Force = False,
    retract: Retract = False,
    url: Url = None,
    state: State = None,
    as_json: AsJson = False,
) -> int:
    """Show the plan, ask, and make Google match Collibra. FILE is saved once you have said yes."""
    given = config_file.read(file) if file else None
    how = {"force": force, "retract": retract}
    ask = None if yes else asker()
    with connect(url, state, "all", "create" if given else "do without") as api:
        saved = config_file.saved(api)
        document = config_file.require(given or saved, "sync")
        is_new = saved is None or document.content != saved.content
        if ask:
            with redirect_stdout(sys.stderr) if as_json else nullcontext():
                _preview(api, document, how)
            question = f"Save {document.name} and sync?" if is_new else "Sync?"
            if not ask(question):
                raise Failure("The sync was not confirmed. Nothing was changed.", NOT_DONE)
        of_the_save: Json = {}
        if saved and not is_new:
            run = _start(api, saved.version, how)
        else:
            answer = config_file.save(api, document, replaces=saved.version if saved else 0)
            views.note_unmatched(answer)
            of_the_save["unmatched_patterns"] = answer["unmatched_patterns"]
            run = _start_after_save(api, document, answer["version"], saved, how)
        follow(api, run)
        api.finish()
        # If it was cut short, writes that were under way have added to its counts since.
        run = api.get(f"/syncs/{run['id']}")
        _show_outcome(api, run | of_the_save, as_json)
    return _exit_code(run)


def cancel(
    run_id: Annotated[str | None, typer.Argument(metavar="ID", help="By default the running full sync.")] = None,
    url: Url = None,
    state: State = None,
    as_json: AsJson = False,
) -> None:
    """End a run. What it has written stays."""
    with connect(url, state) as api:
        if not run_id:
            full_sync = api.get("/status")["full_sync"] or {}
            run_id = full_sync.get("id")
        if not run_id:
            raise Failure(
                "No full sync is running. To cancel a plan or repair, give its ID from `catalog-sync status`."
            )
        run = api.post(f"/syncs/{segment(run_id)}/cancel")
    if as_json:
        say_json(run)
    else:
        say(*views.run_parts(run))
        _note_late_writes(run)


def _start(api: Api, version: int, how: Json) -> Json:
    return api.post("/syncs", how | {"config_version": version})


def _start_after_save(api: Api, document: Document, version: int, replaced: Document | None, how: Json) -> Json:
    try:
        run = _start(api, version, how)
    except Refusal as refusal:
        if refusal.status != 422 or replaced is None:
            refusal.lines = [f"{document.name} was saved, but the sync did not start. {refusal}"]
            raise
        # A file with nothing to write, as a failed export may leave, must not turn a deployment off.
        try:
            config_file.save(api, replaced, replaces=version)
        except Refusal as second:
            in_force = f"{document.name} is saved and in force, because {replaced.name} could not be put back."
            raise Failure(f"{refusal} {in_force} {second}") from None
        raise Failure(f"{refusal} The earlier configuration was put back. Check {document.name}.") from None
    note(f"Saved {document.name} as configuration {version}.")
    return run


def _make_plan(api: Api, document: Document, how: Json) -> Json:
    request = how | {"dry_run": True}
    if document.version:
        request["config_version"] = document.version
    else:
        request["config"] = document.text
    with document.being_validated():
        run = api.post("/syncs", request)
    return follow(api, run)


def _preview(api: Api, document: Document, how: Json) -> None:
    run = _make_plan(api, document, how)
    if run["state"] in ("failed", "cancelled"):
        raise Failure(f"The plan ended as {run['state']}, so nothing was changed. {run['message']}".rstrip(), NOT_DONE)
    _show_plan(api, run, CHANGES_BEFORE_ASKING, PROBLEMS_SHOWN)


def _show_plan(api: Api, run: Json, max_changes: int | None = None, max_problems: int | None = None) -> None:
    if kinds := views.show_diff(_changes(api, run), max_changes):
        say()
    if problems := _problems(api, run):
        views.show_problems(problems, max_problems)
        say()
    views.show_plan_totals(run, kinds)


def _show_outcome(api: Api, run: Json, as_json: bool) -> None:
    problems = _problems(api, run)
    if as_json:
        say_json(run | {"problems": problems})
        return
    views.show_problems(problems, PROBLEMS_SHOWN)
    say(*views.run_parts(run))
    if not api.is_local:
        _note_late_writes(run)
    status = api.get("/status")
    if status["problems"]:
        say(f"Open problems: {sum(status['problems'].values()):,}. `catalog-sync problems` lists them.")
    if status["conflicts"]:
        say(f"Open conflicts: {status['conflicts']:,}. `catalog-sync conflicts` lists them.")
    if run["state"] == "held":
        say("If they really were deleted in Collibra, sync again with --force.")
    if run["counts"]["changed"]:
        say((f"`catalog-sync changes --run {run['id']}` lists what was written.", "dim"))


def _note_late_writes(run: Json) -> None:
    if run["state"] in ("cancelled", "failed") and not run["dry_run"]:
        note(("Writes that were under way may still land. `catalog-sync status` counts them once they have.", "dim"))


def _changes(api: Api, run: Json) -> Iterator[Json]:
    return api.each(f"/syncs/{run['id']}/changes", "changes")


def _problems(api: Api, run: Json) -> list[Json]:
    return list(api.each(f"/syncs/{run['id']}/problems", "problems"))


def _exit_code(run: Json) -> int:
    if run["state"] == "succeeded":
        return 0
    return NOT_DONE

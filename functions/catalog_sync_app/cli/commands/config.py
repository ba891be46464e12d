"""`config`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from catalog_sync_app.cli import config_file, views
from catalog_sync_app.cli.connection import connect
from catalog_sync_app.cli.options import AsJson, State, Url, group
from catalog_sync_app.cli.terminal import note, say, say_columns, say_json, when

commands = group("Show or save the configuration. By itself, it shows.")


@commands.command()
def show(
    version: Annotated[int | None, typer.Option(min=1, metavar="N", help="An earlier version.")] = None,
    url: Url = None,
    state: State = None,
    as_json: AsJson = False,
) -> None:
    """Print the configuration as it was saved."""
    with connect(url, state, if_absent="do without") as api:
        document = config_file.require(config_file.saved(api, version), "config save")
    if as_json:
        say_json({"version": document.version, "config": document.text})
    elif sys.stdout.isatty():
        for line in document.text.splitlines():
            say(line.expandtabs())
    else:
        sys.stdout.buffer.write(document.content)


@commands.command()
def save(
    file: Annotated[Path, typer.Argument(metavar="FILE")], url: Url = None, state: State = None, as_json: AsJson = False
) -> None:
    """Save a configuration. It syncs nothing, but governs all later work."""
    document = config_file.read(file)
    with connect(url, state, if_absent="create") as api:
        saved = config_file.save(api, document)
    if as_json:
        say_json(saved)
    else:
        say(f"Saved {document.name} as configuration {saved['version']}.")
    views.note_unmatched(saved)


@commands.command()
def history(url: Url = None, state: State = None, as_json: AsJson = False) -> None:
    """List the saved versions, newest first."""
    with connect(url, state) as api:
        versions = list(api.each("/config/history", "versions"))
    if as_json:
        return say_json({"versions": versions})
    rows = [(str(each["version"]), when(each["saved"]), each["caller"]) for each in versions]
    return say_columns([("Version", "Saved", "By"), *rows]) if rows else say("No configuration has been saved yet.")


@commands.command()
def schema(url: Url = None, state: State = None, as_json: AsJson = False) -> None:
    """Print the configuration's JSON Schema, for editors."""
    with connect(url, state, if_absent="do without") as api:
        say_json(api.get("/config/schema"))


@commands.command()
def fields(
    projects: Annotated[
        list[str] | None,
        typer.Option("--project", metavar="ID", help="A project that holds aspect types. May be repeated."),
    ] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Have a deployment load them again.")] = False,
    url: Url = None,
    state: State = None,
    as_json: AsJson = False,
) -> None:
    """List the aspect fields that can be mapped."""
    with connect(url, state, if_absent="do without", aspect_type_projects=projects) as api:
        listing = api.post("/aspect-fields/refresh") if refresh or api.is_local else api.get("/aspect-fields")
        found = (
            list(api.each("/aspect-fields", "fields")) if listing.pop("next_page_token", None) else listing["fields"]
        )
    if projects and not api.is_local:
        found = [each for each in found if each["name"].partition(">")[0].rsplit(".", 2)[0] in projects]
    if as_json:
        return say_json(listing | {"fields": found})
    say_columns([(each["name"], each["type"]) for each in found])
    for refusal in listing["unreadable"]:
        note(("Warning: ", "yellow"), refusal)
    if not found:
        cure = "Name the project that holds your aspect types with --project." if api.is_local else "Try --refresh."
        return say(f"No aspect fields were found. {cure}")
    return note((f"Loaded {when(listing['updated'])}.", "dim"))

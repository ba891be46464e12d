"""The `lineage` commands, for the lineage that is remembered."""

from typing import Annotated

import typer

from catalog_sync_app.cli.connection import connect
from catalog_sync_app.cli.options import AsJson, Beneath, State, Url, group
from catalog_sync_app.cli.terminal import say, say_columns, say_json, when

commands = group("List or drop the remembered lineage. By itself, or with a PATH, it lists.")


@commands.command("list")
def list_edges(
    path: Annotated[str | None, typer.Argument(metavar="PATH", help="The same as --path.")] = None,
    beneath: Beneath = None,
    url: Url = None,
    state: State = None,
    as_json: AsJson = False,
) -> None:
    """List the edges, with when each was last seen."""
    with connect(url, state) as api:
        edges = list(api.each("/lineage", "edges", path=path or beneath))
    if as_json:
        return say_json({"edges": edges})
    if not edges:
        return say("No edges are remembered. They are read below the tables that hold a propagated term.")
    rows = [(each["upstream"], each["downstream"], when(each["last_seen"])) for each in edges]
    return say_columns([("Upstream", "Downstream", "Last seen"), *rows])


@commands.command()
def drop(
    upstream: Annotated[str, typer.Argument(metavar="UPSTREAM")],
    downstream: Annotated[str, typer.Argument(metavar="DOWNSTREAM")],
    url: Url = None,
    state: State = None,
    as_json: AsJson = False,
) -> None:
    """Forget an edge until Google reports it with a later time."""
    with connect(url, state, "all") as api:
        api.send("DELETE", "/lineage", upstream=upstream, downstream=downstream)
        api.finish()
    if as_json:
        return say_json({"dropped": {"upstream": upstream, "downstream": downstream}})
    return say(f"Dropped the edge from {upstream} to {downstream}. Terms that came only by it are removed.")

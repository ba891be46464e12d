"""Progress on stderr: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from catalog_sync_app.cli.terminal import console_on, note

LOG_EVERY_SECONDS = 10

Report = Callable[[str, int, int], None]
"""Takes a label, how many are done, and of how many."""


@contextmanager
def waiting_for(label: str) -> Iterator[None]:
    if sys.stderr.isatty():
        with console_on(sys.stderr).status(label):
            yield
    else:
        yield


@contextmanager
def progress() -> Iterator[Report]:
    if not sys.stderr.isatty():
        yield _in_lines()
        return
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

    columns = (TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn(), TimeRemainingColumn())
    console = console_on(sys.stderr)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False, redirect_stderr=False) as bar:
        task = bar.add_task("", total=None)
        yield lambda label, done, total: bar.update(
            task, description=_line(label, done, total), completed=done, total=total or None
        )


def _in_lines() -> Report:
    last = time.monotonic()

    def report(label: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= LOG_EVERY_SECONDS:
            last = time.monotonic()
            note(_line(label, done, total))

    return report


def _line(label: str, done: int, total: int) -> str:
    if not total:
        return label
    return f"{label}: {done:,} of {total:,}"

import os
from itertools import groupby
from pathlib import Path

from catalog_sync.adapters.probes import PROBES

PAGE = Path(__file__).parents[3] / "docs/assumptions.md"
MARKER = "<!-- Generated from here on: UPDATE_DOCS=1 pytest tests/contract/probes -->\n"


def tables():
    lines = []
    for service, assumptions in groupby((probe.assumption for probe in PROBES), key=lambda each: each.service):
        lines += ["", f"### {service}", "", "| We assume | Otherwise | Safeguard | Probe |", "|---|---|---|---|"]
        for each in assumptions:
            otherwise = f"**{each.otherwise}**" if each.silent else each.otherwise
            lines.append(f"| {each.text} | {otherwise} | {each.safeguard} | `{each.name}` |")
    return "\n".join(lines) + "\n"


def test_the_page_lists_the_probes_as_they_are():
    page = PAGE.read_text().partition(MARKER)[0] + MARKER + tables()
    if os.environ.get("UPDATE_DOCS"):
        PAGE.write_text(page)

    assert PAGE.read_text() == page


def test_no_two_probes_share_a_name():
    assert len({probe.assumption.name for probe in PROBES}) == len(PROBES)

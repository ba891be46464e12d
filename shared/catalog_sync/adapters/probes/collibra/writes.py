"""What we assume of Collibra's PUT. It is tried only on attribute types that the scratch asset has no value for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from catalog_sync.adapters.collibra import rest, rows
from catalog_sync.adapters.collibra.graph import id_in
from catalog_sync.adapters.collibra.session import Json
from catalog_sync.adapters.probes.collibra.graph_rows import graph_rows
from catalog_sync.adapters.probes.probe import ProbeList, expect, need, refusal_fails
from catalog_sync.adapters.probes.services import MARK
from catalog_sync.adapters.probes.site import Site
from catalog_sync.ports.errors import COLLIBRA
from catalog_sync.rules.model.collibra import DESCRIPTION_ATTRIBUTE, AttributeKind, AttributeType, AttributeValue

probe = ProbeList(COLLIBRA)

_OTHERWISE = "Write-back is refused, or stores another value"
_SAFEGUARD = "A write-back whose answer shows another value counts as refused"


@probe("PUT takes a date as milliseconds", _OTHERWISE, silent=True, safeguard=_SAFEGUARD)
def put_stores_a_date(site: Site) -> None:
    unused = _unused(site, "dateAttributes", "dateValue")
    type_id = need(unused, "a date attribute that other assets of the scratch asset's type have, and it lacks")[0][0]
    attribute = AttributeType(type_id, "date", AttributeKind.DATE)
    with _removed_again(site, attribute):
        _expect_stored(site, attribute, [date(2001, 2, 3)])


@probe("PUT takes a multi-value attribute as one list", _OTHERWISE, silent=True, safeguard=_SAFEGUARD)
def put_stores_several_choices(site: Site) -> None:
    unused = _unused(site, "multiValueAttributes", "stringValues")
    several = [(type_id, choices) for type_id, choices in unused if len(choices) > 1]
    what = "a multi-value attribute that the scratch asset lacks, with two choices on another asset of its type"
    type_id, choices = need(several, what)[0]
    attribute = AttributeType(type_id, "choices", AttributeKind.MULTI_VALUE)
    with _removed_again(site, attribute):
        _expect_stored(site, attribute, choices)


@probe("PUT takes `[]` to clear an attribute", _OTHERWISE, silent=True, safeguard=_SAFEGUARD)
def put_clears_an_attribute(site: Site) -> None:
    with scratch_description(site) as attribute:
        _expect_stored(site, attribute, [])


@contextmanager
def scratch_description(site: Site) -> Iterator[AttributeType]:
    """Gives the scratch asset a Description for a moment."""
    attribute = AttributeType(DESCRIPTION_ATTRIBUTE, "Description", AttributeKind.RICH_TEXT)
    with _removed_again(site, attribute):
        rest.set_attribute(site.collibra, site.scratch_asset()["id"], attribute, [MARK])
        yield attribute


def _expect_stored(site: Site, attribute: AttributeType, values: Sequence[AttributeValue]) -> None:
    asset_id = site.scratch_asset()["id"]
    with refusal_fails():
        rest.set_attribute(site.collibra, asset_id, attribute, values)
    fields = f"attributes(limit: 1000) {{{rows.attributes_of([attribute.id]).fields}}}"

    def is_stored() -> bool:
        found = graph_rows(site.collibra, fields, id_in([asset_id]), limit=1)
        return bool(found) and set(rows.attributes(found[0]).get(attribute.id, ())) == set(values)

    expect(site.eventually(is_stored), "Something else was read back.")


def _held(site: Site) -> list[Json]:
    return site.rest_rows("/attributes", assetId=site.scratch_asset()["id"])


def _unused(site: Site, collection: str, value_field: str) -> list[tuple[str, tuple[AttributeValue, ...]]]:
    """Types and values that the scratch asset lacks. Other assets of its type show that it may have them."""
    held = {each["type"]["id"] for each in _held(site)}
    where = {"type": id_in([site.scratch_asset()["type"]["id"]]), collection: {"empty": False}}
    fields = f"attributes: {collection}(limit: 10) {{createdOn type {{id}} {value_field}}}"
    found = []
    for asset in graph_rows(site.collibra, fields, where, limit=50):
        found += [(type_id, values) for type_id, values in rows.attributes(asset).items() if type_id not in held]
    return found


@contextmanager
def _removed_again(site: Site, attribute: AttributeType) -> Iterator[None]:
    def values() -> list[Json]:
        return [each for each in _held(site) if each["type"]["id"] == attribute.id]

    def remove() -> None:
        # Not by PUT, since that is what is in doubt.
        for each in values():
            site.collibra.delete(f"/attributes/{each['id']}")

    need(not values(), f"a scratch asset with no {attribute.name}")
    with site.undone_by(remove):
        yield

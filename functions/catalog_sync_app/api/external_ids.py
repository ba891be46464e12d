"""The routes for external IDs. The API calls the tie between an asset and an external ID a link."""

from typing import Annotated, Self
from uuid import UUID

from flask import Response
from pydantic import BeforeValidator, Field, model_validator

from catalog_sync.ports.errors import Invalid
from catalog_sync.rules.assets.external_ids import ExternalId, KeyPattern, RemoteRecord, by_ordinal
from catalog_sync.rules.config.schema import require_description, upper_case
from catalog_sync.rules.model.directions import Direction
from catalog_sync.usecases import external_ids
from catalog_sync.usecases.state.storage.paging import page_of_list
from catalog_sync_app.api.routing import In, as_json, route
from catalog_sync_app.api.shapes import LinkOut, Paged, Paging
from catalog_sync_app.context import caller, services

Note = Annotated[str, Field(max_length=2000)]


def _or_ordinal(names: type[KeyPattern] | type[Direction]) -> BeforeValidator:
    def to_name(value: object) -> object:
        if type(value) is int:
            return by_ordinal(names).get(value, value)
        return value

    return BeforeValidator(to_name)


class LinkQuery(Paging):
    asset_id: str = ""
    scope: str = ""
    identifier: str = ""


class LinkRequest(In):
    asset_id: UUID
    scope: Note
    identifier: str = Field(min_length=1, max_length=4200, pattern=r"^[^\x00-\x1f]*[^\x00-\x20][^\x00-\x1f]*$")
    """In the scope bigquery a path; in knowledge-catalog an entry's name."""
    key_pattern: Annotated[KeyPattern, upper_case, _or_ordinal(KeyPattern)] = KeyPattern.LOCAL_KEY
    direction: Annotated[Direction | None, upper_case, _or_ordinal(Direction)] = None
    """Overrides the configuration's."""
    description: Note = ""
    usage: Note = ""
    source: Note = ""
    mapping_properties: dict[Note, Note] = Field({}, max_length=100)
    remote: RemoteRecord = RemoteRecord()

    @model_validator(mode="after")
    def _explained(self) -> Self:
        require_description(self.direction, self.description)
        return self


class LinkList(Paged):
    links: list[LinkOut]


@route("GET", "/external-ids")
def get_links(query: LinkQuery) -> LinkList:
    """An asset's links, or an external ID's, oldest first."""
    if query.asset_id:
        found = external_ids.links_of_asset(services(), query.asset_id)
        if query.scope:
            found = [each for each in found if each.link.issuer == query.scope]
        if query.identifier:
            found = [each for each in found if each.link.identifier == query.identifier]
    elif query.scope and query.identifier:
        found = external_ids.links_to_identifier(services(), query.scope, query.identifier)
    else:
        raise Invalid("Give asset_id, or scope and identifier.")
    page = page_of_list(found, query.page_size, query.page_token)
    return LinkList(links=[LinkOut.shown(each) for each in page.items], next_page_token=page.next_token)


@route("POST", "/external-ids", 201, answer=LinkOut, other_status=200)
def add_link(body: LinkRequest) -> Response:
    """Links an asset to an external ID. Posting it again updates it, and answers 200."""
    facts = {name: value for name, value in body if name not in ("asset_id", "scope")}
    wanted = ExternalId(asset_id=str(body.asset_id), asset_name="", issuer=body.scope, created=0, **facts)
    shown, is_new = external_ids.add_link(services(), wanted, caller())
    return as_json(LinkOut.shown(shown), 201 if is_new else 200)


@route("DELETE", "/external-ids/<link_id>", 204, errors=(404, 422))
def remove_link(link_id: str) -> None:
    """Removes a link, and with it the fields and term links that came by it."""
    external_ids.remove_link(services(), link_id, caller())

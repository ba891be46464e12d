"""The edits that people and clients can make, each with the activity that it leaves.

Little is documented about what an activity names, so each names as little as still leads to its asset.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from catalog_sandbox.collibra.history import Activity, mention
from catalog_sandbox.collibra.model import (
    Asset,
    AssetType,
    Attribute,
    AttributeType,
    Domain,
    Node,
    Organization,
    Relation,
    RelationType,
    Responsibility,
    Role,
    Tag,
    User,
    UserGroup,
    Value,
)
from catalog_sandbox.collibra.world import World

Row = TypeVar("Row", bound=Node)

_FIELDS = {
    "name": ("OTHERS", "name"),
    "type": ("OTHERS", "type"),
    "domain": ("OTHERS", "domain"),
    "status": ("STATUS", "status"),
    "score": ("OTHERS", "articulationScore"),
    "parent": ("OTHERS", "community"),
}
_RESOURCE_KINDS = {"ATTRIBUTE": "Attribute", "TAGS": "Tag", "RATING": "Rating", "COMMENT": "Comment"}
"""The API's resource types include these, so a filter for assets may well leave such activities out."""


class Editor:
    """One call's edits. With no user it leaves no history."""

    def __init__(self, world: World, user_name: str | None) -> None:
        self.world = world
        self.changed: dict[str, None] = {}
        """The IDs of the assets that it changed, in order."""
        self._user = world.users[user_name] if user_name else None
        self._now = world.now_ms()
        self._call_id = world.new_id()

    def create(self, asset_id: str, name: str, display_name: str, asset_type: AssetType, domain: Domain) -> Asset:
        asset = Asset(asset_id, self._now, self._now, name, display_name, asset_type, domain)
        self.world.index.add(asset)
        self._log("ADD", "OTHERS", asset, asset)
        return asset

    def remove(self, asset: Asset) -> None:
        for relation in (*asset.incoming, *asset.outgoing.values()):
            if relation.id in relation.source.outgoing:
                self._unrelate(relation)
        for attribute in asset.attributes:
            del self.world.index.by_attribute[attribute.id]
        self.world.index.remove(asset)
        self._log("DELETE", "OTHERS", asset, asset)

    def place(self, asset: Asset, name: str, display_name: str, asset_type: AssetType, domain: Domain) -> None:
        if (asset.name, asset.type, asset.domain) == (name, asset_type, domain):
            return
        self.world.index.remove(asset)
        asset.display_name = display_name
        self.set_field(asset, "name", name)
        self.set_field(asset, "type", asset_type)
        self.set_field(asset, "domain", domain)
        self.world.index.add(asset)

    def set_field(self, resource: Asset | Organization, field: str, new: Node | str | float | None) -> None:
        old = getattr(resource, field)
        if old == new:
            return
        setattr(resource, field, new)
        if field != "score":
            resource.modified_on = self._now
        category, label = _FIELDS[field]
        self._log("UPDATE", category, resource, resource, field=label, old=old, new=new)

    def set_hidden(self, resource: Asset | Domain, hidden: bool) -> None:
        if resource.hidden != hidden:
            resource.hidden = hidden
            self.world.history.view_rights_changed()

    def set_rating(self, asset: Asset, rating: float | None) -> None:
        old = asset.rating
        asset.rating = rating
        if old != rating:
            if old is None:
                self._log("ADD", "RATING", asset, asset, rating=rating)
            elif rating is None:
                self._log("DELETE", "RATING", asset, asset, rating=old)
            else:
                self._log("UPDATE", "RATING", asset, asset, rating=rating)

    def comment(self, asset: Asset) -> None:
        self._log("ADD", "COMMENT", asset, asset)

    def set_tags(self, asset: Asset, tags: tuple[Tag, ...]) -> None:
        old = asset.tags
        asset.tags = tags
        if set(old) != set(tags):
            self._log("UPDATE", "TAGS", asset, asset, field="tags", old=_listed(old), new=_listed(tags))

    def set_values(self, asset: Asset, attribute_type: AttributeType, values: Sequence[Value]) -> None:
        """Leaves exactly these, oldest first."""
        rows = [row for row in asset.attributes if row.type is attribute_type]
        if len(rows) == len(values) == 1:
            self._edit_value(asset, rows[0], values[0])
            return
        kept = _kept_in_order(rows, values, lambda row: row.value)
        self._replace_values(asset, attribute_type, [row for row in rows if row not in kept], values[len(kept) :])

    def put_values(self, asset: Asset, attribute_type: AttributeType, values: Sequence[Value]) -> None:
        """As REST does it: a matching row stays, whatever its place, and none is edited."""
        new = list(values)
        unwanted = []
        for row in asset.attributes:
            if row.type is attribute_type and row.value in new:
                new.remove(row.value)
            elif row.type is attribute_type:
                unwanted.append(row)
        self._replace_values(asset, attribute_type, unwanted, new)

    def remove_value(self, asset: Asset, row: Attribute) -> None:
        self._replace_values(asset, row.type, [row], ())

    def set_owners(self, resource: Asset | Organization, owners: Sequence[tuple[Role, User | UserGroup]]) -> None:
        """Leaves exactly these, oldest first."""
        rows = resource.responsibilities
        resource.responsibilities = kept = _kept_in_order(rows, owners, lambda row: (row.role, row.owner))
        for row in rows:
            if row not in kept:
                self._log("DELETE", "RESPONSIBILITY", row, resource, role=row.role, people=row.owner, resource=resource)
        for role, owner in owners[len(kept) :]:
            at = self._after(kept)
            kept.append(row := Responsibility(self.world.new_id(), at, at, role, owner, resource))
            self._log("ADD", "RESPONSIBILITY", row, resource, role=role, people=owner, resource=resource)

    def set_sources(self, target: Asset, relation_type: RelationType, sources: Sequence[Asset]) -> None:
        present = {relation.source: relation for relation in target.incoming if relation.type is relation_type}
        for source in sources:
            if present.pop(source, None) is None:
                self.relate(source, relation_type, target)
        for relation in present.values():
            self._unrelate(relation)

    def relate(self, source: Asset, relation_type: RelationType, target: Asset) -> None:
        relation = Relation(self.world.new_id(), self._now, self._now, relation_type, source, target)
        source.outgoing[relation.id] = relation
        target.incoming += (relation,)
        self._relation_changed("ADD", relation)

    def _unrelate(self, relation: Relation) -> None:
        del relation.source.outgoing[relation.id]
        relation.target.incoming = tuple(each for each in relation.target.incoming if each is not relation)
        self._relation_changed("DELETE", relation)

    def _relation_changed(self, verb: str, relation: Relation) -> None:
        source = relation.source
        kind = relation.type
        target = relation.target
        self.world.index.note_relations_to(target)
        self._log(verb, "RELATION", relation, target, source=source, target=target, role=kind.role, coRole=kind.corole)

    def _edit_value(self, asset: Asset, row: Attribute, value: Value) -> None:
        old = row.value
        row.value = value
        if old != value:
            row.modified_on = self._now
            self._log("UPDATE", "ATTRIBUTE", row, asset, kind=row.type.kind.lower(), field="value", old=old, new=value)

    def _replace_values(
        self, asset: Asset, attribute_type: AttributeType, unwanted: Sequence[Attribute], new: Iterable[Value]
    ) -> None:
        kind = attribute_type.kind.lower()
        for row in unwanted:
            asset.attributes = tuple(each for each in asset.attributes if each is not row)
            del self.world.index.by_attribute[row.id]
            affected = row if self.world.quirks.removals_name_only_the_attribute else asset
            self._log("DELETE", "ATTRIBUTE", affected, asset, kind=kind)
        for value in new:
            at = self._after(asset.attributes)
            row = Attribute(self.world.new_id(), at, at, attribute_type, value)
            asset.attributes += (row,)
            self.world.index.by_attribute[row.id] = asset
            self._log("ADD", "ATTRIBUTE", row, asset, kind=kind)

    def _after(self, rows: Sequence[Node]) -> int:
        """Now, or just late enough that a list's order can be told from its creation times."""
        return max(self._now, rows[-1].created_on + 1) if rows else self._now

    def _log(self, verb: str, category: str, affected: Node, context: Node, /, **details: Any) -> None:
        if self._user is None:
            return
        if isinstance(context, Asset):
            self.changed[context.id] = None
        description = {"affected": mention(affected)}
        for key, detail in details.items():
            description[key] = mention(detail) if isinstance(detail, Node) else detail
        contexts = (affected.source, context) if isinstance(affected, Relation) else (context,)
        kind = _RESOURCE_KINDS.get(category, type(affected).__name__)
        self.world.history.add(
            Activity(
                self.world.new_id(), self._now, self._user, self._call_id, verb, category, kind, description, contexts
            )
        )


def _listed(tags: Iterable[Tag]) -> str:
    return ", ".join(tag.name for tag in tags)


def _kept_in_order(rows: Sequence[Row], wanted: Sequence[Hashable], key: Callable[[Row], Hashable]) -> list[Row]:
    """The rows that can stay as the start of `wanted`. Whatever follows them has to be newer."""
    kept: list[Row] = []
    for row in rows:
        if len(kept) < len(wanted) and key(row) == wanted[len(kept)]:
            kept.append(row)
    return kept

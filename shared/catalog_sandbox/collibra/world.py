"""All that one Collibra holds."""

from collections.abc import Callable
from itertools import count
from typing import TypeVar

from catalog_sandbox.collibra import operating_model as built_in
from catalog_sandbox.collibra.history import History
from catalog_sandbox.collibra.index import AssetIndex
from catalog_sandbox.collibra.model import (
    Asset,
    AssetType,
    AttributeType,
    Community,
    Domain,
    Named,
    Relation,
    RelationType,
    Role,
    Status,
    Tag,
    User,
    UserGroup,
)
from catalog_sandbox.collibra.quirks import Quirks

N = TypeVar("N", bound=Named)


class Register(dict[str, N]):
    """Resources that exist once they are named."""

    def __init__(self, kind: type[N], now_ms: Callable[[], int], built_in_ids: dict[str, str] | None = None) -> None:
        super().__init__({name: kind(each, 0, 0, name) for name, each in (built_in_ids or {}).items()})
        self._kind = kind
        self._now_ms = now_ms

    def __missing__(self, name: str) -> N:
        now = self._now_ms()
        self[name] = self._kind(built_in.id_for(self._kind.__name__, name), now, now, name)
        return self[name]


class World:
    def __init__(self, now: Callable[[], float]) -> None:
        self._now = now
        self._serials = count(1)
        self.quirks = Quirks()
        self.index = AssetIndex()
        self.history = History()
        self.assets: dict[str, Asset] = {}
        self.terms: dict[str, Asset] = {}
        self.data_attributes: dict[str, Asset] = {}
        self.roles = Register(Role, self.now_ms, built_in.ROLES)
        self.statuses = Register(Status, self.now_ms, built_in.STATUSES)
        self.tags = Register(Tag, self.now_ms)
        self.users = Register(User, self.now_ms)
        self.groups = Register(UserGroup, self.now_ms)
        self.communities = Register(Community, self.now_ms)
        self.domains = Register(Domain, self.now_ms)
        self.declared_attributes: dict[str, str] = {}
        self.declared_types: dict[str, str] = {}
        self.attribute_types = {
            name: AttributeType(type_id, 0, 0, name, built_in.public_id(name, custom=False), kind)
            for name, (type_id, kind) in built_in.ATTRIBUTE_TYPES.items()
        }
        self.asset_types: dict[str, AssetType] = {}
        for name, (type_id, parent) in built_in.ASSET_TYPES.items():
            public_id = built_in.public_id(name, custom=False)
            self.asset_types[name] = AssetType(type_id, 0, 0, name, public_id, self.asset_types.get(parent or ""))
        self.relation_types = {
            name: RelationType(type_id, 0, 0, name, self.asset_types[source], role, corole, self.asset_types[target])
            for name, (type_id, source, role, corole, target) in built_in.RELATION_TYPES.items()
        }

    def now_ms(self) -> int:
        return int(self._now() * 1000)

    def new_id(self) -> str:
        """The same in every run, but in no useful order, so that a client cannot take IDs for ages."""
        serial = next(self._serials)
        return f"{serial * 2654435761 & 0xFFFFFFFF:08x}-5a4d-4b0c-8e57-{serial:012x}"

    def domain(self, name: str) -> Domain:
        domain = self.domains[name]
        domain.parent = domain.parent or self.communities[built_in.DEFAULT_COMMUNITY]
        return domain

    def incoming_relations(self, asset: Asset) -> list[Relation]:
        parts = (self._part_of(column, asset) for column in self.index.columns_of(asset))
        return [relation for relation in (*asset.incoming, *parts) if relation.source.visible]

    def outgoing_relations(self, asset: Asset) -> list[Relation]:
        parts = (self._part_of(asset, table) for table in self.index.tables_of(asset))
        return [relation for relation in (*asset.outgoing.values(), *parts) if relation.target.visible]

    def _part_of(self, column: Asset, table: Asset) -> Relation:
        """It follows from the names, so it is not stored. Its ID is the column's, of another version."""
        relation_id = f"{column.id[:14]}f{column.id[15:]}"
        at = column.created_on
        return Relation(relation_id, at, at, self.relation_types[built_in.PART_OF], column, table)

    def declare_attribute(self, name: str, kind: str | None) -> None:
        if kind:
            self.declared_attributes[name] = kind
        else:
            self.declared_attributes.pop(name, None)
            kind = built_in.ATTRIBUTE_TYPES.get(name, ("", None))[1]
        if kind is None:
            self.attribute_types.pop(name, None)
        elif name in self.attribute_types:
            self.attribute_types[name].estate_kind = kind
        else:
            type_id = built_in.id_for("AttributeType", name)
            public_id = built_in.public_id(name, custom=True)
            self.attribute_types[name] = AttributeType(type_id, self.now_ms(), self.now_ms(), name, public_id, kind)

    def declare_types(self, parents: dict[str, str]) -> None:
        """Makes these the only asset types beside the built-in ones."""
        for name in self.declared_types.keys() - parents.keys():
            del self.asset_types[name]
        for name in parents:
            if name not in self.asset_types:
                type_id = built_in.id_for("AssetType", name)
                public_id = built_in.public_id(name, custom=True)
                self.asset_types[name] = AssetType(type_id, self.now_ms(), self.now_ms(), name, public_id)
        for name, parent in parents.items():
            self.asset_types[name].parent = self.asset_types[parent]
        self.declared_types = parents

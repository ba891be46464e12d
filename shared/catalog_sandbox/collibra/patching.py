"""Carries out a checked plan as the edits that people would have made."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from catalog_sandbox.collibra import operating_model as built_in
from catalog_sandbox.collibra.editor import Editor
from catalog_sandbox.collibra.estate import AssetSpec, CommunitySpec, DataAttributeSpec, DomainSpec, OwnerSpec, TermSpec
from catalog_sandbox.collibra.model import Asset, AssetType, Domain, Organization
from catalog_sandbox.collibra.patch_plan import Plan


class Patcher:
    def __init__(self, editor: Editor, plan: Plan) -> None:
        self._edit = editor
        self._world = editor.world
        self._plan = plan
        specs: list[Mapping[str, Any]] = [*plan.terms.values(), *plan.data_attributes.values(), *plan.assets.values()]
        self._claimed_ids = {spec.get("id") for spec in specs}

    def apply(self) -> None:
        world = self._world
        plan = self._plan
        for name, kind in plan.attribute_kinds.items():
            world.declare_attribute(name, kind)
        world.declare_types(plan.type_parents)
        self._apply_organizations()
        self._apply_terms()
        self._apply_data_attributes()
        self._vacate(world.assets, plan.assets, plan.removed["assets"])
        for key, spec in plan.assets.items():
            self._apply_asset(key, spec)
        for name in plan.removed["attribute_types"]:
            world.declare_attribute(name, None)
        self._drop_empty_organizations()
        world.index.sort()

    def _apply_organizations(self) -> None:
        world = self._world
        plan = self._plan
        cleared_communities = {name: CommunitySpec() for name in plan.removed["communities"]}
        for name, spec in (cleared_communities | plan.communities).items():
            community = world.communities[name]
            self._edit.set_field(community, "parent", world.communities[spec["parent"]] if "parent" in spec else None)
            self._set_owners(community, spec.get("responsibilities", ()))
        for name, wanted in ({name: DomainSpec() for name in plan.removed["domains"]} | plan.domains).items():
            domain = world.domain(name)
            self._edit.set_field(
                domain, "parent", world.communities[wanted.get("community", built_in.DEFAULT_COMMUNITY)]
            )
            self._set_owners(domain, wanted.get("responsibilities", ()))
            self._edit.set_hidden(domain, wanted.get("hidden", False))

    def _drop_empty_organizations(self) -> None:
        """One that is still named by what it holds goes on existing, with no owners of its own."""
        world = self._world
        for name in self._plan.removed["domains"]:
            if not world.index.count(("domain", world.domains[name].id)):
                del world.domains[name]
        for name in self._plan.removed["communities"]:
            others = (*world.domains.values(), *world.communities.values())
            if not any(other.parent is world.communities[name] for other in others):
                del world.communities[name]

    def _apply_terms(self) -> None:
        specs = self._plan.terms
        self._place_all(self._world.terms, specs, self._plan.removed["terms"], self._place_term)
        for key, spec in specs.items():
            self._describe_term(self._world.terms[key], spec)

    def _apply_data_attributes(self) -> None:
        present = self._world.data_attributes
        specs = self._plan.data_attributes
        self._place_all(present, specs, self._plan.removed["data_attributes"], self._place_data_attribute)
        for key, spec in specs.items():
            self._assign_terms(present[key], spec)
            self._edit.set_hidden(present[key], spec.get("hidden", False))

    def _place_all(
        self,
        present: dict[str, Asset],
        specs: Mapping[str, Any],
        removed: list[str],
        place: Callable[[str, Any], Asset],
    ) -> None:
        reimported = {}
        for key in specs:
            old = present.get(key)
            if old and old.id not in self._claimed_ids:
                reimported[key] = list(old.outgoing.values())
        self._vacate(present, specs, removed)
        for key, spec in specs.items():
            place(key, spec)
        # The estate names these by their keys, so whatever held the old one holds its successor.
        for key, relations in reimported.items():
            for relation in relations:
                held = any(
                    each.source is present[key] and each.type is relation.type for each in relation.target.incoming
                )
                if relation.target.id in self._world.index.by_id and not held:
                    self._edit.relate(present[key], relation.type, relation.target)

    def _place_data_attribute(self, name: str, spec: DataAttributeSpec) -> Asset:
        world = self._world
        domain = world.domain(spec.get("domain", built_in.DATA_ATTRIBUTES_DOMAIN))
        asset_type = world.asset_types["Data Attribute"]
        world.data_attributes[name] = self._place(spec.get("id"), name, name, asset_type, domain)
        return world.data_attributes[name]

    def _place_term(self, key: str, spec: TermSpec) -> Asset:
        glossary, _, name = key.partition(".")
        world = self._world
        asset_type = world.asset_types[spec.get("type", built_in.TERM_TYPE)]
        world.terms[key] = self._place(spec.get("id"), name, name, asset_type, world.domain(glossary))
        return world.terms[key]

    def _describe_term(self, term: Asset, spec: TermSpec) -> None:
        for name, text in (("Definition", spec.get("definition")), ("Description", spec.get("description"))):
            self._edit.set_values(term, self._world.attribute_types[name], [text] if text else [])
        self._set_terms(term, built_in.GROUPS, spec.get("inherits", ()))
        self._edit.set_hidden(term, spec.get("hidden", False))

    def _apply_asset(self, key: str, spec: AssetSpec) -> None:
        world = self._world
        edit = self._edit
        asset_type = world.asset_types[spec.get("type") or built_in.type_from_name(key)]
        domain = world.domain(spec.get("domain", built_in.DEFAULT_DOMAIN))
        world.assets[key] = asset = self._place(spec.get("id"), key, built_in.display_name(key), asset_type, domain)
        edit.set_field(asset, "status", world.statuses[spec["status"]] if "status" in spec else None)
        edit.set_field(asset, "score", spec.get("score"))
        edit.set_rating(asset, spec.get("rating"))
        edit.set_hidden(asset, spec.get("hidden", False))
        if asset.tags or "tags" in spec:
            edit.set_tags(asset, tuple(world.tags[name] for name in dict.fromkeys(spec.get("tags", ()))))
        for name, values in ({row.type.name: () for row in asset.attributes} | spec.get("attributes", {})).items():
            edit.set_values(asset, world.attribute_types[name], values)
        if asset.responsibilities or "responsibilities" in spec:
            self._set_owners(asset, spec.get("responsibilities", ()))
        if asset.incoming or "terms" in spec or "categories" in spec:
            self._assign_terms(asset, spec)
        if asset.incoming or "data_attributes" in spec:
            self._set_data_attributes(asset, spec.get("data_attributes", ()))

    def _vacate(self, present: dict[str, Asset], specs: Mapping[str, Any], removed: Iterable[str]) -> None:
        """Frees each key that loses its asset. An asset whose ID turns up under another key is only renamed."""
        replaced = [key for key, spec in specs.items() if key in present and present[key].id != spec.get("id")]
        for key in (*removed, *replaced):
            asset = present.pop(key, None)
            if asset and asset.id not in self._claimed_ids:
                self._edit.remove(asset)

    def _place(self, asset_id: str | None, name: str, shown: str, asset_type: AssetType, domain: Domain) -> Asset:
        if asset := self._world.index.by_id.get(asset_id or ""):
            self._edit.place(asset, name, shown, asset_type, domain)
            return asset
        return self._edit.create(asset_id or self._unused_id(), name, shown, asset_type, domain)

    def _unused_id(self) -> str:
        # An estate exported from another sandbox holds IDs from the same series.
        while (asset_id := self._world.new_id()) in self._claimed_ids or asset_id in self._world.index.by_id:
            pass
        return asset_id

    def _assign_terms(self, target: Asset, spec: AssetSpec | DataAttributeSpec) -> None:
        self._set_terms(target, built_in.CATEGORIZES, spec.get("categories", ()), built_in.CATEGORY_TYPE)
        self._set_terms(target, built_in.REPRESENTS, spec.get("terms", ()))

    def _set_data_attributes(self, target: Asset, names: Iterable[str]) -> None:
        present = self._world.data_attributes
        sources = [present.get(name) or self._place_data_attribute(name, {}) for name in dict.fromkeys(names)]
        self._edit.set_sources(target, self._world.relation_types[built_in.REPRESENTS_COLUMN], sources)

    def _set_terms(
        self, target: Asset, relation: str, names: Iterable[str], new_type: str = built_in.TERM_TYPE
    ) -> None:
        present = self._world.terms
        terms = [present.get(name) or self._place_term(name, {"type": new_type}) for name in dict.fromkeys(names)]
        self._edit.set_sources(target, self._world.relation_types[relation], terms)

    def _set_owners(self, resource: Asset | Organization, specs: Iterable[OwnerSpec]) -> None:
        world = self._world
        owners = []
        for spec in specs:
            role = world.roles[spec["role"]]
            owner = world.users[spec["user"]] if "user" in spec else world.groups[spec["group"]]
            owners.append((role, owner))
        self._edit.set_owners(resource, list(dict.fromkeys(owners)))

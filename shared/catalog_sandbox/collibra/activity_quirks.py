"""The history as an instance with quirks would list it."""

import random
from collections import Counter
from dataclasses import replace

from catalog_sandbox.collibra.history import Activity
from catalog_sandbox.collibra.model import Asset
from catalog_sandbox.collibra.quirks import Quirks
from catalog_sandbox.collibra.rest_parameters import Parameters


def as_listed(found: list[Activity], quirks: Quirks, parameters: Parameters) -> list[Activity]:
    if quirks.others_category_is_empty and parameters.texts("categories"):
        found = [each for each in found if each.category != "OTHERS"]
    if quirks.imports_are_one_activity and not parameters.text("callId"):
        counts = Counter(each.call_id for each in found)
        one_each = {each.call_id: each for each in found}
        found = [replace(each, call_count=counts[each.call_id]) for each in one_each.values()]
    if quirks.simultaneous_activities_change_order:
        shuffled = random.Random(parameters.offset()).sample(found, len(found))
        found = sorted(shuffled, key=lambda each: -each.timestamp)
    if quirks.activities_name_no_asset:
        found = [_without_ids(each) if isinstance(each.contexts[0], Asset) else each for each in found]
    if quirks.moves_name_nothing:
        found = [_without_ids(each) if each.description.get("field") == "community" else each for each in found]
    return found


def _without_ids(activity: Activity) -> Activity:
    description = {}
    for key, detail in activity.description.items():
        description[key] = {"type": detail["type"], "name": detail["name"]} if isinstance(detail, dict) else detail
    return replace(activity, description=description)

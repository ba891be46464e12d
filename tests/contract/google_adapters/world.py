"""The adapters, wired to whatever the settings name."""

from catalog_sync.adapters.google.bigquery import GoogleBigQuery
from catalog_sync.adapters.google.catalog import GoogleCatalog
from catalog_sync.adapters.google.clients import GoogleClients
from catalog_sync.adapters.google.glossary import GoogleGlossary
from catalog_sync.adapters.google.lineage import GoogleLineage
from catalog_sync.adapters.google.projects import GoogleProjects
from catalog_sync.adapters.google.term_links import GoogleTermLinks
from catalog_sync.ports.pacing import current_lane
from catalog_sync.rules.model.google import TablePatch
from catalog_sync.rules.model.refs import TableRef

NUMBER = "460474087160"
GOVERNANCE = f"{NUMBER}.global.governance"
GLOSSARY = f"projects/{NUMBER}/locations/global/glossaries/collibra"
ORDERS = "acme>sales>orders"
ENTRY = TableRef.parse(ORDERS).entry_name("us")


def estate(google=None, **more):
    return {
        "projects": {"acme": int(NUMBER)},
        "aspect_types": {
            "acme.global.governance": {"status": "string", "days": "int", "contact.steward": "string"},
            "acme.global.finance": {"centre": "string"},
        },
        "glossaries": ["acme.global.collibra"],
        "google": google or {ORDERS: {"columns": {"id": {}, "address": {"type": "RECORD"}, "address.city": {}}}},
        **more,
    }


class RecordingPacer:
    def __init__(self):
        self.taken = []
        self.lanes = set()

    def take(self, quota, location=""):
        self.taken.append((quota, location))
        self.lanes.add(current_lane.get())
        return False


class Adapters:
    def __init__(self, settings, clock):
        self.clock = clock
        self.clients = clients = GoogleClients(settings)
        self.pacer = pacer = RecordingPacer()
        self.projects = GoogleProjects(clients, clock)
        self.bigquery = GoogleBigQuery(clients, clock, pacer)
        self.catalog = GoogleCatalog(clients, clock, pacer, self.projects)
        self.glossary = GoogleGlossary(clients, clock, pacer)
        self.links = GoogleTermLinks(clients, clock, pacer, self.projects)
        self.lineage = GoogleLineage(clients, clock, pacer)


def describing(texts):
    """A patch of descriptions by column, with the table's own under ""."""
    patch = TablePatch()
    for column, text in texts.items():
        keys = patch.columns.setdefault(column, {}) if column else patch.properties
        keys["description"] = text
    return patch

"""Reads the one document that all work looks at first: the configuration's version, the pause and the full sync."""

from catalog_sync.usecases.services import Services
from catalog_sync.usecases.state.documents import CONTROL, Control


def read_control(services: Services) -> Control:
    return CONTROL.one(services.store) or Control()

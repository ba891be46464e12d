"""Projects' IDs and numbers, and our rights on them."""

from collections.abc import Collection

from catalog_sync.adapters.google.clients import Caller, GoogleClients
from catalog_sync.ports.pacing import Clock
from catalog_sync.rules.model.google import SYSTEM_TYPES, Project


class GoogleProjects:
    def __init__(self, clients: GoogleClients, clock: Clock) -> None:
        self._clients = clients
        self._call = Caller("Resource Manager", clients, clock)
        self._known = {SYSTEM_TYPES.id: SYSTEM_TYPES, SYSTEM_TYPES.number: SYSTEM_TYPES}

    def get(self, id_or_number: str) -> Project:
        if id_or_number not in self._known:
            found = self._call.retried(self._clients.projects.get_project, {"name": f"projects/{id_or_number}"})
            project = Project(found.project_id, found.name.removeprefix("projects/"))
            self._known |= dict.fromkeys((id_or_number, project.id, project.number), project)
        return self._known[id_or_number]

    def lacking(self, project: str, permissions: Collection[str]) -> list[str]:
        if not permissions:
            return []
        request = {"resource": f"projects/{project}", "permissions": list(permissions)}
        held = self._call.retried(self._clients.projects.test_iam_permissions, request).permissions
        return [permission for permission in permissions if permission not in held]

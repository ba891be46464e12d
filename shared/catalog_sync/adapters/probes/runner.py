"""Runs as many probes as fit into one request."""

from dataclasses import dataclass

from catalog_sync.adapters.collibra.session import Session
from catalog_sync.adapters.google.clients import GoogleClients
from catalog_sync.adapters.probes import PROBES
from catalog_sync.adapters.probes.site import Site
from catalog_sync.ports.pacing import Clock
from catalog_sync.ports.probes import Finding, Findings, Situation
from catalog_sync.ports.store import Store

LAST_START_SECONDS = 15


@dataclass(frozen=True)
class ProbeRunner:
    clients: GoogleClients
    session: Session | None
    store: Store
    clock: Clock

    def site(self, situation: Situation) -> Site:
        return Site(self.clients, self.session, self.store, self.clock, situation)

    def run(self, situation: Situation, start: int) -> Findings:
        last_start = self.clock.now() + LAST_START_SECONDS
        site = self.site(situation)
        site.check_scratch()
        findings: list[Finding] = []
        for number in range(start, len(PROBES)):
            if findings and self.clock.now() > last_start:
                return Findings(findings, number)
            findings.append(PROBES[number].run(site))
        return Findings(findings, None)

"""The probes of Collibra."""

"""Decides which terms go into the glossary, and which tables they reach along lineage."""

"""Keeps the glossary and the propagated terms current. Start at `update_terms.py`."""

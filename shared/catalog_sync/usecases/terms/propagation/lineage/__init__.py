"""Reads and remembers the edges that terms follow. Start at `explore_lineage.py`."""

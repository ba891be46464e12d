"""Keeps a process's memory bounded, however wide the tables are. Start at `claims.py`."""

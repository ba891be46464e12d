"""Carries terms down lineage. Start at `propagate.py`."""

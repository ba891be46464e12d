"""Brings a store that an earlier release wrote up to the present format. Start at `upgrade_store.py`."""

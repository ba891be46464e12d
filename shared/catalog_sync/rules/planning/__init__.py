"""Turns a snapshot of one table into a plan. Start at `plan.py`."""

"""Describes each kind of place that a sync writes to. Start at `destination.py`.

To add a kind, write its class in a file of its own and list it in `kinds.py`. Planning and writing are shared.
"""

"""Loads, edits and exports Google's part of an estate, without going over the wire."""

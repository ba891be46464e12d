"""Saves and checks the configuration, and keeps the one in use at hand."""

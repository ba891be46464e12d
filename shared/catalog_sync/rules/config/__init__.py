"""Reads and checks the configuration, and looks up its names."""

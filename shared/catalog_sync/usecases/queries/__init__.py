"""Answers users' questions. Nothing here writes."""

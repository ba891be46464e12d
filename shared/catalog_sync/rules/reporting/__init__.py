"""Puts plans and their results into words and lines for users."""

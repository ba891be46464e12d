"""The things that every other rule talks about: names, both sides' data, and what we remember of a table."""

"""How any kind of document is read, queried, written and paged."""

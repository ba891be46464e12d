"""Takes a full sync, a plan or a repair from its start to its end."""

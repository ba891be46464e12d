"""The stand-in for Knowledge Catalog: aspect types, entries, glossaries and term links."""

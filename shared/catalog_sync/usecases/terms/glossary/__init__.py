"""Publishes Collibra's terms to the catalog's glossary, and lists the term links to them."""

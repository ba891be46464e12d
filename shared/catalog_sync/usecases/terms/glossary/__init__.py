"""Publishes Collibra's terms to the catalog's glossary, and lists the links to them."""

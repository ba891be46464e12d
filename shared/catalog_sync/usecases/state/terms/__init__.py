"""What the glossary and propagation store, and the requests that start their work."""

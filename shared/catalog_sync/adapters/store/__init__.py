"""The store, on Firestore and on SQLite."""

"""The store in Firestore, through its low-level client: only that can replace a whole document on a precondition."""

from catalog_sync.adapters.store.firestore.chunks import CHUNKS
from catalog_sync.adapters.store.firestore.store import FirestoreStore

__all__ = ["CHUNKS", "FirestoreStore"]

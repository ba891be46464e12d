"""The one loop that writes to tables. Start at `sync_batch.py`."""

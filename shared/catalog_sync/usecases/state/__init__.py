"""The stored documents and queued jobs, and how they are read and written."""

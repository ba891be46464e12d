"""Works out which Collibra assets feed which table."""

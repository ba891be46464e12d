"""Works out which table gets each Collibra asset's values."""

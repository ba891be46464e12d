"""Full syncs, plans and repairs, and the guards that hold back a large removal."""

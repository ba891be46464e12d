"""What we know of the edits that were made in Google, and of who made them."""

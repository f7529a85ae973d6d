"""Taking rows into the store."""

"""What validation found, as people and other tools read it."""

"""What another version of a purpose would have done with the same history."""

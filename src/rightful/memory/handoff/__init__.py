"""Handing a branch of memory to another store."""

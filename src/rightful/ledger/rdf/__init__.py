"""The store as a graph: querying, validating, exporting and reasoning."""

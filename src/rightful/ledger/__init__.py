"""The one write path: load, decide, validate, append."""

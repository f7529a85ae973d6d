"""The tokens by which the server knows its callers."""

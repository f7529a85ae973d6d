"""Adapters for other programs. Each is imported only when it is used."""

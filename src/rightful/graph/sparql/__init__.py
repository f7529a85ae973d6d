"""Queries and rules in SPARQL."""

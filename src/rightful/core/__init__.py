"""Identities, records, time and errors. Nothing here knows about storage or SPARQL."""

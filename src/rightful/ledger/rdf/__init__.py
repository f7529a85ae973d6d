"""The store as a graph. Nothing here writes to the journal.

- `query.py` asks the index questions in SPARQL, and `names.py` gives them the prefixes of the loads.
- `named.py` refuses a query's parameter that names nothing in the store.
- `describe/` lists what the store holds, with queries to start from.
- `validate.py` checks files or the store with SHACL. `store_validation.py` does that for a store of any size.
- `export.py` writes RDF, and `reason.py` looks for contradictions with OWL 2 RL.
- `selection.py` chooses the part of a store that those two read, and `loaded.py` reads the loads for them.
- `present.py` works out which records are current, for an export of the whole store.
"""

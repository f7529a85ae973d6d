"""Traces: how a record came to be. Each view is computed from the journal, and needs nothing more to be recorded.

- `views.py` has `Trace`, and makes its log and its cone of meanings.
- `terms.py` makes the tree of the operators that were applied.
- `polynomials.py` makes the provenance polynomial, which is evaluated in one of `algebra/semirings.py`'s semirings.
"""

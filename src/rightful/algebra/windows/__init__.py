"""Sliding windows over a case's records, and their totals.

- `window.py` keeps the members of a window, whatever they are.
- `known_members.py` spares it from reading them back from the journal.
- `evidence_totals.py` adds up evidence, for the features that use `AVG`, `SUM` and the like.
- `signal_totals.py` adds up signals, for aggregation.
"""

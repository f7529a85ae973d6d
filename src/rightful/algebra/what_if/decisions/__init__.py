"""Comparing purposes with the decisions of the system that they are to replace.

- `layout.py` is the user's description of a table of decisions.
- `table.py` reads such a table.
- `matching.py` pairs two series of times.
- `comparison.py` finds the agreements, the misses and the extras.
- `instead.py` finds what the purposes did where they missed a decision.
"""

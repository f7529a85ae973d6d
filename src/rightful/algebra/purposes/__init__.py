"""Purposes, from a file to a checked `Purpose`. Nothing here opens a store: `algebra/registry.py` stores them.

- `model.py` says what a purpose declares.
- `loading.py` reads a file.
- `inheritance.py` adds what a purpose takes from its parent.
- `checks.py` refuses a purpose that could not run.
- `load_rules.py` finds the rules that read loads.
- `prefixes.py` finds the user's own terms in a purpose, and `term_checks.py` checks them.
"""

"""Arrows: the only ways by which meaning passes from one version of a purpose to another.

- `model.py` has the declarations, and composes their maps of axes.
- `loading.py` reads a file of arrows.
- `checks.py` checks an arrow against its purposes and the other arrows.
- `policy.py` says whether an arrow's policy lets a signal cross.
- `registry.py` stores, reads and removes arrows.
- `service.py` is `ledger.arrows`.

The operator `transport` carries a signal along an arrow.
"""

"""Checking that a store is as it was written.

- `service.py` has `verify` and `anchor`, and `replay.py` has `replay`. These are what users call.
- `verification.py` checks that the entries are unchanged, and `replayer.py` that they follow from their commands.
- `mirror.py` is the second journal into which both copy the entries, and `audit.py` is what both report.
- `anchors.py` signs where every stream ends, so that cutting off the newest entries shows.
"""

"""Bundles: one decision and its grounds, signed, for somebody who has no store.

- `service.py` writes a bundle, and verifies one.
- `contents.py` chooses what goes into it.
- `file.py` signs a file, and reads one back.
- `form.py` has the keys of a file, and its greatest size.
- `grounds.py` checks the records in a file, and the signatures among them.
- `chains.py` checks its hash chains, and compares them with an anchor.
"""

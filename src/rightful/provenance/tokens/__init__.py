"""The tokens by which the server knows its callers.

- `service.py` is `ledger.tokens`, which creates, lists and revokes them.
- `issuing.py` has the command that stores one, and finds one by the digest of its secret.
"""

"""Signers' private keys, which are kept in the user's configuration folder and never in a store.

`keyring.py` finds a signer's key, or makes one. `migration.py` moves out the keys that a store's folder still holds.
"""

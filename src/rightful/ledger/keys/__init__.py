"""Signers' private keys."""

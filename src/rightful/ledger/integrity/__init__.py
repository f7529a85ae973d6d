"""Checking that a store is as it was written."""

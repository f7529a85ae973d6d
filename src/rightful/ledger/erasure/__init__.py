"""Removing content for good, on a signed authority."""

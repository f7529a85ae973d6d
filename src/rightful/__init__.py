"""Rightful."""

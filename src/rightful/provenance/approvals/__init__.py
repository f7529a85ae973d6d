"""Requests that wait for a person, and their signed answers."""

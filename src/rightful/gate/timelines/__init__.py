"""Conversations, for the person who looks after an agent. Nothing here writes, or reads the index.

places.py  The conversation that a record is in
"""

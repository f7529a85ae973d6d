"""Patterns on a shell command and on paths. To allow, the match is exact; to deny, a likeness is enough.

Nothing here reads a disk: paths come resolved, so that a replay decides the same.
"""

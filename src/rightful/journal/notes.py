"""Notes: small values in `meta` by which the processes that share a store divide work among themselves.

A note is no part of the record. It can change, no decision reads it, and a copy of the store lacks it. Erasure does not
look at it, so it must hold nothing of a subject's content.
"""

from rightful.journal.journal import Journal

_ADD = "INSERT INTO meta VALUES (?1, ?2) ON CONFLICT (name) DO NOTHING RETURNING name"
_REPLACE = "UPDATE meta SET value = ?2 WHERE name = ?1 AND value = ?3 RETURNING name"


def read_notes(journal: Journal, prefix: str) -> dict[str, bytes]:
    """Return the notes whose names start with a prefix."""
    return dict(journal.engine.rows("SELECT name, value FROM meta WHERE substr(name, 1, length(?1)) = ?1", prefix))


def swap_note(journal: Journal, name: str, *, old: bytes | None, new: bytes) -> bool:
    """Write a note if it still is `old`, or is still missing if that is None. Say whether it was written."""
    with journal.writing():
        if old is None:
            return bool(journal.engine.rows(_ADD, name, new))
        return bool(journal.engine.rows(_REPLACE, name, new, old))


def remove_notes(journal: Journal, names: list[str]) -> None:
    """Remove some notes, whatever they hold."""
    if names:
        with journal.writing():
            journal.engine.write("DELETE FROM meta WHERE name = ?1", [(name,) for name in names])

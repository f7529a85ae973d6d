"""Seeking among the names of subjects."""

from rightful.journal.journal import Journal


def any_name_between(journal: Journal, lowest: str, end: str) -> str | None:
    """Return some name from `lowest` up to, but without, `end`. Its subject may have no entry.

    This is one lookup. Asking for the first name would not be, since PostgreSQL's index of names gives no order.
    """
    rows = journal.engine.rows("SELECT name FROM subjects WHERE name >= ?1 AND name < ?2 LIMIT 1", lowest, end)
    if not rows:
        return None
    name: str = rows[0][0]
    return name

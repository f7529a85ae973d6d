"""Where the entries of some subjects stand. This reads the index of subjects and versions, and no body."""

import json
from collections.abc import Collection
from typing import NamedTuple

from rightful.journal.journal import Journal

_LAST_CHARACTER = "\U0010ffff"


class Place(NamedTuple):
    """One entry's place in the journal, and in its subject."""

    position: int
    subject: int
    """The subject's key."""
    version: int


def last_places(journal: Journal, prefix: str) -> dict[str, Place]:
    """Give, by name, the last entry of each subject whose name starts with a prefix. Each costs one lookup."""
    last = "SELECT {} FROM entries WHERE subject = key ORDER BY version DESC LIMIT 1"
    sql = (
        f"SELECT name, ({last.format('position')}), key, ({last.format('version')}) "
        "FROM subjects WHERE name >= ?1 AND name < ?2"
    )
    rows = journal.engine.rows(sql, prefix, prefix + _LAST_CHARACTER)
    # A subject that was only ever read has no entry.
    return {name: Place(position, key, version) for name, position, key, version in rows if version}


def places_of(journal: Journal, keys: Collection[int]) -> list[Place]:
    """List the entries of some subjects, in order."""
    sql = f"SELECT position, subject, version FROM entries WHERE subject IN ({journal.engine.dialect.json_integers})"
    return sorted(map(Place._make, journal.engine.rows(sql, json.dumps(list(keys)))))

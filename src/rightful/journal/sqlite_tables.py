"""SQLite's own SQL for a journal's tables, whether they are in a file or in memory.

SQLite has one writer at a time. So a subject needs no lock of its own, and all writers share one stream.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from rightful.journal.engine import Definition, Dialect, Engine, introduce
from rightful.journal.entries import Subject

DIALECT = Dialect(
    group_matches="grp = ?2",
    slot_matches="slot = ?3",
    replace_slot="INSERT INTO live VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET record = ?4",
    json_integers="SELECT value FROM json_each(?1)",
    # Each step seeks the next group. A colon sorts just after the digits, so that passes over the numbered ones.
    groups_starting=(
        "WITH RECURSIVE found(name) AS ("
        "SELECT min(grp) FROM live WHERE subject = ?1 AND grp >= ?2 AND grp < ?3 UNION ALL "
        "SELECT (SELECT min(grp) FROM live WHERE subject = ?1 AND grp >= name || ':' AND grp < ?3) "
        "FROM found WHERE name IS NOT NULL) "
        "SELECT grp, slot, record FROM found CROSS JOIN live WHERE subject = ?1 AND grp = name"
    ),
    columns=(
        "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table' ORDER BY 1, c.cid"
    ),
    body_guard="SELECT 'DROP TRIGGER entries_no_update', sql FROM sqlite_schema WHERE name = 'entries_no_update'",
)
INSERT_GROUND = "INSERT INTO grounds SELECT position, ?1 FROM entries WHERE run = ?2"
_KEY_AND_VERSION = "SELECT key, (SELECT max(version) FROM entries WHERE subject = key) FROM subjects WHERE name = ?1"
_ONLY_STREAM = 0


@cache
def schema() -> str:
    """Return the statements that make a journal's tables."""
    return Path(__file__).with_name("sqlite.sql").read_text("utf-8")


def hold(engine: Engine, subjects: Iterable[Subject]) -> bool:
    """Say whether subjects are still as given, and write those that are new."""
    unmoved = True
    for subject in subjects:
        rows = engine.rows(_KEY_AND_VERSION, subject.name)
        if rows:
            key, version = rows[0]
            if key != subject.key or (version or 0) != subject.version:
                unmoved = False
        else:
            introduce(engine, [subject])
            # A subject that had entries, and is not found by its name, has been erased.
            if subject.version:
                unmoved = False
    return unmoved


def reserve(engine: Engine) -> tuple[int, int]:
    """Return the stream and the position of the next entry."""
    ((last_position,),) = engine.rows("SELECT max(position) FROM entries")
    return _ONLY_STREAM, (last_position or 0) + 1


def definitions(engine: Engine) -> set[Definition]:
    """Return the statements that made the schema. The tables that ANALYZE adds are no part of it."""
    rows = engine.rows("SELECT name, type, sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_stat*'")
    return {Definition(name=name, kind=kind, words=tuple(str(sql).split())) for name, kind, sql in rows}

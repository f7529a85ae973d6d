"""Journals that are thrown away: one in memory, and one in a temporary folder for a history that would not fit there.

Both have the tables and the SQL of a real store, so the one write path runs on them unchanged.
"""

import os
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from rightful.journal import sqlite_tables
from rightful.journal.engine import Definition
from rightful.journal.entries import Placed, Subject
from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.journal.packing import UNCOMPRESSED, quick_packer
from rightful.journal.sqlite import SqliteJournal


def memory_journal() -> Journal:
    """Make an empty journal that touches no file, and is gone once it is closed."""
    return Journal(MemoryEngine())


@contextmanager
def scratch_journal() -> Iterator[Journal]:
    """Make an empty journal in a temporary folder, and remove it afterwards. It does not wait for the disk."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="rightful-") as folder:
        journal = SqliteJournal(Path(folder), create=True, durable=False)
        journal.engine.packer = quick_packer()
        with closing(journal):
            yield journal


class MemoryEngine:
    """The `Engine` for SQLite in memory. It has one connection and no file, so it needs no locks."""

    dialect = sqlite_tables.DIALECT
    has_one_writer = True
    packer = UNCOMPRESSED

    def __init__(self) -> None:
        # Nothing can be made under the null device, so code that wants a file beside this journal fails.
        self.location = Location("memory", Path(os.devnull))
        self.identity = secrets.token_hex(16)
        self._db = apsw.Connection(":memory:")
        self._db.pragma("temp_store", "MEMORY")
        self._db.execute(sqlite_tables.schema())

    def close(self) -> None:
        self._db.close()

    def instance(self) -> tuple[object, ...]:
        return self.identity, id(self)

    def size(self) -> int:
        return 0

    @property
    def in_transaction(self) -> bool:
        return self._db.in_transaction

    def reading(self) -> AbstractContextManager[None]:
        return self.writing()

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        with self._db:
            yield

    def revision(self) -> object:
        return self._db.total_changes()

    def hold(self, subjects: Iterable[Subject], written: Collection[int]) -> bool:
        return sqlite_tables.hold(self, subjects)

    def hold_all(self) -> None:
        """Do nothing, since there is no other writer."""

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def scan(self, sql: str) -> Iterator[Any]:
        return self._db.execute(sql)

    def write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self._db.executemany(sql, rows)

    def reserve(self, count: int) -> tuple[int, int]:
        return sqlite_tables.reserve(self)

    def insert_grounds(self, grounds: Sequence[tuple[int, bytes]]) -> None:
        self.write(sqlite_tables.INSERT_GROUND, grounds)

    def note_inserted(self, last: Placed) -> None:
        """Do nothing, since SQLite always answers a commit."""

    def receive_copy(self, last_position: int, adopt: Callable[[], None]) -> None:
        adopt()

    def rewrite(self) -> bool:
        return True

    def forget_pages(self) -> None:
        """Do nothing, since the pages are all that there is."""

    def definitions(self) -> set[Definition]:
        return sqlite_tables.definitions(self)

    def file_damage(self) -> str | None:
        return None

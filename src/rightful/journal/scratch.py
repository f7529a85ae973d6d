"""Journals that are thrown away: one in memory, and one in a temporary folder for a history that would not fit there.

Both have the tables and the SQL of a real store, so the one write path runs on them unchanged.
"""

import os
import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from rightful.journal import sqlite
from rightful.journal.entries import Subject
from rightful.journal.journal import Journal
from rightful.journal.location import Location


@contextmanager
def scratch_journal() -> Iterator[Journal]:
    """Make an empty journal in a temporary folder, and remove it afterwards. It does not wait for the disk."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="rightful-") as folder:
        journal = sqlite.SqliteJournal(Path(folder), create=True, durable=False)
        with closing(journal):
            yield journal


class MemoryJournal(Journal):
    """An empty journal that touches no file, and is gone once it is closed. It has one connection, and so no locks."""

    def __init__(self) -> None:
        # Nothing can be made under the null device, so code that wants a file beside this journal fails.
        self.location = Location("memory", Path(os.devnull))
        self.identity = secrets.token_hex(16)
        self._compress = bytes
        self._decompress = bytes
        self._db = apsw.Connection(":memory:")
        self._db.pragma("temp_store", "MEMORY")
        self._db.execute(sqlite.schema())

    def close(self) -> None:
        self._db.close()

    @property
    def in_transaction(self) -> bool:
        return self._db.in_transaction

    def instance(self) -> tuple[object, ...]:
        return (self.identity,)

    def reading(self) -> AbstractContextManager[None]:
        return self.writing()

    @contextmanager
    def writing(self) -> Iterator[None]:
        if self._db.in_transaction:
            yield
            return
        with self._db:
            yield

    def hold(self, subjects: Iterable[Subject], written: Collection[int]) -> bool:
        return sqlite.hold_as_only_writer(self, subjects)

    def hold_all(self) -> None:
        """Do nothing, since there is no other writer."""

    def _rewrite(self) -> bool:
        return True

    def _reserve(self, count: int) -> tuple[int, int]:
        return 0, self.last_position() + 1

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def _scan(self, sql: str) -> Iterator[Any]:
        return self._db.execute(sql)

    def _write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self._db.executemany(sql, rows)

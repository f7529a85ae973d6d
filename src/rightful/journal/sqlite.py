"""The journal in one SQLite file. It has one writer at a time, so its writers share one stream."""

import time
import weakref
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import apsw

from rightful.core import forks
from rightful.core.errors import StorageFailure
from rightful.core.resources import JOURNAL_FILE
from rightful.journal.entries import Subject
from rightful.journal.files import create_once, writable
from rightful.journal.journal import FORMAT, SCRUB_SECONDS, Journal, new_meta
from rightful.journal.location import Location
from rightful.journal.sqlite_connection import Connection, has_log

_PAGE_SIZE = 8192  # An entry takes about 1 KB, so smaller pages would be a quarter empty.
_RESTORE = "Restore the store from a backup."
_ADVICE: dict[type, str] = {
    apsw.FullError: "Free some space, and try again.",
    apsw.IOError: "The disk may be full, or failing.",
    apsw.ReadOnlyError: "To write, use a folder and a journal that you may change.",
    apsw.CorruptError: _RESTORE,
    apsw.NotADBError: _RESTORE,
}


class SqliteJournal(Journal):
    """A journal in a folder. In a forked child it connects again by itself."""

    def __init__(self, folder: Path, *, create: bool = False, durable: bool = True) -> None:
        self.location = Location(str(folder), folder)
        self._path = folder / JOURNAL_FILE
        self._durable = durable
        self._connect(create=create)
        try:
            ((format,),) = self._rows("PRAGMA user_version")
            if not format:
                raise self._damaged("is not a journal")
            self._start(format)
        except BaseException:
            self.close()
            raise

    def _connect(self, *, create: bool = False) -> None:
        path = self._path
        with self._failures():
            logged = has_log(path)
            if not path.exists():
                if logged:
                    raise self._damaged("is gone, though its log is there")
                if not create:
                    raise self._missing()
                create_once(path, _initialise)
            # SQLite would take an empty file for a new one and delete its log, and would pad a short page with zeros.
            file = path.stat()
            if not file.st_size or (file.st_size % _PAGE_SIZE and not logged and not has_log(path)):
                raise self._damaged("is cut short, or is not a journal")
            if file.st_nlink > 1 and writable(path):
                raise _hard_linked(path)
            self._connected = Connection(path, durable=self._durable)
        self._closing = weakref.finalize(self, self._connected.close)

    @property
    def _connection(self) -> Connection:
        forks.notice_fork()
        if self._connected.abandoned:
            self._connect()
            if self._rows("SELECT value FROM meta WHERE name = 'identity'") != [(bytes.fromhex(self.identity),)]:
                self.close()
                raise self._damaged("was replaced by another store's journal while it was open")
        return self._connected

    def _damaged(self, how: str) -> StorageFailure:
        return StorageFailure("damaged-store", f"{self._path} {how}. {_RESTORE}")

    def close(self) -> None:
        self._closing()

    def _failure(self, error: Exception) -> StorageFailure:
        message = f"The store in {self.location.name} failed: {error}. {_ADVICE.get(type(error), '')}"
        return StorageFailure("storage", message.rstrip())

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (apsw.Error, OSError) as error:
            raise self._failure(error) from error

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

    def instance(self) -> tuple[object, ...]:
        """SQLite's locks hold within one host only, so the same file on a network drive will not do."""
        from socket import gethostname

        file = (self.location.folder / JOURNAL_FILE).stat()
        return self.identity, gethostname(), file.st_dev, file.st_ino

    @contextmanager
    def reading(self) -> Iterator[None]:
        connection = self._connection
        if connection.in_transaction:
            yield
            return
        with self._failures(), connection.reading():
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        connection = self._connection
        if connection.in_transaction:
            yield
            return
        with self._failures(), connection.writing():
            yield

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        try:
            return self._connection.rows(sql, values)
        except (apsw.Error, OSError) as error:
            raise self._failure(error) from error

    def _scan(self, sql: str) -> Iterator[Any]:
        return self._connection.scan(sql)

    def _write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self._connection.write(sql, rows)

    def hold(self, subjects: Iterable[Subject], written: Collection[int]) -> bool:
        return hold_as_only_writer(self, subjects)

    def hold_all(self) -> None:
        """A writer has the whole file already."""

    def _rewrite(self) -> bool:
        """`secure_delete` would miss the copies that earlier writes left in free pages, and the log has more."""
        deadline = time.monotonic() + SCRUB_SECONDS
        with self._failures():
            self._connection.vacuum()
            while not self._connection.empty_log():
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.05)  # Writers have their turn.
        return True

    def _reserve(self, count: int) -> tuple[int, int]:
        return 0, self.last_position() + 1


@cache
def schema() -> str:
    """Return the statements that make a journal's tables."""
    return Path(__file__).with_suffix(".sql").read_text("utf-8")


def hold_as_only_writer(journal: Journal, subjects: Iterable[Subject]) -> bool:
    """Say whether subjects are still as given, and write those that are new. The one writer needs no lock on them."""
    unmoved = True
    for subject in subjects:
        current = journal.subject(subject.name)
        if current is None:
            journal.introduce([subject])
            # A subject that had entries, and has lost its name, was erased.
            if subject.version:
                unmoved = False
        elif current.key != subject.key or current.version != subject.version:
            unmoved = False
    return unmoved


def _hard_linked(path: Path) -> StorageFailure:
    """Each name of the file would have a log of its own, and an old one would undo the commits of a newer."""
    message = (
        f"{path} is a hard link, as `cp -al` makes, and opening it could undo commits under its other name. Delete the "
        "copy that you do not need, or replace it with a real one. `rightful copy` makes a safe backup."
    )
    return StorageFailure("hard-linked", message)


def _initialise(draft: Path) -> None:
    with closing(apsw.Connection(str(draft))) as db:
        db.pragma("page_size", _PAGE_SIZE)
        db.pragma("journal_mode", "MEMORY")  # A draft that fails is thrown away, and one that does not is synced.
        db.pragma("synchronous", "OFF")
        db.execute(schema())
        db.executemany("INSERT INTO meta VALUES (?1, ?2)", new_meta())
        db.pragma("user_version", FORMAT)
        db.pragma("journal_mode", "WAL")

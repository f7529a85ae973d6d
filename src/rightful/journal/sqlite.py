"""The engine for a journal in one SQLite file. A file that is there but not whole is damage, never a new store."""

import time
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from rightful.core import forks
from rightful.core.errors import StorageFailure
from rightful.core.resources import JOURNAL_FILE
from rightful.journal import sqlite_tables
from rightful.journal.engine import SCRUB_SECONDS, Definition, has_entry, no_store, unknown_commit
from rightful.journal.entries import Placed, Subject
from rightful.journal.files import create_once, writable
from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.journal.meta import FORMAT, INSERT_META, new_meta, read_meta
from rightful.journal.sqlite_connection import Connection, has_log

_PAGE_SIZE = 8192  # An entry takes about 1 KB, so smaller pages would be a quarter empty.
_RESTORE = "Restore the store from a backup: rightful copy FOLDER --store BACKUP --replace"
_ADVICE: dict[type, str] = {
    apsw.FullError: "Free some space, and try again.",
    apsw.IOError: "The disk may be full, or failing.",
    apsw.ReadOnlyError: "To write, use a folder and a journal that you may change.",
    apsw.CorruptError: _RESTORE,
    apsw.NotADBError: _RESTORE,
}


class SqliteJournal(Journal):
    """The journal in a folder."""

    def __init__(self, folder: Path, *, create: bool = False, durable: bool = True) -> None:
        """Open it. With `create`, make it if there is none. Unless it is `durable`, no commit waits for the disk."""
        super().__init__(SqliteEngine(folder, create=create, durable=durable))


class SqliteEngine:
    """The `Engine` for a folder. In a forked child it connects again by itself."""

    dialect = sqlite_tables.DIALECT
    has_one_writer = True

    def __init__(self, folder: Path, *, create: bool, durable: bool) -> None:
        self.location = Location(str(folder), folder)
        self._path = folder / JOURNAL_FILE
        self._durable = durable
        self._last_inserted: Placed | None = None
        self._connect(create=create)
        try:
            ((format,),) = self.rows("PRAGMA user_version")
            if not format:
                raise self._damaged("is not a journal")
            self.identity, self.packer = read_meta(self, format)
        except BaseException:
            self.close()
            raise

    # Connecting

    def _connect(self, *, create: bool = False) -> None:
        with self._failures():
            had_log = has_log(self._path)
            if not self._path.exists():
                if had_log:
                    raise self._damaged("is gone, though its log is there")
                if not create:
                    raise no_store(self.location)
                create_once(self._path, _initialise)
            self._check_file(had_log)
            self._connected = Connection(self._path, durable=self._durable)
        self._closing = weakref.finalize(self, self._connected.close)

    def _check_file(self, had_log: bool) -> None:
        """Refuse a file that opening would harm."""
        file = self._path.stat()
        # SQLite would take an empty file for a new one and delete its log, and would pad a short page with zeros.
        # While there is a log, a checkpoint may be part way through a page.
        ends_in_mid_page = file.st_size % _PAGE_SIZE != 0
        if not file.st_size or (ends_in_mid_page and not had_log and not has_log(self._path)):
            raise self._damaged("is cut short, or is not a journal")
        if file.st_nlink > 1 and writable(self._path):
            raise _hard_linked(self._path)

    @property
    def _connection(self) -> Connection:
        forks.notice_fork()
        if self._connected.abandoned:
            self._connect()
            if self.rows("SELECT value FROM meta WHERE name = 'identity'") != [(bytes.fromhex(self.identity),)]:
                self.close()
                raise self._damaged("was replaced by another store's journal while it was open")
        return self._connected

    def close(self) -> None:
        self._closing()

    def instance(self) -> tuple[object, ...]:
        from socket import gethostname

        # SQLite's locks hold within one host only, so the same file on a network drive is not the same store.
        file = self._path.stat()
        return self.identity, gethostname(), file.st_dev, file.st_ino

    def size(self) -> int:
        total = 0
        for path in (self._path, self._path.with_name(f"{self._path.name}-wal")):
            with suppress(FileNotFoundError):
                total += path.stat().st_size
        return total

    # Errors

    def _damaged(self, how: str) -> StorageFailure:
        return StorageFailure("damaged-store", f"{self._path} {how}. {_RESTORE}")

    def _failure(self, error: Exception) -> StorageFailure:
        advice = _ADVICE.get(type(error), "")
        return StorageFailure("storage", f"The store in {self.location.name} failed: {error}. {advice}".rstrip())

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """Raise the errors of SQLite and of the system as the store's."""
        try:
            yield
        except (apsw.Error, OSError) as error:
            raise self._failure(error) from error

    # Transactions

    @property
    def in_transaction(self) -> bool:
        return self._connection.in_transaction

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
        self._last_inserted = None
        committing = None
        try:
            with connection.writing():
                yield
                committing = self._last_inserted
        except (apsw.Error, OSError) as error:
            if committing is None:
                raise self._failure(error) from error
            self._settle(committing, error)

    def _settle(self, entry: Placed, error: Exception) -> None:
        """Find out whether a commit that ended in an error took effect, by looking for its last entry.

        The error may have come afterwards, as a lock was released. An entry that can be read has been synced.

        Raises:
            StorageFailure: It did not, or the journal cannot be read to tell.
        """
        try:
            is_stored = has_entry(self, entry)
        except StorageFailure:
            raise unknown_commit(f"The store in {self.location.name} failed ({error})") from error
        if not is_stored:
            raise self._failure(error) from error

    def revision(self) -> object:
        return self._connection.revision()

    def hold(self, subjects: Iterable[Subject], written: Collection[int]) -> bool:
        return sqlite_tables.hold(self, subjects)

    def hold_all(self) -> None:
        """Do nothing, since a writer has the whole file already."""

    # Statements

    def rows(self, sql: str, *values: Any) -> list[Any]:
        # Every read comes through here, and `_failures` would cost as much as the query.
        try:
            return self._connection.rows(sql, values)
        except (apsw.Error, OSError) as error:
            raise self._failure(error) from error

    def scan(self, sql: str) -> Iterator[Any]:
        return self._connection.scan(sql)

    def write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self._connection.write(sql, rows)

    # Steps of writing

    def reserve(self, count: int) -> tuple[int, int]:
        return sqlite_tables.reserve(self)

    def insert_grounds(self, grounds: Sequence[tuple[int, bytes]]) -> None:
        self.write(sqlite_tables.INSERT_GROUND, grounds)

    def note_inserted(self, last: Placed) -> None:
        self._last_inserted = last

    def receive_copy(self, last_position: int, adopt: Callable[[], None]) -> None:
        adopt()

    def rewrite(self) -> bool:
        # `secure_delete` would miss the copies that earlier writes left in free pages, and the log has more.
        deadline = time.monotonic() + SCRUB_SECONDS
        with self._failures():
            self._connection.vacuum()
            while not self._connection.empty_log():
                if time.monotonic() > deadline:
                    return False
                time.sleep(0.05)  # Writers have their turn.
        return True

    # Looking for damage

    def forget_pages(self) -> None:
        with self._failures():
            self._connection.forget_pages()

    def definitions(self) -> set[Definition]:
        return sqlite_tables.definitions(self)

    def file_damage(self) -> str | None:
        # An index that disagrees with its table changes what a lookup finds, and not what a scan does.
        report: str = self.rows("PRAGMA integrity_check(1)")[0][0]
        if report == "ok":
            return None
        return " ".join(report.split())


def _hard_linked(path: Path) -> StorageFailure:
    # Each name of the file would have a log of its own, and an old one would undo the commits of a newer.
    message = (
        f"{path} is a hard link, as `cp -al` makes, and opening it could undo commits under its other name. Delete the "
        "copy that you do not need, or replace it with a real one. `rightful copy` makes a safe backup."
    )
    return StorageFailure("hard-linked", message)


def _initialise(draft: Path) -> None:
    """Write an empty journal into a file that does not have its name yet."""
    with closing(apsw.Connection(str(draft))) as db:
        db.pragma("page_size", _PAGE_SIZE)
        db.pragma("journal_mode", "MEMORY")  # A draft that fails is thrown away, and one that does not is synced.
        db.pragma("synchronous", "OFF")
        db.execute(sqlite_tables.schema())
        db.executemany(INSERT_META, new_meta())
        db.pragma("user_version", FORMAT)
        db.pragma("journal_mode", "WAL")

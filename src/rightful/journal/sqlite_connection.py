"""One connection to a journal in SQLite, which stays safe whatever else its process does.

Every statement runs under the locks of `sqlite_locks`, and no fork happens in the middle of one, or of a write.
"""

import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import apsw

from rightful.core import forks
from rightful.core.errors import StorageFailure
from rightful.journal.files import writable
from rightful.journal.sqlite_locks import JournalLocks
from rightful.journal.waiting import lock_timeout

_SCANNED_AT_ONCE = 1000
_CHECKPOINT_SECONDS = 0.2
_BUSY_PAUSE = 0.002

_unusable: set[tuple[int, int] | None] = set()
"""The journals that were being written when this process was forked. SQLite here thinks that they still are."""


def has_log(journal: Path) -> bool:
    """Say whether there is a log beside a journal that may hold commits."""
    try:
        return Path(f"{journal}-wal").stat().st_size > 0
    except FileNotFoundError:
        return False


def _file_id(path: str) -> tuple[int, int] | None:
    """Return what tells a file from another of the same name, or None if there is none."""
    try:
        found = os.stat(path)  # noqa: PTH116 (This runs for every write, and a Path takes twice as long.)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_dev, found.st_ino


def _waiting_for(seconds: float) -> Callable[[int], bool]:
    """Return a handler for SQLite's own locks. Unlike SQLite's timeout, it lets Ctrl-C through."""
    started = 0.0

    def try_again(earlier_attempts: int) -> bool:
        nonlocal started
        if not earlier_attempts:
            started = time.monotonic()
        time.sleep(_BUSY_PAUSE)
        return time.monotonic() - started < seconds

    return try_again


class Connection:
    """A connection for one thread at a time. A forked child finds it `abandoned`, and must open another."""

    def __init__(self, journal: Path, *, durable: bool) -> None:
        self.abandoned = False
        self._path = journal
        self._log = f"{journal}-wal"
        self._index = f"{journal}-shm"
        self._writable = writable(journal) and writable(journal.parent)
        self._files = {str(journal): _file_id(str(journal))}
        self._reading = False
        self._writing = False
        self._closed = False
        self._has_fresh_pages = False
        """Whether all the pages in memory were read during the write that is under way."""
        with forks.postponed():
            if self._files[str(journal)] in _unusable:
                raise _forked_while_writing(journal)
            self._locks = JournalLocks(journal, writable=self._writable)
            try:
                with self._locks.opening():
                    self._open(durable)
            except BaseException:
                self._locks.release()
                raise
            forks.register(self)

    def _open(self, durable: bool) -> None:
        has_side_files = all(map(_file_id, (self._log, self._index)))
        if not has_side_files and self._locks.others_connected():
            message = (
                f"The log of {self._path} was removed while the store was in use. Close every program that has the "
                "store open, and do not kill it: closing saves what the log held."
            )
            raise StorageFailure("damaged-store", message)
        shares_log = self._writable or has_side_files
        self._db = self._connect(shares_log)
        try:
            # Only `close` can tell when it is safe to fold the log in and delete it.
            self._db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            self._db.set_busy_handler(_waiting_for(lock_timeout()))
            self._db.pragma("synchronous", "FULL" if durable else "OFF")
            # On macOS, a plain fsync leaves a commit in the drive's cache. Elsewhere this changes nothing.
            self._db.pragma("fullfsync", durable)
            if shares_log and self._db.pragma("user_version"):
                self._join_log()
        except BaseException as error:
            self._db.close()
            if isinstance(error, apsw.BusyError):
                raise self._locks.timed_out() from None
            raise

    def _connect(self, shares_log: bool) -> apsw.Connection:
        """Connect. Where it cannot write, it makes no file beside the journal, and still reads a log that is there."""
        if self._writable:
            return apsw.Connection(str(self._path), flags=apsw.SQLITE_OPEN_READWRITE)
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        uri = self._path.absolute().as_uri()
        if shares_log:
            return apsw.Connection(uri, flags=flags)
        if not has_log(self._path):
            return apsw.Connection(f"{uri}?immutable=1", flags=flags)
        db = apsw.Connection(uri, flags=flags, vfs="win32-none" if sys.platform == "win32" else "unix-none")
        db.pragma("locking_mode", "EXCLUSIVE")  # The log's index is then kept in memory.
        return db

    def _join_log(self) -> None:
        if self._writable and self._db.pragma("journal_mode") != "wal":  # As in a copy made by VACUUM INTO.
            self._db.pragma("journal_mode", "WAL")
            self._db.pragma("user_version")  # The first read makes the log and its index.
        self._locks.stay_connected(Path(self._index))
        for name in (self._log, self._index):
            self._files[name] = _file_id(name)

    @property
    def in_transaction(self) -> bool:
        return self._reading or self._writing

    def revision(self) -> object:
        """Return SQLite's counts of the commits that this connection has noticed, and of the rows it has changed."""
        return self, self._db.data_version(), self._db.total_changes()

    # Statements

    def _execute(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        with forks.postponed():
            self._check_owner()
            try:
                return self._db.execute(sql, values).fetchall()
            except apsw.BusyError:
                raise self._locks.timed_out() from None

    def rows(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        """Run a query, in the transaction that is open or else on its own."""
        if self._reading or self._writing:
            return self._execute(sql, values)
        self._check_owner()
        try:
            self._locks.begin_reading()
            return self._execute(sql, values)
        finally:
            self._locks.end_reading()

    def scan(self, sql: str) -> Iterator[Any]:
        """Yield rows that need not fit in memory. Use it inside `reading`."""
        with forks.postponed():
            cursor = self._db.execute(sql)
        while True:
            with forks.postponed():
                self._check_owner()
                rows = list(islice(cursor, _SCANNED_AT_ONCE))
            yield from rows
            if len(rows) < _SCANNED_AT_ONCE:
                return

    def write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """Run a statement for each row of values. Use it inside `writing`."""
        assert self._writing
        if not self._db.in_transaction:
            # SQLite undoes a transaction after some errors, and would now commit each statement by itself.
            raise StorageFailure("storage", f"A transaction on {self._path} failed. Nothing was written.")
        self._db.executemany(sql, rows)

    def forget_pages(self) -> None:
        """Drop the pages that are in memory. The calls that share a write do so only once."""
        if not self._has_fresh_pages:
            self.rows("PRAGMA shrink_memory")
            self._has_fresh_pages = self._writing

    # Transactions

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Open a transaction in which every read sees the same state."""
        self._check_owner()
        try:
            self._reading = True
            self._locks.begin_reading()
            self._execute("BEGIN")
            yield
            self._execute("COMMIT")
        finally:
            self._reading = False
            try:
                self._roll_back()
            finally:
                self._locks.end_reading()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Open a transaction that no other writer shares, and commit it unless there is an error."""
        with self._turn_to_write("BEGIN IMMEDIATE"):
            yield
            self._execute("COMMIT")

    def vacuum(self) -> None:
        """Write the whole journal anew, into the log."""
        with self._turn_to_write("PRAGMA user_version"):
            self._execute("VACUUM")

    def empty_log(self) -> bool:
        """Fold the log into the journal and empty it. Returns False if a reader is in the way."""
        with self._turn_to_write("PRAGMA user_version"):
            return self._checkpoint("TRUNCATE")

    def _checkpoint(self, mode: str) -> bool:
        self._db.set_busy_handler(_waiting_for(_CHECKPOINT_SECONDS))  # Writers wait while a checkpoint does.
        try:
            ((busy, _, _),) = self._execute(f"PRAGMA wal_checkpoint({mode})")
        finally:
            self._db.set_busy_handler(_waiting_for(lock_timeout()))
        return not busy

    @contextmanager
    def _turn_to_write(self, first_statement: str) -> Iterator[None]:
        """Hold the lock of writers. The first statement lets SQLite recover from a crash before that is forbidden."""
        with forks.postponed():
            self._check_owner()
            try:
                self._locks.begin_writing()
                self._writing = True
                self._check_files()
                self._execute(first_statement)
                self._locks.forbid_recovery()
                yield
            finally:
                try:
                    self._roll_back()
                finally:
                    self._writing = False
                    self._has_fresh_pages = False
                    self._locks.end_writing()

    def _roll_back(self) -> None:
        with forks.postponed():
            if not self.abandoned and not self._closed and self._db.in_transaction:
                self._db.execute("ROLLBACK")

    # What can happen to an open connection

    def _check_owner(self) -> None:
        if self.abandoned:
            message = f"The process forked in the middle of a transaction on {self._path}. Only the parent can end it."
            raise StorageFailure("forked", message)
        if self._closed:
            raise StorageFailure("storage", f"The store in {self._path.parent} has been closed.")

    def _check_files(self) -> None:
        """Refuse to write to a file that has lost its name or its content, as SQLite would go on doing."""
        changed = [name for name, known in self._files.items() if _file_id(name) != known]
        if not changed and self._path.stat().st_size:
            return
        if self._can_fold_log():
            with suppress(apsw.Error):  # A log with no name would be lost with this process.
                self._checkpoint("FULL")
        name = changed[0] if changed else self._path
        message = f"{name} was removed, emptied or replaced while it was open. Check it, and start again."
        raise StorageFailure("damaged-store", message)

    def _can_fold_log(self) -> bool:
        """Say whether the log still belongs to the journal. It may have lost its name, but not to another file."""
        journal, *side_files = self._files
        if _file_id(journal) != self._files[journal] or not self._path.stat().st_size:
            return False
        return all(_file_id(name) in (self._files[name], None) for name in side_files)

    def close(self) -> None:
        """Close the connection. The last one to close folds the log into the journal and deletes it."""
        with forks.postponed():
            if self.abandoned or self._closed:
                return
            try:
                with suppress(OSError):  # The log then stays, which loses nothing.
                    if self._can_fold_log() and self._locks.begin_closing():
                        self._db.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0)
                self._db.close(force=True)
            except apsw.ThreadingViolationError:
                return  # The program is ending while a daemon thread still works. Its locks must last until it stops.
            self._closed = True
            self._locks.release()

    def abandon(self) -> None:
        """Drop a connection that was inherited, so that SQLite forgets the locks which only the parent holds."""
        if self.abandoned or self._closed:
            return
        self.abandoned = True
        self._locks.abandon()
        if not self._writing:
            with suppress(apsw.ThreadingViolationError):
                self._db.close(force=True)
                return
        # Closing it would roll back, and so change the index that the parent is using. It must never be collected.
        import ctypes

        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._db))
        _unusable.add(self._files[str(self._path)])


def _forked_while_writing(journal: Path) -> StorageFailure:
    message = (
        f"This process was forked in the middle of a write to {journal}, so it cannot use that store. "
        "Fork between calls, or start the process with multiprocessing's method 'spawn'."
    )
    return StorageFailure("forked", message)

"""The locks that keep a journal in SQLite safe when SQLite's own are lost.

SQLite takes ordinary POSIX locks. A process loses those whenever any of its threads closes one of the journal's
files, which a tool that searches or copies the project's folder does. Other processes then think that nobody is
connected, reading or writing: they delete the log, rebuild its index, or write at the same time.

So each connection also holds locks that cannot be lost. Some are on the very bytes that SQLite locks, which makes
every copy of SQLite respect them. https://sqlite.org/walformat.html describes those bytes.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from rightful.core.errors import StorageFailure
from rightful.journal.byte_locks import ByteLocks, Span
from rightful.journal.waiting import LONGEST_PAUSE, lock_timeout, locked, wait_until

_EVERYTHING = Span(0, 0)

# In the journal's file.
_CONNECTED = Span(0x4000_0002, 510)
"""SQLite's shared range. A connection that closes deletes the log only if it can lock this exclusively."""
_WAITING = Span(1 << 38)
"""Ours: shared by every connection that waits for its turn to write."""
_USING_LOG = Span(1 << 39)
"""Ours: shared by every connection that has the log open."""
_OPENING = 1 << 40
"""Ours: where the lock starts that is held while a connection opens or closes."""
_WRITING = 1 << 41
"""Ours: where the lock starts that is held throughout a write."""

# In the log's index, which is the file that ends in -shm.
_SQLITE_WRITING = Span(120, 4)
"""The bytes that SQLite locks exclusively to write, to checkpoint and to recover."""
_RECOVERY = Span(122)
"""Sharing this keeps anybody from rebuilding the index."""
_FIRST_READER = Span(123)
"""Sharing this keeps a checkpoint from changing the journal's file."""
_LAST_READER = Span(127)
"""Sharing this keeps a writer from starting the log again. SQLite's readers need the bytes between the two."""
_READERS = Span(123, 5)
_INDEX_IN_USE = Span(128)
"""A connection that opens empties the index if nobody shares this."""

_CLOSING_SECONDS = 1.0


def _signed(start: int) -> Span:
    """Return the range that this process locks from a start. Its length is the process's id, for whoever waits."""
    return Span(start, os.getpid())


class JournalLocks:
    """The locks of one connection."""

    def __init__(self, journal: Path, *, writable: bool) -> None:
        self._store = str(journal.parent)
        self._writable = writable
        self._journal = ByteLocks(journal, writable=writable)
        self._index: ByteLocks | None = None
        self._turn_began = 0.0
        self._had_long_turn = False

    def _take(self, file: ByteLocks | None, span: Span, *, exclusive: bool = False) -> None:
        if file is None or file.try_lock(span, exclusive=exclusive):
            return
        if not wait_until(partial(file.try_lock, span, exclusive=exclusive), lock_timeout()):
            raise self.timed_out()

    @contextmanager
    def opening(self) -> Iterator[None]:
        """Keep other connections from opening or closing, until this one has called `stay_connected`."""
        try:
            self._take(self._journal, _signed(_OPENING), exclusive=self._writable)
            yield
        finally:
            self._journal.unlock(_signed(_OPENING))

    def others_connected(self) -> bool:
        """Say whether another connection, in any process, is using the log."""
        return self._journal.conflict(_USING_LOG, exclusive=True) is not None

    def stay_connected(self, index: Path) -> None:
        """Keep the log and its index from being deleted or emptied while this connection is open."""
        self._index = ByteLocks(index, writable=False)
        self._take(self._index, _INDEX_IN_USE)
        self._take(self._journal, _CONNECTED)
        self._take(self._journal, _USING_LOG)

    def begin_reading(self) -> None:
        """Keep every page that a transaction which starts now could read where it is."""
        self._take(self._index, _FIRST_READER)
        self._take(self._index, _LAST_READER)

    def end_reading(self) -> None:
        if self._index:
            self._index.unlock(_READERS)

    def begin_writing(self) -> None:
        """Wait for the turn to write. After a long turn, those who are waiting go first."""
        if self._had_long_turn:
            # They only look now and then, so a busy server would always be back before them. One may be suspended.
            wait_until(lambda: not self._journal.conflict(_WAITING, exclusive=True), 2 * LONGEST_PAUSE)
        turn = _signed(_WRITING)
        if not self._journal.try_lock(turn, exclusive=self._writable):
            try:
                self._journal.try_lock(_WAITING)
                self._take(self._journal, turn, exclusive=self._writable)
            finally:
                self._journal.unlock(_WAITING)
        self._turn_began = time.monotonic()

    def forbid_recovery(self) -> None:
        """Keep a reader that sees a commit half written from taking it for a crash, until `end_writing`."""
        self._take(self._index, _RECOVERY)

    def end_writing(self) -> None:
        if self._index:
            self._index.unlock(_RECOVERY)
        self._journal.unlock(_signed(_WRITING))
        self._had_long_turn = time.monotonic() - self._turn_began > LONGEST_PAUSE

    def begin_closing(self) -> bool:
        """Keep others from opening, and let SQLite delete the log if nobody else is connected.

        Returns False if another connection is slow to open or close. The log must then be left where it is.
        """
        attempt = partial(self._journal.try_lock, _signed(_OPENING), exclusive=True)
        if not self._writable or not wait_until(attempt, _CLOSING_SECONDS):
            return False
        # To SQLite, these two would look like another process's.
        self._journal.unlock(_CONNECTED)
        if self._index:
            self._index.unlock(_INDEX_IN_USE)
        return True

    def release(self) -> None:
        """Release every lock, even if a forked child still has a copy of the descriptors."""
        for file in (self._index, self._journal):
            if file:
                file.unlock(_EVERYTHING)
        self.abandon()

    def abandon(self) -> None:
        """Close the descriptors. In a forked child, that leaves the parent's locks as they are."""
        for file in (self._index, self._journal):
            if file:
                file.close()

    def timed_out(self) -> StorageFailure:
        """Return the error for a wait that ran out, which names the process that is in the way."""
        for start in (_WRITING, _OPENING):
            if found := self._journal.conflict(Span(start), exclusive=True):
                return locked(self._store, _describe(found.span.length))
        # A program that is not Rightful, such as the sqlite3 shell, takes only SQLite's locks.
        found = self._index.conflict(_SQLITE_WRITING) if self._index else self._journal.conflict(_CONNECTED)
        if found and found.pid > 0:
            return locked(self._store, _describe(found.pid))
        return locked(self._store, "another process")


def _describe(pid: int) -> str:
    """Name a process. Its arguments are left out, since they may hold a password."""
    import psutil

    if pid == os.getpid():
        return "another thread or Ledger of this process"
    try:
        process = psutil.Process(pid)
        if process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
            return f"process {pid} ({process.name()}), which is suspended"
        return f"process {pid} ({process.name()})"
    except psutil.Error:  # It is another user's, or in another container.
        return f"process {pid}"

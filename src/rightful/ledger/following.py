"""What a process remembers of the journal between two readings, so that the second costs only what is new.

All of it is dropped once anything is erased, or the store is replaced: at the next reading, or by `forget_erased`.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar
from weakref import WeakSet

from rightful.journal.entries import Cut
from rightful.journal.journal import Journal
from rightful.ledger.session import Session

Known = TypeVar("Known")

_followers: "WeakSet[Follower[Any]]" = WeakSet()
_followers_lock = threading.Lock()


class Follower(Generic[Known]):
    """Keeps one value in step with a store's journal. Threads may share it."""

    _known: Known
    _read_up_to: Cut
    _edition: str

    def __init__(
        self,
        session: Session,
        *,
        start: Callable[[], Known],
        catch_up: Callable[[Known, Session, Cut, Cut], None] | None = None,
    ) -> None:
        """Follow a store, without reading it yet.

        Args:
            session: The store.
            start: Makes the value for an empty journal.
            catch_up: Changes the value from what it is at one cut to what it is at a later one. The first cut is
                empty if nothing is known. A value that its readers fill as they go needs none.
        """
        self.session = session
        self._start = start
        self._catch_up = catch_up
        self._lock = threading.Lock()
        self._forget()
        with _followers_lock:
            _followers.add(self)

    @contextmanager
    def reading(self) -> Iterator[Known]:
        """Give the value for the present journal. Meanwhile, the journal is read as of then, and other threads wait."""
        journal = self.session.journal()
        # The lock is taken first, so that no thread reads an older state of the journal than the last one did.
        with self._lock, journal.reading():
            present = journal.cut()
            if present != self._read_up_to:
                self._forget_if_gone(journal)
                self._advance(journal, present)
            yield self._known

    def forget_erased(self) -> None:
        """Drop the value if something has been erased since it was read, or the store was replaced."""
        # A thread that holds the lock has just done this, or is about to. A later call sees what that one missed.
        if self._read_up_to and self._lock.acquire(blocking=False):
            try:
                self._forget_if_gone(self.session.journal())
            finally:
                self._lock.release()

    def _advance(self, journal: Journal, present: Cut) -> None:
        try:
            if self._catch_up:
                self._catch_up(self._known, self.session, self._read_up_to, present)
            self._edition = journal.edition()
        except BaseException:
            self._forget()  # Or else what was taken in before the failure would be taken in again.
            raise
        self._read_up_to = present

    def _forget_if_gone(self, journal: Journal) -> None:
        if journal.edition() != self._edition or not journal.holds(self._read_up_to):
            self._forget()

    def _forget(self) -> None:
        self._known = self._start()
        self._read_up_to = Cut()
        self._edition = ""


def forget_erased(session: Session) -> None:
    """Have every follower of a session drop what is no longer in the store, without waiting for its next reading."""
    with _followers_lock:
        followers = [follower for follower in _followers if follower.session is session]
    for follower in followers:
        follower.forget_erased()

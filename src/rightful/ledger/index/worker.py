"""The process that opens the index. A query cannot be interrupted and can crash, so it runs where it can be ended.

The worker has the embedded index open only while it holds the lock. It keeps both between queries that follow each
other closely, and gives them up when it is idle or when another worker waits.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

import pyoxigraph as ox

from rightful.core.errors import RightfulError, StorageFailure
from rightful.core.subprocess_runner import NEVER, Deadline, Parent, TimedOut, serve
from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.ledger.index.embedded import EmbeddedIndex
from rightful.ledger.index.evaluation import progress_to, query_embedded, query_server
from rightful.ledger.index.journal_watch import JournalWatch
from rightful.ledger.index.lock import POLL_SECONDS, IndexLock
from rightful.ledger.index.messages import Answer, Request, Setup, Waiting, out_of_memory
from rightful.ledger.index.partial import PartialIndex

_IDLE_SECONDS = 1.0
_WARMING_SECONDS = 0.5
_DAMAGE = (OSError, RuntimeError)
"""What Oxigraph raises when its files are damaged."""


class _TurnIsOver(Exception):
    """Ends a turn at warming the index."""


class Worker:
    """Answers one caller's requests about one store, one at a time."""

    def __init__(self, caller: Parent, *, location: Location, folder: Path) -> None:
        self._caller = caller
        self._location = location
        self._journal = JournalWatch(location)
        self._index = EmbeddedIndex(folder)
        self._partial = PartialIndex(folder)
        self._lock = IndexLock(folder)
        self._caught_up: ox.Store | None = None
        """The open index, if it has caught up with what the journal had when that was last opened."""
        self._is_partial = False
        """Whether that is the partial index."""
        self._answered_at = 0.0
        self._polled_at = 0.0

    def run(self) -> None:
        """Answer requests until the caller ends this process."""
        while True:
            self._release_if_due()
            if self._caught_up is None:
                self._journal.close()
            deadline = Deadline(POLL_SECONDS) if self._lock.held else NEVER
            try:
                request = self._caller.receive(deadline)
            except TimedOut:
                continue
            self._caller.send(self._reply_to(request))
            self._answered_at = time.monotonic()

    def _release_if_due(self) -> None:
        """Close the index and release its lock, if this worker is idle or another waits."""
        now = time.monotonic()
        if not self._lock.held or now - self._polled_at < POLL_SECONDS:
            return
        self._polled_at = now
        if now - self._answered_at > _IDLE_SECONDS or self._lock.is_awaited():
            self._caught_up = None
            self._index.close()
            self._partial.close()
            self._lock.release()

    def _reply_to(self, request: Request) -> Answer | RightfulError:
        try:
            return self._answer(request)
        except RightfulError as error:
            # The copy has no traceback, which would keep the index open, and only fields that are sure to be picklable.
            fields = {name: value for name, value in error.fields.items() if isinstance(value, str | int)}
            return type(error)(error.code, error.message, **fields)
        except _DAMAGE as error:
            return StorageFailure("index", f"The index in {self._location.folder} failed: {error}")

    def _answer(self, request: Request) -> Answer:
        is_plain = not (
            request.discard or request.server or request.suspect_damage or request.joined or request.warming
        )
        suffices = self._partial.answers(request.reads) if self._is_partial else self._index.is_in_time(request.now)
        if is_plain and suffices and self._caught_up is not None and self._journal.unchanged():
            with suppress(*_DAMAGE):
                return query_embedded(self._caught_up, request, self._caller)

        self._caught_up = None
        journal = self._journal.open()
        if request.discard:
            self._discard(journal, request)
            return Answer()
        if request.server:
            return query_server(journal, request, self._caller)
        if request.warming:
            return Answer(boolean=self._warm(journal, request))
        return self._query_with_repair(journal, request)

    def _hold_lock(self, wait: float | None) -> None:
        if self._lock.held:
            return
        if wait is not None:
            wait = max(wait, _IDLE_SECONDS)  # An idle holder needs a moment to let go.
        self._lock.acquire(Deadline(wait))

    def _discard(self, journal: Journal, request: Request) -> None:
        """Delete the embedded index, and the store's graphs in the request's server."""
        self._hold_lock(request.wait)
        self._delete()
        if request.server:
            from rightful.ledger.index.remote import RemoteIndex
            from rightful.ledger.index.sparql_client import SparqlClient

            RemoteIndex(SparqlClient(request.server), journal).discard()

    def _delete(self) -> None:
        self._caught_up = None
        self._index.delete()
        self._partial.delete()

    def _warm(self, journal: Journal, request: Request) -> bool:
        """Take a turn at catching up whichever index there is, and return whether it is done. None is made."""
        self._hold_lock(request.wait)
        turn = Deadline(_WARMING_SECONDS)

        def pause() -> None:
            if not turn.remaining() or self._lock.is_awaited():
                raise _TurnIsOver

        try:
            if self._index.lacking(journal) is not None:
                self._index.current(journal, progress_to(self._caller), request.now, pause)
                self._partial.delete()
            elif self._partial.exists():
                self._partial.keep_up(journal, pause)
        except _TurnIsOver:
            return False
        return True

    def _query_with_repair(self, journal: Journal, request: Request) -> Answer:
        """Query the embedded index. If it proves to be damaged, build it again from the journal, once."""
        self._hold_lock(request.wait)
        if request.suspect_damage:
            self._partial.delete()
            if not self._index.start_again_once(journal):
                raise out_of_memory()
        # Leaving the block drops the traceback, and with it the last reference to the damaged store.
        with suppress(*_DAMAGE):
            return self._catch_up_and_query(journal, request)
        self._delete()
        return self._catch_up_and_query(journal, request)

    def _catch_up_and_query(self, journal: Journal, request: Request) -> Answer:
        self._caller.send(Waiting())
        self._caught_up = self._catch_up(journal, request)
        if not request.joined:
            return query_embedded(self._caught_up, request, self._caller)
        with self._index.joined(request.joined) as copy:
            return query_embedded(ox.Store.read_only(str(copy)), request, self._caller)

    def _catch_up(self, journal: Journal, request: Request) -> ox.Store:
        """Bring up to date the index that can answer a query with the least work, and return it."""
        progress = progress_to(self._caller)
        if request.reads and not request.joined and not self._index.is_nearly_current(journal):
            store = self._partial.current(journal, request.reads, progress)
            if store is not None:
                self._is_partial = True
                return store
        self._partial.delete()  # The full index takes its place.
        self._is_partial = False
        return self._index.current(journal, progress, request.now)


def main(caller: Parent) -> None:
    """Serve the store that the caller names in its first message."""
    os.umask(0o077)  # The index holds all that the journal does.
    setup: Setup = caller.receive()
    try:
        Worker(caller, location=Location.of(setup.store), folder=setup.folder).run()
    except Exception as error:
        raise StorageFailure("index", f"The index failed: {error!r}") from error


if __name__ == "__main__":
    serve(main)

"""Keeping a server's index up with the journal between queries, so that the next one need not wait.

Only an index that somebody's query has made is kept up, and only with what it holds: a store that nobody queries gets
no index and no worker. The work is done in short turns by the worker, which yields the processor. While entries keep
coming, it rests ten times as long as it has worked.
"""

import threading
import time
from contextlib import suppress

from rightful.core.errors import RightfulError
from rightful.journal.entries import Cut
from rightful.ledger.index.embedded import FOLDER
from rightful.ledger.index.messages import Request
from rightful.ledger.index.server import Server
from rightful.ledger.session import Session

_CHECK_SECONDS = 2.0
_REST_FOR_WORK = 10


class Warmer:
    """Keeps one store's index warm, on a thread of its own."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._stopped = threading.Event()
        self._reached: Cut | None = None

    def start(self) -> None:
        threading.Thread(target=self._run, name="index-warmer", daemon=True).start()

    def stop(self) -> None:
        """Take no more turns. One that is under way ends when the index is stopped."""
        self._stopped.set()

    def _run(self) -> None:
        rest = _CHECK_SECONDS
        while not self._stopped.wait(rest):
            rest = _CHECK_SECONDS
            with suppress(RightfulError):  # The index is busy, or else the next real query will say what is wrong.
                rest = self.take_turn()

    def take_turn(self) -> float:
        """Have the worker write some of the new entries to the index, and return the seconds until the next turn."""
        session = self._session
        server = Server.of(session.index_url)
        if not server and not (session.folder / FOLDER).is_dir():
            return _CHECK_SECONDS
        cut = session.journal().cut()
        if cut == self._reached:
            return _CHECK_SECONDS

        started = time.monotonic()
        request = Request(text="ASK {}", prefixes={}, terms={}, now=session.now(), server=server, wait=0, warming=True)
        is_done = session.index.ask(request, timeout=None).boolean
        if is_done:
            self._reached = cut
        if session.journal().cut() != cut:
            return _CHECK_SECONDS + _REST_FOR_WORK * (time.monotonic() - started)
        return _CHECK_SECONDS if is_done else _CHECK_SECONDS / 10

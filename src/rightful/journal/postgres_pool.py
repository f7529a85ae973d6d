"""A process's connections to one PostgreSQL database. There are never more than `SIZE`, however many threads ask.

A thread connects for itself, so a wrong password or a server that is down is an error at once, with its cause, and
no thread runs in the background of a process that may fork. psycopg's own pool does neither.
"""

import os
import re
import socket
import threading
import weakref
from collections import deque
from contextlib import suppress
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Dumper, Loader
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import Format, TransactionStatus

from rightful.core import forks
from rightful.journal.location import Location
from rightful.journal.waiting import lock_timeout, locked

SIZE = 8

_TEXT = psycopg.postgres.types["text"].oid
# Every query is a lookup by an index. A plan made while a table was small would otherwise go on scanning it.
_SETTINGS = """
SET search_path = rightful; SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
SET enable_bitmapscan = off; SET jit = off; SET lock_timeout = {milliseconds};
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""


class _TextOut(Dumper):
    """PostgreSQL's text cannot hold NUL. This escape keeps the order of texts."""

    oid = _TEXT

    def dump(self, text: str) -> bytes:
        return text.encode().replace(b"\1", b"\1\2").replace(b"\0", b"\1\1")


class _TextIn(Loader):
    format = Format.BINARY

    def load(self, data: Buffer) -> str:
        return re.sub(b"\1([\1\2])", lambda escape: bytes([escape[1][0] - 1]), bytes(data)).decode()


class Connection(psycopg.Connection[Any]):
    """A connection that is set up for the journal."""

    stream: int | None = None
    """The stream that it has claimed for its writes, until it closes."""
    abandoned = False

    @classmethod
    def open(cls, location: Location) -> "Connection":
        settings: dict[str, Any] = {
            "connect_timeout": 10,
            "keepalives_idle": 20,
            "keepalives_interval": 5,
            "tcp_user_timeout": 60_000,
            # Whoever waits for this connection's locks is told its name.
            "fallback_application_name": f"rightful {os.getpid()} on {socket.gethostname()}",
        }
        settings |= conninfo_to_dict(location.setting)
        settings["client_encoding"] = "UTF8"
        with forks.postponed():
            connection = cls.connect(**settings, autocommit=True, cursor_factory=psycopg.RawCursor, prepare_threshold=1)
            forks.register(connection)
        try:
            connection.adapters.register_dumper(str, _TextOut)
            connection.adapters.register_loader(_TEXT, _TextIn)
            milliseconds = max(1, round(lock_timeout() * 1000))
            connection.execute(_SETTINGS.format(milliseconds=milliseconds).encode(), prepare=False)
        except BaseException:
            connection.close()
            raise
        return connection

    def abandon(self) -> None:
        """Give up the child's copy of the socket, or the session and its locks would outlive a parent that is killed.

        Closing the connection would end the parent's session. The descriptor stays taken, since libpq still has it.
        """
        if self.abandoned:
            return
        self.abandoned = True
        with suppress(psycopg.Error), open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self.fileno(), inheritable=False)


class Pool:
    """Lends connections in the order in which threads ask, so that a busy thread cannot starve the others."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._idle: list[Connection] = []
        self._start()
        forks.register(self)
        weakref.finalize(self, _close_all, self._idle)

    def _start(self) -> None:
        self._mutex = threading.RLock()  # The collector may end a transaction, and so give back, at any time.
        self._free = SIZE
        self._waiting: deque[threading.Event] = deque()

    def abandon(self) -> None:
        self._idle.clear()
        self._start()

    def borrow(self) -> Connection:
        """Return a connection, which the caller must `give_back`. If all are lent, wait for one."""
        forks.notice_fork()
        self._wait_for_turn()
        try:
            with suppress(IndexError):
                return self._idle.pop()
            return Connection.open(self._location)
        except BaseException:
            self._pass_turn()
            raise

    def give_back(self, connection: Connection) -> None:
        """Take a connection back. One that is broken is closed, with the idle ones, which have most likely gone too."""
        if connection.abandoned:
            return
        try:
            if connection.pgconn.transaction_status == TransactionStatus.IDLE:
                self._idle.append(connection)
            else:
                connection.close()
                _close_all(self._idle)
        finally:
            self._pass_turn()

    def _wait_for_turn(self) -> None:
        with self._mutex:
            if self._free:
                self._free -= 1
                return
            turn = threading.Event()
            self._waiting.append(turn)
        try:
            if not turn.wait(lock_timeout()):
                raise locked(self._location.name, f"other threads of this process, which have all {SIZE} connections")
        except BaseException:
            with self._mutex:
                granted = turn.is_set()
                if not granted:
                    self._waiting.remove(turn)
            if granted:
                self._pass_turn()
            raise

    def _pass_turn(self) -> None:
        with self._mutex:
            if self._waiting:
                self._waiting.popleft().set()
            else:
                self._free += 1


def _close_all(connections: list[Connection]) -> None:
    forks.notice_fork()
    with suppress(IndexError):  # Other threads may be taking them too.
        while True:
            connections.pop().close()


_pools: weakref.WeakValueDictionary[str, Pool] = weakref.WeakValueDictionary()
_finding_pool = threading.Lock()


def pool_for(location: Location) -> Pool:
    """Return the pool of a database. Its connections close once nobody refers to it."""
    with forks.postponed(), _finding_pool:
        pool = _pools.get(location.setting)
        if pool is None:
            pool = _pools[location.setting] = Pool(location)
        return pool

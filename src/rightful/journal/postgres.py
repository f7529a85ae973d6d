"""The journal in PostgreSQL. Each connection writes a stream of its own, and waits only for the subjects it needs.

A journal borrows a connection from its process's pool for one transaction, or for one statement outside any.
"""

import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from rightful.core import forks
from rightful.core.errors import BadInput, StorageFailure
from rightful.journal.entries import Subject
from rightful.journal.journal import FORMAT, SCRUB_SECONDS, Journal, Placed, RolledBack, new_meta
from rightful.journal.location import Location
from rightful.journal.postgres_pool import Connection, Pool, pool_for
from rightful.journal.waiting import locked

SETTLE_SECONDS = 15.0
_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
# A writer that freezes must not keep its subjects for ever.
_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '60s'"
# The server does not say whose lock a statement gave up on. It is that of the oldest transaction which has locked
# subjects for writing and is not waiting itself.
_HOLDER = """
SELECT pid, application_name, state FROM pg_stat_activity JOIN pg_locks USING (pid)
WHERE datname = current_database() AND relation = to_regclass('rightful.subjects') AND mode <> 'AccessShareLock'
    AND granted AND pid <> pg_backend_pid() AND cardinality(pg_blocking_pids(pid)) = 0
ORDER BY xact_start LIMIT 1
"""


@lru_cache
def _numbered(sql: str) -> str:
    return sql.replace("?", "$")


def _fetched(cursor: "psycopg.Cursor[Any]") -> list[Any]:
    return [] if cursor.rownumber is None else cursor.fetchall()


def _lock_holder(connection: Connection) -> str:
    """Say which session holds the lock that a statement on this connection gave up on."""
    with suppress(psycopg.Error):
        for session, client, state in connection.execute(_HOLDER):
            return f"the server's session {session} ({client or 'an unnamed client'}, {state or 'of another role'})"
    return "another session of the server"


class PostgresJournal(Journal):
    _GROUP = "hashtextextended(grp, 0) = hashtextextended(?2, 0) AND grp = ?2"
    _SLOT = "hashtextextended(slot, 0) = hashtextextended(?3, 0) AND slot = ?3"

    @staticmethod
    def public_name(url: str) -> str:
        try:
            parts = conninfo_to_dict(url)
        except (psycopg.Error, ValueError):  # Its message may quote the password.
            parts = {"host": "@"}
        if any("@" in str(parts.get(name, "")) for name in ("host", "port", "dbname")):
            message = "Write the store as postgresql://USER@HOST:PORT/DATABASE, and percent-encode any @, / or space."
            raise BadInput("bad-store", message)
        port = f":{parts['port']}" if "port" in parts else ""
        return f"postgresql://{parts.get('host', '')}{port}/{parts.get('dbname', parts.get('user', ''))}"

    def __init__(self, location: Location, *, create: bool = False, copying: bool = False) -> None:
        self.location = location
        self._pool: Pool | None = pool_for(location)
        self._held: Connection | None = None
        """The connection of the transaction that is open."""
        self._last: Placed | None = None
        with self._failures():
            if not self._exists():
                if not (create or copying):
                    raise self._missing()
                self._initialise(copying)
            if not copying and self._rows("SELECT FROM meta WHERE name = 'copying'"):
                message = f"The copy to {location.name} is not finished. If it has stopped, run `rightful copy` again."
                raise StorageFailure("unfinished-copy", message)
            stated = dict(self._rows("SELECT name, value FROM meta WHERE name = 'format'")).get("format")
            self._start(int(stated) if isinstance(stated, bytes) and stated.isdigit() and len(stated) < 9 else 0)
            location.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _exists(self) -> bool:
        return bool(self._rows("SELECT FROM pg_tables WHERE schemaname = 'rightful' AND tablename = 'meta'"))

    def _initialise(self, copying: bool) -> None:
        if self._rows("SELECT current_setting('server_encoding')")[0][0] not in ("UTF8", "SQL_ASCII"):
            raise BadInput("bad-store", f"The database {self.location.name} must have the encoding UTF8.")
        with self.writing():
            self._rows("SELECT FROM pg_advisory_xact_lock(hashtext('rightful'), 0)")
            if not self._exists():
                self._execute(Path(__file__).with_suffix(".sql").read_text("utf-8"))
                self._write("INSERT INTO meta VALUES (?1, ?2)", [*new_meta(), ("format", b"%d" % FORMAT)])
                if copying:
                    self._write("INSERT INTO meta VALUES (?1, ?2)", [("copying", b"")])

    def close(self) -> None:
        self._pool = None

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.Error, OSError) as error:
            kind = RolledBack if isinstance(error, psycopg.errors.DeadlockDetected) else StorageFailure
            said = " ".join(str(error).split("\nCONTEXT:")[0].split())
            raise kind("storage", f"The store in {self.location.name} failed: {said}") from error

    @property
    def in_transaction(self) -> bool:
        forks.notice_fork()
        return self._held is not None and not self._held.abandoned

    @property
    def _connection(self) -> Connection:
        assert self._held
        return self._held

    @contextmanager
    def _borrowed(self, sql: str, values: Sequence[Any] | None = None) -> Iterator["psycopg.Cursor[Any]"]:
        """Borrow a connection, and run a first statement on it.

        Nothing can be half done by then, so if the connection has been lost while it was idle, another takes its place.
        """
        pool = self._pool
        if pool is None:
            raise StorageFailure("storage", f"The store in {self.location.name} has been closed.")
        for is_last_try in (False, True):
            with self._failures():
                connection = pool.borrow()
            try:
                try:
                    cursor = self._run(connection, sql, values)
                except StorageFailure:
                    if is_last_try or not connection.closed:
                        raise
                    continue
                yield cursor
                return
            except StorageFailure as error:
                if isinstance(error.__cause__, psycopg.errors.LockNotAvailable):
                    raise locked(self.location.name, _lock_holder(connection)) from None
                raise
            finally:
                pool.give_back(connection)

    def _run(self, connection: Connection, sql: str, values: Sequence[Any] | None = None) -> "psycopg.Cursor[Any]":
        options: Any = {"prepare": False} if values is None else {"binary": True}
        with self._failures():
            return connection.execute(sql, values, **options)

    def _execute(self, sql: str, values: Sequence[Any] | None = None) -> list[Any]:
        """Run a statement, in the transaction that is open or else on its own, and return its rows."""
        if self.in_transaction:
            return _fetched(self._run(self._connection, sql, values))
        with self._borrowed(sql, values) as cursor:
            return _fetched(cursor)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self.in_transaction:
            yield
            return
        with self._borrowed(begin) as cursor:
            connection = cursor.connection
            assert isinstance(connection, Connection)
            self._held = connection
            self._last = None
            try:
                yield
                answered = self._commit(connection)
            except BaseException:
                with suppress(psycopg.Error):  # The pool closes a connection that is not idle.
                    connection.rollback()
                raise
            finally:
                self._held = None
        if not answered and self._last:
            self._settle(self._last)

    def _commit(self, connection: Connection) -> bool:
        """Commit, and return False if the connection was lost before the server said whether an append had."""
        forks.notice_fork()
        if connection.abandoned:
            message = f"The process forked in the middle of a transaction on {self.location.name}."
            raise StorageFailure("forked", f"{message} Only the parent can end it.")
        if connection.info.transaction_status == TransactionStatus.INERROR:
            raise StorageFailure("storage", f"A transaction on {self.location.name} failed. Nothing was written.")
        try:
            self._run(connection, "COMMIT")
        except StorageFailure:
            if self._last is None or not connection.closed:
                raise
            return False
        return True

    def _settle(self, last: Placed) -> None:
        """The answer to COMMIT was lost. The run is a digest of the command and its id, so look for that."""
        position, _, _, digest, draft = last
        deadline = time.monotonic() + SETTLE_SECONDS
        while time.monotonic() < deadline:
            with suppress(StorageFailure):
                # Until the old transaction has ended, one way or the other, a missing entry proves nothing.
                if not self._rows("SELECT FROM pg_stat_activity WHERE backend_xid::text = ?1", self._transaction_id):
                    entry = self.entry(draft.header.transaction)
                    break
            time.sleep(0.2)
        else:
            message = f"The connection to {self.location.name} was lost during a commit, which may have taken effect."
            raise StorageFailure("unknown-commit", f"{message} Run it again: an event is never stored twice.")
        if entry is None or (entry.position, entry.hash) != (position, digest):
            raise RolledBack("storage", f"The connection to {self.location.name} was lost. Nothing was written.")

    def instance(self) -> tuple[object, ...]:
        return self.identity, *self._rows("SELECT system_identifier FROM pg_control_system()")[0]

    def reading(self) -> AbstractContextManager[None]:
        return self._transaction(_READ)

    def writing(self) -> AbstractContextManager[None]:
        return self._transaction(_WRITE)

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        return self._execute(_numbered(sql), values)

    def _scan(self, sql: str) -> Iterator[Any]:
        with self._failures(), self._connection.cursor(f"scan{time.monotonic_ns()}", binary=True) as cursor:
            cursor.itersize = 5000
            yield from cursor.execute(sql)

    def _write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if len(rows) == 1:
            self._run(self._connection, _numbered(sql), rows[0])
        elif rows:
            with self._failures():
                self._connection.cursor().executemany(_numbered(sql), rows)

    def hold(self, subjects: Iterable[Subject], written: Collection[int]) -> bool:
        rows = sorted((each.name, each.key, each.secret, each.version, each.key in written) for each in subjects)
        return not rows or self._rows("SELECT hold(?1, ?2, ?3, ?4, ?5)", *map(list, zip(*rows, strict=True)))[0][0]

    def hold_all(self) -> None:
        """Every writer locks rows of `subjects` before it writes. Its holder may think for long between statements."""
        self._execute("LOCK subjects IN EXCLUSIVE MODE; SET LOCAL idle_in_transaction_session_timeout = '1h'")

    def _rewrite(self) -> bool:
        """VACUUM FULL keeps the rows that any open snapshot could see, so wait for those that are older than now."""
        now, deadline = self._rows("SELECT xid(pg_current_xact_id())::text")[0][0], time.monotonic() + SCRUB_SECONDS
        older = (
            "SELECT FROM pg_stat_activity WHERE datname = current_database() AND age(backend_xmin) >= age(?1::xid) "
            "AND backend_type IS DISTINCT FROM 'autovacuum worker'"
        )
        while self._rows(older, now):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        files = "SELECT pg_relation_filenode(name)::text FROM unnest('{entries,subjects,live}'::regclass[]) AS name"
        before = set(self._rows(files))
        self._execute("VACUUM FULL entries, subjects, live")
        if before & set(self._rows(files)):  # Anybody else gets only a warning.
            message = f"Only the owner of the tables in {self.location.name} can rewrite them. Connect as that role."
            raise StorageFailure("storage", message)
        return True

    def _reserve(self, count: int) -> tuple[int, int]:
        connection = self._connection
        if connection.stream is None:
            connection.stream = self._rows("SELECT claim_stream()")[0][0]
        return connection.stream, self._rows("SELECT reserve(?1)", count)[0][0]

    def insert(self, placed: Sequence[Placed]) -> None:
        super().insert(placed)
        if placed:
            self._last = placed[-1]
            self._transaction_id = self._rows("SELECT xid(pg_current_xact_id())::text")[0][0]

    def adopt(self, identity: str, last: int) -> None:
        self._rows("SELECT FROM pg_advisory_xact_lock(hashtext('rightful'), 0)")
        super().adopt(identity, last)
        self._execute("DELETE FROM meta WHERE name = 'copying'")
        self._rows("SELECT setval('positions', ?1)", last + 1)

    def _rest_on(self, grounds: Sequence[tuple[int, bytes]]) -> None:
        """In one statement, since an entry has a dozen."""
        pairs = "unnest(?1::bigint[], ?2::bytea[]) AS given (dependant, run)"
        if grounds:
            sql = f"INSERT INTO grounds SELECT position, dependant FROM {pairs} JOIN entries USING (run)"
            self._execute(_numbered(sql), [list(column) for column in zip(*grounds, strict=True)])

"""The engine for PostgreSQL. Each connection writes a stream of its own, and waits only for the subjects it needs.

An engine borrows a connection from its process's pool for one transaction, or for one statement outside any.
"""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from psycopg.pq import TransactionStatus

from rightful.core import forks
from rightful.core.errors import BadInput, StorageFailure
from rightful.journal.engine import SCRUB_SECONDS, Definition, Dialect, RolledBack, has_entry, no_store, unknown_commit
from rightful.journal.entries import Placed, Subject
from rightful.journal.location import Location
from rightful.journal.meta import FORMAT, INSERT_META, new_meta, read_meta
from rightful.journal.postgres_pool import Connection, Pool, pool_for
from rightful.journal.waiting import locked

SETTLE_SECONDS = 15.0
"""How long to look for the outcome of a commit whose answer was lost."""
_SCANNED_AT_ONCE = 5000

# A group's or a slot's name may be too long for an index, so the index is of their hashes.
_LISTABLE = "(left(grp, 6) = '[\"mem:' AND right(grp, 1) = ']' OR left(grp, 10) = 'withdrawn/')"
"""The rows of the index `live_listable`. A group's name may be too long for a B-tree, so it holds just their starts."""
_DIALECT = Dialect(
    group_matches="hashtextextended(grp, 0) = hashtextextended(?2, 0) AND grp = ?2",
    slot_matches="hashtextextended(slot, 0) = hashtextextended(?3, 0) AND slot = ?3",
    replace_slot=None,
    json_integers="SELECT json_array_elements_text(?1::text::json)::bigint",
    groups_starting=(
        f"SELECT grp, slot, record FROM live WHERE subject = ?1 AND {_LISTABLE} "
        "AND left(grp, 10) = left(?2, 10) AND grp >= ?2 AND grp < ?3 ORDER BY grp, slot"
    ),
    columns=(
        "SELECT table_name::text, column_name::text FROM information_schema.columns "
        "WHERE table_schema = 'rightful' ORDER BY ordinal_position"
    ),
    body_guard=(
        "SELECT 'ALTER TABLE entries DISABLE TRIGGER erase_only', 'ALTER TABLE entries ENABLE TRIGGER erase_only' "
        "FROM pg_trigger WHERE tgname = 'erase_only' AND tgrelid = 'entries'::regclass"
    ),
)
_LOCK_STORE = "SELECT FROM pg_advisory_xact_lock(hashtext('rightful'), 0)"
_TRANSACTION_ID = "SELECT xid(pg_current_xact_id())::text"
_INSERT_GROUNDS = (
    "INSERT INTO grounds SELECT position, dependant "
    "FROM unnest(?1::bigint[], ?2::bytea[]) AS given (dependant, run) JOIN entries USING (run)"
)
_OLDER_SNAPSHOTS = (
    "SELECT FROM pg_stat_activity WHERE datname = current_database() AND age(backend_xmin) >= age(?1::xid) "
    "AND backend_type IS DISTINCT FROM 'autovacuum worker'"
)
_TABLE_FILES = "SELECT pg_relation_filenode(name)::text FROM unnest('{entries,subjects,live}'::regclass[]) AS name"
_LATER_INDEXES = {
    "live_due": "(grp) WHERE substr(grp, 1, 8) = 'all/due/'",
    "live_listable": f"(subject, left(grp, 10)) WHERE {_LISTABLE}",
}
"""The indexes of `live` that a store of release 0.1.0 lacks."""
_INDEXES_TO_ADD = (
    "SELECT name FROM pg_class, unnest(?1::text[]) AS name "
    "WHERE oid = 'rightful.live'::regclass AND to_regclass('rightful.' || name) IS NULL "
    "AND pg_has_role(relowner, 'USAGE') AND current_setting('transaction_read_only') = 'off'"
)
# Writers queue behind a statement that waits for this lock, so it gives up soon.
_ADD_INDEX = "SET LOCAL lock_timeout = '200ms'; CREATE INDEX IF NOT EXISTS {} ON live {}"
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


class _Write(NamedTuple):
    """The last entry that a transaction of the server wrote, and the server's id for that transaction."""

    entry: Placed
    transaction_id: str


@lru_cache
def _numbered(sql: str) -> str:
    """Spell a statement's parameters as PostgreSQL does."""
    return sql.replace("?", "$")


def _fetched(cursor: "psycopg.Cursor[Any]") -> list[Any]:
    """Return the rows of a statement. One that is not a query has none."""
    if cursor.rownumber is None:
        return []
    return cursor.fetchall()


def _lock_holder(connection: Connection) -> str:
    """Say which session holds the lock that a statement on this connection gave up on."""
    with suppress(psycopg.Error):
        for session, client, state in connection.execute(_HOLDER):
            return f"the server's session {session} ({client or 'an unnamed client'}, {state or 'of another role'})"
    return "another session of the server"


class PostgresEngine:
    """The `Engine` for a PostgreSQL database."""

    dialect = _DIALECT
    has_one_writer = False

    def __init__(self, location: Location, *, create: bool = False, copying: bool = False) -> None:
        self.location = location
        self._pool: Pool | None = pool_for(location)
        self._held: Connection | None = None
        """The connection of the transaction that is open."""
        self._last_write: _Write | None = None
        with self._failures():
            if not self._exists():
                if not (create or copying):
                    raise no_store(location)
                self._initialise(copying)
            if not copying and self.rows("SELECT FROM meta WHERE name = 'copying'"):
                message = f"The copy to {location.name} is not finished. If it has stopped, run `rightful copy` again."
                raise StorageFailure("unfinished-copy", message)
            self.identity, self.packer = read_meta(self, self._format())
            self._add_later_indexes()
            location.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    # Opening

    def _exists(self) -> bool:
        return bool(self.rows("SELECT FROM pg_tables WHERE schemaname = 'rightful' AND tablename = 'meta'"))

    def _initialise(self, copying: bool) -> None:
        """Make the tables, unless another process is first."""
        if self._value("SELECT current_setting('server_encoding')") not in ("UTF8", "SQL_ASCII"):
            raise BadInput("bad-store", f"The database {self.location.name} must have the encoding UTF8.")
        with self.writing():
            self.rows(_LOCK_STORE)
            if self._exists():
                return
            self._execute(Path(__file__).with_suffix(".sql").read_text("utf-8"))
            self.write(INSERT_META, [*new_meta(), ("format", b"%d" % FORMAT)])
            if copying:
                self.write(INSERT_META, [("copying", b"")])

    def _add_later_indexes(self) -> None:
        """Give a store of release 0.1.0 the indexes that it lacks, if this role owns the table and nobody is writing.

        Without them it is only slower. So a refusal is no error, and the next to open the store tries again.
        """
        for (name,) in self.rows(_INDEXES_TO_ADD, list(_LATER_INDEXES)):
            with suppress(StorageFailure), self.writing():
                self._execute(_ADD_INDEX.format(name, _LATER_INDEXES[name]))

    def _format(self) -> int:
        """Read the store's format, or return 0 if that is missing or is not a number."""
        meta = dict(self.rows("SELECT name, value FROM meta WHERE name = 'format'"))
        stated = meta.get("format")
        if isinstance(stated, bytes) and stated.isdigit() and len(stated) < 9:
            return int(stated)
        return 0

    def close(self) -> None:
        self._pool = None

    def instance(self) -> tuple[object, ...]:
        return self.identity, self._value("SELECT system_identifier FROM pg_control_system()")

    def size(self) -> int:
        tables = "ARRAY['entries', 'subjects', 'live', 'grounds', 'listed', 'streams', 'meta']"
        return int(self._value(f"SELECT sum(pg_total_relation_size(name::regclass)) FROM unnest({tables}) AS name"))

    # Connections

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """Raise the errors of psycopg and of the system as the store's."""
        try:
            yield
        except (psycopg.Error, OSError) as error:
            without_context = str(error).partition("\nCONTEXT:")[0]
            message = f"The store in {self.location.name} failed: {' '.join(without_context.split())}"
            if isinstance(error, psycopg.errors.DeadlockDetected):
                raise RolledBack("storage", message) from error
            raise StorageFailure("storage", message) from error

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
        """Run SQL on a connection. Without values it may be several statements, which cannot be prepared."""
        with self._failures():
            if values is None:
                return connection.execute(sql, prepare=False)
            return connection.execute(sql, values, binary=True)

    def _execute(self, sql: str, values: Sequence[Any] | None = None) -> list[Any]:
        """Run a statement, in the transaction that is open or else on its own, and return its rows."""
        if self.in_transaction:
            return _fetched(self._run(self._connection, sql, values))
        with self._borrowed(sql, values) as cursor:
            return _fetched(cursor)

    # Transactions

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        """Open a transaction with a statement, unless one is open, and commit it unless there is an error."""
        if self.in_transaction:
            yield
            return
        with self._borrowed(begin) as cursor:
            connection = cursor.connection
            assert isinstance(connection, Connection)
            self._held = connection
            self._last_write = None
            try:
                yield
                answered = self._commit(connection)
            except BaseException:
                with suppress(psycopg.Error):  # The pool closes a connection that is not idle.
                    connection.rollback()
                raise
            finally:
                self._held = None
        if not answered and self._last_write:
            self._settle(self._last_write)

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
            if self._last_write is None or not connection.closed:
                raise
            return False
        return True

    def _settle(self, write: _Write) -> None:
        """Find out whether a commit whose answer was lost took effect, by looking for its last entry.

        Raises:
            RolledBack: It did not.
            StorageFailure: The server could not tell in time.
        """
        deadline = time.monotonic() + SETTLE_SECONDS
        while time.monotonic() < deadline:
            with suppress(StorageFailure):
                # Until the old transaction has ended, one way or the other, a missing entry proves nothing.
                if not self.rows("SELECT FROM pg_stat_activity WHERE backend_xid::text = ?1", write.transaction_id):
                    is_stored = has_entry(self, write.entry)
                    break
            time.sleep(0.2)
        else:
            raise unknown_commit(f"The connection to {self.location.name} was lost")
        if not is_stored:
            raise RolledBack("storage", f"The connection to {self.location.name} was lost. Nothing was written.")

    def reading(self) -> AbstractContextManager[None]:
        return self._transaction(_READ)

    def writing(self) -> AbstractContextManager[None]:
        return self._transaction(_WRITE)

    def revision(self) -> object:
        """Return what equals nothing else, since others may commit at any moment."""
        return object()

    def hold(self, subjects: Iterable[Subject], written: Collection[int]) -> bool:
        # All writers lock subjects in the order of their names, which keeps deadlocks rare.
        ordered = sorted(subjects, key=lambda subject: subject.name)
        if not ordered:
            return True
        unmoved: bool = self._value(
            "SELECT hold(?1, ?2, ?3, ?4, ?5)",
            [subject.name for subject in ordered],
            [subject.key for subject in ordered],
            [subject.secret for subject in ordered],
            [subject.version for subject in ordered],
            [subject.key in written for subject in ordered],
        )
        return unmoved

    def hold_all(self) -> None:
        # Every writer locks rows of `subjects` before it writes. The holder may think for long between statements.
        self._execute("LOCK subjects IN EXCLUSIVE MODE; SET LOCAL idle_in_transaction_session_timeout = '1h'")

    # Statements

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self._execute(_numbered(sql), values)

    def _value(self, sql: str, *values: Any) -> Any:
        """Run a query that gives one value."""
        return self.rows(sql, *values)[0][0]

    def scan(self, sql: str) -> Iterator[Any]:
        # A cursor that has a name stays on the server.
        with self._failures(), self._connection.cursor(f"scan{time.monotonic_ns()}", binary=True) as cursor:
            cursor.itersize = _SCANNED_AT_ONCE
            yield from cursor.execute(sql)

    def write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        if len(rows) == 1:
            self._run(self._connection, _numbered(sql), rows[0])
        elif rows:
            with self._failures():
                self._connection.cursor().executemany(_numbered(sql), rows)

    # Steps of writing

    def reserve(self, count: int) -> tuple[int, int]:
        connection = self._connection
        if connection.stream is None:
            connection.stream = self._value("SELECT claim_stream()")
        return connection.stream, self._value("SELECT reserve(?1)", count)

    def insert_grounds(self, grounds: Sequence[tuple[int, bytes]]) -> None:
        if not grounds:
            return
        # An entry has a dozen, so they go in one statement.
        dependants = [position for position, _ in grounds]
        transactions = [digest for _, digest in grounds]
        self.rows(_INSERT_GROUNDS, dependants, transactions)

    def note_inserted(self, last: Placed) -> None:
        self._last_write = _Write(last, self._value(_TRANSACTION_ID))

    def receive_copy(self, last_position: int, adopt: Callable[[], None]) -> None:
        # Of two copies to one database, the second waits here, and then finds that it is not empty.
        self.rows(_LOCK_STORE)
        adopt()
        self._execute("DELETE FROM meta WHERE name = 'copying'")
        self.rows("SELECT setval('positions', ?1)", last_position + 1)

    def rewrite(self) -> bool:
        # VACUUM FULL keeps the rows that any open snapshot could see, so wait for those that are older than now.
        now = self._value(_TRANSACTION_ID)
        deadline = time.monotonic() + SCRUB_SECONDS
        while self.rows(_OLDER_SNAPSHOTS, now):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        files_before = set(self.rows(_TABLE_FILES))
        self._execute("VACUUM FULL entries, subjects, live")
        # Anybody but the owner gets only a warning, and the files stay.
        if files_before & set(self.rows(_TABLE_FILES)):
            message = f"Only the owner of the tables in {self.location.name} can rewrite them. Connect as that role."
            raise StorageFailure("storage", message)
        return True

    # Looking for damage

    def forget_pages(self) -> None:
        """Do nothing, since only the server keeps pages."""

    def definitions(self) -> set[Definition] | None:
        return None

    def file_damage(self) -> str | None:
        return None

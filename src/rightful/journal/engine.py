"""What a journal needs of a database. Whatever differs between SQLite and PostgreSQL is behind this interface.

Statements number their parameters as SQLite does: `?1`, `?2` and so on.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from rightful.core.errors import BadInput, StorageFailure
from rightful.journal.entries import Placed, Subject
from rightful.journal.location import Location
from rightful.journal.packing import Packer

SCRUB_SECONDS = 30.0
"""How long `rewrite` waits for readers that began before it."""


class RolledBack(StorageFailure):
    """The engine gave up a whole transaction, and certainly kept nothing of it."""


class Dialect(NamedTuple):
    """The pieces of SQL that each database spells in its own way."""

    group_matches: str
    """The condition that a row of `live` is in the group `?2`."""
    slot_matches: str
    """The condition that a row of `live` is of the slot `?3`."""
    replace_slot: str | None
    """A statement that fills a slot whether or not it is empty, if `live` has a key by which it could."""
    json_integers: str
    """A query for the integers in the JSON array `?1`."""
    groups_starting: str
    """A query for the group, slot and record of the rows that `Journal.state_under` gives.

    Its parameters are the subject, the prefix, and a text that sorts after all that start with the prefix.
    """
    columns: str
    """A query for the name of each table with that of each of its columns, in the columns' order."""
    body_guard: str
    """A query for the two statements that lift, and put back, the trigger that lets a body only be emptied."""


class Definition(NamedTuple):
    """The statement that made a table, an index or a trigger."""

    name: str
    kind: str
    words: tuple[str, ...]


class Engine(Protocol):
    """A connection to one store's database, for one thread at a time."""

    location: Location
    identity: str
    """The store's identity, in hexadecimal. Its copies keep it."""
    packer: Packer
    dialect: Dialect
    has_one_writer: bool
    """Whether a transaction that writes keeps every other writer out."""

    def close(self) -> None: ...

    def instance(self) -> tuple[object, ...]:
        """Return what tells this store from all others, even from its own copies."""

    def size(self) -> int:
        """Return the bytes that the store's tables and their indexes take on disk."""

    # Transactions. One that is opened inside another is part of it.

    @property
    def in_transaction(self) -> bool: ...

    def reading(self) -> AbstractContextManager[None]:
        """Open a transaction in which every read sees the same state. It makes no writer wait."""

    def writing(self) -> AbstractContextManager[None]:
        """Open a transaction whose writes commit together, or not at all."""

    def revision(self) -> object:
        """Return what equals an earlier result only if nothing has been written since. It is never None."""

    def hold(self, subjects: Iterable[Subject], written: Collection[int]) -> bool:
        """Keep others from moving the subjects until `writing` ends, and say whether they are still as given.

        It writes those that are new. `written` has the keys of those that are to get an entry.
        """

    def hold_all(self) -> None:
        """Wait for every other writer, and keep them all out until `writing` ends."""

    # Statements

    def rows(self, sql: str, *values: Any) -> list[Any]:
        """Run a query, in the transaction that is open or else on its own."""

    def scan(self, sql: str) -> Iterator[Any]:
        """Yield rows that need not fit in memory. Use it inside `reading`."""

    def write(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        """Run a statement for each row of values. Use it inside `writing`."""

    # Steps of writing

    def reserve(self, count: int) -> tuple[int, int]:
        """Return this writer's stream, and the first of so many consecutive positions."""

    def insert_grounds(self, grounds: Sequence[tuple[int, bytes]]) -> None:
        """Write rows of `grounds`, each from a dependant's position and the digest of its ground's transaction."""

    def note_inserted(self, last: Placed) -> None:
        """Learn which entry the open transaction wrote last, in case the answer to its commit is lost."""

    def receive_copy(self, last_position: int, adopt: Callable[[], None]) -> None:
        """Call `adopt`, which makes this the same store as another, and get ready for entries up to a position."""

    def rewrite(self) -> bool:
        """Leave nothing that was removed in the database's files. Return False if an older reader is in the way."""

    # Looking for damage

    def forget_pages(self) -> None:
        """Make the next reads come from the files, and not from what this connection has in memory."""

    def definitions(self) -> set[Definition] | None:
        """Return the statements that made the schema, if the database keeps them."""

    def file_damage(self) -> str | None:
        """Have the database check its own files, if it can, and return the first thing that it finds wrong."""


def introduce(engine: Engine, subjects: Iterable[Subject]) -> None:
    """Write subjects with their keys and secrets, unless they are there."""
    rows = [(subject.key, subject.name, subject.secret) for subject in subjects]
    engine.write("INSERT INTO subjects VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING", rows)


def has_entry(engine: Engine, entry: Placed) -> bool:
    """Say whether this very entry is in the database, and not merely one for the same command."""
    digest = bytes.fromhex(entry.draft.header.transaction)
    return engine.rows("SELECT position, hash FROM entries WHERE run = ?1", digest) == [(entry.position, entry.hash)]


def unknown_commit(what_happened: str) -> StorageFailure:
    """Make the error for a commit that cannot be looked for. `what_happened` leads up to "during a commit"."""
    message = f"{what_happened} during a commit, which may have taken effect."
    return StorageFailure("unknown-commit", f"{message} Run it again: an event is never stored twice.")


def no_store(location: Location) -> BadInput:
    """Make the error for a location that has no store."""
    advice = "Name one with --store, or make one with `rightful gate init` or `rightful run`."
    return BadInput("no-store", f"There is no store in {location.name}. {advice}", store=location.name)

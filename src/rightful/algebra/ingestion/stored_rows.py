"""The rows that a store has, as the input of a purpose. Raw data is a reserve for purposes that come later.

Each row comes once, however many purposes have a copy. They come by their times as the purpose reads them, and then
in the order in which they were stored. Memory holds none of them: they are sorted in a temporary table.
"""

import json
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import apsw

from rightful.algebra import commands, registry
from rightful.algebra.cells import BAD_ROW, cell, columns_of
from rightful.algebra.ingestion.rematching import WRITTEN
from rightful.algebra.ingestion.row_ids import temporary_file_failed
from rightful.algebra.perception import FOLD, Arrival, Perceiver
from rightful.algebra.purposes.model import EventType
from rightful.algebra.results import Refused
from rightful.algebra.row_grounds import results_in, with_grounds
from rightful.algebra.row_identity import identity_of, is_row
from rightful.core.progress import Progress
from rightful.core.redaction import HIDDEN
from rightful.core.rows import Row
from rightful.journal.entries import Entry
from rightful.ledger.checked_entries import checked_entry
from rightful.ledger.command import Command
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdrawal_of

_ROWS_PER_REPORT = 256
_TABLES = """
    CREATE TABLE rows (identity, rank, time, position, run, preference, PRIMARY KEY (identity, rank));
    CREATE TABLE ranks (identity, subject, n, PRIMARY KEY (identity, subject)) WITHOUT ROWID;
    BEGIN
"""
_COUNT_COPY = "INSERT INTO ranks VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET n = n + 1 RETURNING n"
_KEEP_BEST_COPY = """
    INSERT INTO rows VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET time = excluded.time, run = excluded.run, preference = excluded.preference
    WHERE excluded.preference > preference
"""
# Of the copies of a row, the first with the highest of these is taken.
_OF_ANOTHER_KIND = 0
_UNREADABLE = 1
_READABLE = 2
_OWN = 3


class StoredArrival(NamedTuple):
    """A stored row, as a purpose reads it."""

    arrival: Arrival
    own_copy: Command | None
    """The command by which that version of the purpose has evaluated it, if it has."""


def row_in(command: Command) -> Row:
    """Make a stored row again, as its reader gave it, less the credentials that were redacted."""
    receipt = command.receipt
    payload = receipt["payload"]
    return Row(
        receipt["file"], receipt["line"], text=payload, values=json.loads(payload), decimal=receipt.get("decimal")
    )


def has_lost_its_source(view: View, row: Command) -> bool:
    """Say whether a row was made from a tool's result that has since been withdrawn."""
    return any(withdrawal_of(view, result) for result in results_in(row.receipt))


class StoredRows:
    """Gives one purpose the stored rows that are of its kind.

    Attributes:
        passed_over: How many rows match none of its types of event, or lack a column that the type needs.
    """

    def __init__(self, session: Session, perceiver: Perceiver, progress: Progress | None) -> None:
        self.passed_over = 0
        self._session = session
        self._perceiver = perceiver
        self._progress = progress

    def __iter__(self) -> Iterator[StoredArrival]:
        try:
            with closing(apsw.Connection("")) as database:
                database.execute(_TABLES)
                self._gather(database)
                yield from self._in_order(database)
        except apsw.Error as error:
            raise temporary_file_failed(error) from error

    def _gather(self, database: apsw.Connection) -> None:
        """Note the best copy of each row. A row that is not of the purpose's kind gets no time."""
        view = self._session.view()
        for count, entry in enumerate(self._session.journal().entries()):
            if count % _ROWS_PER_REPORT == 0:
                view = self._session.view()
                self._report(0, None)
            command = Command.stored_in(entry.body)
            if is_row(command) and not has_lost_its_source(view, command):
                self._note_copy(database, entry, command, arrival=self._perceive(view, command))

    def _note_copy(self, database: apsw.Connection, entry: Entry, command: Command, *, arrival: Arrival | None) -> None:
        identity = str(identity_of(command))
        rank = 1
        if commands.OBSERVE.matches(command):
            # As in totals, rows that one case has evaluated are different rows, even if they have one identity.
            rank = database.execute(_COUNT_COPY, (identity, command.subject)).get
        time = None
        preference = _OF_ANOTHER_KIND
        if arrival is not None:
            time = _timestamp_of(arrival)
            preference = _UNREADABLE if arrival.refused else _READABLE
            if self._is_own(command):
                preference = _OWN
        database.execute(_KEEP_BEST_COPY, (identity, rank, time, entry.position, entry.header.transaction, preference))

    def _in_order(self, database: apsw.Connection) -> Iterator[StoredArrival]:
        self.passed_over = database.execute("SELECT count(*) FROM rows WHERE time IS NULL").get
        total = database.execute("SELECT count(time) FROM rows").get
        journal = self._session.journal()
        view = self._session.view()
        in_order = database.execute("SELECT run FROM rows WHERE time IS NOT NULL ORDER BY time, position")
        for count, (transaction,) in enumerate(in_order):
            if count % _ROWS_PER_REPORT == 0:
                view = self._session.view()
                self._report(count, total)
            command = Command.stored_in(checked_entry(journal, transaction).body)
            # Its entity may have been erased meanwhile.
            if is_row(command) and (arrival := self._perceive(view, command)):
                yield StoredArrival(arrival, own_copy=command if self._is_own(command) else None)
        self._report(total, total)

    def _report(self, done: int, total: int | None) -> None:
        if self._progress:
            self._progress(done, total)

    def _is_own(self, row: Command) -> bool:
        return commands.OBSERVE.matches(row) and row.content["purpose"] == self._perceiver.purpose.key

    def _perceive(self, view: View, stored: Command) -> Arrival | None:
        """Read a stored row under the purpose, or return None if it is not of the purpose's kind."""
        row = row_in(stored)
        arrival = self._perceive_about(None, row, stored)
        if arrival.kind is None:
            return None
        # A row keeps its entity, unless one column named that and the purpose expects another to.
        if not arrival.candidate and not (arrival.kind.entity and _names_its_entity(view, stored, row)):
            entity = stored.receipt.get(WRITTEN, stored.receipt.get("candidate"))
            arrival = self._perceive_about(entity, row, stored)
        assert arrival.kind
        if arrival.refused and _lacks_a_column(row, arrival.kind):
            return None

        arrival.receipt = with_grounds(arrival.receipt, results_in(stored.receipt))
        column = _redacted_column(row, arrival.kind)
        if column and not self._is_own(stored):
            return arrival.refuse(BAD_ROW, f"Its {column} was stored without its credential. Run the file instead.")
        return arrival

    def _perceive_about(self, entity: str | None, row: Row, stored: Command) -> Arrival:
        self._perceiver.entity = entity
        return self._perceiver.perceive(row, self._session.now(), stored.receipt.get(FOLD))


def _timestamp_of(arrival: Arrival) -> float:
    """Return the time by which a row is sorted. One whose time cannot be read comes first."""
    if "time" not in arrival.content:
        return float("-inf")
    return datetime.fromisoformat(arrival.content["time"]).timestamp()


def _cell_or_none(row: Row, column: str) -> object:
    try:
        return cell(row, column)
    except Refused:
        return None


def _names_its_entity(view: View, stored: Command, row: Row) -> bool:
    """Say whether the purpose that stored a row took its entity from a column, and not from `--entity`."""
    event_type = registry.declared(view, stored.content["purpose"]).events.get(stored.content.get("event", ""))
    if event_type is None or event_type.entity is None:
        return False
    return _cell_or_none(row, event_type.entity.column) is not None


def _lacks_a_column(row: Row, event_type: EventType) -> bool:
    """Say whether a row has no column at all for its time or for a field that must be there."""
    assert event_type.time, "only a type with a time comes from rows"
    needed = [field.column or name for name, field in event_type.carried_fields.items() if not field.optional]
    return any(_cell_or_none(row, column) is None for column in [*event_type.time.columns, *needed])


def _redacted_column(row: Row, event_type: EventType) -> str | None:
    """Name a column that a type of event reads and that was redacted. A source is read without its password anyway."""
    for column in columns_of(replace(event_type, source=None)):
        if HIDDEN in str(_cell_or_none(row, column)):
            return column
    return None

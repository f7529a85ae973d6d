"""The rows that wait for their entity to be registered. They are the refusals that were stored for want of it.

A waiting row is evaluated with the content and the id that it would have had, so its file then adds nothing.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from datetime import datetime
from typing import NamedTuple

import apsw

from rightful.algebra import commands, registry
from rightful.algebra.entity_iris import UNREGISTERED
from rightful.algebra.ingestion.rematching import WRITTEN
from rightful.algebra.ingestion.row_ids import temporary_file_failed
from rightful.algebra.ingestion.stored_rows import has_lost_its_source, row_in
from rightful.algebra.perception import FOLD, Arrival, Perceiver
from rightful.algebra.row_copies import entries_of
from rightful.algebra.row_identity import count_in_id, entity_of, is_row
from rightful.algebra.versions import version_in_force
from rightful.journal.entries import Subject
from rightful.ledger.checked_entries import checked_entry
from rightful.ledger.command import Command
from rightful.ledger.view import View

WAITED = "waited"
"""The key, in the receipt of a row that waited, of the name under which it did."""


class WaitingRow(NamedTuple):
    """A refused row, ready to be addressed again."""

    refusal: Command
    arrival: Arrival

    def derived_id(self, entity: str) -> str:
        """Give the id that the row has under the entity that it turned out to be about."""
        if entity in (entity_of(self.refusal), self.refusal.receipt.get(WRITTEN)):
            return str(self.refusal.id).removeprefix(f"{UNREGISTERED}:")
        return f"{self.arrival.fingerprint(entity).hex()}-{count_in_id(self.refusal)}"


def keys_in_use(view: View, running: str | None) -> list[str]:
    """List the versions whose rows may wait: the one that is running, and the latest of each other purpose.

    A version that has been replaced must not begin to act again because somebody registers an entity.
    """
    assert view.journal
    names = {key.partition("@")[0] for key in registry.purpose_keys(view.journal)}
    key_by_name = {name: version_in_force(view, name) for name in names}
    if running:
        key_by_name[running.partition("@")[0]] = running
    return sorted(key_by_name.values())


def refusal_subjects(view: View, *, keys: Collection[str], names: Iterable[str]) -> list[Subject]:
    """List the subjects that have refused rows about some names, under some versions."""
    subjects = [view.subject(f"{registry.REFUSED}{key}/{name}") for name in dict.fromkeys(names) for key in keys]
    return [subject for subject in subjects if subject.version]


def waiting_rows(view: View, subjects: Collection[Subject], *, now: datetime) -> Iterator[WaitingRow]:
    """Yield the rows that wait in some subjects, by their times and then as they came. Each is received `now`."""
    journal = view.journal
    assert journal
    perceivers: dict[str, Perceiver] = {}
    for transaction in _in_order_of_time(view, subjects):
        refusal = Command.stored_in(checked_entry(journal, transaction).body)
        if has_lost_its_source(view, refusal):
            continue
        key = refusal.content["purpose"]
        if key not in perceivers:
            perceivers[key] = Perceiver(registry.declared(view, key))
        arrival = _arrival_of(refusal, perceivers[key], now=now)
        if not arrival.refused:
            yield WaitingRow(refusal, arrival)


def _in_order_of_time(view: View, subjects: Collection[Subject]) -> Iterator[str]:
    """Yield the transaction of each waiting row. They are sorted in a temporary table, which spills to disk."""
    assert view.journal
    try:
        with closing(apsw.Connection("")) as database:
            database.execute("CREATE TABLE waiting (time, position, run); BEGIN")
            for subject in subjects:
                for entry in entries_of(view.journal, subject):
                    refusal = commands.REFUSE.stored_in(entry.body)
                    if refusal and is_row(refusal) and refusal.content["reason"] == UNREGISTERED:
                        time = datetime.fromisoformat(refusal.content["time"]).timestamp()
                        place = (time, entry.position, entry.header.transaction)
                        database.execute("INSERT INTO waiting VALUES (?, ?, ?)", place)
            for (transaction,) in database.execute("SELECT run FROM waiting ORDER BY time, position"):
                yield transaction
    except apsw.Error as error:
        raise temporary_file_failed(error) from error


def _arrival_of(refusal: Command, perceiver: Perceiver, *, now: datetime) -> Arrival:
    stored = refusal.receipt
    perceiver.entity = stored.get(WRITTEN, stored["candidate"])
    arrival = perceiver.perceive(row_in(refusal), now, stored.get(FOLD))
    arrival.earlier_form = None
    # The stored content still tells rows apart by the credentials that the payload has lost.
    arrival.content = {key: value for key, value in refusal.content.items() if key != "reason"}
    arrival.receipt = {key: value for key, value in stored.items() if key != "message"}
    arrival.receipt |= {"received": now.isoformat(), WAITED: entity_of(refusal)}
    return arrival

"""Knowing a row again after the loads have given its entity's value to something else.

A row is known by its id within its case. Under `match`, a new load can send the same row to another case, where it
would count a second time. So each case notes the values that have led to it, and a row is sought there too.

If the load that matched a row is withdrawn, the row is astray until another version confirms the match. A row that is
astray is in no total, and does not keep the same row from being stored for the right entity.
"""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from rightful.algebra import records, registry, state
from rightful.algebra.entity_iris import linked_iri
from rightful.algebra.load_reader import loads_among
from rightful.algebra.matching import every_version, iris_with, matched_properties
from rightful.algebra.row_grounds import grounds_in
from rightful.core.iris import Iri
from rightful.ledger.command import Command
from rightful.ledger.loads.knowledge import Knowledge, LoadedGraph
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdrawal_of
from rightful.ledger.writer import command_key

WRITTEN = "written"
"""The key, in the receipt of a row whose entity is an IRI, of the value that the row gave."""


def _slot_for(purpose_key: str, value: str) -> state.Slot[records.Entity]:
    digest = sha256(f"{purpose_key}\n{value}".encode()).hexdigest()
    return state.matched_by(digest[:24])


def note_value(transaction: Transaction, entity: records.Entity) -> None:
    """Write that the value which the command's row gave has led to this case, and which entity it named."""
    command = transaction.command
    if WRITTEN in command.receipt:
        _slot_for(command.content["purpose"], command.receipt[WRITTEN]).write(transaction, entity.iri)


def entities_named_by(view: View, *, purpose_key: str, value: str) -> list[records.Entity]:
    """List the entities that a value has named in rows, under one version of a purpose."""
    assert view.journal
    iris: list[Iri[records.Entity]] = [
        Iri(iri) for _, iri in view.journal.state_everywhere(_slot_for(purpose_key, value).group)
    ]
    return [entity for entity in view.records(iris) if not entity.erased]


def cases_reached_by(view: View, *, purpose_key: str, value: str) -> list[str]:
    """Name the cases to which a value has led rows, under one version of a purpose."""
    assert view.journal
    return [subject for subject, _ in view.journal.state_everywhere(_slot_for(purpose_key, value).group)]


class Matches:
    """Judges the matches that sent stored rows to their entities, as one view has the loads."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._successors: dict[Iri, list[LoadedGraph]] = {}

    def are_withdrawn(self, grounds: Sequence[Iri]) -> bool:
        """Say whether a row with these grounds was matched by loads, none of which still stands."""
        loads = loads_among(grounds)
        return bool(loads) and all(withdrawal_of(self._view, load) for load in loads)

    def is_confirmed(self, row: Command) -> bool:
        """Say whether the first standing version that matches a row's value again gives it the same entity.

        The first decides, so that a value which later passes to another entity leaves the row where it is.
        """
        entity = registry.registered_as(self._view, row.receipt["candidate"])
        assert entity, "a case is about a registered entity"
        properties = matched_properties(registry.declared(self._view, row.content["purpose"]))
        spellings = [row.receipt[WRITTEN]]
        if named := registry.registered_as(self._view, row.receipt[WRITTEN]):
            spellings.append(named.name)
        withdrawn = loads_among(grounds_in(row.receipt))[0]
        for graph in self._successors_of(withdrawn):
            for spelling in spellings:
                iris = set(iris_with(graph, spelling, properties=properties))
                if len(iris) == 1:
                    return iris == {linked_iri(self._view, entity)}
        return False

    def _successors_of(self, load: Iri) -> list[LoadedGraph]:
        """List the standing versions that came after one, oldest first, and then those in force."""
        if load not in self._successors:
            knowledge = Knowledge(self._view)
            since = self._position_of(load)
            later = {}
            for graph in every_version(knowledge):
                position = self._position_of(graph.record.iri)
                if position > since and not withdrawal_of(self._view, graph.record.iri):
                    later[position] = graph
            self._successors[load] = [later[position] for position in sorted(later)] + knowledge.in_force
        return self._successors[load]

    def _position_of(self, load: Iri) -> int:
        assert self._view.journal
        entry = self._view.journal.entry(load.transaction)
        assert entry, "even an erased load has an entry"
        return entry.position


class EarlierCases:
    """Looks for rows in the cases to which their values have led, as one view has those."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._matches = Matches(view)
        self._subjects: dict[tuple[str, str], list[str]] = {}

    def duplicate_of(self, command: Command, value: str) -> Command | None:
        """Return a row's command as another case has it. One that is astray there does not count."""
        journal = self._view.journal
        assert journal
        wanted = (command.content["purpose"], value)
        if wanted not in self._subjects:
            self._subjects[wanted] = cases_reached_by(self._view, purpose_key=command.content["purpose"], value=value)
        for subject in self._subjects[wanted]:
            if subject == command.subject:
                continue
            there = replace(command, subject=subject)
            key = command_key(self._view, there)
            entry = journal.entry_by_command(key) if key else None
            if entry is None or entry.body.content != there.content_text():
                continue
            if self._counts(Command.stored_in(entry.body)):
                return there
        return None

    def _counts(self, stored: Command) -> bool:
        grounds = grounds_in(stored.receipt)
        if any(withdrawal_of(self._view, ground) for ground in grounds if ground.kind != "Load"):
            return False
        return not self._matches.are_withdrawn(grounds) or self._matches.is_confirmed(stored)

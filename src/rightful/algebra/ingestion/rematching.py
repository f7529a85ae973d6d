"""Knowing a row again after the loads have given its entity's value to something else.

A row is known by its id within its case. Under `match`, a new load can send the same row to another case, where it
would count a second time. So each case notes the values that have led to it, and a row is sought there too.
"""

from dataclasses import replace
from hashlib import sha256

from rightful.algebra import records, state
from rightful.algebra.row_grounds import grounds_in
from rightful.ledger.command import Command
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
    """Write that the value which the command's row gave has led to this case."""
    command = transaction.command
    if WRITTEN in command.receipt:
        _slot_for(command.content["purpose"], command.receipt[WRITTEN]).write(transaction, entity.iri)


def cases_reached_by(view: View, *, purpose_key: str, value: str) -> list[str]:
    """Name the cases to which a value has led rows, under one version of a purpose."""
    assert view.journal
    return [subject for subject, _ in view.journal.state_everywhere(_slot_for(purpose_key, value).group)]


class EarlierCases:
    """Looks for rows in the cases to which their values have led, as one view has those."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._subjects: dict[tuple[str, str], list[str]] = {}

    def duplicate_of(self, command: Command, value: str) -> Command | None:
        """Return a row's command as another case has it. One that a retracted load sent there does not count."""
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
            grounds = grounds_in(Command.stored_in(entry.body).receipt)
            if not any(withdrawal_of(self._view, ground) for ground in grounds):
                return there
        return None

"""The rows that were retracted. A row belongs to no purpose, so it stays retracted for whichever reads it later.

Each has a `RowRetraction`, on a subject of its entity, so that it is erased with the entity.
"""

from collections.abc import Sequence

from rightful.algebra import commands, records
from rightful.algebra.refusals import refusal_of
from rightful.algebra.row_identity import identity_of
from rightful.core.iris import Iri
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.ledger.writer import command_key

_CLASS = "RowRetraction"


def record_retraction(transaction: Transaction[commands.RetractRowContent]) -> None:
    """Write that a row is retracted, whichever purpose reads it."""
    content = transaction.command.content
    retraction = records.RowRetraction(
        row=content["row"], description=content["reason"], by=content["by"], generated_at_time=transaction.received
    )
    transaction.index(transaction.mint(retraction))


class RetractedRows:
    """The retractions of rows that a store had at one moment."""

    def __init__(self, view: View) -> None:
        assert view.journal
        self._view = view
        self._journal: Journal = view.journal
        self._listed: list[Iri[records.RowRetraction]] = [Iri(iri) for iri in self._journal.listed(_CLASS)]
        self.by_identity = {retraction.row: retraction for retraction in view.records(self._listed)}

    def are_all(self) -> bool:
        """Say whether no row has been retracted since."""
        return self._journal.listed(_CLASS, limit=1) == self._listed[:1]

    def refuse_among(self, rows: Sequence[Command]) -> list[Command]:
        """Put a refusal in the place of each retracted row that would otherwise be evaluated."""
        if not self.by_identity:
            return list(rows)
        return [self._checked(row) for row in rows]

    def _checked(self, row: Command) -> Command:
        if not commands.OBSERVE.matches(row):
            return row
        retraction = self.by_identity.get(str(identity_of(row)))
        if retraction is None or self._is_stored(row):
            return row
        return refusal_of(row, "withdrawn", f"This row was retracted by {retraction.by}: {retraction.description}")

    def _is_stored(self, row: Command) -> bool:
        key = command_key(self._view, row)
        return key is not None and self._journal.entry_by_command(key) is not None

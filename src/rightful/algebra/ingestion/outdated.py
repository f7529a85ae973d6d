"""Counting the rows that an ingestion skips, though what was decided of them rests on a withdrawn load.

They are not evaluated again. Their case has moved on, and their actions may have been carried out.
"""

from collections.abc import Sequence

from rightful.algebra.load_reader import loads_among
from rightful.algebra.matching import every_version
from rightful.core.iris import Iri
from rightful.graph import turtle
from rightful.ledger.command import Command
from rightful.ledger.loads.knowledge import Knowledge
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdrawal_of
from rightful.ledger.writer import command_key


def count_outdated(view: View, rows: Sequence[Command]) -> int:
    """Count the rows that the store has already, and whose entries cite a load that was retracted or erased."""
    journal = view.journal
    assert journal
    if not (view.erasures or _is_any_load_retracted(view)):
        return 0
    count = 0
    for row in rows:
        key = command_key(view, row)
        entry = journal.entry_by_command(key) if key else None
        if entry is None or entry.body.content != row.content_text():
            continue
        loads = loads_among([Iri(iri) for iri in turtle.cited(entry.body.turtle)])
        if any(withdrawal_of(view, load) for load in loads):
            count += 1
    return count


def _is_any_load_retracted(view: View) -> bool:
    return any(withdrawal_of(view, graph.record.iri) for graph in every_version(Knowledge(view)))

"""A case's timers that have yet to fire.

Each is in two slots. One is among the case's live state. The other is in a group whose name holds the purpose and the
due time, so the journal's index of groups is an index of due times, and is written and erased with the case.
"""

from datetime import datetime
from typing import NamedTuple

from rightful.algebra import records, state
from rightful.core.iris import Iri
from rightful.journal.journal import Journal
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

LOOK_AGAIN = "(look-again)"
"""The name of the timer of a decision that waits. Any other has the name of its type of event, with no brackets."""


class DueCase(NamedTuple):
    """An entry of the index. These sort by time."""

    due: datetime
    subject: str


def set_timer(
    transaction: Transaction,
    name: str,
    due: datetime | None,
    *,
    since: datetime,
    after: Iri[records.Event] | None = None,
) -> None:
    """Write a timer of the transaction's case in place of any with its name. With no due time, only remove that.

    Args:
        transaction: A transaction whose command names its purpose.
        name: The timer's name.
        due: When it is to fire.
        since: The time from which it counts.
        after: For a silence, the last event before it.
    """
    purpose_key = transaction.command.content["purpose"]
    slot = state.pending_timer(name)
    earlier = slot.read(transaction)
    if earlier is not None:
        slot.write(transaction, None)
        state.due_timer(name, purpose_key=purpose_key, due=earlier.due_at).write(transaction, None)
    if due is not None:
        timer = transaction.mint(records.Timer(name=name, due_at=due, counts_from=since, last_event=after))
        slot.write(transaction, timer.iri)
        state.due_timer(name, purpose_key=purpose_key, due=due).write(transaction, timer.iri)


def in_firing_order(view: View, subject: str) -> list[records.Timer]:
    """List a case's timers. Among those of one time, looking again is last, since an event may make it needless."""
    timers = view.records(state.pending_timers(view, subject))
    return sorted(timers, key=lambda timer: (timer.due_at, timer.name == LOOK_AGAIN, timer.name))


def earliest(journal: Journal, purpose_key: str, *, limit: int) -> list[DueCase]:
    """Read a purpose's first few due times from the index, each with its case."""
    prefix = state.due_groups(purpose_key)
    found = []
    for group, subject in journal.first_groups(prefix, limit):
        found.append(DueCase(due=datetime.fromisoformat(group.removeprefix(prefix)), subject=subject))
    return found

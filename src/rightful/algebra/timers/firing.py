"""The handlers of the timers' commands. One whose timer is no longer pending does nothing."""

from datetime import datetime

from rightful.algebra import chain, records, state
from rightful.algebra.commands import EventContent, StartTimersContent
from rightful.algebra.registry import declared
from rightful.algebra.timers import arming, calendar
from rightful.algebra.timers.due import UNTIL
from rightful.algebra.timers.pending import set_timer
from rightful.ledger.transaction import Transaction


def start_timers(transaction: Transaction[StartTimersContent]) -> None:
    """Write the timers of a case that has none yet, counting from the time at which the command was received."""
    purpose = declared(transaction, transaction.command.content["purpose"])
    for event_type in purpose.timers:
        arming.start_unless_started(transaction, event_type, since=transaction.received)


def fire(transaction: Transaction[EventContent]) -> None:
    """Write the event of a schedule or a silence, take it along the chain, and write the timer that follows."""
    content = transaction.command.content
    timer = _pending_at(transaction, content["event"], time=content["time"])
    if timer is None:
        return
    event_type = declared(transaction, content["purpose"]).events[timer.name]
    chain.observe(transaction)

    until = datetime.fromisoformat(transaction.command.receipt[UNTIL])
    due_at = calendar.due_after_firing(event_type, timer.due_at, since=timer.counts_from, until=until)
    state.fired_timer(timer.name).write(transaction, timer.iri)
    set_timer(transaction, timer.name, due_at, since=timer.counts_from, after=timer.last_event)


def _pending_at(transaction: Transaction, name: str, *, time: str) -> records.Timer | None:
    timer = state.pending_timer(name).read(transaction)
    if timer is None or timer.due_at != datetime.fromisoformat(time):
        return None
    return timer

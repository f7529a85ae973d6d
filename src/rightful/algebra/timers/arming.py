"""What an event does to its case's timers: those that it has overtaken fire first, and then it sets them anew.

An event that is not admitted does neither. So a sensor that sends only nonsense is silent, and a row with a wrong time
cannot move the clock by way of a timer.
"""

from datetime import datetime

from rightful.algebra import commands, records, state
from rightful.algebra.context import Context
from rightful.algebra.followups import ANNOUNCED
from rightful.algebra.purposes.model import EventType
from rightful.algebra.timers import calendar, due, waiting
from rightful.algebra.timers.pending import set_timer
from rightful.core.iris import Iri
from rightful.ledger.transaction import Postponed, Transaction


def advance(context: Context, time: datetime, *, event: records.Event | None = None) -> None:
    """Write the timers that follow from an event that was admitted or, with none, from a signal that crossed.

    Raises:
        Postponed: Some timers were due before it. It is decided again when they have fired.
    """
    transaction = context.transaction
    if not commands.FIRE.matches(transaction.command):
        _require_nothing_due(transaction, time)
    for event_type in context.purpose.timers:
        if event and event.name in event_type.silence:
            _end_silence(transaction, event_type, event=event)
        elif _has_not_started(transaction, event_type) or _starts_after(context, event_type, time):
            start(transaction, event_type, since=time)
    waiting.set_next_look(context)


def _require_nothing_due(transaction: Transaction, time: datetime) -> None:
    view = transaction.view
    subject = transaction.subject.name
    if due.first_before_event(view, subject, time) is None:
        return
    receipt = {"received": transaction.command.receipt["received"]}
    if ANNOUNCED in transaction.command.receipt:
        # They stand among the follow-ups of another command, but their own actions have not been announced.
        receipt[ANNOUNCED] = []
    raise Postponed(due.before_event(view, subject, time=time, receipt=receipt))


def _end_silence(transaction: Transaction, silence: EventType, *, event: records.Event) -> None:
    """Count a silence from an event, unless a later one has come already."""
    slot = state.last_heard(silence.name)
    last = slot.read(transaction)
    if last is None or event.time > last.time:
        slot.write(transaction, event.iri)
        start(transaction, silence, since=event.time, after=event.iri)


def start_unless_started(
    transaction: Transaction, event_type: EventType, *, since: datetime, after: Iri[records.Event] | None = None
) -> None:
    """Write the first timer of a type of event, unless the case has had one."""
    if _has_not_started(transaction, event_type):
        start(transaction, event_type, since=since, after=after)


def _has_not_started(transaction: Transaction, event_type: EventType) -> bool:
    if state.pending_timer(event_type.name).iri(transaction):
        return False
    # A silence that has fired, and does not repeat, waits for the event that ends it.
    return bool(event_type.every) or state.fired_timer(event_type.name).iri(transaction) is None


def _starts_after(context: Context, event_type: EventType, time: datetime) -> bool:
    """Say whether a timer was started by the wall clock, and the case's events now turn out to be older."""
    timer = state.pending_timer(event_type.name).read(context.transaction)
    return timer is not None and context.clock <= time < timer.counts_from


def start(
    transaction: Transaction, event_type: EventType, *, since: datetime, after: Iri[records.Event] | None = None
) -> None:
    """Write the timer that counts from a time. It is due later than any of its type that has fired."""
    passed = since
    if fired := state.fired_timer(event_type.name).read(transaction):
        passed = max(since, fired.due_at)
    due_at = calendar.first_due_after(event_type, passed, since=since)
    set_timer(transaction, event_type.name, due_at, since=since, after=after)

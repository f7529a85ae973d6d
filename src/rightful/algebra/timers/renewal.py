"""Raising a silence's alarm again, when its action expired before anybody tried to carry it out.

Only the runtime knows that, and asks for a renewal. The silence is then due once more, at the time of asking, and fires
as any timer does: not if a row comes first. That firing decides on the lost action alone, so it repeats no other.
"""

from collections.abc import Iterator
from datetime import datetime

from rightful.algebra import commands, records, registry, state
from rightful.algebra.emissions import latest_elsewhere
from rightful.algebra.purposes.model import EventType, Purpose
from rightful.algebra.related_cases import related_cases
from rightful.algebra.timers import due
from rightful.algebra.timers.pending import set_timer
from rightful.core.iris import Iri
from rightful.graph import turtle
from rightful.ledger.command import Command, received_at
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.ledger.writer import command_key


def is_behind(view: View, subject: str, *, now: datetime) -> bool:
    """Say whether one of a case's silences is due and has yet to fire. A renewal must wait for that."""
    purpose, _ = due.purpose_and_entity(view, subject)
    timers = [state.pending_timer(silence.name).read(view, subject) for silence in _silences_of(purpose)]
    return any(timer and timer.due_at <= now for timer in timers)


def can_hide_a_silence(view: View, subject: str, lost: records.Action, *, now: datetime) -> bool:
    """Say whether an expired action's cooldown still runs, and so would block the alarm of a silence to come."""
    purpose, _ = due.purpose_and_entity(view, subject)
    cooldown = purpose.actions[lost.name].cooldown
    return bool(cooldown and _silences_of(purpose) and now < lost.generated_at_time + cooldown)


def emissions_since(view: View, subject: str, lost: records.Action) -> list[Iri[records.Action]]:
    """List an action and its later emissions in related cases. It may be renewed only if none has been attempted."""
    purpose, entity = due.purpose_and_entity(view, subject)
    others = latest_elsewhere(view, related_cases(view, purpose.key, entity), lost.name)
    return [lost.iri, *[other.iri for other in others if other.generated_at_time > lost.generated_at_time]]


def command_for(view: View, subject: str, lost: records.Action, *, now: datetime) -> Command | None:
    """Make the command that renews an expired action, if a silence that still lasts calls for it."""
    purpose, entity = due.purpose_and_entity(view, subject)
    for silence in _silences_of(purpose):
        fired = _lasting(view, subject, silence.name)
        if fired is None or not _calls_for(view, subject, lost, silence=silence, fired=fired):
            continue
        # An alarm that had expired before anybody was watching comes from old rows, which never act on the world.
        began = _first_use(view, purpose.name)
        if began is None or began >= max(lost.generated_at_time, fired.due_at) + purpose.aggregate.window:
            return None
        content = commands.RenewSilenceContent(
            purpose=purpose.key, event=silence.name, action=lost.name, emitted=lost.generated_at_time.isoformat()
        )
        return commands.RENEW_SILENCE.command(subject, content, receipt=received_at(now, candidate=entity))
    return None


def renew(transaction: Transaction[commands.RenewSilenceContent]) -> None:
    """Write a timer that is due at once, unless the silence has ended or the action has been emitted since."""
    content = transaction.command.content
    name = content["event"]
    now = transaction.received
    fired = _lasting(transaction, transaction.subject.name, name)
    pending = state.pending_timer(name).read(transaction)
    if fired is None or fired.due_at >= now or (pending and pending.due_at <= now):
        return
    lost = state.latest_action(content["action"]).read(transaction)
    if lost is None or lost.generated_at_time != datetime.fromisoformat(content["emitted"]):
        return
    if state.renewed_action(name).iri(transaction) == lost.iri:
        return
    transaction.mint(records.CrossReference(refers_to=(lost.iri, fired.iri)))
    set_timer(transaction, name, now, since=fired.counts_from, after=fired.last_event)
    state.renewing_timer(name).write(transaction, state.pending_timer(name).iri(transaction))
    state.renewed_action(name).write(transaction, lost.iri)


def _silences_of(purpose: Purpose) -> list[EventType]:
    return [event_type for event_type in purpose.timers if event_type.silence]


def _lasting(source: Transaction | View, subject: str, silence: str) -> records.Timer | None:
    """Return the timer of a silence that fired last, if no event has ended that silence."""
    fired = state.fired_timer(silence).read(source, subject)
    if fired is None:
        return None
    heard = state.last_heard(silence).read(source, subject)
    pending = state.pending_timer(silence).read(source, subject)
    if (heard and heard.time > fired.counts_from) or (pending and pending.counts_from != fired.counts_from):
        return None
    return fired


def _calls_for(view: View, subject: str, lost: records.Action, *, silence: EventType, fired: records.Timer) -> bool:
    """Say whether a silence emitted an action, or would have at its onset but for a barrier such as the cooldown."""
    cause = view.command_of(lost.iri)
    if commands.FIRE.matches(cause) and cause.content["event"] == silence.name:
        return True
    assert silence.silent_for
    onset = _records_of_firing(view, subject, name=silence.name, time=fired.counts_from + silence.silent_for)
    return any(isinstance(record, records.Action | records.Block) and record.name == lost.name for record in onset)


def _records_of_firing(view: View, subject: str, *, name: str, time: datetime) -> Iterator[object]:
    assert view.journal
    key = command_key(view, Command(commands.FIRE.name, subject, content={}, id=due.firing_id(name, time)))
    if key and (entry := view.journal.entry_by_command(key)):
        yield from turtle.read(entry.header.transaction, entry.body.turtle)


def _first_use(view: View, purpose_name: str) -> datetime | None:
    """Return the first time of receipt that the journal has after a purpose's first declaration, which has none."""
    journal = view.journal
    assert journal
    positions = []
    for version in journal.subjects(f"{registry.PURPOSES}{purpose_name}@"):
        declaration: Iri | None = state.PURPOSE.iri(view, version.name)
        if declaration and (entry := journal.entry(declaration.transaction)):
            positions.append(entry.position)
    for entry in journal.entries(after=min(positions)):
        if received := Command.stored_in(entry.body).receipt.get("received"):
            return datetime.fromisoformat(received)
    return None

"""The commands that a transaction sets going: composite events, observed actions, and signals that arrows carry.

A follow-up is committed with the transaction that caused it. None can go round for ever: a purpose takes in an event's
meaning once, a sequence has no composite steps, and a purpose's actions are announced once in a cascade.
"""

from itertools import pairwise
from typing import Any

from rightful.algebra import commands, records, state
from rightful.algebra.arrows.model import Arrow
from rightful.algebra.arrows.registry import registered
from rightful.algebra.context import Context
from rightful.algebra.operators.transport import carry
from rightful.algebra.perception import derived_event
from rightful.algebra.purposes.model import EventType, Purpose
from rightful.algebra.registry import OBSERVERS, case_subject, resolve
from rightful.algebra.results import Refused
from rightful.core.records import Scalar
from rightful.ledger.command import Command
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

ANNOUNCED = "announced"
"""The key that marks the receipt of a follow-up. It lists the purposes whose actions the cascade has announced."""


def _announced(transaction: Transaction) -> list[str]:
    names: list[str] = transaction.command.receipt.get(ANNOUNCED, [])
    return names


def _receipt(transaction: Transaction) -> dict[str, Any]:
    """Make the receipt of a follow-up, which arrives at the same time as its cause."""
    return {"received": transaction.command.receipt["received"], ANNOUNCED: _announced(transaction)}


# Composite events


def composites(context: Context, event: records.Event) -> list[Command]:
    """Write an event into each sequence of which it is a step. Return a command for each that it completes."""
    completed = []
    for event_type in context.plan.events[event.name].sequences:
        parts = _advance(context.transaction, event_type, event=event)
        if parts:
            completed.append(_composite(context, event_type, parts=parts))
    return completed


def _advance(transaction: Transaction, event_type: EventType, *, event: records.Event) -> list[records.Event] | None:
    """Extend the partial matches of one sequence with an event. Return the events of a whole match, if it makes one."""
    steps = event_type.steps
    # The longest goes first, so that one event is never two steps of the same match.
    for length in range(len(steps), 0, -1):
        if steps[length - 1] != event.name:
            continue
        parts = [*_read_match(transaction, event_type, length=length - 1), event]
        if len(parts) < length or not _is_in_time(event_type, parts):
            continue
        if length == len(steps):
            _forget_matches(transaction, event_type)
            return parts
        _keep_match(transaction, event_type, parts=parts)
    return None


def _read_match(transaction: Transaction, event_type: EventType, *, length: int) -> list[records.Event]:
    """Read the partial match of one length. It comes short if there is none, or if one of its events was withdrawn."""
    held = [slot.read(transaction) for slot in state.partial_match(event_type.name, length)]
    return [event for event in held if event is not None]


def _is_in_time(event_type: EventType, parts: list[records.Event]) -> bool:
    """Say whether events are in the order of their times, and no further apart than the sequence allows."""
    if any(later.time < earlier.time for earlier, later in pairwise(parts)):
        return False
    return not event_type.within or parts[-1].time - parts[0].time <= event_type.within


def _keep_match(transaction: Transaction, event_type: EventType, *, parts: list[records.Event]) -> None:
    """Write a partial match, unless the one of the same length that is held began later."""
    slots = state.partial_match(event_type.name, len(parts))
    first_held = slots[0].read(transaction)
    if first_held is None or first_held.time <= parts[0].time:
        for slot, part in zip(slots, parts, strict=True):
            slot.write(transaction, part.iri)


def _forget_matches(transaction: Transaction, event_type: EventType) -> None:
    for length in range(1, len(event_type.steps) + 1):
        for slot in state.partial_match(event_type.name, length):
            slot.write(transaction, None)


def _composite(context: Context, event_type: EventType, *, parts: list[records.Event]) -> Command:
    """Make the command of a composite event. Where its parts have the same field, the later part's value counts."""
    values: dict[str, Scalar] = {}
    for part in parts:
        raw = context.transaction.record(part.was_derived_from[0])
        values.update(raw.fields)
    receipt = _receipt(context.transaction)
    receipt["file"] = f"the sequence {event_type.name}"
    receipt["parts"] = [part.iri for part in parts]
    return derived_event(
        commands.COMPOSE.name,
        context.purpose,
        kind=event_type,
        entity=context.entity.name,
        time=parts[-1].time,
        values=values,
        receipt=receipt,
    )


# Observed actions


def announcements(context: Context) -> list[Command]:
    """Make an event of each action that the transaction emitted, for each purpose that observes that action.

    No meaning crosses, so no arrow is needed.
    """
    transaction = context.transaction
    # Every action is indexed, so a transaction that indexed nothing need not be searched.
    if context.purpose.name in _announced(transaction) or not transaction.effects.listed:
        return []
    overheard = []
    for record in transaction.minted:
        if isinstance(record, records.Event) and record.announces:
            overheard += _announce(context, transaction.record(record.announces), feedback=record)
    return overheard


def _announce(context: Context, action: records.Action, *, feedback: records.Event) -> list[Command]:
    purpose_name = context.purpose.name
    receipt = _receipt(context.transaction)
    receipt[ANNOUNCED] = [*_announced(context.transaction), purpose_name]
    receipt["file"] = f"{purpose_name}'s action {action.name}"
    receipt["observes"] = feedback.iri
    overheard = []
    for observer in _observers(context.transaction.view):
        for event_type in observer.events.values():
            observed = event_type.observes
            if observed is None or observed.purpose != purpose_name or observed.action != action.name:
                continue
            command = derived_event(
                commands.OVERHEAR.name,
                observer,
                kind=event_type,
                entity=(resolve(context.transaction.view, context.entity.name) or context.entity).name,
                time=context.clock,
                values=dict(action.arguments),
                receipt=receipt,
            )
            overheard.append(command)
    return overheard


def _observers(view: View) -> list[Purpose]:
    subscriptions = view.records(state.subscriptions(view, OBSERVERS))
    return [stored(Purpose, subscription.purpose, view) for subscription in subscriptions]


# Signals that cross


def deliveries(context: Context, signal: records.Signal) -> list[Command]:
    """Make a command for each purpose that an arrow leads to. Each of those then makes its own, and so on."""
    transaction = context.transaction
    source_key = context.purpose.key
    origin_key = source_key
    if commands.TRANSPORT.matches(transaction.command):
        origin_key = transaction.command.content["origin"]

    crossings: list[Command] = []
    reached = {origin_key}
    for arrow in registered(transaction.view, source_key):
        target_key = arrow.target_purpose
        if target_key in reached:
            continue
        reached.add(target_key)
        content: commands.TransportContent = {
            "purpose": target_key,
            "from": source_key,
            "origin": origin_key,
            "signal": signal.iri,
        }
        if "key" in transaction.command.content:
            content["key"] = transaction.command.content["key"]
        crossing = commands.TRANSPORT.command(
            case_subject(target_key, context.entity.name),
            content,
            id=_crossing_id(transaction.view, arrow, signal=signal),
            receipt=_receipt(transaction),
        )
        crossings.append(crossing)
    return crossings


def _crossing_id(view: View, arrow: Arrow, *, signal: records.Signal) -> str:
    """Return the id of a crossing's command. It is the event, so that a purpose takes in each event once."""
    try:
        carry(view, arrow, signal=signal)
    except Refused:
        # A crossing that will be rejected must not use up the event, which may yet arrive by another path.
        return signal.iri
    return signal.anchor

"""The commands that fire timers. Each is made from the state that the ones before it left, as it is asked for."""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from rightful.algebra import commands, records, state
from rightful.algebra.perception import derived_event
from rightful.algebra.purposes.model import EventType, Purpose
from rightful.algebra.registry import CASES, declared
from rightful.algebra.timers import pending
from rightful.algebra.timers.checks import SECONDS
from rightful.algebra.timers.pending import LOOK_AGAIN, DueCase
from rightful.core.times import show_duration, show_time
from rightful.ledger.command import Command
from rightful.ledger.view import View

UNTIL = "until"
"""In the receipt of a firing, the time up to which timers were being fired. It bounds a long catch-up."""


def is_firing(command: Command) -> bool:
    """Say whether a command fires a timer."""
    return command.kind in (commands.FIRE.name, commands.LOOK_AGAIN.name, commands.SKIP_TIMER.name)


def skipping(firing: Command, reason: records.RejectionReason, message: str) -> Command:
    """Make the command that records a firing as refused, so that its case can go on to the next."""
    # Looking again has no event of its own, but a rejection must be of something.
    content = {"event": LOOK_AGAIN, "source": LOOK_AGAIN, **firing.content, "reason": reason}
    receipt = {"payload": "{}", "file": "looking again", "line": 0, **firing.receipt, "message": message}
    return replace(firing, kind=commands.SKIP_TIMER.name, content=content, receipt=receipt)


def before_event(view: View, subject: str, *, time: datetime, receipt: Mapping[str, Any]) -> Iterator[Command]:
    """Yield the commands of a case's timers that come before an event."""
    while timer := first_before_event(view, subject, time):
        yield _command_for(view, subject, timer, receipt={**receipt, UNTIL: time.isoformat()})


def first_before_event(view: View, subject: str, time: datetime) -> records.Timer | None:
    """Return the first of a case's timers that comes before an event.

    An event at the very due time is in time to prevent a silence, and to decide afresh. It cannot prevent a schedule.
    """
    for timer in pending.in_firing_order(view, subject):
        if timer.due_at < time or (timer.due_at == time and _is_schedule(view, subject, timer)):
            return timer
    return None


def in_order(
    view: View, cases: Iterable[DueCase], *, through: datetime, receipt: Mapping[str, Any]
) -> Iterator[Command]:
    """Yield the commands of some cases' timers, up to and including a time, in the order of their due times."""
    queue = sorted(set(cases))
    while queue and queue[0].due <= through:
        expected, subject = heapq.heappop(queue)
        timers = pending.in_firing_order(view, subject)
        if timers and timers[0].due_at <= expected:
            yield _command_for(view, subject, timers[0], receipt=receipt)
            timers = pending.in_firing_order(view, subject)
        if timers:
            heapq.heappush(queue, DueCase(due=timers[0].due_at, subject=subject))


def purpose_and_entity(view: View, subject: str) -> tuple[Purpose, str]:
    """Return the purpose of a case, and the name of its entity."""
    purpose_key, _, entity = subject.removeprefix(CASES).partition("/")
    return declared(view, purpose_key), entity


def _is_schedule(view: View, subject: str, timer: records.Timer) -> bool:
    purpose, _ = purpose_and_entity(view, subject)
    return timer.name != LOOK_AGAIN and not purpose.events[timer.name].silence


def _command_for(view: View, subject: str, timer: records.Timer, *, receipt: Mapping[str, Any]) -> Command:
    purpose, entity = purpose_and_entity(view, subject)
    due = timer.due_at.isoformat()
    if timer.name == LOOK_AGAIN:
        # A late row can give a decision new grounds and the same due time, so the time alone is no id.
        command_id = f"timer {timer.name} {due} {view.subject(subject).version}"
        return commands.LOOK_AGAIN.command(
            subject, {"purpose": purpose.key, "time": due}, id=command_id, receipt={**receipt, "candidate": entity}
        )

    event_type = purpose.events[timer.name]
    values: dict[str, Any] = {"due": timer.due_at}
    if event_type.silence:
        values["since"] = timer.counts_from
        values[SECONDS] = (timer.due_at - timer.counts_from).total_seconds()
        if state.renewing_timer(timer.name).iri(view, subject) == timer.iri:
            receipt = {**receipt, commands.RENEWS: state.renewed_action(timer.name).iri(view, subject)}
    command = derived_event(
        commands.FIRE.name,
        purpose,
        kind=event_type,
        entity=entity,
        time=timer.due_at,
        values=values,
        receipt={**receipt, "file": _describe(event_type, timer), "timer": timer.iri},
    )
    return replace(command, id=firing_id(timer.name, timer.due_at))


def firing_id(name: str, time: datetime) -> str:
    """Give the id of the command that fires a schedule or a silence at a time."""
    return f"timer {name} {time.isoformat()}"


def _describe(event_type: EventType, timer: records.Timer) -> str:
    """Say where an event came from, in the place where a row has its file."""
    if not event_type.silence:
        return f"the schedule {event_type.name}"
    length = show_duration(timer.due_at - timer.counts_from)
    start = "since" if timer.last_event else "since the watch began at"
    return f"no {' or '.join(event_type.silence)} for {length}, {start} {show_time(timer.counts_from)}"

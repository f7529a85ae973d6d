"""Says where a purpose's events come from, and who observes its actions, for purposes.html."""

from collections.abc import Iterable
from typing import NamedTuple

from rightful.algebra.purposes.model import EventType, ObservedAction, Purpose
from rightful.core.times import show_duration


class Observation(NamedTuple):
    """A purpose that takes another's action as one of its own types of event."""

    observer: Purpose
    event: str
    observed: ObservedAction


def observations(purposes: Iterable[Purpose]) -> list[Observation]:
    """List the actions that these purposes observe."""
    found = []
    for purpose in purposes:
        for name, event in purpose.events.items():
            if event.observes:
                found.append(Observation(observer=purpose, event=name, observed=event.observes))
    return found


def origin_of(event: EventType) -> str:
    """Say where the events of a type come from."""
    if event.observes:
        return f"observes the action {event.observes.action} of {event.observes.purpose}"
    if event.sequence:
        steps = ", then ".join(event.steps)
        return f"{steps}, within {show_duration(event.within)}" if event.within else steps
    if event.silence and event.silent_for:
        return f"no {' or '.join(event.silence)} for {show_duration(event.silent_for)}"
    if event.every:
        return _schedule(event, every=show_duration(event.every))
    conditions = [f"{column} is {' or '.join(match.one_of)}" for column, match in event.match.items()]
    if conditions:
        return f"a row whose {' and whose '.join(conditions)}"
    return "a row"


def _schedule(event: EventType, *, every: str) -> str:
    words = f"every {every}"
    if event.at:
        words += f", at {event.at}"
    if event.zone:
        words += f", in {event.zone}"
    return words

"""When the events of a schedule or a silence are due. Every time here is aware, and in UTC."""

from datetime import UTC, datetime, time, timedelta

from rightful.algebra.purposes.model import EventType
from rightful.core.time_zones import find_zone

MAX_CATCH_UP = 500
"""The most repeats of one timer that fire after its first, when more are due at once. They are the latest."""
_A_MONDAY = datetime(1970, 1, 5, tzinfo=UTC)
"""Schedules count from here, so `every: 1h` is on the hour and `every: 1w` is on Mondays."""


def first_due_after(event_type: EventType, after: datetime, *, since: datetime) -> datetime | None:
    """Return the first due time that is later than `after`, if there is one. A silence has lasted `since` a time."""
    if event_type.silent_for:
        onset = since + event_type.silent_for
        if onset > after:
            return onset
        if event_type.every is None:
            return None
        return _first_step_after(after, origin=onset, step=event_type.every)
    assert event_type.every, "a timer is a silence or a schedule"
    if event_type.at:
        return _first_local_time_after(event_type, after)
    return _first_step_after(after, origin=_A_MONDAY, step=event_type.every)


def due_after_firing(event_type: EventType, fired: datetime, *, since: datetime, until: datetime) -> datetime | None:
    """Return the due time that follows one which has fired, leaving at most MAX_CATCH_UP up to `until`."""
    if event_type.every and (until - fired) / event_type.every > MAX_CATCH_UP:
        fired = until - event_type.every * MAX_CATCH_UP
    return first_due_after(event_type, fired, since=since)


def _first_step_after(after: datetime, *, origin: datetime, step: timedelta) -> datetime:
    steps_passed = (after - origin) // step
    return origin + (steps_passed + 1) * step


def _first_local_time_after(schedule: EventType, after: datetime) -> datetime:
    """Count in local days. A time that clocks skip comes that much later, and one that they repeat comes once."""
    assert schedule.every
    assert schedule.at
    assert schedule.zone
    zone = find_zone(schedule.zone)
    # Two days back is before `after` in every zone.
    day = _first_step_after(after - timedelta(days=2), origin=_A_MONDAY, step=schedule.every)
    while True:
        due = datetime.combine(day.date(), time.fromisoformat(schedule.at), zone).astimezone(UTC)
        if due > after:
            return due
        day += schedule.every

"""Events that last. The row's `time` is one end, and the event's time wherever one is needed. This reads the other."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from rightful.algebra.cells import BAD_ROW, required_number
from rightful.algebra.purposes.model import EventType, Interval
from rightful.algebra.results import Refused
from rightful.algebra.row_times import InRepeatedHour, read_time
from rightful.core.rows import Row
from rightful.core.times import DURATION_UNITS, FIRST_YEAR, LAST_YEAR, show_time


def read_interval(row: Row, event_type: EventType, *, time: datetime, received: datetime) -> dict[str, str]:
    """Read a row's `start` and `end`, as its command holds them. An event that does not last has neither.

    Raises:
        Refused: The other end is missing, unreadable or ambiguous, or the end is before the start.
    """
    interval = event_type.interval
    if interval is None:
        return {}
    if interval.duration:
        candidates = [_after_duration(row, event_type, interval, time=time)]
    else:
        candidates = _read_other_end(row, event_type, interval, received=received)

    spans = [(time, other) if interval.time_is_start else (other, time) for other in candidates]
    in_order = [(start, end) for start, end in spans if start <= end]
    if not in_order:
        start, end = spans[0]
        raise Refused(BAD_ROW, f"Its end, {show_time(end)}, is before its start, {show_time(start)}.")
    if len(in_order) > 1:
        column = interval.start or interval.end
        raise Refused(BAD_ROW, f"{column}: the clocks showed this time twice. Write it with its offset from UTC.")
    start, end = in_order[0]
    return {"start": start.isoformat(), "end": end.isoformat()}


def _read_other_end(row: Row, event_type: EventType, interval: Interval, *, received: datetime) -> list[datetime]:
    """Return the instant that a row gives for its other end, or both if it is in the hour that clocks repeat."""
    column = interval.start or interval.end
    assert event_type.time and column, "an interval is checked to have both its ends"
    try:
        return [read_time(row, replace(event_type.time, column=column), received=received, fold=None)]
    except InRepeatedHour as repeated:
        return list(repeated.instants)
    except Refused as refused:
        # A subclass would be taken to be about the event's own time.
        raise Refused(refused.reason, refused.message) from None


def _after_duration(row: Row, event_type: EventType, interval: Interval, *, time: datetime) -> datetime:
    """Return the other end of an event whose row gives its length."""
    assert interval.duration and interval.unit, "a duration is checked to have its unit"
    amount = required_number(row, event_type, interval.duration)
    if amount < 0:
        raise Refused(BAD_ROW, f"{interval.duration}: it is {amount:g}, so the end is before the start.")
    with suppress(OverflowError):
        length = timedelta(microseconds=amount * DURATION_UNITS[interval.unit])
        other_end = time + length if interval.time_is_start else time - length
        if FIRST_YEAR <= other_end.year <= LAST_YEAR:
            return other_end
    raise Refused(BAD_ROW, f"{interval.duration}: {amount:g} {interval.unit} is too long. Check `unit`.")

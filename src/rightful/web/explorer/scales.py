"""Finds where a number or a time falls on a chart, and the round values at which to mark its axis.

No light library does this job. matplotlib's locators need numpy, and mizani needs pandas and scipy as well. detroit is
the whole of d3, and needs lxml. leather is small, but its tickers fail on plain floats and on times that have a zone.
"""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
_MEAN_MONTH = 30.5 * DAY

# The round steps between ticks: those of a fixed length, and then those of the calendar.
_STEPS_IN_SECONDS = (
    *(1, 2, 5, 15, 30),
    *(minutes * MINUTE for minutes in (1, 2, 5, 15, 30)),
    *(hours * HOUR for hours in (1, 3, 6, 12)),
    *(days * DAY for days in (1, 2, 7, 14)),
)
_STEPS_IN_MONTHS = (1, 2, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)))
_FIRST_MONDAY = datetime(1970, 1, 5, tzinfo=UTC)
"""Steps are counted from here, so that weeks start on a Monday."""

_ROUNDING = 1e-9
"""The share by which two floats may differ, and still count as the same."""
_NEARLY_ZERO = 1e-300


class Tick(NamedTuple):
    """A mark on an axis, at its position in the drawing."""

    at: float
    label: str


@dataclass(frozen=True)
class Scale:
    """Maps the values from `low` to `high` onto the positions from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    labels: tuple[tuple[float, str], ...]
    """The values that get a tick, each with its text."""

    def __call__(self, value: float | datetime) -> float:
        """Return a value's position. A time is given as itself, or in seconds since 1970."""
        number = value.timestamp() if isinstance(value, datetime) else value
        # Halves, because the difference of two finite numbers can overflow.
        share = (number / 2 - self.low / 2) / (self.high / 2 - self.low / 2)
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> list[Tick]:
        """The marks to draw, from the lowest value to the highest."""
        return [Tick(self(value), label) for value, label in self.labels]


def number_scale(low: float, high: float, *, start: float, end: float, steps: int = 5, whole: bool = False) -> Scale:
    """Make a scale that is widened to round numbers, in about `steps` steps. With `whole`, no tick is a fraction."""
    low, high = _with_extent(low, high)
    least_step = high / steps - low / steps
    if whole:
        least_step = max(least_step, 1)
    step = _round_step(least_step)
    first = math.floor(low / step + _ROUNDING)
    last = math.ceil(high / step - _ROUNDING)
    values = [multiple * step for multiple in range(first, last + 1) if math.isfinite(multiple * step)]
    labels = tuple((value, show_number(value)) for value in values)
    return Scale(low=min(low, values[0]), high=max(high, values[-1]), start=start, end=end, labels=labels)


def show_number(value: float) -> str:
    """Write a number for a label, without the noise of binary fractions."""
    return f"{value:,.11g}"


def text_width(text: str) -> int:
    """Estimate how wide a label is at 12 pixels. It errs on the wide side, since the font is the visitor's own."""
    width = 0
    for character in text:
        is_wide = character.isupper() or character in "mw@%" or not character.isascii()
        width += 13 if is_wide else 8
    return width


def _with_extent(low: float, high: float) -> tuple[float, float]:
    """Stretch a range that is only one value as far as zero, or from zero to one."""
    magnitude = max(abs(low), abs(high))
    if high - low > max(magnitude * _ROUNDING, _NEARLY_ZERO):
        return low, high
    if magnitude < _NEARLY_ZERO:
        return 0, 1
    return min(0, low), max(0, high)


def _round_step(least: float) -> float:
    """Round a step up to 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    for factor in (1, 2, 5):
        if power * factor >= least * (1 - _ROUNDING):
            return power * factor
    return power * 10


def time_scale(first: datetime, last: datetime, *, start: float, end: float, steps: int = 6) -> Scale:
    """Make a scale from `first` to `last` exactly, with at most `steps` + 1 ticks on round times of UTC."""
    first = first.astimezone(UTC)
    last = last.astimezone(UTC)
    low = first.timestamp()
    high = last.timestamp()
    if high - low < 1:
        return Scale(low=low - 1, high=high + 1, start=start, end=end, labels=((low, f"{first:%b %d %H:%M:%S}"),))

    least_step = (high - low) / steps
    if least_step <= _STEPS_IN_SECONDS[-1]:
        seconds = min(step for step in _STEPS_IN_SECONDS if step >= least_step)
        moments = _every(timedelta(seconds=seconds), first=first, last=last)
        pattern = _clock_pattern(seconds, within_one_day=first.date() == last.date())
    else:
        long_enough = [step for step in _STEPS_IN_MONTHS if step * _MEAN_MONTH >= least_step]
        months = min(long_enough, default=_STEPS_IN_MONTHS[-1])
        moments = _month_starts(months, first=first, last=last)
        pattern = "%b %Y" if months < 12 else "%Y"
    labels = tuple((moment.timestamp(), moment.strftime(pattern)) for moment in moments)
    return Scale(low=low, high=high, start=start, end=end, labels=labels)


def _every(step: timedelta, *, first: datetime, last: datetime) -> list[datetime]:
    """List the times of a period that are a whole number of steps from `_FIRST_MONDAY`."""
    first_multiple = -((_FIRST_MONDAY - first) // step)  # Negated twice, the division rounds up.
    last_multiple = (last - _FIRST_MONDAY) // step
    return [_FIRST_MONDAY + multiple * step for multiple in range(first_multiple, last_multiple + 1)]


def _month_starts(step_in_months: int, *, first: datetime, last: datetime) -> list[datetime]:
    """List the starts of the months of a period that are a whole number of steps from the year zero."""
    moments = []
    for month_number in range(first.year * 12, (last.year + 1) * 12):
        if month_number % step_in_months:
            continue
        year, month_index = divmod(month_number, 12)
        moment = datetime(year, month_index + 1, 1, tzinfo=UTC)
        if first <= moment <= last:
            moments.append(moment)
    return moments


def _clock_pattern(step_in_seconds: int, *, within_one_day: bool) -> str:
    """Choose the shortest pattern for `strftime` that tells the ticks apart."""
    if step_in_seconds >= DAY:
        return "%b %d"
    clock = "%H:%M:%S" if step_in_seconds < MINUTE else "%H:%M"
    if within_one_day:
        return clock
    return f"%b %d {clock}"

"""Lays out the bars of the first page: the number of decisions in each interval of time, stacked by outcome."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from rightful.core.times import show_duration
from rightful.web.browsing.decided import OUTCOMES, Decided
from rightful.web.explorer.scales import DAY, HOUR, MINUTE, Scale, number_scale, time_scale

_LEFT = 50
_RIGHT = 1080
_TOP = 10
_BOTTOM = 150
_GAP = 2
_MAX_INTERVALS = 72
_MIN_INTERVALS = 24
"""The axis has room for this many, so that a few bars are not stretched over the whole width."""
_INTERVAL_SECONDS = (
    *(1, 5, 15),
    *(minutes * MINUTE for minutes in (1, 5, 15)),
    *(hours * HOUR for hours in (1, 3, 6)),
    *(days * DAY for days in (1, 2, 7, 14, 30, 90, 365, 3650)),
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_SECOND = datetime(1, 1, 1, tzinfo=UTC).timestamp()
_LAST_SECOND = datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC).timestamp()


@dataclass(frozen=True)
class Bar:
    """One outcome's part of a stack."""

    x: float
    y: float
    width: float
    height: float
    outcome: str
    count: int
    since: datetime


@dataclass(frozen=True)
class OutcomeChart:
    """The bars, with the axis of time that runs across and that of counts that runs up."""

    bars: list[Bar]
    across: Scale
    up: Scale
    interval: str
    """The time that one bar covers, in words."""


def chart_outcomes(decisions: list[Decided]) -> OutcomeChart:
    """Lay out a list of decisions that is newest first, and not empty."""
    length = _interval_length(decisions[0].time.timestamp() - decisions[-1].time.timestamp())
    # An interval's number is how many such intervals have passed since 1970.
    stacks: dict[int, Counter[str]] = {}
    for decided in decisions:
        interval = int(decided.time.timestamp() // length)
        if interval not in stacks:
            stacks[interval] = Counter()
        stacks[interval][decided.outcome] += 1

    first_interval = min(stacks)
    end_interval = max(stacks) + 1
    margin = max(0, _MIN_INTERVALS - (end_interval - first_interval)) // 2
    first = _moment((first_interval - margin) * length)
    last = _moment((end_interval + margin) * length)
    across = time_scale(first, last, start=_LEFT, end=_RIGHT)
    tallest = max(stack.total() for stack in stacks.values())
    up = number_scale(0, tallest, start=_BOTTOM, end=_TOP, steps=4, whole=True)

    bars = []
    for interval in sorted(stacks):
        bars += _stack_bars(stacks[interval], since=interval * length, length=length, across=across, up=up)
    return OutcomeChart(bars=bars, across=across, up=up, interval=show_duration(timedelta(seconds=length)))


def _interval_length(period_seconds: float) -> int:
    """Choose the shortest round interval that does not give too many bars."""
    for seconds in _INTERVAL_SECONDS:
        if period_seconds / seconds < _MAX_INTERVALS:
            return seconds
    return _INTERVAL_SECONDS[-1]


def _stack_bars(counts: Counter[str], *, since: int, length: int, across: Scale, up: Scale) -> list[Bar]:
    """Stack one interval's outcomes from the bottom up. No bar is too thin to see."""
    left = across(since)
    width = round(max(1, across(since + length) - left - _GAP), 1)
    bars = []
    stacked = 0
    for outcome in OUTCOMES:
        count = counts[outcome]
        if not count:
            continue
        top = up(stacked + count)
        height = round(max(1, up(stacked) - top), 1)
        bars.append(
            Bar(
                x=left + _GAP / 2, y=top, width=width, height=height, outcome=outcome, count=count, since=_moment(since)
            )
        )
        stacked += count
    return bars


def _moment(seconds: float) -> datetime:
    """Turn seconds since 1970 into a time. The edge of a bar may lie outside the years that a datetime holds."""
    return _EPOCH + timedelta(seconds=min(max(seconds, _FIRST_SECOND), _LAST_SECOND))

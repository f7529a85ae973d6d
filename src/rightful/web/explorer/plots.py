"""The geometry of an entity's charts, which share one axis of time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.web.browsing.cases import Course, Mark, thresholds, time_of
from rightful.web.explorer import scales
from rightful.web.explorer.scales import Scale

LEFT, RIGHT, TOP = 64, 940, 10
COLUMN = 4
"""In each column of this width, a series keeps its least and its greatest value."""
_TALL, _SHORT, _LABEL, _LANE = 190, 100, 14, 8


class Point(NamedTuple):
    x: float
    y: float
    value: float
    time: datetime
    record: Iri
    stretch: int
    """Aggregates of one stretch follow each other before expiring, and only those are joined by a line."""


class Threshold(NamedTuple):
    y: float
    label_y: float
    value: float
    actions: list[str]


@dataclass(frozen=True)
class Plot:
    """`axis` is None for the confidence."""

    axis: str | None
    scale: Scale
    signals: list[Point]
    aggregates: list[Point]
    thresholds: list[Threshold]
    thinned: bool

    @property
    def lines(self) -> list[str]:
        """In steps: a slope would cross a threshold at a time when nothing happened."""
        stretches = (points for _, points in groupby(self.aggregates, attrgetter("stretch")))
        return [
            f"M{first.x} {first.y}" + "".join(f"H{each.x}V{each.y}" for each in rest)
            for first, *rest in stretches
            if rest
        ]


@dataclass(frozen=True)
class Chart:
    """A lane has the marks of one outcome and name. Marks that would overlap are one: the first, and their number.

    `still` are the axes that were zero throughout, which get no plot.
    """

    time: Scale
    plots: list[Plot]
    still: list[str]
    lanes: dict[tuple[str, str], list[tuple[Mark, int]]]


def _points(records: Sequence[Record], term: str, x: Scale, y: Scale) -> list[Point]:
    columns, stretch, until = defaultdict[float, list[Point]](list), 0, None
    for record in records:
        time, value = time_of(record), record[term]
        stretch += until is None or time >= until
        until = record.get("alg:validUntil")
        columns[x(time) // COLUMN].append(Point(x(time), y(value), value, time, record.iri, stretch))
    kept = []
    for points in columns.values():
        extremes = min(points, key=attrgetter("value")), max(points, key=attrgetter("value"))
        kept += points if len(points) <= 2 else [each for each in points if each in extremes]
    return kept


def _plot(course: Course, axis: str | None, x: Scale, height: int) -> Plot:
    term, levels = f"axis:{axis}" if axis else "alg:confidence", thresholds(course.purpose, axis)
    values = [each[term] for each in (*course.signals, *course.aggregates)]
    span = [0, *values, *levels] if axis else [0, 1]
    y = scales.numbers(min(span), max(span), TOP + height, TOP, 6 if height == _TALL else 3)
    lines, free = [], 0.0
    for value, actions in reversed(levels.items()):
        lines.append(Threshold(y(value), free := max(y(value), free), value, actions))
        free += _LABEL
    signals, aggregates = _points(course.signals, term, x, y), _points(course.aggregates, term, x, y)
    return Plot(axis, y, signals, aggregates, lines, len(signals) + len(aggregates) < len(values))


def chart(course: Course, first: datetime, last: datetime) -> Chart:
    x, lanes = scales.times(first, last, LEFT + 8, RIGHT - 8, 8), dict[tuple[str, str], list[tuple[Mark, int]]]()
    for mark in course.marks:
        lane = lanes.setdefault((mark.outcome, mark.name), [])
        if lane and x(mark.time) - x(lane[-1][0].time) < _LANE:
            lane[-1] = lane[-1][0], lane[-1][1] + 1
        else:
            lane.append((mark, 1))
    axes, readings = course.purpose.meaning.axes, [*course.signals, *course.aggregates]
    moved = [axis for axis in axes if any(each[f"axis:{axis}"] for each in readings)]
    plots = [_plot(course, axis, x, _TALL if len(moved) <= 3 else _SHORT) for axis in moved]
    return Chart(x, [*plots, _plot(course, None, x, _SHORT)], [axis for axis in axes if axis not in moved], lanes)

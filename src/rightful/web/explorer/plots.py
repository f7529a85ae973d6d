"""Lays out the charts of one case: a plot for each field, each axis and the confidence, and lanes for what was done.

They all share one axis of time. entity.html draws them.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from rightful.algebra.records import AggregatedMeaning
from rightful.core.iris import Iri
from rightful.provenance.describers import clipped
from rightful.web.browsing.cases import CaseHistory, Mark, RawValue, Reading, time_of
from rightful.web.browsing.thresholds import axis_thresholds, confidence_thresholds
from rightful.web.explorer.scales import Scale, number_scale, show_number, text_width, time_scale

# The edges of a plot. Its labels lie outside them, and the drawing is as wide as they need.
LEFT = 0
RIGHT = 876
TOP = 10
LABEL_GAP = 8

_INSET = 8
_TALL = 190
_SHORT = 100
_MAX_TALL_PLOTS = 3
_LABEL_HEIGHT = 14
_LEAST_MARGIN = 60
"""Half of a time's label may reach past either edge."""
_MAX_NAME_LENGTH = 26
_MARK_WIDTH = 8
_COLUMN_WIDTH = 4
"""In each column of this width, a series keeps its least and its greatest value."""


class Point(NamedTuple):
    """One raw value, signal or aggregate on a plot."""

    x: float
    y: float
    value: float
    time: datetime
    record: Iri
    stretch: int
    """Aggregates of one stretch follow each other before expiring, and only those are joined by a line."""


class Threshold(NamedTuple):
    """A line across a plot, with the actions that turn on its value."""

    y: float
    label_y: float
    value: float
    actions: list[str]

    @property
    def label(self) -> str:
        """The text beside it."""
        return f"{show_number(self.value)} · {clipped(', '.join(self.actions), _MAX_NAME_LENGTH)}"


class FieldPlot(NamedTuple):
    """The raw values of one field over time."""

    field: str
    scale: Scale
    points: list[Point]
    total: int
    """How many values there are, with those that were left out because they crowd."""


@dataclass(frozen=True)
class Plot:
    """The values of one axis over time or, if `axis` is None, those of the confidence."""

    axis: str | None
    scale: Scale
    signals: list[Point]
    aggregates: list[Point]
    thresholds: list[Threshold]
    thinned: bool
    """Whether points were left out because they crowd."""

    @property
    def lines(self) -> list[str]:
        """The SVG paths that join the aggregates. They go in steps: a slope would cross a threshold at a wrong time."""
        paths = []
        for _, stretch in groupby(self.aggregates, attrgetter("stretch")):
            first, *rest = stretch
            if rest:
                steps = "".join(f"H{point.x}V{point.y}" for point in rest)
                paths.append(f"M{first.x} {first.y}{steps}")
        return paths


@dataclass
class Cluster:
    """Marks that would overlap, which are drawn as the first of them."""

    first: Mark
    last: Mark
    count: int = 1


class Lane(NamedTuple):
    """What the marks of one row have in common."""

    is_request: bool
    outcome: str
    name: str

    @property
    def label(self) -> str:
        """The text beside the row."""
        if self.is_request:
            return f"request to {clipped(self.name, _MAX_NAME_LENGTH)}: {self.outcome.replace('-', ' ')}"
        return f"{self.outcome}: {clipped(self.name, _MAX_NAME_LENGTH)}"


@dataclass(frozen=True)
class Chart:
    """All that is drawn of one case."""

    time: Scale
    fields: list[FieldPlot]
    plots: list[Plot]
    zero_axes: list[str]
    """The axes that were zero throughout, which get no plot."""
    lanes: dict[Lane, list[Cluster]]

    @property
    def thinned(self) -> bool:
        """Whether any point was left out."""
        return any(plot.thinned for plot in self.plots) or any(len(plot.points) < plot.total for plot in self.fields)

    @property
    def left(self) -> int:
        """Where the drawing starts, which leaves room for the longest value on any of its scales."""
        scales = [plot.scale for plot in self.fields] + [plot.scale for plot in self.plots]
        return LEFT - _margin_for([tick.label for scale in scales for tick in scale.ticks])

    @property
    def width(self) -> int:
        """How wide the drawing is, with the longest label of any threshold or lane."""
        labels = [line.label for plot in self.plots for line in plot.thresholds] + [lane.label for lane in self.lanes]
        return RIGHT + _margin_for(labels) - self.left


def _margin_for(labels: list[str]) -> int:
    return max([_LEAST_MARGIN, *(LABEL_GAP + text_width(label) for label in labels)])


def chart_case(history: CaseHistory, *, first: datetime, last: datetime) -> Chart:
    """Lay out a case's history over a period."""
    time = time_scale(first, last, start=LEFT + _INSET, end=RIGHT - _INSET, steps=8)
    field_height = _height_of_each(len(history.raw_values))
    fields = [_field_plot(name, values, time=time, height=field_height) for name, values in history.raw_values.items()]
    readings = history.readings
    plotted_axes = []
    zero_axes = []
    for axis in history.purpose.meaning.axes:
        if any(reading.axes[axis] for reading in readings):
            plotted_axes.append(axis)
        elif readings:
            zero_axes.append(axis)
    height = _height_of_each(len(plotted_axes))
    plots = [_plot(history, axis=axis, time=time, height=height) for axis in plotted_axes]
    if readings:
        plots.append(_plot(history, axis=None, time=time, height=_SHORT))
    return Chart(time=time, fields=fields, plots=plots, zero_axes=zero_axes, lanes=_lanes(history.marks, time))


def _height_of_each(plot_count: int) -> int:
    return _TALL if plot_count <= _MAX_TALL_PLOTS else _SHORT


def _value_scale(covered: Sequence[float], height: int) -> Scale:
    steps = 6 if height == _TALL else 3
    return number_scale(min(covered), max(covered), start=TOP + height, end=TOP, steps=steps)


def _lanes(marks: list[Mark], time: Scale) -> dict[Lane, list[Cluster]]:
    lanes: dict[Lane, list[Cluster]] = {}
    for mark in marks:
        clusters = lanes.setdefault(Lane(is_request=bool(mark.fate), outcome=mark.outcome, name=mark.name), [])
        if clusters and time(mark.time) - time(clusters[-1].first.time) < _MARK_WIDTH:
            clusters[-1].last = mark
            clusters[-1].count += 1
        else:
            clusters.append(Cluster(first=mark, last=mark))
    return lanes


def _field_plot(field: str, values: list[RawValue], *, time: Scale, height: int) -> FieldPlot:
    scale = _value_scale([raw.value for raw in values], height)
    points = []
    for raw in values:
        points.append(
            Point(x=time(raw.time), y=scale(raw.value), value=raw.value, time=raw.time, record=raw.record, stretch=0)
        )
    return FieldPlot(field=field, scale=scale, points=_thin(points), total=len(values))


def _plot(history: CaseHistory, *, axis: str | None, time: Scale, height: int) -> Plot:
    readings = history.readings
    if axis is None:
        actions_by_value = confidence_thresholds(history.purpose)
        covered = [0.0, 1.0]
    else:
        actions_by_value = axis_thresholds(history.purpose, axis)
        covered = [0, *(reading.axes[axis] for reading in readings), *actions_by_value]
    scale = _value_scale(covered, height)
    signals = _thin(_points(history.signals, axis=axis, time=time, scale=scale))
    aggregates = _thin(_points(history.aggregates, axis=axis, time=time, scale=scale))
    return Plot(
        axis=axis,
        scale=scale,
        signals=signals,
        aggregates=aggregates,
        thresholds=_place_thresholds(actions_by_value, scale),
        thinned=len(signals) + len(aggregates) < len(readings),
    )


def _place_thresholds(actions_by_value: dict[float, list[str]], scale: Scale) -> list[Threshold]:
    """Place the lines from the top down. A label moves down if it would overlap the one above."""
    thresholds = []
    free_y = 0.0
    for value, actions in reversed(actions_by_value.items()):
        label_y = max(scale(value), free_y)
        thresholds.append(Threshold(y=scale(value), label_y=label_y, value=value, actions=actions))
        free_y = label_y + _LABEL_HEIGHT
    return thresholds


def _points(readings: Sequence[Reading], *, axis: str | None, time: Scale, scale: Scale) -> list[Point]:
    points = []
    stretch = 0
    previous_expiry = None
    for reading in readings:
        moment = time_of(reading)
        if previous_expiry is None or moment >= previous_expiry:
            stretch += 1
        if isinstance(reading, AggregatedMeaning):
            previous_expiry = reading.valid_until
        value = reading.confidence if axis is None else reading.axes[axis]
        point = Point(x=time(moment), y=scale(value), value=value, time=moment, record=reading.iri, stretch=stretch)
        points.append(point)
    return points


def _thin(points: list[Point]) -> list[Point]:
    """Keep only the least and the greatest point of each column that has more than two."""
    columns: defaultdict[float, list[Point]] = defaultdict(list)
    for point in points:
        columns[point.x // _COLUMN_WIDTH].append(point)
    kept = []
    for column in columns.values():
        if len(column) <= 2:
            kept += column
            continue
        least = min(column, key=attrgetter("value"))
        greatest = max(column, key=attrgetter("value"))
        kept += [point for point in column if point is least or point is greatest]
    return kept

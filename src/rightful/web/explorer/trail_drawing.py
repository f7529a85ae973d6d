"""Lays out a trail as boxes and curves. Each step is a row of a few boxes, however many grounds it has."""

import textwrap
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import NamedTuple

from rightful.core.records import Record
from rightful.provenance.describers import clipped
from rightful.web.browsing.lines import Line
from rightful.web.browsing.trails import INPUT_KINDS, Step, clause_state

_WIDTH = 800
_CHAIN_WIDTH = 400
_MARGIN = 2
_ROW_HEIGHT = 84
_BOX_HEIGHT = 58
_MAX_BOX_WIDTH = 380
_GAP = 8
_PADDING = 16
_LETTER_WIDTH = 6.5
_MAX_BOXES = 7
_GROUP_SIZE = 5
"""A step with more grounds than `_MAX_BOXES` shows them in groups of this many."""


@dataclass(frozen=True)
class Box:
    """One record of the drawing or, if it has no `line`, the grounds that are not in view."""

    x: float
    y: float
    width: float
    way: list[int]
    """The choices that lead to it."""
    line: Line | None
    words: list[str]
    """Its text, cut into lines that fit."""
    classes: str
    """Its CSS classes."""

    @property
    def middle(self) -> float:
        return round(self.x + self.width / 2, 1)


class Edge(NamedTuple):
    """A curve from a record to one of its grounds, as an SVG path, and whether the trail takes it."""

    path: str
    taken: bool


@dataclass(frozen=True)
class Drawing:
    """A whole trail, with its size."""

    boxes: list[Box]
    edges: list[Edge]
    height: float
    width: float = _WIDTH
    box_height: float = _BOX_HEIGHT

    @property
    def is_chain(self) -> bool:
        """Whether each row has one box, so that the drawing fits a phone once its empty sides are cut off."""
        return len({box.x for box in self.boxes}) == 1

    @property
    def view_box(self) -> str:
        """The part of the drawing to show, as SVG writes it."""
        if self.is_chain:
            left = (self.width - _CHAIN_WIDTH) / 2
            return f"{left} 0 {_CHAIN_WIDTH} {self.height}"
        return f"0 0 {self.width} {self.height}"


@dataclass(frozen=True)
class _Row:
    """The boxes of one step."""

    boxes: list[tuple[Record, Box]]
    chosen: Box | None
    more: Box | None
    """The box that leads to the next group of grounds."""


def draw_trail(
    steps: list[Step], *, line_of: Callable[[Record], Line], withdrawn: Container[str], picked_depth: int
) -> Drawing:
    """Lay out a trail from the top down. `picked_depth` is the step whose record the visitor clicked."""
    boxes: list[Box] = []
    edges: list[Edge] = []
    above = None
    for depth, step in enumerate(steps):
        parent = above.chosen if above else None
        row = _lay_out_row(
            step, depth=depth, parent=parent, line_of=line_of, withdrawn=withdrawn, is_picked=depth == picked_depth
        )
        boxes += [box for _, box in row.boxes]
        if row.more:
            boxes.append(row.more)
        if above:
            edges += _edges_between(above, row)
        above = row
    edges.sort(key=lambda edge: edge.taken)  # The trail's own are drawn last, and so on top.
    height = (len(steps) - 1) * _ROW_HEIGHT + _BOX_HEIGHT + 2 * _MARGIN
    return Drawing(boxes=boxes, edges=edges, height=height)


def _lay_out_row(
    step: Step,
    *,
    depth: int,
    parent: Box | None,
    line_of: Callable[[Record], Line],
    withdrawn: Container[str],
    is_picked: bool,
) -> _Row:
    shown = _positions_in_view(step)
    hidden_count = len(step.records) - len(shown)
    width, lefts = _columns(len(shown) + 1 if hidden_count else len(shown))
    top = _MARGIN + depth * _ROW_HEIGHT

    boxes = []
    chosen = None
    for left, position in zip(lefts, shown, strict=False):
        record = step.records[position]
        line = line_of(record)
        is_taken = position == step.chosen
        is_withdrawn = record.iri in withdrawn
        text = f"WITHDRAWN: {line.text}" if is_withdrawn else line.text
        box = Box(
            x=left,
            y=top,
            width=width,
            way=[*parent.way, position] if parent else [],
            line=line,
            words=_fit_words(label=line.label, text=text, width=width),
            classes=_classes(record, is_taken=is_taken, is_picked=is_taken and is_picked, is_withdrawn=is_withdrawn),
        )
        boxes.append((record, box))
        if is_taken:
            chosen = box

    more = None
    if hidden_count and parent:
        next_position = shown.stop % len(step.records)
        words = [f"{hidden_count:,} more", f"{shown.start + 1} to {shown.stop} are shown"]
        way = [*parent.way, next_position]
        more = Box(x=lefts[-1], y=top, width=width, way=way, line=None, words=words, classes="more")
    return _Row(boxes=boxes, chosen=chosen, more=more)


def _positions_in_view(step: Step) -> range:
    """Return the positions of all a step's records if they fit, and otherwise those of the chosen one's group."""
    count = len(step.records)
    if count <= _MAX_BOXES:
        return range(count)
    first = (step.chosen or 0) // _GROUP_SIZE * _GROUP_SIZE
    return range(first, min(first + _GROUP_SIZE, count))


def _columns(count: int) -> tuple[float, list[float]]:
    """Return the width of each of `count` boxes in a centred row, and their left edges."""
    width_to_fill = (_WIDTH - 2 * _MARGIN + _GAP) / count - _GAP
    width = round(min(_MAX_BOX_WIDTH, width_to_fill), 1)
    pitch = width + _GAP
    first_left = (_WIDTH + _GAP - count * pitch) / 2
    return width, [round(first_left + column * pitch, 1) for column in range(count)]


def _classes(record: Record, *, is_taken: bool, is_picked: bool, is_withdrawn: bool) -> str:
    state = clause_state(record)
    classes = []
    if is_taken:
        classes.append("taken")
    if is_picked:
        classes.append("picked")
    if record.iri.kind in INPUT_KINDS:
        classes.append("good")
    if state in ("ask", "unknown"):
        classes.append("warn")
    if is_withdrawn or state == "fail":
        classes.append("bad")
    return " ".join(classes)


def _fit_words(*, label: str, text: str, width: float) -> list[str]:
    """Cut a label to one line of a box, and a text to two."""
    letters = int((width - _PADDING) / _LETTER_WIDTH)
    # A text may be very long, and only its start is worth wrapping.
    start = " ".join(text[: 4 * letters].split())
    first_line, *later_lines = textwrap.wrap(start, letters) or [""]
    words = [clipped(label, letters - 2), first_line]
    if later_lines:
        remainder = start[len(first_line) :].strip()
        words.append(clipped(remainder, letters))
    return words


def _edges_between(above: _Row, below: _Row) -> list[Edge]:
    """Join each record of a row to every record of the row above that rests on it."""
    edges = []
    for ground, ground_box in below.boxes:
        for record, box in above.boxes:
            if ground.iri in record.grounds:
                taken = box is above.chosen and ground_box is below.chosen
                edges.append(Edge(_curve(box, ground_box), taken))
    if above.chosen and below.more:
        edges.append(Edge(_curve(above.chosen, below.more), taken=False))
    return edges


def _curve(above: Box, below: Box) -> str:
    start_y = above.y + _BOX_HEIGHT
    half_y = (start_y + below.y) / 2
    return f"M{above.middle} {start_y}C{above.middle} {half_y} {below.middle} {half_y} {below.middle} {below.y}"

"""A trail as boxes and curves. Each step is a row of a few boxes, however many grounds it has."""

import textwrap
from collections.abc import Callable, Container
from dataclasses import dataclass

from rightful.core.records import Record
from rightful.web.browsing.lines import Line
from rightful.web.browsing.trails import INPUTS, Step

WIDTH, BOX_HEIGHT = 800, 58
_ROW, _GAP, _WIDEST, _PADDING = 84, 8, 380, 16
_MOST = 7
_LETTER = 6.5


@dataclass(frozen=True)
class Box:
    """`way` is the choices that lead to it. One without a `line` stands for the grounds that are not in view."""

    x: float
    y: float
    width: float
    way: list[int]
    line: Line | None
    words: list[str]
    classes: str

    @property
    def middle(self) -> float:
        return round(self.x + self.width / 2, 1)


@dataclass(frozen=True)
class Drawing:
    """An edge is an SVG path, and whether the trail takes it."""

    boxes: list[Box]
    edges: list[tuple[str, bool]]
    height: float
    width: float = WIDTH
    box_height: float = BOX_HEIGHT


def _in_view(step: Step) -> range:
    count, size = len(step.records), _MOST - 2
    first = (step.chosen or 0) // size * size
    return range(count) if count <= _MOST else range(first, min(first + size, count))


def _cut(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[: letters - 1] + "…"


def _words(label: str, text: str, width: float) -> list[str]:
    letters = int((width - _PADDING) / _LETTER)
    text = " ".join(text[: 4 * letters].split())
    first, *rest = textwrap.wrap(text, letters) or [""]
    second = text[len(first) :].strip()
    return [_cut(label, letters - 2), first, *([_cut(second, letters)] if rest else [])]


def _curve(above: Box, below: Box) -> str:
    start, half = above.y + BOX_HEIGHT, (above.y + BOX_HEIGHT + below.y) / 2
    return f"M{above.middle} {start}C{above.middle} {half} {below.middle} {half} {below.middle} {below.y}"


def draw(steps: list[Step], line_of: Callable[[Record], Line], withdrawn: Container[str], picked: int) -> Drawing:
    """`picked` is the step whose record the visitor clicked."""
    boxes, edges, way = list[Box](), list[tuple[str, bool]](), list[int]()
    above: list[tuple[Record, Box]] = []
    parent = None
    for depth, step in enumerate(steps):
        shown, y, row = _in_view(step), 2 + depth * _ROW, []
        hidden = len(step.records) - len(shown)
        slots = len(shown) + bool(hidden)
        width = round(min(_WIDEST, (WIDTH - 4 + _GAP) / slots - _GAP), 1)
        xs = [round((WIDTH + _GAP - slots * (width + _GAP)) / 2 + n * (width + _GAP), 1) for n in range(slots)]
        for x, n in zip(xs, shown, strict=False):
            record, line = step.records[n], line_of(step.records[n])
            marks = {
                "taken": n == step.chosen,
                "picked": n == step.chosen and depth == picked,
                "good": record.iri.kind in INPUTS,
                "warn": record.get("gate:state") in ("ask", "unknown"),
                "bad": record.iri in withdrawn or record.get("gate:state") == "fail",
            }
            words = _words(line.label, "WITHDRAWN: " * (record.iri in withdrawn) + line.text, width)
            classes = " ".join(name for name, holds in marks.items() if holds)
            box = Box(x, y, width, [*way, n] if depth else [], line, words, classes)
            taken = n == step.chosen
            edges += [(_curve(one, box), taken and one is parent) for each, one in above if record.iri in each.grounds]
            row.append((record, box))
        boxes += [box for _, box in row]
        if hidden and parent:
            words = [f"{hidden:,} more", f"{shown.start + 1} to {shown.stop} are shown"]
            boxes.append(Box(xs[-1], y, width, [*way, shown.stop % len(step.records)], None, words, "more"))
            edges.append((_curve(parent, boxes[-1]), False))
        if step.chosen is not None:
            parent = row[step.chosen - shown.start][1]
            way = parent.way
        above = row
    return Drawing(boxes, sorted(edges, key=lambda edge: edge[1]), (len(steps) - 1) * _ROW + BOX_HEIGHT + 4)

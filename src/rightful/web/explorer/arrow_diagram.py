"""Lays out the purposes and the arrows between them, for purposes.html.

Purposes step down a diagonal, sources first. An arrow turns once, so it crosses no box, even in a cycle.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from rightful.algebra.arrows.model import Arrow
from rightful.algebra.arrows.registry import reach

_BOX_WIDTH = 200
_BOX_HEIGHT = 48
_STEP_ACROSS = 190
_STEP_DOWN = 84
_ROOM_FOR_LABELS = 110
_PARALLEL_GAP = 14


class Corner(NamedTuple):
    """The top left corner of a purpose's box."""

    x: int
    y: int


class Edge(NamedTuple):
    """An arrow as an SVG path, and where its name goes."""

    arrow: Arrow
    path: str
    label_x: float
    label_y: float


@dataclass(frozen=True)
class Diagram:
    """A box for each purpose that an arrow enters or leaves, by NAME@VERSION, and the arrows."""

    boxes: dict[str, Corner]
    edges: list[Edge]
    width: int
    height: int
    box_width: int = _BOX_WIDTH
    box_height: int = _BOX_HEIGHT


def draw_arrows(arrows: list[Arrow]) -> Diagram:
    """Lay out the arrows, and the purposes at their ends."""
    boxes = {}
    for step, key in enumerate(_sources_first(arrows)):
        boxes[key] = Corner(x=1 + step * _STEP_ACROSS, y=1 + step * _STEP_DOWN)
    edges = []
    drawn_between: Counter[tuple[str, str]] = Counter()
    for arrow in arrows:
        ends = (arrow.source_purpose, arrow.target_purpose)
        edges.append(_edge(arrow, boxes, parallels=drawn_between[ends]))
        drawn_between[ends] += 1
    width = len(boxes) * _STEP_ACROSS + _ROOM_FOR_LABELS
    height = (len(boxes) - 1) * _STEP_DOWN + _BOX_HEIGHT + 2
    return Diagram(boxes=boxes, edges=edges, width=width, height=height)


def _sources_first(arrows: list[Arrow]) -> list[str]:
    """Order the purposes by the number of purposes that can reach them."""
    upstream_count = Counter(target for _, target in reach(arrows))
    keys = {arrow.source_purpose for arrow in arrows} | {arrow.target_purpose for arrow in arrows}
    return sorted(keys, key=lambda key: (upstream_count[key], key))


def _edge(arrow: Arrow, boxes: dict[str, Corner], *, parallels: int) -> Edge:
    """Route an arrow, a little aside from the `parallels` that already join the same two purposes."""
    source = boxes[arrow.source_purpose]
    target = boxes[arrow.target_purpose]
    shift = min(parallels * _PARALLEL_GAP, _BOX_HEIGHT / 2)
    turn_x = target.x + _BOX_WIDTH / 2 - shift
    turn_y = source.y + _BOX_HEIGHT / 2 + shift
    if target.y > source.y:
        # Out of the source's right side, and down into the target's top.
        start_x = source.x + _BOX_WIDTH
        end_y = target.y - 2
        label_y = turn_y + 18
    else:
        # Out of the source's left side, and up into the target's bottom.
        start_x = source.x
        end_y = target.y + _BOX_HEIGHT + 2
        label_y = turn_y - 8 - 2 * shift
    return Edge(arrow=arrow, path=f"M{start_x} {turn_y}H{turn_x}V{end_y}", label_x=turn_x + shift + 8, label_y=label_y)

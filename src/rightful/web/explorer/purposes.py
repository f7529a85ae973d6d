"""The purposes, and the arrows between them."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from fastapi import APIRouter, Request, Response

from rightful.algebra.arrows.registry import Arrow, reach
from rightful.algebra.purpose import RISKS, ActionType, Purpose
from rightful.core.times import show_duration
from rightful.web.access import Reader
from rightful.web.browsing import cases
from rightful.web.browsing.comparisons import in_words
from rightful.web.replies import page
from rightful.web.service import Served

router = APIRouter(include_in_schema=False)
_WIDTH, _HEIGHT, _ACROSS, _DOWN, _APART = 200, 48, 190, 84, 14


class Edge(NamedTuple):
    arrow: Arrow
    path: str
    x: float
    y: float
    forward: bool


@dataclass(frozen=True)
class Diagram:
    boxes: dict[str, tuple[int, int]]
    edges: list[Edge]
    width: int
    height: int
    box: tuple[int, int] = (_WIDTH, _HEIGHT)


def diagram(arrows: list[Arrow]) -> Diagram:
    """Purposes step down a diagonal, sources first. An arrow turns once, so it crosses no box, even in a cycle."""
    upstream = Counter(target for _, target in reach(arrows))
    keys = {key for each in arrows for key in (each.source_purpose, each.target_purpose)}
    order = sorted(keys, key=lambda key: (upstream[key], key))
    boxes = {key: (1 + n * _ACROSS, 1 + n * _DOWN) for n, key in enumerate(order)}
    edges, drawn = [], Counter[tuple[str, str]]()
    for arrow in arrows:
        pair = arrow.source_purpose, arrow.target_purpose
        (left, top), (across, down) = boxes[pair[0]], boxes[pair[1]]
        forward, shift = down > top, min(drawn[pair] * _APART, _HEIGHT / 2)
        drawn[pair] += 1
        x, y = across + _WIDTH / 2 - shift, top + _HEIGHT / 2 + shift
        path = f"M{left + _WIDTH * forward} {y}H{x}V{down - 2 if forward else down + _HEIGHT + 2}"
        edges.append(Edge(arrow, path, x + shift + 8, y + 18 if forward else y - 8 - 2 * shift, forward))
    return Diagram(boxes, edges, len(order) * _ACROSS + 110, (len(order) - 1) * _DOWN + _HEIGHT + 2)


def who_decides(purpose: Purpose, action: ActionType) -> str:
    """In the order in which ψ considers its barriers and referrals."""
    policy, gate, risk = purpose.policy, action.approval, RISKS.index(action.risk)
    if risk > RISKS.index(policy.max_risk):
        return "Never emitted: its risk is over the limit."
    if policy.escalate and risk >= RISKS.index(policy.escalate.risk):
        return f"Escalated to {policy.escalate.to}."
    if gate is None and action.reversibility == "irreversible":
        return "Needs a person's approval."
    if policy.advisory:
        rest = "Proposed to a person."
    elif full := cases.proposed_below(purpose, action):
        rest = f"Automatic from a confidence of {full:g}, and proposed to a person below it."
    else:
        rest = "Automatic."
    if gate is None or gate.by == "none":
        return rest
    when = f" when {in_words(gate.when) or gate.when}. Otherwise: {rest.lower()}" if gate.when else "."
    return f"Needs approval by {gate.by}{when}"


WORDS = {"in_words": in_words, "who_decides": who_decides, "needed": cases.needed_confidence, "long": show_duration}
"""What the templates call to say a purpose's rules."""


@router.get("/purposes")
def purposes(request: Request, _: Reader, service: Served) -> Response:
    ledger = service.ledger
    arrows, paths = (
        cases.declared_arrows(ledger.session),
        [each for each in ledger.arrows.list() if each.kind == "path"],
    )
    found = {"purposes": cases.purposes(ledger.session), "arrows": arrows, "paths": paths, "diagram": diagram(arrows)}
    return page(request, "purposes.html", **found, **WORDS)

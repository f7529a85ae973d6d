"""Follows a trail: one way down through a record's cone.

A cone may hold thousands of records, and a trail reads a few at each step. A way is the position of the ground that is
chosen at each step. Addresses hold ways, so the order of a record's grounds is fixed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rightful.algebra import records as algebra
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate import records as gate
from rightful.ledger.view import View

INPUT_KINDS = ("RawData", "Fact")
"""What arrived from outside: a row, or a tool's result."""
_KIND_ORDER = ("Clause", "RawData", "Action", "Signal", "Meaning", "Evidence", "Fact")
_STATE_ORDER = ("fail", "unknown", "ask", "pass")
_MAX_SEARCHED = 400


@dataclass(frozen=True)
class Step:
    """All the grounds of the step before, and the position of the one that the trail goes through."""

    records: list[Record]
    chosen: int | None
    """None if the trail ends above them."""


def follow_trail(view: View, root: Record, choices: Sequence[int]) -> list[Step]:
    """Go from the root through the chosen grounds, and from there on to the nearest input, if there is one."""
    chosen_steps, picked = _descend(view, root, choices)
    further_steps, last = _descend(view, picked, _way_to_input(view, picked))
    steps = [Step([root], chosen=0), *chosen_steps, *further_steps]
    # An input that the trail found by itself is its end. Any other last record is shown with its grounds.
    if not further_steps or last.iri.kind not in INPUT_KINDS:
        grounds = _ordered_grounds(view, last)
        if grounds:
            steps.append(Step(grounds, chosen=None))
    return steps


def clause_state(record: Record) -> gate.ClauseState | None:
    """Return a clause's state, or None for any other record."""
    if isinstance(record, gate.Clause):
        return record.state
    return None


def _descend(view: View, start: Record, way: Sequence[int]) -> tuple[list[Step], Record]:
    """Return the steps of a way, and the record that it leads to."""
    steps = []
    record = start
    for choice in way:
        grounds = _ordered_grounds(view, record)
        if not 0 <= choice < len(grounds):
            raise BadInput("not-found", f"{record.iri.short} has no such ground. Start again from its page.")
        steps.append(Step(grounds, chosen=choice))
        record = grounds[choice]
    return steps, record


def _way_to_input(view: View, start: Record) -> list[int]:
    """Find a way to a row, or else to a tool's result. It is empty if neither is found."""
    for kind in INPUT_KINDS:
        way = _way_to_kind(view, start, kind)
        if way is not None:
            return way
    return []


def _way_to_kind(view: View, start: Record, kind: str) -> list[int] | None:
    """Search depth first for a record of one class, and give up after `_MAX_SEARCHED` records."""
    pending: list[tuple[Record, list[int]]] = [(start, [])]
    seen: set[Iri] = set()
    while pending and len(seen) < _MAX_SEARCHED:
        record, way = pending.pop()
        if record.iri.kind == kind:
            return way
        if record.iri in seen:
            continue
        seen.add(record.iri)
        below = [(ground, [*way, position]) for position, ground in enumerate(_ordered_grounds(view, record))]
        pending += reversed(below)
    return None


def _ordered_grounds(view: View, record: Record) -> list[Record]:
    """List a record's grounds, with the likeliest reason first. A clause that was not required has nothing to show."""
    grounds = [ground for ground in view.records(record.grounds) if clause_state(ground) != "not-required"]
    if record.values_of("prov:hadMember"):
        # The members of any collection go by time alone, so that a window reads from its newest to its oldest.
        return sorted(grounds, key=_newest_first)
    return sorted(grounds, key=_rank)


class _Rank(NamedTuple):
    """A ground's place among the others. The least comes first."""

    kind: int
    state: int
    age: float


def _rank(record: Record) -> _Rank:
    kind = record.iri.kind
    state = clause_state(record)
    return _Rank(
        kind=_KIND_ORDER.index(kind) if kind in _KIND_ORDER else len(_KIND_ORDER),
        state=_STATE_ORDER.index(state) if state in _STATE_ORDER else 0,
        age=_newest_first(record),
    )


def _newest_first(record: Record) -> float:
    """Give a key that sorts records by the time of their latest event. One with no such time gets zero."""
    match record:
        case algebra.WindowBlock():
            time = record.latest
        case algebra.Signal():
            time = record.emitted_at
        case algebra.Event() | algebra.Evidence() | algebra.RawData() if record.time:
            time = record.time
        case _:
            return 0
    return -time.timestamp()

"""One way down through a record's cone. A cone may hold thousands of records, and a trail reads a few at each step."""

from collections.abc import Sequence
from dataclasses import dataclass

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.view import View

INPUTS = ("RawData", "Fact")
"""What arrived from outside: a row, or a tool's result."""
_STATES = ("fail", "unknown", "ask", "pass")
_FIRST = ("Clause", "RawData", "Action", "Signal", "Meaning", "Evidence", "Fact")
_SEARCHED = 400


@dataclass(frozen=True)
class Step:
    """All the grounds of the step before, and the place among them of the one that the trail goes through."""

    records: list[Record]
    chosen: int | None


def _rank(record: Record) -> tuple[int, int, float]:
    latest = record.get("alg:latest") or record.get("alg:emittedAt") or record.get("alg:time")
    kind, state = record.iri.kind, record.get("gate:state")
    # Blocks and items go by time alone, so that a window reads from its newest to its oldest.
    order = _FIRST.index(kind) if kind in _FIRST else len(_FIRST)
    return order, _STATES.index(state) if state in _STATES else 0, -latest.timestamp() if latest else 0


def grounds_of(view: View, record: Record) -> list[Record]:
    """In a fixed order, with the likeliest reason first. A clause that was not required has nothing to show."""
    grounds = [each for each in view.records(record.grounds) if each.get("gate:state") != "not-required"]
    return sorted(grounds, key=(lambda each: _rank(each)[2:]) if record.all("prov:hadMember") else _rank)


def _way_to(view: View, start: Record, kind: str) -> list[int] | None:
    pending, seen = [(start, list[int]())], set[Iri]()
    while pending and len(seen) < _SEARCHED:
        record, way = pending.pop()
        if record.iri.kind == kind:
            return way
        if record.iri not in seen:
            seen.add(record.iri)
            pending += reversed([(each, [*way, n]) for n, each in enumerate(grounds_of(view, record))])
    return None


def trail(view: View, root: Record, choices: Sequence[int]) -> list[Step]:
    """From the root through the chosen grounds, and from there on to the nearest input, if there is one."""
    steps, record = [Step([root], 0)], root

    def follow(way: Sequence[int]) -> None:
        nonlocal record
        for choice in way:
            grounds = grounds_of(view, record)
            if not 0 <= choice < len(grounds):
                raise BadInput("not-found", f"{record.iri.short} has no such ground. Start again from its page.")
            steps.append(Step(grounds, choice))
            record = grounds[choice]

    follow(choices)
    follow(next((way for kind in INPUTS if (way := _way_to(view, record, kind)) is not None), []))
    if record.iri.kind not in INPUTS or len(steps) == len(choices) + 1:
        steps += [Step(grounds, None)] if (grounds := grounds_of(view, record)) else []
    return steps

"""Plans: which literals of an entry the shapes observe, and how. That depends on the entry's outline alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal
from hashlib import sha256
from typing import Any, NamedTuple

from rightful.core import literals as spelling
from rightful.graph.forms import readings
from rightful.graph.forms.observations import Observation
from rightful.graph.forms.outlines import Kind, Outline, Records, Slot, Unreadable
from rightful.graph.forms.readings import InDoubt, Reading

_VALUE_OF: dict[Kind, Callable[[str], Any]] = {"string": str, "number": float, "time": datetime.fromisoformat}


class Plan(NamedTuple):
    """How to observe the entries that have one outline.

    Attributes:
        digest: That of the outline.
        minted: The names of the records.
        counts_twins: Whether a shape counts further in a list of references than `twins.py` allows for.
        doubts: An entry whose text matches one of these has no form.
        readings: What is read of the literals.
    """

    digest: str
    minted: set[str]
    counts_twins: bool
    doubts: list[re.Pattern[str]]
    readings: list[Reading]

    def observe(self, body: str, literals: list[str]) -> tuple[object, ...]:
        """Say what the shapes observe of an entry's literals, or raise InDoubt."""
        for doubt in self.doubts:
            if doubt.search(body):
                raise InDoubt
        observed: list[object] = []
        for read in self.readings:
            observed += read(literals)
        return tuple(observed)


def make_plan(outline: Outline, observations: Iterable[Observation]) -> Plan | None:
    """Make the plan for an outline, or return None if no entry that has this outline has a form."""
    try:
        records = Records(outline)
        planner = _Planner(records)
        for observation in observations:
            planner.add(observation)
    except (Unreadable, InDoubt):
        return None
    digest = sha256(repr(outline).encode()).hexdigest()
    return Plan(digest, records.names, planner.counts_twins, planner.doubts, planner.readings())


class _Planner:
    """Collects what is observed of each literal, which it knows by its position."""

    def __init__(self, records: Records) -> None:
        self.counts_twins = False
        self.doubts: list[re.Pattern[str]] = []
        self._classes = records.classes
        self._times: list[int] = []
        self._constants: dict[int, set[str]] = defaultdict(set)
        self._bounds: dict[int, set[float]] = defaultdict(set)
        self._patterns: set[tuple[int, str]] = set()
        self._compared: set[int] = set()
        self._compared_decimals: set[int] = set()
        self._ordered: dict[Kind, set[int]] = defaultdict(set)
        self._named_times: set[str] = set()

        self._slots_of: dict[str, list[Slot]] = {}
        for slot in records.slots:
            self._slots_of.setdefault(slot.property, []).append(slot)
            if slot.position is None:
                continue
            if slot.kind == "time":
                self._times.append(slot.position)
            # Two equal values of one property are one triple.
            if slot.has_siblings:
                self._compare(slot.position, slot.kind, in_order=False)

    def add(self, observation: Observation) -> None:
        """Take in an observation if it applies, or raise InDoubt."""
        if observation.targets and self._classes.isdisjoint(observation.targets):
            return
        if not all(needed in self._slots_of for needed in observation.needs):
            return
        if not observation.properties:
            self._add_for_whole_entry(observation)
        for name in observation.properties:
            for slot in self._slots_of.get(name, ()):
                if observation.on_targets and not any(iri in observation.targets for iri in slot.classes):
                    continue
                if slot.position is None:
                    self._add_for_reference(slot, observation)
                else:
                    self._add_for_literal(slot.position, slot.kind, observation)

    def _add_for_whole_entry(self, observation: Observation) -> None:
        if observation.aspect == "count":
            self.counts_twins = True
        elif observation.argument:
            self.doubts.append(re.compile(observation.argument, re.DOTALL))
        else:
            raise InDoubt

    def _add_for_reference(self, slot: Slot, observation: Observation) -> None:
        if observation.aspect == "count" and slot.has_siblings:
            self.counts_twins = True
        # A form does not have the text of a reference.
        if observation.aspect in ("pattern", "anything"):
            raise InDoubt

    def _add_for_literal(self, position: int, kind: Kind, observation: Observation) -> None:
        argument = observation.argument
        match observation.aspect, kind:
            case ("anything", _) | ("constant" | "number" | "order", "decimal"):
                # An engine's decimals have a limited size, so it may not take one for what it is.
                raise InDoubt
            case "pattern", _:
                self._patterns.add((position, argument))
            case (("equality" | "order") as aspect, _):
                self._compare(position, kind, in_order=aspect == "order")
            case "constant", _ if argument or kind == "string":
                self._constants[position].add(spelling.text(argument)[1:-1])
            case "number", "number":
                self._bounds[position].add(float(argument))
            case "time", "time":
                self._named_times.add(argument)
                self._compare(position, kind, in_order=True)

    def _compare(self, position: int, kind: Kind, *, in_order: bool) -> None:
        self._compared.add(position)
        if kind == "boolean":
            self._constants[position].add("true")
        elif kind == "decimal":
            self._compared_decimals.add(position)
        # Numbers and times that are spelt differently may still be equal.
        elif in_order or kind != "string":
            self._ordered[kind].add(position)

    def readings(self) -> list[Reading]:
        """List the readings for all that was taken in. They are in the same order in every process."""
        found = []
        if self._times:
            found.append(readings.well_formed_times(self._times))
        if self._constants:
            found.append(readings.which_constants(dict(sorted(self._constants.items()))))
        if self._bounds:
            found.append(readings.places_among_bounds(dict(sorted(self._bounds.items()))))
        if self._patterns:
            found.append(readings.matches(sorted(self._patterns)))
        if len(self._compared) > 1:
            found.append(readings.which_are_equal(sorted(self._compared), str))
        if len(self._compared_decimals) > 1:
            found.append(readings.which_are_equal(sorted(self._compared_decimals), Decimal))
        for kind, positions in sorted(self._ordered.items()):
            named = self._named_beside(kind, positions)
            if len(positions) + len(named) > 1:
                found.append(readings.order(sorted(positions), _VALUE_OF[kind], named))
        return found

    def _named_beside(self, kind: Kind, positions: set[int]) -> set[str]:
        """Find the values of the shapes with which these literals are ordered. Numbers have their bounds instead."""
        if kind == "time":
            return self._named_times
        if kind == "string":
            return {text for position in positions for text in self._constants.get(position, ())}
        return set()

"""The form of an entry: its outline, which of its references are equal, and what the shapes observe of its literals.

Which literals are observed, and how, depends on the outline alone. So that is worked out once, as a plan.
A form holds positions and truth values, and never a value of the entry. Nothing here remembers one.
"""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable
from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from hashlib import sha256
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from rightful.core import literals as spelling
from rightful.graph.forms.observations import Observation, from_json
from rightful.graph.forms.outlines import Outline, Records, Slot, Unreadable, take_apart

Observe: TypeAlias = Callable[[str], str]
"""Gives, as JSON, the observations of the shapes that judge the entries whose outline has this text."""

_PLANS = 512
_LONGEST_OUTLINE = 32_000
_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T(?:[01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,6})?Z")


class Form(NamedTuple):
    """The form of one entry.

    Attributes:
        key: It is equal for two entries only if the shapes cannot tell them apart. Its `repr` is the same anywhere.
        minted: The names of the entry's records.
        cited: The records of other entries that it cites, as `TRANSACTION/Name`.
    """

    key: Hashable
    minted: set[str]
    cited: list[str]


class _InDoubt(Exception):
    """It cannot be told what the shapes observe of an entry."""


class Forms:
    """Gives entries their forms under some shapes. Threads may share it."""

    def __init__(self, observe: Observe) -> None:
        self._observe = observe
        self._plan_of = lru_cache(maxsize=_PLANS)(self._make_plan)

    def of(self, transaction: str, body: str) -> Form | None:
        """Give the form of an entry's stored text, or None if the engine must see the entry itself."""
        outline, literals, cited = take_apart(body)
        # An entry that cites itself in full has two spellings for one record.
        if len(outline.text) > _LONGEST_OUTLINE or transaction in body:
            return None
        plan = self._plan_of(outline)
        if plan is None:
            return None
        try:
            observed = plan.observe(body, literals)
        except _InDoubt:
            return None
        return Form((plan.digest, _equalities(cited), observed), plan.minted, cited)

    def _make_plan(self, outline: Outline) -> "_Plan | None":
        return _plan_for(outline, self._observe(outline.text))


@lru_cache(maxsize=_PLANS)
def _plan_for(outline: Outline, observations: str) -> "_Plan | None":
    """Make a plan once for all the stores and threads of a process."""
    try:
        return _Plan(outline, observations)
    except (Unreadable, _InDoubt):
        return None


class _Plan:
    """What to observe of the literals of the entries that have one outline. Each is known by its position."""

    def __init__(self, outline: Outline, observations: str) -> None:
        records = Records(outline)
        self.digest = sha256(_digest_of(observations) + repr(outline).encode()).hexdigest()
        self.minted = records.names
        self._doubts: list[re.Pattern[str]] = []
        self._times = [slot.position for slot in records.slots if slot.kind == "time" and slot.position is not None]
        self._constants: dict[int, dict[str, int]] = defaultdict(dict)
        self._number_bounds: dict[int, list[float]] = defaultdict(list)
        self._patterns: list[tuple[int, re.Pattern[str]]] = []
        self._compared: dict[int, None] = {}
        self._ranked: dict[str, dict[int, None]] = {"number": {}, "time": {}, "string": {}}
        self._named_times: list[datetime] = []
        self._decimals: dict[int, None] = {}

        slots_of: dict[str, list[Slot]] = {}
        for slot in records.slots:
            slots_of.setdefault(slot.property, []).append(slot)
            # Two equal values of one property are one triple.
            if slot.has_siblings and slot.position is not None:
                self._add_comparison(slot, slot.position, ordered=False)
        for observation in from_json(observations):
            is_targeted = not observation.targets or not records.classes.isdisjoint(observation.targets)
            if is_targeted and all(needed in slots_of for needed in observation.needs):
                self._add(observation, slots_of)
        named_strings = {text for position in self._ranked["string"] for text in self._constants.get(position, ())}
        self._named_strings = sorted(named_strings)

    def _add(self, observation: Observation, slots_of: dict[str, list[Slot]]) -> None:
        if not observation.properties:
            if not observation.argument:
                raise _InDoubt
            self._doubts.append(re.compile(observation.argument, re.DOTALL))
        for name in observation.properties:
            for slot in slots_of.get(name, ()):
                if not observation.on_targets or any(iri in observation.targets for iri in slot.classes):
                    self._add_at(slot, observation)

    def _add_at(self, slot: Slot, observation: Observation) -> None:
        aspect = observation.aspect
        argument = observation.argument
        position = slot.position
        # A form does not have the text of a reference.
        if aspect == "anything" or (aspect == "pattern" and position is None):
            raise _InDoubt
        if position is None:
            return

        if aspect == "pattern":
            self._patterns.append((position, re.compile(argument)))
        elif aspect in ("equality", "order"):
            self._add_comparison(slot, position, ordered=aspect == "order")
        elif slot.kind == "decimal":
            # An engine's decimals have a limited size.
            raise _InDoubt
        elif aspect == "constant":
            written = spelling.text(argument)[1:-1]
            self._constants[position].setdefault(written, len(self._constants[position]))
        elif aspect == slot.kind == "number":
            # With the next float too, one search tells a value at the bound from one above it.
            bound = float(argument)
            self._number_bounds[position] = sorted(
                {*self._number_bounds[position], bound, math.nextafter(bound, math.inf)}
            )
        elif aspect == slot.kind == "time":
            self._named_times.append(datetime.fromisoformat(argument))
            self._ranked["time"][position] = None

    def _add_comparison(self, slot: Slot, position: int, *, ordered: bool) -> None:
        self._compared[position] = None
        if slot.kind == "decimal":
            if ordered:
                raise _InDoubt
            self._decimals[position] = None
        elif slot.kind == "boolean":
            self._constants[position].setdefault("true", len(self._constants[position]))
        # Numbers and times that are spelt differently may still be equal.
        elif ordered or slot.kind != "string":
            self._ranked[slot.kind][position] = None

    def observe(self, body: str, literals: list[str]) -> tuple[object, ...]:
        """Say what the shapes observe of an entry's literals, or raise _InDoubt."""
        if not (body.isascii() or _is_unicode(body)):
            raise _InDoubt
        for doubt in self._doubts:
            if doubt.search(body):
                raise _InDoubt
        times = {text: _time_of(text) for text in {literals[position] for position in self._times}}

        observed: list[object] = [known.get(literals[position]) for position, known in self._constants.items()]
        for position, bounds in self._number_bounds.items():
            observed.append(bisect_right(bounds, float(literals[position])))
        for position, pattern in self._patterns:
            observed.append(pattern.search(_unescaped(literals[position])) is None)
        if self._compared:
            observed += _equalities([literals[position] for position in self._compared])
        if self._decimals:
            observed += _equalities([Decimal(literals[position]) for position in self._decimals])
        if positions := self._ranked["number"]:
            observed += _ranks([float(literals[position]) for position in positions], [])
        if positions := self._ranked["time"]:
            observed += _ranks([times[literals[position]] for position in positions], self._named_times)
        if positions := self._ranked["string"]:
            strings = [literals[position] for position in positions]
            _unescaped("".join(strings + self._named_strings))
            observed += _ranks(strings, self._named_strings)
        return tuple(observed)


@lru_cache(maxsize=16)
def _digest_of(observations: str) -> bytes:
    return sha256(observations.encode()).digest()


def _equalities(values: list[Any]) -> tuple[int, ...]:
    """Give, for each value, the position of the first that equals it."""
    first_position: dict[object, int] = {}
    return tuple(map(first_position.setdefault, values, count()))


def _ranks(values: list[Any], named: list[Any]) -> list[int]:
    """Give the place of each value, and of each that the shapes name, among them all."""
    everything = values + named
    place = dict(zip(sorted(set(everything)), count()))
    return [place[value] for value in everything]


def _time_of(text: str) -> datetime:
    if not _TIME.fullmatch(text):
        raise _InDoubt
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise _InDoubt from None


def _unescaped(text: str) -> str:
    """Return a literal's text, unless it has an escape, and so matches and sorts unlike its value."""
    if "\\" in text:
        raise _InDoubt
    return text


def _is_unicode(text: str) -> bool:
    """Say whether a text is free of lone surrogates."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True

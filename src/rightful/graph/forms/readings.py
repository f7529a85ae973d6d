"""The ways of reading an entry's literals. Each function here makes a reading, of the literals at some positions.

A reading runs for every entry, so it loops with `map`. It gives positions and truth values, and remembers nothing.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import count
from operator import itemgetter, not_
from typing import Any, TypeAlias

from rightful.graph.forms.observations import LONGEST_MATCHED

Reading: TypeAlias = Callable[[list[str]], Iterable[object]]
"""Says one kind of thing about the texts of an entry's literals, or raises InDoubt."""

_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T(?:[01][0-9]|2[0-3]):[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,6})?Z")


class InDoubt(Exception):
    """It cannot be told what the shapes observe of an entry."""


def equalities(values: Iterable[Hashable]) -> tuple[int, ...]:
    """Give, for each value, the position of the first that equals it."""
    first_position: dict[Hashable, int] = {}
    return tuple(map(first_position.setdefault, values, count()))


def well_formed_times(positions: Collection[int]) -> Reading:
    """Read nothing, but doubt a time that is not spelt as Rightful spells one, or is not in the calendar."""
    pick = _picker(positions)

    def read(literals: list[str]) -> Iterable[object]:
        for text in set(pick(literals)):
            if not _TIME.fullmatch(text):
                raise InDoubt
            try:
                datetime.fromisoformat(text)
            except ValueError:
                raise InDoubt from None
        return ()

    return read


def which_constants(constants: Mapping[int, Collection[str]]) -> Reading:
    """Read which of its constants each literal is, if any."""
    pick = _picker(constants)
    numbered = [dict(zip(sorted(texts), count())) for texts in constants.values()]
    return lambda literals: map(dict.get, numbered, pick(literals))


def places_among_bounds(bounds: Mapping[int, Collection[float]]) -> Reading:
    """Read whether each number is below, at or above each of its bounds."""
    pick = _picker(bounds)
    # With the next float too, one search tells a number at a bound from one above it.
    edges = [sorted({*own, *(math.nextafter(bound, math.inf) for bound in own)}) for own in bounds.values()]
    return lambda literals: map(bisect_right, edges, map(float, pick(literals)))


def matches(patterns: Collection[tuple[int, str]]) -> Reading:
    """Read whether each literal matches a pattern. There may be several for one."""
    pick = _picker([position for position, _ in patterns])
    compiled = [re.compile(pattern) for _, pattern in patterns]

    def read(literals: list[str]) -> Iterable[object]:
        texts = pick(literals)
        _require_no_escape(texts)
        if max(map(len, texts)) > LONGEST_MATCHED:
            raise InDoubt
        return map(not_, map(re.Pattern.search, compiled, texts))

    return read


def which_are_equal(positions: Collection[int], value_of: Callable[[str], Hashable]) -> Reading:
    """Read which of some literals have equal values."""
    pick = _picker(positions)
    return lambda literals: equalities(map(value_of, pick(literals)))


def order(positions: Collection[int], value_of: Callable[[str], Any], named: Collection[str]) -> Reading:
    """Read the order of some literals, and of some values that the shapes name, among one another.

    Each text counts once, so `which_are_equal` must read these literals too.
    """
    pick = _picker(positions)
    named_texts = sorted(named)

    def read(literals: list[str]) -> Iterable[object]:
        texts = [*dict.fromkeys(pick(literals)), *named_texts]
        _require_no_escape(texts)
        values = list(map(value_of, texts))
        return map(partial(bisect_right, sorted(values)), values)

    return read


def _picker(positions: Collection[int]) -> Callable[[list[str]], Sequence[str]]:
    if len(positions) == 1:
        (only,) = positions
        return itemgetter(slice(only, only + 1))
    return itemgetter(*positions)


def _require_no_escape(texts: Sequence[str]) -> None:
    """Doubt a text that has an escape, since it matches and sorts unlike the value that it stands for."""
    if "\\" in "".join(texts):
        raise InDoubt

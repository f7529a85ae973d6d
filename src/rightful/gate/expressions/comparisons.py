"""`==`, `<` and `in`. Values of unlike types are never just unequal, however deep they lie: that is a problem."""

import ast
import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from rightful.gate.expressions.meter import CHARACTERS_PER_STEP, Meter, Problem
from rightful.gate.expressions.sequences import (
    COLLECTIONS,
    common_shape,
    iterable,
    listed,
    read_in_full,
    shape_of,
    shape_of_both,
)
from rightful.gate.expressions.values import (
    DATE,
    DURATION,
    GENERATOR,
    LIST,
    NUMBER,
    OBJECT,
    SET,
    TEXT,
    TIME,
    TUPLE,
    expect,
    opened,
    type_of,
    with_all_keys,
)

_Relation = Callable[[Any, Any], bool]


def _common_type(left: Any, right: Any) -> str:
    left_type = type_of(left)
    if type(right) is type(left):
        return left_type
    right_type = type_of(right)
    if left_type == right_type:
        return left_type
    if {left_type, right_type} == {DATE, TIME}:
        raise Problem(f"compares {left_type} with {right_type} (give the date a zone, or take the time's date())")
    raise Problem(f"compares {left_type} with {right_type}")


def equal(meter: Meter, left: Any, right: Any) -> bool:
    """Say whether two opened values are equal. Anything may be compared with None."""
    if left is None or right is None:
        return left is right
    common_type = _common_type(left, right)
    if common_type == TEXT and len(left) > CHARACTERS_PER_STEP:
        meter.spend_on_text(len(left))
    if common_type not in COLLECTIONS:
        return bool(left == right)
    if common_type == GENERATOR:
        raise Problem("compares generators (put them in square brackets)")
    return _equal_in_full(meter, _operand(meter, left), _operand(meter, right))


def _operand(meter: Meter, value: Any) -> Any:
    """Read all of a value that is about to be compared."""
    value = read_in_full(meter, value)
    if type_of(value) in COLLECTIONS:
        meter.note("compared", value)
    return value


def _equal_in_full(meter: Meter, left: Any, right: Any) -> bool:
    """Compare two values that have been read in full. It goes on past a difference, to find any unlike types."""
    if left is None or right is None:
        return left is right
    common_type = _common_type(left, right)
    if common_type == SET:
        shape_of_both(meter, left, right)
        return bool(left.members.keys() == right.members.keys())
    if common_type == OBJECT:
        matches = [_equal_in_full(meter, left[key], right[key]) for key in left if key in right]
    elif common_type in (LIST, TUPLE):
        matches = [_equal_in_full(meter, *pair) for pair in zip(left, right, strict=False)]
    else:
        return bool(left == right)
    return all(matches) and len(matches) == len(left) == len(right)


def ordered(relation: _Relation, meter: Meter, left: Any, right: Any) -> bool:
    """Say whether two opened values stand in a relation such as `<`. For sets, that is being a subset."""
    if type(left) is int and type(right) is int:
        return relation(left, right)
    common_type = _common_type(left, right)
    if common_type in (NUMBER, TIME, DATE, DURATION):
        meter.spend(2)
        return relation(left, right)
    if common_type == TEXT:
        meter.spend_on_text(len(left))
        return relation(left, right)
    if common_type == SET:
        shape_of_both(meter, left, right)
        return relation(left.members.keys(), right.members.keys())
    if common_type in (LIST, TUPLE):
        return _ordered_sequences(relation, meter, _operand(meter, left), _operand(meter, right))
    raise Problem(f"orders {common_type}, which has no order")


def _ordered_sequences(relation: _Relation, meter: Meter, left: Any, right: Any) -> bool:
    pairs = zip(left, right, strict=False)
    differences = [pair for pair in pairs if not _equal_in_full(meter, *pair)]
    if differences:
        return ordered(relation, meter, *differences[0])
    return relation(len(left), len(right))


def matches_in(meter: Meter, wanted: Any, sequence: Any) -> Iterator[bool]:
    """Yield, for each item of a sequence, whether it equals an opened value."""
    for item in iterable(sequence):
        meter.spend(2)
        candidate = opened(item)
        if type_of(candidate) not in COLLECTIONS:
            meter.note("compared", candidate)
        yield equal(meter, wanted, candidate)


def has_member(meter: Meter, members: dict[str, Any], key: Any) -> bool:
    """Say whether an object has a member."""
    meter.spend_on_text(len(expect(key, TEXT)))
    is_there = key in members
    if not is_there:
        with_all_keys(members)
    meter.note("has", is_there)
    return is_there


def is_in(meter: Meter, wanted: Any, container: Any) -> bool:
    """Say whether an opened value is an item of a list or a set, a key of an object, or a part of a text."""
    container_type = type_of(container)
    if container_type == OBJECT:
        return has_member(meter, container, wanted)
    if container_type == TEXT:
        meter.spend_on_search(container, expect(wanted, TEXT))
        return wanted in container
    if container_type == SET:
        member = _operand(meter, wanted)
        common_shape(shape_of(member), container.shape)
        meter.note("has", member in container.members)
        return member in container.members
    if isinstance(container, list | tuple):
        return _is_in_list(meter, wanted, listed(meter, container))
    # Evidence and generators are read no further than the first match.
    return any(matches_in(meter, wanted, container))


def _is_in_list(meter: Meter, wanted: Any, items: list[Any]) -> bool:
    """Search the whole of a list, so that an unlike item is a problem wherever it stands."""
    # The usual list holds only short texts or whole numbers, and Python searches that many times faster.
    is_simple = type(wanted) is int or (type(wanted) is str and len(wanted) <= CHARACTERS_PER_STEP)
    meter.spend(1 + len(items) // 16)
    if is_simple and set(map(type, items)) == {type(wanted)}:
        meter.note("searched", items)
        return wanted in items
    return sum(matches_in(meter, wanted, items)) > 0


COMPARISONS: dict[type[ast.cmpop], Callable[[Meter, Any, Any], bool]] = {
    ast.Eq: equal,
    ast.NotEq: lambda meter, left, right: not equal(meter, left, right),
    # On loading, the right side of `is` was checked to be None.
    ast.Is: equal,
    ast.IsNot: lambda meter, left, right: not equal(meter, left, right),
    ast.Lt: partial(ordered, operator.lt),
    ast.LtE: partial(ordered, operator.le),
    ast.Gt: partial(ordered, operator.gt),
    ast.GtE: partial(ordered, operator.ge),
    ast.In: is_in,
    ast.NotIn: lambda meter, left, right: not is_in(meter, left, right),
}

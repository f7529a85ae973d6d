"""Going through lists, sets and generators, and building them, within the bounds."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from rightful.gate.expressions.items import Items
from rightful.gate.expressions.meter import MAX_ITEMS, Meter, Problem
from rightful.gate.expressions.values import (
    GENERATOR,
    LIST,
    NONE,
    OBJECT,
    SET,
    TEXT,
    TUPLE,
    Set,
    Stream,
    opened,
    type_of,
    with_all_keys,
)

COLLECTIONS = frozenset({LIST, TUPLE, OBJECT, SET, GENERATOR})


def iterable(value: Any) -> Iterable[Any]:
    """Return the items of an opened value, unopened. The caller counts the steps.

    Texts and objects are refused. If an agent sent one in place of a list, a rule would judge its letters or its keys.
    """
    if isinstance(value, list | tuple | Items | Stream):
        return value
    if isinstance(value, Set):
        return value.members
    if isinstance(value, dict):
        raise Problem("needs a list, and was given an object (use its keys(), values() or items())")
    raise Problem(f"needs a list, and was given {type_of(value)}")


def listed(meter: Meter, value: Any) -> list[Any]:
    """Return all the items of an opened value, unopened. The list may be the value itself, so it is not to change."""
    if type(value) is list:
        return value
    items = list(islice(iterable(value), MAX_ITEMS + 1))
    meter.spend_on_new_list(len(items))
    return items


def read_in_full(meter: Meter, value: Any) -> Any:
    """Copy a value with everything in it opened and every generator run, or raise Problem if any is unreadable."""
    value = opened(value)
    value_type = type_of(value)
    meter.spend(2)
    if value_type == OBJECT:
        return {key: read_in_full(meter, member) for key, member in with_all_keys(value).items()}
    if value_type == TUPLE:
        return tuple(read_in_full(meter, item) for item in value)
    if value_type in (LIST, GENERATOR):
        return [read_in_full(meter, item) for item in listed(meter, value)]
    if value_type == TEXT:
        meter.spend_on_text(len(value))
    if value_type == SET:
        meter.spend(len(value.members))
    return value


def set_of(meter: Meter, items: Iterable[Any]) -> Set:
    """Build a set, or raise Problem if its members would be unlike."""
    members: dict[Any, None] = {}
    shape = NONE
    for item in items:
        member = read_in_full(meter, item)
        meter.note("member", member)
        shape = common_shape(shape, shape_of(member))
        members[member] = None
    meter.spend_on_new_list(len(members))
    return Set(members, shape)


def shape_of(member: Any) -> Any:
    """Return the name of the type of a set's member, or for a tuple, the shapes of its parts."""
    member_type = type_of(member)
    if member_type == TUPLE:
        return tuple(shape_of(part) for part in member)
    if member_type in COLLECTIONS:
        raise Problem(f"uses {member_type} as a member of a set")
    return member_type


def common_shape(left: Any, right: Any) -> Any:
    """Return the shape that fits two shapes, or raise Problem if they are unlike. None fits any."""
    if left == right or right == NONE:
        return left
    if left == NONE:
        return right
    if isinstance(left, tuple) and isinstance(right, tuple):
        if len(left) != len(right):
            raise Problem("compares tuples of unequal lengths")
        return tuple(map(common_shape, left, right))
    names = [TUPLE if isinstance(shape, tuple) else shape for shape in (left, right)]
    raise Problem(f"compares {names[0]} with {names[1]}")


def shape_of_both(meter: Meter, left: Set, right: Set) -> Any:
    """Count an operation on two sets, and return the shape of their members. Raise Problem if they are unlike."""
    for operand in (left, right):
        for member in operand.members:
            # Hashing and comparing a member cost as much as reading it.
            read_in_full(meter, member)
        meter.note("set", operand)
    return common_shape(left.shape, right.shape)

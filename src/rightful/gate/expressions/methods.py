"""The methods that rules can call, and the items that they can pick. None of them changes its receiver."""

import operator
from collections.abc import Callable
from datetime import date, datetime, timedelta, timezone
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

from rightful.gate.expressions.arithmetic import MICROSECOND, calculate
from rightful.gate.expressions.comparisons import has_member, matches_in, ordered
from rightful.gate.expressions.conversions import read_zone
from rightful.gate.expressions.items import Items
from rightful.gate.expressions.meter import MAX_STEPS, Meter, Problem
from rightful.gate.expressions.sequences import iterable, listed, set_of
from rightful.gate.expressions.values import (
    DATE,
    DURATION,
    LIST,
    OBJECT,
    SET,
    TEXT,
    TIME,
    TUPLE,
    Set,
    Stream,
    bounded,
    expect,
    expect_whole_number,
    type_of,
    with_all_keys,
)

PARTS_OF_TIMES = {DATE: ("year", "month", "day"), TIME: ("year", "month", "day", "hour", "minute", "second")}


class Method(NamedTuple):
    """A method, with the least and the most arguments that it takes. `run` takes the meter and the receiver first."""

    run: Callable[..., Any]
    least: int = 0
    most: int = 0


def pick(meter: Meter, sequence: Any, index: Any) -> Any:
    """Return the item of a text or a list at a position, or the items in a slice."""
    if type_of(sequence) not in (TEXT, LIST, TUPLE):
        raise Problem(f"takes a position in {type_of(sequence)}")
    if isinstance(index, slice):
        return _slice(meter, sequence, index)
    position = expect_whole_number(index)
    if isinstance(sequence, Items) and 0 <= position < MAX_STEPS:
        meter.spend(position)
        sequence = list(islice(sequence, position + 1))
    elif isinstance(sequence, Items):
        sequence = listed(meter, sequence)
    if not -len(sequence) <= position < len(sequence):
        raise Problem("is past the end")
    return sequence[position]


def _slice(meter: Meter, sequence: Any, index: slice) -> Any:
    for bound in (index.start, index.stop, index.step):
        if bound is not None:
            expect_whole_number(bound)
    if index.step == 0:
        raise Problem("has a step of zero")
    if isinstance(sequence, Items):
        sequence = listed(meter, sequence)
    part = sequence[index]
    if isinstance(part, str):
        meter.spend_on_text(len(part))
    else:
        meter.spend_on_new_list(len(part))
    return part


def _converting(name: str) -> Method:
    """Make a method of texts that takes no argument, such as `lower`."""

    def run(meter: Meter, text: str) -> Any:
        meter.spend_on_text(len(text))
        result = getattr(text, name)()
        return _counted(meter, result)

    return Method(run)


def _searching(name: str, *, least: int = 1) -> Method:
    """Make a method of texts that takes a text, such as `find`."""

    def run(meter: Meter, text: str, *parts: Any) -> Any:
        meter.spend_on_search(text, "".join(expect(part, TEXT) for part in parts))
        try:
            return _counted(meter, getattr(text, name)(*parts))
        except ValueError:
            raise Problem("finds nothing, or was given an empty text") from None

    return Method(run, least=least, most=1)


def _splitting(name: str) -> Method:
    """Make `split` or `rsplit`."""

    def run(meter: Meter, text: str, separator: Any = None, most: Any = -1) -> Any:
        if separator is not None and not expect(separator, TEXT):
            raise Problem("splits at an empty text")
        meter.spend_on_search(text, separator or "")
        return _counted(meter, getattr(text, name)(separator, expect_whole_number(most)))

    return Method(run, most=2)


def _testing_an_end(name: str) -> Method:
    """Make `startswith` or `endswith`, which take a text or a tuple of them."""

    def run(meter: Meter, text: str, ends: Any) -> bool:
        choices = tuple(expect(end, TEXT) for end in (ends if isinstance(ends, tuple) else [ends]))
        for end in choices:
            meter.spend_on_text(len(end))
            meter.note("compared", end)
        return bool(getattr(text, name)(choices))

    return Method(run, least=1, most=1)


def _counted(meter: Meter, result: Any) -> Any:
    """Count the text or the list that a method has built, whose size is at most a few times its receiver's."""
    if isinstance(result, str):
        meter.spend_on_new_text(len(result))
    if isinstance(result, list):
        meter.spend_on_new_list(len(result))
    return result


def _replace(meter: Meter, text: str, old: Any, new: Any) -> str:
    meter.spend_on_search(text, expect(old, TEXT))
    meter.spend_on_new_text(len(text) + text.count(old) * (len(expect(new, TEXT)) - len(old)))
    return text.replace(old, new)


def _join(meter: Meter, separator: str, values: Any) -> str:
    items = listed(meter, values)
    meter.spend(len(items))
    texts = [expect(item, TEXT) for item in items]
    meter.spend_on_new_text(sum(map(len, texts)) + len(separator) * len(texts))
    meter.note("joined", texts)
    return separator.join(texts)


def _count(meter: Meter, sequence: Any, wanted: Any) -> int:
    return sum(matches_in(meter, wanted, sequence))


def _index(meter: Meter, sequence: Any, wanted: Any) -> int:
    found = list(matches_in(meter, wanted, sequence))
    if True not in found:
        raise Problem("finds nothing")
    return found.index(True)


def _get(meter: Meter, members: dict[str, Any], key: Any, default: Any = None) -> Any:
    if has_member(meter, members, key):
        return members[key]
    return default


def _keys(meter: Meter, members: dict[str, Any]) -> Set:
    return Set(with_all_keys(members), shape=TEXT)


def _values(meter: Meter, members: dict[str, Any]) -> Stream:
    return Stream(iter(with_all_keys(members).values()))


def _items(meter: Meter, members: dict[str, Any]) -> Stream:
    return Stream(iter(with_all_keys(members).items()))


def _with_a_set(operation: Callable[[Meter, Set, Set], Any]) -> Method:
    """Make a method of sets, whose argument may be any sequence."""

    def run(meter: Meter, left: Set, right: Any) -> Any:
        return operation(meter, left, set_of(meter, iterable(right)))

    return Method(run, least=1, most=1)


def _is_disjoint(meter: Meter, left: Set, right: Set) -> bool:
    return not calculate(meter, left, "&", right).members


def _astimezone(meter: Meter, moment: datetime, zone: Any) -> datetime:
    meter.spend(8)
    local = moment.astimezone(read_zone(zone))
    # With a fixed offset, adding 24 hours adds 24 hours even when the clocks change.
    return local.astimezone(timezone(local.utcoffset() or timedelta()))


def _total_seconds(meter: Meter, length: timedelta) -> Any:
    meter.spend(4)
    return bounded(Fraction(length // MICROSECOND, 10**6))


_CONVERTING = ("lower", "upper", "casefold", "title", "capitalize", "splitlines")
_TESTING = ("isalnum", "isalpha", "isascii", "isdecimal", "isdigit", "islower", "isspace", "isupper")
_SEARCHING = ("count", "find", "rfind", "index", "partition", "rpartition", "removeprefix", "removesuffix")
_OF_SEQUENCES = {"count": Method(_count, least=1, most=1), "index": Method(_index, least=1, most=1)}
_OF_DATES = {
    "weekday": Method(lambda meter, day: date.weekday(day)),
    "isoformat": Method(lambda meter, day: day.isoformat()),
}

METHODS: dict[str, dict[str, Method]] = {
    TEXT: {
        **{name: _converting(name) for name in (*_CONVERTING, *_TESTING)},
        **{name: _searching(name) for name in _SEARCHING},
        **{name: _searching(name, least=0) for name in ("strip", "lstrip", "rstrip")},
        **{name: _splitting(name) for name in ("split", "rsplit")},
        **{name: _testing_an_end(name) for name in ("startswith", "endswith")},
        "replace": Method(_replace, least=2, most=2),
        "join": Method(_join, least=1, most=1),
    },
    LIST: _OF_SEQUENCES,
    TUPLE: _OF_SEQUENCES,
    OBJECT: {
        "get": Method(_get, least=1, most=2),
        "keys": Method(_keys),
        "values": Method(_values),
        "items": Method(_items),
    },
    SET: {
        "issubset": _with_a_set(lambda meter, left, right: ordered(operator.le, meter, left, right)),
        "issuperset": _with_a_set(lambda meter, left, right: ordered(operator.ge, meter, left, right)),
        "isdisjoint": _with_a_set(_is_disjoint),
        "union": _with_a_set(lambda meter, left, right: calculate(meter, left, "|", right)),
        "intersection": _with_a_set(lambda meter, left, right: calculate(meter, left, "&", right)),
        "difference": _with_a_set(lambda meter, left, right: calculate(meter, left, "-", right)),
    },
    DATE: _OF_DATES,
    TIME: {
        **_OF_DATES,
        "date": Method(lambda meter, moment: moment.date()),
        "astimezone": Method(_astimezone, least=1, most=1),
    },
    DURATION: {"total_seconds": Method(_total_seconds)},
}
"""The methods of each type. A name takes the same number of arguments in every type that has it."""

"""The operators that give a new value, such as `+` and `/`. Numbers stay exact."""

import ast
import operator
from collections.abc import Callable
from datetime import timedelta
from fractions import Fraction
from typing import Any

from rightful.gate.expressions.meter import Meter, Problem
from rightful.gate.expressions.sequences import listed, shape_of_both
from rightful.gate.expressions.values import (
    BOOLEAN,
    DATE,
    DURATION,
    LIST,
    NUMBER,
    SET,
    TEXT,
    TIME,
    Number,
    Set,
    bounded,
    expect,
    type_of,
)

MICROSECOND = timedelta(microseconds=1)
_DAY = timedelta(days=1)

SYMBOLS: dict[type[ast.operator], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.BitOr: "|",
    ast.BitAnd: "&",
    ast.BitXor: "^",
}

_ON_NUMBERS: dict[str, Callable[[Any, Any], Number]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": Fraction,
    "//": operator.floordiv,
    "%": operator.mod,
}

# Whether a member stays, given whether it is in the left set and whether it is in the right one.
_ON_SETS: dict[str, Callable[[bool, bool], bool]] = {
    "|": operator.or_,
    "&": operator.and_,
    "^": operator.xor,
    "-": lambda in_left, in_right: in_left and not in_right,
}


def _whole_days(length: timedelta) -> timedelta:
    # Python would drop the hours in silence.
    if length % _DAY:
        raise Problem("moves a date by a part of a day")
    return length


def _scaled(length: timedelta, factor: Number) -> timedelta:
    return MICROSECOND * round(length // MICROSECOND * factor)


_ON_TIMES: dict[tuple[str, str, str], Callable[[Any, Any], Any]] = {
    (TIME, "-", TIME): operator.sub,
    (TIME, "+", DURATION): operator.add,
    (TIME, "-", DURATION): operator.sub,
    (DURATION, "+", TIME): operator.add,
    (DATE, "-", DATE): operator.sub,
    (DATE, "+", DURATION): lambda day, length: day + _whole_days(length),
    (DATE, "-", DURATION): lambda day, length: day - _whole_days(length),
    (DURATION, "+", DATE): lambda length, day: day + _whole_days(length),
    (DURATION, "+", DURATION): operator.add,
    (DURATION, "-", DURATION): operator.sub,
    (DURATION, "*", NUMBER): _scaled,
    (NUMBER, "*", DURATION): lambda factor, length: _scaled(length, factor),
    (DURATION, "/", NUMBER): lambda length, divisor: _scaled(length, Fraction(1, divisor)),
    (DURATION, "/", DURATION): lambda left, right: bounded(Fraction(left // MICROSECOND, right // MICROSECOND)),
}


def spend_on_number(meter: Meter, number: Number) -> None:
    """Count a number's share of an operation. Fractions are slower than whole numbers, and long ones slower still."""
    if type(number) is int:
        meter.spend(1 + number.bit_length() // 64)
    else:
        meter.spend(4 + (number.numerator.bit_length() + number.denominator.bit_length()) // 64)


def calculate(meter: Meter, left: Any, symbol: str, right: Any) -> Any:
    """Apply an operator to two opened values."""
    types = (type_of(left), type_of(right))
    on_times = _ON_TIMES.get((types[0], symbol, types[1]))
    try:
        if types == (NUMBER, NUMBER) and symbol in _ON_NUMBERS:
            spend_on_number(meter, left)
            spend_on_number(meter, right)
            return bounded(_ON_NUMBERS[symbol](left, right))
        if on_times:
            meter.spend(8)
            return on_times(left, right)
    except ZeroDivisionError:
        raise Problem("divides by zero") from None
    except OverflowError:
        raise Problem("gives a time or a duration that is out of range") from None
    if types == (SET, SET) and symbol in _ON_SETS:
        return _combine_sets(meter, left, symbol, right)
    if types == (TEXT, TEXT) and symbol == "+":
        meter.spend_on_new_text(len(left) + len(right))
        return left + right
    if types == (LIST, LIST) and symbol == "+":
        joined = listed(meter, left) + listed(meter, right)
        meter.spend_on_new_list(len(joined))
        return joined
    raise Problem(f"applies {symbol} to {types[0]} and {types[1]}")


def _combine_sets(meter: Meter, left: Set, symbol: str, right: Set) -> Set:
    shape = shape_of_both(meter, left, right)
    stays = _ON_SETS[symbol]
    candidates = [*left.members, *right.members]
    members = {member: None for member in candidates if stays(member in left.members, member in right.members)}
    meter.spend_on_new_list(len(members))
    return Set(members, shape)


def signed(value: Any) -> Any:
    """Return an opened value if it can have a sign, as numbers and durations can. Otherwise raise Problem."""
    if type(value) is timedelta:
        return value
    return expect(value, NUMBER)


UNARY_OPERATORS: dict[type[ast.unaryop], Callable[[Any], Any]] = {
    ast.Not: lambda value: not expect(value, BOOLEAN),
    ast.USub: lambda value: -signed(value),
    ast.UAdd: signed,
}

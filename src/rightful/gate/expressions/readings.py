"""What a rule read of the data. Two evaluations with the same readings, at the same time, have the same result.

A text, a number, a boolean or None is noted when the rule reaches it. A list or an object is noted in full only when an
operation depends on all of it, which that operation tells the meter. Times are not data, so they are left out.
"""

import ast
from contextlib import suppress
from datetime import date, timedelta
from fractions import Fraction
from typing import Any

from rightful.gate.expressions.interpreter import Binder, Prepared, Preparer, Scope
from rightful.gate.expressions.items import Item
from rightful.gate.expressions.meter import Meter
from rightful.gate.expressions.sequences import COLLECTIONS
from rightful.gate.expressions.spelling import canonical
from rightful.gate.expressions.values import Set, Unreadable, as_plain, type_of

_PICKING_CALLS = frozenset({"args_of", "first", "get", "sequence_of", "tool_of"})


class NotingMeter(Meter):
    """A meter that keeps what it hears.

    Attributes:
        readings: Pairs of what was read and its value, as JSON.
    """

    def __init__(self) -> None:
        self.readings: list[Any] = []
        self._places: dict[ast.expr, str] = {}

    def note(self, what: str, value: Any) -> None:
        if not isinstance(value, date | timedelta):
            self.readings.append([what, _as_json(value)])

    def note_place(self, node: ast.expr, value: Any) -> None:
        """Note the value at a place, or only its type if it is a list or an object."""
        if isinstance(value, Item):
            value = value.value
        if node not in self._places:
            self._places[node] = canonical(node)
        if isinstance(value, Unreadable) or type_of(value) not in COLLECTIONS:
            self.note(self._places[node], value)
        else:
            self.readings.append([self._places[node], {"type": type_of(value)}])


def _as_json(value: Any) -> Any:
    """Write a value that has been read in full. An object with one key tags whatever JSON could confuse."""
    if isinstance(value, dict):
        return {"object": {key: _as_json(member) for key, member in value.items()}}
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, Set):
        return {"set": [_as_json(member) for member in value.members]}
    if isinstance(value, Unreadable):
        return {"type": value.what}
    if isinstance(value, date | timedelta):
        return {"type": type_of(value)}
    if isinstance(value, Fraction | int):
        return _number_as_json(value)
    return value


def _number_as_json(number: Fraction | int) -> Any:
    # Canonical JSON has no whole numbers from 2**53 on.
    if -(2**53) < number < 2**53:
        with suppress(ValueError):
            return as_plain(number)
    return {"number": str(number)}


def _reaches_data(node: ast.expr, seen: dict[ast.expr, Any]) -> bool:
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", getattr(node.func, "attr", None)) in _PICKING_CALLS
    if isinstance(node, ast.Attribute | ast.Subscript):
        # `now.hour` is a number, but no data.
        return not isinstance(seen.get(node.value), date)
    return True


class NotingPreparer(Preparer):
    """Prepares a rule that tells its `NotingMeter` each value that it reaches, and each turn of a loop."""

    def node(self, node: ast.expr) -> Prepared:
        work_out = super().node(node)
        if not isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
            return work_out

        def work_out_and_note(scope: Scope) -> Any:
            value = work_out(scope)
            if _reaches_data(node, scope.seen):
                assert isinstance(scope.meter, NotingMeter)
                scope.meter.note_place(node, value)
            return value

        return work_out_and_note

    def binder(self, target: ast.expr) -> Binder:
        bind = super().binder(target)
        spelling = canonical(target)

        def note_and_bind(scope: Scope, item: Any) -> None:
            scope.meter.note("for", spelling)
            bind(scope, item)

        return note_and_bind

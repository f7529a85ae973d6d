"""Reference material: what the loads hold has no time of its own, so it is evidence only under another event's anchor.

A field with a `lookup` is no part of its event. `admit` takes it from the loads, and the evidence rests on both.
"""

from collections.abc import Iterable

from rightful.algebra.purposes.model import EventType
from rightful.algebra.results import Refused
from rightful.algebra.scope import Scope
from rightful.core.records import Scalar
from rightful.core.spelling import read_value


def reference_fields(scope: Scope, event_type: EventType, wanted: Iterable[str]) -> dict[str, Scalar]:
    """Look up those of the wanted fields that come from the loads, or refuse material that is missing or unfit."""
    values: dict[str, Scalar] = {}
    for name in wanted:
        field = event_type.fields.get(name)
        if field is None or field.lookup is None:
            continue
        found = scope.value_of_lookup(field.lookup)
        try:
            value = read_value(found, field.type, decimal=event_type.decimal)
        except ValueError as error:
            raise Refused("wrong-value-type", f"The lookup {field.lookup} cannot give {name}: {error}") from None
        if value is not None:
            values[name] = value
        elif not field.optional:
            raise Refused("not-admitted", f"The lookup {field.lookup} finds no {name} in the loads.")
    return values

"""Python values as JSON values. Nothing that a function can read is left out, and two values never become one."""

import dataclasses
import ipaddress
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any

from rightful.core.errors import BadInput
from rightful.gate.checked_json import MAX_DEPTH

_PLAIN_TYPES = frozenset({str, int, float, bool, type(None)})


def as_json(value: Any, place: str, depth: int = 0, *, is_result: bool = False) -> Any:
    """Convert a value to JSON values. `place` names it in an error.

    A pydantic model in a result is read as it would be sent: with its computed fields, or as its root if it has one.
    """
    if depth > MAX_DEPTH:
        raise BadInput("too-large", f"{place[:80]} contains itself, or has more than {MAX_DEPTH} levels.")
    if type(value) in _PLAIN_TYPES:
        return value
    if isinstance(value, Enum):
        return as_json(value.value, place, depth + 1)
    if isinstance(value, str | int | float):
        return value
    members = members_of(value)
    if members is not None and is_result and type(value) is not dict and is_pydantic(value):
        if getattr(value, "__pydantic_root_model__", False):
            return as_json(value.root, place, depth + 1, is_result=True)
        computed = getattr(type(value), "model_computed_fields", ())
        members = {**members, **{name: getattr(value, name) for name in computed}}
    if members is not None:
        return _as_object(members, place, depth + 1, is_result=is_result)
    if isinstance(value, list | tuple | Set):
        items = [as_json(item, f"{place}[{n}]", depth + 1, is_result=is_result) for n, item in enumerate(value)]
        if isinstance(value, Set):
            items.sort(key=repr)
        return items
    return _as_scalar(value, place)


def _as_object(members: Mapping[Any, Any], place: str, depth: int, *, is_result: bool) -> dict[str, Any]:
    converted = {}
    # Most keys and members are JSON already, and a large result has a hundred thousand of them.
    for key, member in members.items():
        name = key if type(key) is str else str(as_json(key, place, depth))
        if type(member) in _PLAIN_TYPES and depth <= MAX_DEPTH:
            converted[name] = member
        else:
            converted[name] = as_json(member, f"{place}.{name}", depth, is_result=is_result)
    if len(converted) < len(members):
        raise BadInput("not-json", f"Two keys of {place} are the same as text.")
    return converted


def is_pydantic(value: Any) -> bool:
    """Say whether a value's class comes from pydantic, without importing that."""
    packages = {cls.__module__.partition(".")[0] for cls in type(value).__mro__}
    return "pydantic" in packages or "pydantic_core" in packages


def members_of(value: Any) -> Mapping[Any, Any] | None:
    """Give the members of a value that becomes a JSON object, or None for any other."""
    if type(value) is list:
        return None
    if isinstance(value, (dict, Mapping)):
        return value
    if value is None or isinstance(value, str | int | float | list):
        return None
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if not is_pydantic(value):
        return None
    if hasattr(value, "get_secret_value"):
        # The call's digest binds the secret, and this name gets it redacted.
        return {"secret": value.get_secret_value()}
    if hasattr(type(value), "model_fields"):
        # A dump would leave out excluded fields, which the function can still read.
        return dict(iter(value))
    return None


def _as_scalar(value: Any, place: str) -> Any:
    from uuid import UUID  # The hook's values are all JSON, and it must start quickly.

    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        fits_a_float = value.is_finite() and Decimal(str(float(value))) == value
        return float(value) if fits_a_float else str(value)
    is_url = is_pydantic(value) and hasattr(value, "unicode_string")
    if is_url or isinstance(value, UUID | PurePath | ipaddress.IPv4Address | ipaddress.IPv6Address):
        return str(value)
    kind = type(value).__name__
    advice = "Use JSON values, a dataclass or a pydantic model; name a parameter that is not the agent's in `ignore`."
    raise BadInput("not-json", f"The gate cannot read {place}, of the type {kind}. {advice}", type=kind)

"""Python values as JSON values. Nothing that a function can read is left out, and two values never become one."""

import dataclasses
import ipaddress
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

from rightful.core.errors import BadInput
from rightful.gate.gating import MAX_DEPTH

_SPELT = (UUID, PurePath, ipaddress.IPv4Address, ipaddress.IPv6Address)


def as_json(value: Any, place: str, depth: int = 0) -> Any:
    """`place` names the value in an error."""
    if depth > MAX_DEPTH:
        raise BadInput("too-large", f"{place[:80]} contains itself, or has more than {MAX_DEPTH} levels.")
    if isinstance(value, Enum):
        return as_json(value.value, place, depth + 1)
    if value is None or isinstance(value, str | int | float):
        return value
    if (members := _members(value)) is not None:
        named = {str(as_json(key, place, depth + 1)): each for key, each in members.items()}
        if len(named) < len(members):
            raise BadInput("not-json", f"Two keys of {place} are the same as text.")
        return {key: as_json(each, f"{place}.{key}", depth + 1) for key, each in named.items()}
    if isinstance(value, list | tuple | Set):
        items = [as_json(each, f"{place}[{n}]", depth + 1) for n, each in enumerate(value)]
        return sorted(items, key=repr) if isinstance(value, Set) else items
    return _scalar(value, place)


def _is_pydantic(value: Any) -> bool:
    return any(each.__module__.partition(".")[0] in ("pydantic", "pydantic_core") for each in type(value).__mro__)


def _members(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if _is_pydantic(value) and hasattr(value, "get_secret_value"):
        return {"secret": value.get_secret_value()}  # The digest binds it, and its name gets it redacted.
    if _is_pydantic(value) and hasattr(type(value), "model_fields"):
        return dict(iter(value))  # A dump would leave out excluded fields, which the function can still read.
    return None


def _scalar(value: Any, place: str) -> Any:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Decimal):
        return float(value) if value.is_finite() and Decimal(str(float(value))) == value else str(value)
    if isinstance(value, _SPELT) or (_is_pydantic(value) and hasattr(value, "unicode_string")):
        return str(value)
    advice = "Use JSON values, a dataclass or a pydantic model; name a parameter that is not the agent's in `ignore`."
    raise BadInput("not-json", f"The gate cannot read {place}, of the type {type(value).__name__}. {advice}")

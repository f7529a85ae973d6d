"""Writing values as the Turtle that entries store.

`<` is escaped in every literal, so that whatever stands between angle brackets is a reference. Readers rely on this.
"""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from rightful.core.iris import Iri

_CONTROL = re.compile(r"[\x00-\x1f]")
_NEEDS_ESCAPE = re.compile(r'[\x00-\x1f<"\\]')


def text(value: str) -> str:
    """Write an xsd:string."""
    if _NEEDS_ESCAPE.search(value):
        # `str.translate` would take several times as long, and most JSON comes this way.
        value = value.replace("\\", "\\\\").replace('"', '\\"').replace("<", "\\u003C")
        value = _CONTROL.sub(_escape_control, value)
    return f'"{value}"'


def _escape_control(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04X}"


def boolean(value: bool) -> str:
    """Write an xsd:boolean."""
    return "true" if value else "false"


def double(value: float) -> str:
    """Write an xsd:double, which Turtle knows by its exponent."""
    digits = repr(float(value))
    return digits if "e" in digits else digits + "e0"


def decimal(value: Decimal) -> str:
    """Write an xsd:decimal, which Turtle knows by its point."""
    digits = f"{value:f}"
    return digits if "." in digits else digits + ".0"


@lru_cache(maxsize=256)
def instant(value: datetime) -> str:
    """Write an xsd:dateTime, in UTC."""
    without_zone = value.astimezone(UTC).isoformat().removesuffix("+00:00")
    return f'"{without_zone}Z"^^xsd:dateTime'


def references(values: tuple[str, ...], base: str = "") -> str:
    """Write one or more IRIs, relative to a base."""
    return f"<{'>,<'.join(values).replace(base, '')}>"


def any_value(value: object, base: str = "") -> str:
    """Write a value, or a tuple of values of one type, by its Python type. IRIs are written relative to a base."""
    return _WRITERS[type(value)](value).replace("<" + base, "<")


def _several(values: tuple[Any, ...]) -> str:
    kind = type(values[0])
    if kind is Iri:
        return references(values)
    return ",".join(map(_WRITERS[kind], values))


_WRITERS: dict[type, Callable[[Any], str]] = {
    Iri: "<{}>".format,
    str: text,
    bool: boolean,
    int: str,
    float: double,
    Decimal: decimal,
    datetime: instant,
    tuple: _several,
}


def write_properties(properties: Mapping[str, object], base: str, prefix: str = "") -> str:
    """Write each property after a semicolon. One whose value is None or an empty tuple is left out."""
    parts = []
    for name, value in properties.items():
        kind = type(value)
        if value is not None and (kind is not tuple or value):
            parts.append(f";{prefix}{name} {_WRITERS[kind](value)}")
    return "".join(parts).replace("<" + base, "<")

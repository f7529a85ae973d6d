"""Named values on a command line: `NAME=TEXT`, or `NAME:=JSON` for a number or any other value.

Nothing is guessed from a value's look, so `id=007` is always a text.
"""

import json
from collections.abc import Iterable
from typing import Any, NoReturn

from rightful.core.errors import BadInput
from rightful.core.strict_json import refuse_repeated_keys


def read_assignments(words: Iterable[str], *, option: str) -> dict[str, Any]:
    """Read the values of a repeated option, by their names. An error never repeats a value, which may be private."""
    values: dict[str, Any] = {}
    for word in words:
        left, equals, text = word.partition("=")
        name = left.removesuffix(":")
        if not (name and equals):
            raise BadInput("bad-option", f"{option} takes NAME=TEXT, or NAME:=JSON for a number or another value.")
        if name in values:
            raise BadInput("bad-option", f"{option} gives {name} twice.")
        if not left.endswith(":"):
            values[name] = text
            continue
        try:
            values[name] = json.loads(text, object_pairs_hook=refuse_repeated_keys, parse_constant=_refuse_constant)
        except (ValueError, RecursionError):
            advice = f"For a text, write {name}=TEXT."
            raise BadInput("bad-option", f"In {option}, what follows {name}:= is not JSON. {advice}") from None
    return values


def as_assignment(name: str, value: Any) -> str:
    """Write a value as `read_assignments` reads it."""
    if isinstance(value, str):
        return f"{name}={value}"
    return f"{name}:={json.dumps(value)}"


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON")

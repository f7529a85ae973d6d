"""Between one value of a declaration and its text. A text is read by its key's type, and never guessed at."""

import math
import shlex
from contextlib import suppress
from datetime import timedelta
from typing import Any, Literal, get_args, get_origin

from rightful.core.errors import suggest
from rightful.core.times import parse_duration, show_duration
from rightful.ledger.declarations.table import CommandLine, Words

_INTEGER_LIMIT = 2**63


def read_scalar(kind: Any, text: Any) -> Any:
    """Read a leaf of a tree as a value of a type.

    Raises:
        ValueError: It is not one. The message is for the user.
    """
    if kind in (Words, CommandLine) and isinstance(text, list) and all(isinstance(word, str) for word in text):
        text = " ".join(text) if kind is Words else shlex.join(text)
    if not isinstance(text, str):
        raise ValueError("expected one value, not a list or a mapping. If it is a rule, put it in quotes.")
    if get_origin(kind) is Literal:
        return _read_choice(text, get_args(kind))
    if kind is bool:
        return _read_boolean(text)
    if kind is int:
        return _read_integer(text)
    if kind is float:
        return _read_number(text)
    if kind is timedelta:
        return parse_duration(text)
    return kind(text)


def _read_choice(text: str, choices: tuple[str, ...]) -> str:
    if text.lower() not in choices:
        raise ValueError(f"{text!r} is not one of: {', '.join(choices)}.{suggest(text, choices)}")
    return text.lower()


def _read_boolean(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError(f"{text!r} is neither true nor false.")
    return text.lower() == "true"


def _read_integer(text: str) -> int:
    with suppress(ValueError):
        number = int(text.removesuffix(".0"))
        if abs(number) < _INTEGER_LIMIT:
            return number
    raise ValueError(f"{text!r} is not a whole number.")


def _read_number(text: str) -> float:
    with suppress(ValueError):
        number = float(text)
        if math.isfinite(number):
            return number
    raise ValueError(f"{text!r} is not a number, such as 0.8.")


def as_stored(value: Any) -> Any:
    """Return a value as a record holds it: a duration and any kind of text as plain text, and the rest as it is."""
    if isinstance(value, timedelta):
        return show_duration(value).replace(" ", "")
    if isinstance(value, str):
        return str(value)
    return value


def text_of(value: Any) -> str:
    """Write a value as the text that `read_scalar` reads."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(as_stored(value))

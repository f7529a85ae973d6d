"""Values as short texts on one line, spelt as a rule would spell them. The cost does not grow with the value."""

from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from fractions import Fraction
from json.encoder import encode_basestring
from typing import Any

from rightful.core.display import printable
from rightful.core.redaction import HIDDEN
from rightful.core.times import show_duration
from rightful.gate.expressions.items import Item, Items
from rightful.gate.expressions.values import REDACTED, Set, as_decimal

_MAX_VALUE_LENGTH = 60


def clip(text: str, length: int) -> str:
    """Cut a text to a length, and mark the cut."""
    if len(text) <= length:
        return text
    return text[: length - 1] + "…"


def one_line(text: str) -> str:
    """Escape whatever could break a line, forge output on a terminal, or not be stored."""
    if text.isprintable():
        return text
    escaped = printable(text).replace("\n", "\\n").replace("\t", "\\t")
    return escaped.encode(errors="backslashreplace").decode()


def quoted(text: str) -> str:
    """Put a text in double quotes, with escapes."""
    return encode_basestring(text)


def show(value: Any, length: int = _MAX_VALUE_LENGTH) -> str:
    """Write a value in at most so many characters. Of a list of evidence, only what has been pulled is shown."""
    if type(value) is int:
        return clip(str(value), length)
    if type(value) is str:
        return clip(one_line(quoted(value[:length])), length)
    shown = ""
    for piece in _pieces(value, length):
        shown += piece
        if len(shown) > length:
            break
    return clip(one_line(shown), length)


def _pieces(value: Any, length: int) -> Iterator[str]:
    if isinstance(value, Item):
        value = value.value
    if isinstance(value, str):
        yield quoted(value[:length])
    elif isinstance(value, dict):
        yield "{"
        for position, (key, member) in enumerate(value.items()):
            yield f"{', ' if position else ''}{quoted(key[:length])}: "
            yield from _pieces(member, length)
        yield "}"
    elif isinstance(value, list):
        yield from _bracketed("[]", value, length)
    elif isinstance(value, Items):
        yield from _bracketed("[]", value.pulled, length)
    elif isinstance(value, tuple):
        yield from _bracketed("()", value, length)
    elif isinstance(value, Set):
        yield from _bracketed("{}", value.members, length)
    else:
        yield _scalar(value)


def _bracketed(brackets: str, items: Iterable[Any], length: int) -> Iterator[str]:
    yield brackets[0]
    for position, item in enumerate(items):
        if position:
            yield ", "
        yield from _pieces(item, length)
    yield brackets[1]


def _scalar(value: Any) -> str:
    if value is None or isinstance(value, int):
        return str(value)
    if isinstance(value, Fraction):
        return _fraction(value)
    if isinstance(value, date):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, timedelta):
        return show_duration(value)
    if value is REDACTED:
        return HIDDEN
    return "…"


def _fraction(value: Fraction) -> str:
    decimal = as_decimal(value)
    digits = f"{decimal:f}"
    if decimal == value:
        return digits
    return digits[: digits.index(".") + 7] + "…"

"""JSON as RDF, with nothing lost. docs/graph/calls.md shows how to query it.

| JSON                          | RDF                                                                         |
|-------------------------------|-----------------------------------------------------------------------------|
| An object                     | A `gate:JsonObject`, with `field:NAME` for each member                      |
| A list                        | A `gate:JsonList`, with a `gate:item` for each item, which has its position |
| A text, a number or a boolean | A literal after `field:NAME`. Anywhere else, a node with it as `gate:value` |
| Null                          | A `gate:JsonNull`                                                           |
| A text that was redacted      | A `gate:Redacted`, with what is left of it                                  |

A member that is null, or whose key cannot end a term, is a `gate:otherField` with its `gate:fieldName`. Null is kept
away from `field:NAME` because SPARQL gives no sum at all over anything that is not a number.

A node is named by its record and a counter, so its IRI says nothing of any key or value.
"""

import json
import re
from typing import Any

from rightful.core import literals
from rightful.core.redaction import HIDDEN

_PLAIN_KEY = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
"""Every syntax of RDF can write such a key as the end of a term, RDF/XML included."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_DECIMAL_PLACES = 18
"""Oxigraph computes with no more."""


class _Number(str):
    """A number, as Turtle writes it."""

    __slots__ = ()


def _fraction(digits: str) -> _Number:
    """Read a number that is not an integer. It is a decimal where it can be, so that sums of money are exact."""
    if "e" in digits.lower():
        return _Number(digits)
    if len(digits.partition(".")[2]) > _DECIMAL_PLACES:
        return _Number(digits + "e0")
    return _Number(digits)


_decode = json.JSONDecoder(parse_int=_Number, parse_float=_fraction).decode


def json_lines(text: str, *, owner: str, term: str) -> list[str]:
    """Write some JSON as lines of Turtle, of which the first links the record named `owner` to it by a term."""
    writer = _Writer(owner)
    link = f"<{owner}> {term} {writer.node(_decode(text))} .\n"
    return [link, *writer.lines]


def _text(value: str) -> str:
    if not value.isascii():
        # JSON can hold half of a character, and RDF cannot.
        value = _SURROGATE.sub("\ufffd", value)
    return literals.text(value)


def _literal(value: Any) -> str | None:
    """Write a value as a literal, or return None if it needs a node."""
    if isinstance(value, _Number):
        return value
    if isinstance(value, bool):
        return literals.boolean(value)
    if isinstance(value, str) and HIDDEN not in value:
        return _text(value)
    return None


class _Writer:
    """Writes the nodes of one record's JSON."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._count = 0
        self.lines: list[str] = []

    def node(self, value: Any, place: str = "") -> str:
        """Write a value as a node, and return a reference to it. `place` gives its position or its key."""
        self._count += 1
        reference = f"<{self._owner}-{self._count}>"
        properties = self._properties(value)
        self.lines.append(f"{reference} {properties}{place} .\n")
        return reference

    def _properties(self, value: Any) -> str:
        if literal := _literal(value):
            return f"gate:value {literal}"
        if value is None:
            return "a gate:JsonNull"
        if isinstance(value, str):
            return f"a gate:Redacted;gate:remainder {_text(value)}"
        if isinstance(value, list):
            items = [self.node(item, f";gate:position {position}") for position, item in enumerate(value)]
            return "a gate:JsonList" + "".join([f";gate:item {item}" for item in items])
        members = [self._member(key, member) for key, member in value.items()]
        return "a gate:JsonObject" + "".join(members)

    def _member(self, key: str, value: Any) -> str:
        if value is None or not _PLAIN_KEY.fullmatch(key):
            member = self.node(value, f";gate:fieldName {_text(key)}")
            return f";gate:otherField {member}"
        return f";field:{key} {_literal(value) or self.node(value)}"

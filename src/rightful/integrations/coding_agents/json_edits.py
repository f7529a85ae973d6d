"""Changing one value in the text of a JSON file. All else in it, comments and layout included, stays as it is.

A place is a sequence of keys and indexes. The text must be valid, though it may have comments and trailing commas.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from rightful.core.strict_json import without_comments

Place: TypeAlias = Sequence[str | int]

_DECODER = json.JSONDecoder()
_SEPARATORS = re.compile(r"[\s,:]*")
_COMMENT_OR_COMMA = re.compile(r"//[^\r\n]*|/\*.*?\*/|,", re.DOTALL)


class _Span(NamedTuple):
    """Where a member or an item is in the text."""

    name: str | int
    """Its key or its index."""
    start: int
    """Where its key starts, if it has one."""
    value_start: int
    end: int


def with_added(text: str, place: Place, value: Any, *, key: str | None = None) -> str:
    """Add a value at the end of the list at a place, or under a key at the end of the object there."""
    container, children = _container(text, place)
    closing = container.end - 1
    after_last = children[-1].end if children else container.value_start + 1
    outer_indentation = _indentation_at(text, container.start)
    indentation = outer_indentation + _step_of(text)
    added = _written(value, text, indentation)
    if key is not None:
        added = f"{json.dumps(key)}: {added}"

    # A comment after the last child stays beside that child.
    gap = text[after_last:closing]
    comments = gap.rstrip()
    space = gap[len(comments) :]
    if _comma_in(text, after_last, closing) is not None:
        added += ","
    elif children:
        comments = "," + comments
    newline = _newline_of(text)
    if "\n" not in space:
        space = newline + outer_indentation
    return text[:after_last] + comments + newline + indentation + added + space + text[closing:]


def with_replaced(text: str, place: Place, value: Any) -> str:
    """Put a value in the place of another."""
    span = _span_at(without_comments(text), place)
    written = _written(value, text, _indentation_at(text, span.start))
    return text[: span.value_start] + written + text[span.end :]


def without(text: str, place: Place) -> str:
    """Take a member or an item out, with one comma."""
    container, children = _container(text, place[:-1])
    position = [child.name for child in children].index(place[-1])
    child = children[position]
    after_previous = children[position - 1].end if position else container.value_start + 1
    before_next = children[position + 1].start if child is not children[-1] else container.end - 1

    head = text[: child.start]
    tail = text[child.end :]
    if (comma := _comma_in(text, child.end, before_next)) is not None:
        tail = text[child.end : comma] + text[comma + 1 :]
    elif (comma := _comma_in(text, after_previous, child.start)) is not None:
        head = text[:comma] + text[comma + 1 : child.start]
    # Its line goes too, unless more is on it, which a comment on the line before could swallow.
    if tail.startswith(("\n", "\r\n")):
        head = head.rstrip()
    if len(children) == 1 and not (text[after_previous : child.start] + text[child.end : before_next]).strip():
        return head.rstrip() + tail.lstrip()
    return head + tail


def _container(text: str, place: Place) -> tuple[_Span, list[_Span]]:
    """Find the object or the list at a place, and its children."""
    plain = without_comments(text)
    container = _span_at(plain, place)
    return container, _children(plain, container)


def _span_at(plain: str, place: Place) -> _Span:
    start = _after_separators(plain, 0)
    span = _Span(name="", start=start, value_start=start, end=len(plain.rstrip()))
    for name in place:
        span = next(child for child in _children(plain, span) if child.name == name)
    return span


def _children(plain: str, container: _Span) -> list[_Span]:
    children: list[_Span] = []
    start = _after_separators(plain, container.value_start + 1)
    while start < container.end - 1:
        name: str | int = len(children)
        value_start = start
        if plain[container.value_start] == "{":
            name, after_key = _DECODER.raw_decode(plain, start)
            value_start = _after_separators(plain, after_key)
        _, end = _DECODER.raw_decode(plain, value_start)
        children.append(_Span(name=name, start=start, value_start=value_start, end=end))
        start = _after_separators(plain, end)
    return children


def _after_separators(plain: str, position: int) -> int:
    separators = _SEPARATORS.match(plain, position)
    assert separators, "the pattern matches an empty text"
    return separators.end()


def _comma_in(text: str, start: int, end: int) -> int | None:
    """Find the comma in the gap between two values, where there may be comments too."""
    for match in _COMMENT_OR_COMMA.finditer(text, start, end):
        if match[0] == ",":
            return match.start()
    return None


def _written(value: Any, text: str, indentation: str) -> str:
    """Write a value in the manner of a text, for a line with this indentation."""
    lines = json.dumps(value, indent=_step_of(text)).split("\n")
    return (_newline_of(text) + indentation).join(lines)


def _indentation_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step_of(text: str) -> str:
    """Give the space by which a text indents."""
    first_indented_key = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return first_indented_key[1] if first_indented_key else "  "


def _newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"

"""A row of input, before any purpose has read it, and how a path finds a value in it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from rightful.core.spelling import loose, quote


class Row(NamedTuple):
    """One event as it arrived. Unless there is a `problem`, `json.loads(text) == values`."""

    source: str
    """The file's base name, or "standard input"."""
    line: int
    """The physical line on which the row starts, from 1."""
    text: str
    """The payload to keep, always encodable as UTF-8: JSON as it arrived, or a CSV row as a JSON object."""
    values: Mapping[str, object]
    problem: str | None = None
    """Why the row could not be read. Then `text` is the row as it arrived, and `values` is empty."""
    decimal: str | None = None
    """The decimal mark, where the file's form proves it."""
    masked_text: str | None = None
    """For a table's row that has a `problem`: `text` without the cells that may belong to a column of credentials."""


def lookup(values: Mapping[str, object], path: str) -> object:
    """The value at a key or a dotted path such as `print.hms.0.code`, or None if there is none.

    An exact key wins over one that matches loosely, and a whole key over a path. Raises ValueError if several keys
    match loosely and none exactly.
    """
    if path in values:
        return values[path]
    index = _index(tuple(values))
    for name, loose_name, rest in _splits(path):
        keys = index.get(loose_name)
        if keys is None:
            continue
        if name not in values and len(keys) > 1:
            raise ValueError(f"{name!r} could be {quote(keys[0])} or {quote(keys[1])}. Spell it exactly as one is.")
        value = values[name if name in values else keys[0]]
        if rest is not None:
            value = _descend(value, rest)
        if value is not None:
            return value
    return None


def _descend(value: object, path: str) -> object:
    if isinstance(value, Mapping):
        return lookup(value, path)
    position, dot, rest = path.partition(".")
    if isinstance(value, list) and position.isdecimal() and int(position) < len(value):
        return _descend(value[int(position)], rest) if dot else value[int(position)]
    return None


@lru_cache(maxsize=64)
def _index(keys: tuple[str, ...]) -> dict[str, list[str]]:
    """Keys by their loose form. The rows of a file share a few sets of keys, so a miss costs no scan."""
    index: dict[str, list[str]] = {}
    for key in keys:
        index.setdefault(loose(key), []).append(key)
    return index


@lru_cache(maxsize=1024)
def _splits(path: str) -> tuple[tuple[str, str, str | None], ...]:
    """Each way to take a first key off a path, longest first, because a key may itself hold dots."""
    dots = [at for at, character in enumerate(path) if character == "."]
    return ((path, loose(path), None), *((path[:at], loose(path[:at]), path[at + 1 :]) for at in reversed(dots)))

"""A row of input, before any purpose has read it, and how a path finds a value in it."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from rightful.core.spelling import loose, quote


class Row(NamedTuple):
    """One event as it arrived. Unless there is a `problem`, `json.loads(text) == values`.

    Attributes:
        source: The file's base name, or "standard input".
        line: The physical line on which the row starts, from 1.
        text: The payload to keep, always encodable as UTF-8: JSON as it arrived, or a CSV row as a JSON object.
        values: The row's values by their keys.
        problem: Why the row could not be read. Then `text` is the row as it arrived, and `values` is empty.
        decimal: The decimal mark, where the file's form proves it.
        masked_text: For a table's row that has a `problem`, `text` without the cells that may belong to a column of
            credentials.
    """

    source: str
    line: int
    text: str
    values: Mapping[str, object]
    problem: str | None = None
    decimal: str | None = None
    masked_text: str | None = None


class _Split(NamedTuple):
    """A path, as its first key and the rest. `rest` is None if the key is the whole path."""

    key: str
    loose_key: str
    rest: str | None


def lookup(values: Mapping[str, object], path: str) -> object:
    """Return the value at a key or at a dotted path such as `print.hms.0.code`, or None if there is none.

    An exact key wins over one that matches loosely, and a whole key over a path.

    Raises:
        ValueError: Several keys match loosely, and none exactly.
    """
    if path in values:
        return values[path]
    keys_by_loose_form = _group_by_loose_form(tuple(values))
    for key, loose_key, rest in _splits(path):
        alike = keys_by_loose_form.get(loose_key)
        if alike is None:
            continue
        if key in values:
            value = values[key]
        elif len(alike) == 1:
            value = values[alike[0]]
        else:
            raise ValueError(f"{key!r} could be {quote(alike[0])} or {quote(alike[1])}. Spell it exactly as one is.")
        if rest is not None:
            value = _descend(value, rest)
        if value is not None:
            return value
    return None


def _descend(value: object, path: str) -> object:
    """Follow a path into an object or a list."""
    if isinstance(value, (dict, Mapping)):
        return lookup(value, path)
    position, dot, rest = path.partition(".")
    if not isinstance(value, list) or not position.isdecimal() or int(position) >= len(value):
        return None
    item = value[int(position)]
    if dot:
        return _descend(item, rest)
    return item


@lru_cache(maxsize=64)
def _group_by_loose_form(keys: tuple[str, ...]) -> dict[str, list[str]]:
    """Group keys by their loose form. The rows of a file share a few sets of keys, so this seldom runs."""
    groups: dict[str, list[str]] = {}
    for key in keys:
        groups.setdefault(loose(key), []).append(key)
    return groups


@lru_cache(maxsize=1024)
def _splits(path: str) -> tuple[_Split, ...]:
    """List each way to take a first key off a path, longest first, because a key may itself hold dots."""
    splits = [_Split(key=path, loose_key=loose(path), rest=None)]
    for position in reversed(range(len(path))):
        if path[position] == ".":
            key = path[:position]
            splits.append(_Split(key=key, loose_key=loose(key), rest=path[position + 1 :]))
    return tuple(splits)

"""Finds rows that lie within a JSON object, as in `{"page": 1, "data": [{...}, {...}]}`.

The first object that is not an empty page settles where the rows are. Later ones, such as further pages, follow it.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from rightful.connectors.lines import Line, Lines
from rightful.core.errors import BadInput
from rightful.core.rows import lookup
from rightful.core.spelling import quote
from rightful.core.strict_json import RepeatedKey

EVERY_ITEM = "*"
"""In a path, this stands for each item of a list."""

_SAMPLE_ITEMS = 200
_PATHS_IN_ERROR = 20
_USUAL_KEYS_OF_ROWS = frozenset(("data", "items", "results", "rows", "records", "events", "entries", "value", "values"))
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
# It is lenient, so that a row with a repeated key or NaN spoils no other. Each row is parsed again, strictly.
_DECODER = json.JSONDecoder()

_Path = tuple[str, ...]


def unwrap(source: str, objects: Lines, *, columns: Collection[str], rows_at: str | None) -> Lines:
    """Yield the rows within each object, or the objects themselves if they are the rows.

    Raises:
        BadInput: Several lists could be the rows, or there is no list at `rows_at`.
    """
    path = None
    is_settled = False
    empty_pages: list[Line] = []
    for line in objects:
        if line is None or (is_settled and path is None):
            yield line
            continue
        document = _parse_object(line)
        if document is None:
            yield line
            continue
        lists = _lists_in(document)
        if not is_settled:
            if rows_at is not None and _ends_in_empty_list(rows_at, lists):
                continue
            path = _choose_path(source, document, lists, columns=columns, rows_at=rows_at)
            if path is None and _is_empty_page(document, lists, columns):
                if len(empty_pages) < _SAMPLE_ITEMS:
                    empty_pages.append(line)
                continue
            is_settled = True
        if path is None:
            yield from empty_pages  # The objects are the rows, so these were bad rows and no pages.
            yield line
        elif path in lists:
            yield from _cut_rows(source, line, path)
        elif not _ends_in_empty_list(".".join(path), lists):
            yield line


def _ends_in_empty_list(dotted_path: str, lists: Mapping[_Path, list[Any]]) -> bool:
    """Tell whether a path such as `sites.*.readings` leads nowhere, because there are no sites."""
    empty = [".".join((*path, EVERY_ITEM, "")) for path, items in lists.items() if not items]
    return dotted_path.startswith(tuple(empty))


def _is_empty_page(document: dict[str, Any], lists: Mapping[_Path, list[Any]], columns: Collection[str]) -> bool:
    """Tell whether an object in which no rows were found is a service's way to say that there are none."""
    if document.get("error") or document.get("errors"):
        return False
    empty = [path for path, items in lists.items() if not items]
    own_columns = _count_columns([document], columns)
    if any(path[-1].lower() in _USUAL_KEYS_OF_ROWS for path in empty):
        return 2 * own_columns < len(columns)
    has_objects = any(isinstance(item, dict) for items in lists.values() for item in items)
    return bool(empty) and not own_columns and not has_objects


def _parse_object(line: Line) -> dict[str, Any] | None:
    if line.problem:
        return None
    try:
        document = _DECODER.decode(line.text)
    except (RecursionError, ValueError):
        return None
    return document if isinstance(document, dict) else None


def _lists_in(document: dict[str, Any]) -> dict[_Path, list[Any]]:
    """Return a sample of the items of each list in a document, by its path."""
    lists: dict[_Path, list[Any]] = {}
    pending: list[tuple[_Path, Any]] = [((), document)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict):
            members = [(key, member) for key, member in value.items() if isinstance(member, dict | list)]
            pending += [((*path, key), member) for key, member in reversed(members)]
        elif isinstance(value, list):
            sample = lists.setdefault(path, [])
            sample += value[: _SAMPLE_ITEMS - len(sample)]
            pending += [((*path, EVERY_ITEM), item) for item in reversed(value)]
    return lists


def _choose_path(
    source: str,
    document: dict[str, Any],
    lists: Mapping[_Path, list[Any]],
    *,
    columns: Collection[str],
    rows_at: str | None,
) -> _Path | None:
    """Return the path of the rows, or None if the document is itself a row."""
    if rows_at is not None:
        for path in lists:
            if ".".join(path) == rows_at:
                return path
        message = f"{source} has no list at {quote(rows_at)}. Its lists are at: {_show(lists) or 'none'}."
        raise BadInput("no-rows", message, file=source)

    # An event may hold lists of its own. They are no rows unless they have more of the columns than it has.
    own_columns = _count_columns([document], columns)
    candidates = [path for path, items in lists.items() if _count_columns(items, columns) > own_columns]
    if len(candidates) > 1:
        message = f"{source} has several lists that could be the rows: {_show(candidates)}. Choose one with --rows-at."
        raise BadInput("several-lists", message, file=source, found=[".".join(path) for path in candidates])
    return candidates[0] if candidates else None


def _show(paths: Iterable[_Path]) -> str:
    return ", ".join(quote(".".join(path)) for path in list(paths)[:_PATHS_IN_ERROR])


def _count_columns(items: list[Any], columns: Collection[str]) -> int:
    """Count the columns that any of some items has."""
    objects = [item for item in items if isinstance(item, dict)]
    return sum(any(_has(values, column) for values in objects) for column in columns)


def _has(values: Mapping[str, object], column: str) -> bool:
    try:
        return lookup(values, column) is not None
    except ValueError:
        return True  # It has several keys that are spelt much like the column.


def _cut_rows(source: str, document: Line, path: _Path) -> Iterator[Line]:
    """Yield the text of each item of the lists at a path, with the line on which it starts."""
    text = document.text
    try:
        spans = list(_spans(text, start=len(text) - len(text.lstrip()), path=(*path, EVERY_ITEM)))
    except RepeatedKey as error:
        raise BadInput("bad-json", f"{source}, line {document.number}: {error}.", file=source) from None
    number = document.number
    counted_to = 0
    for start, end in spans:
        number += text.count("\n", counted_to, start)
        counted_to = start
        yield Line(number, text[start:end])


def _spans(text: str, *, start: int, path: _Path) -> Iterator[tuple[int, int]]:
    """Yield where each value at a path starts and ends, within the valid JSON value that begins at `start`."""
    opening = text[start]
    if opening not in "[{":
        return
    keys = set()
    position = _skip(text, start + 1)
    while text[position] not in "]}":
        key = EVERY_ITEM
        if opening == "{":
            key, key_end = _DECODER.raw_decode(text, position)
            position = _skip(text, key_end)
            if key in keys:
                raise RepeatedKey("an object", key)
            keys.add(key)
        _, end = _DECODER.raw_decode(text, position)
        if key == path[0] and len(path) == 1:
            yield position, end
        elif key == path[0]:
            yield from _spans(text, start=position, path=path[1:])
        position = _skip(text, end)


def _skip(text: str, position: int) -> int:
    gap = _BETWEEN_VALUES.match(text, position)
    return gap.end() if gap else position

"""What is stored of a row: all of it, less the credentials that its purpose does not read."""

import json
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

from rightful.core.redaction import blanked, redacted, redacted_text, without_url_password
from rightful.core.rows import Row, lookup

_Route: TypeAlias = tuple[str | int, ...]
"""The keys and positions that lead to a value."""


def payload_of(row: Row, columns: Iterable[str], source_columns: Container[str]) -> str:
    """Give the text to store for a row. With nothing to hide, it is the row's own, byte for byte.

    The `columns` that the purpose reads stay as they are, so that the row means the same when it is read again.
    Those among them that are `source_columns` lose the password of a URL.
    """
    if row.problem:
        return redacted_text(row.masked_text or row.text)
    shown = redacted(row.values)
    if shown == row.values:
        return row.text
    routes = _routes(row.values, ())
    for column in columns:
        with suppress(ValueError):  # A column that is ambiguous is not read, and the row is refused.
            route = lookup(routes, column)
            if isinstance(route, tuple):
                shown = _restored(shown, row.values, route, is_source=column in source_columns)
    if shown == row.values:
        return row.text
    text = json.dumps(shown, ensure_ascii=False, separators=(",", ":"))
    # Python's escape for half of a surrogate pair is also JSON's.
    return text.encode(errors="backslashreplace").decode()


def _routes(value: Any, route: _Route) -> Any:
    """Copy a JSON value with the route to each text or number in its place, so that `lookup` says where it looked."""
    if isinstance(value, Mapping):
        return {key: _routes(member, (*route, key)) for key, member in value.items()}
    if isinstance(value, list):
        return [_routes(item, (*route, position)) for position, item in enumerate(value)]
    return None if value is None else route


def _restored(shown: Any, exact: Any, route: _Route, *, is_source: bool) -> Any:
    """Put one exact value back into a redacted copy."""
    if not route:
        return without_url_password(exact) if is_source and isinstance(exact, str) else exact
    step = route[0]
    if isinstance(shown, str):  # It was hidden whole, as an object under the name `credentials` is.
        shown = blanked(exact)
    inner = shown.get(step, "") if isinstance(shown, dict) else shown[step]
    shown[step] = _restored(inner, exact[step], route[1:], is_source=is_source)
    return shown

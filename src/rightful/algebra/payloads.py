"""What is stored of a row: all of it, less the credentials that its purpose does not read."""

import json
from collections.abc import Container, Iterable, Mapping
from typing import Any, TypeAlias

from rightful.core.redaction import blanked, redacted, redacted_text, without_url_password
from rightful.core.rows import Row, lookup

_Route: TypeAlias = tuple[str | int, ...]
"""The keys and positions that lead to a value."""


def payload_of(row: Row, columns: Iterable[str], source_columns: Container[str]) -> str:
    """Return the text to store for a row. With nothing to hide, it is the row's own, byte for byte.

    Args:
        row: The row as it arrived.
        columns: Those that the purpose reads. They stay as they are, so the row means the same when it is read again.
        source_columns: Those among them that only name a source. They lose the password of a URL.
    """
    if row.problem:
        return redacted_text(row.masked_text or row.text)
    shown = redacted(row.values)
    if shown == row.values:
        return row.text

    routes = _routes(row.values, ())
    for column in columns:
        try:
            route = lookup(routes, column)
        except ValueError:
            continue  # A column that is ambiguous is not read, and the row is refused.
        if isinstance(route, tuple):
            shown = _restore(shown, exact=row.values, route=route, is_source=column in source_columns)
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
    if value is None:
        return None
    return route


def _restore(shown: Any, *, exact: Any, route: _Route, is_source: bool) -> Any:
    """Put the value at the end of a route back into `shown`, which is a redacted copy of `exact`, and return that."""
    if not route:
        if is_source and isinstance(exact, str):
            return without_url_password(exact)
        return exact

    if isinstance(shown, str):
        # It was hidden whole, as an object under the name `credentials` is.
        shown = blanked(exact)
    step = route[0]
    if isinstance(shown, dict):
        inner = shown.get(step, "")
    else:
        inner = shown[step]
    shown[step] = _restore(inner, exact=exact[step], route=route[1:], is_source=is_source)
    return shown

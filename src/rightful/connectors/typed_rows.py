"""Makes rows from a table whose cells have types: a sheet, a Parquet file or a data frame.

Each cell becomes the JSON value that means the same. A number stays a number, so no decimal mark can change it.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain, islice
from typing import Any
from uuid import UUID

from rightful.connectors.columns import SAMPLE_ROWS, distinct_names, no_columns_error, refuse_repeated_columns
from rightful.connectors.json_rows import from_numpy, row_from_mapping
from rightful.core.rows import Row
from rightful.core.spelling import loose, proven_decimal

_EXACT_FLOATS = 2**53
"""Below this, a float holds every whole number."""


def read_records(
    source: str, *, titles: Sequence[str], records: Iterable[Sequence[object]], columns: Collection[str]
) -> Iterator[Row]:
    """Read a table whose columns are named apart from its rows, which are numbered from 1.

    Raises:
        BadInput: It has none of `columns`, or has one twice. This is raised at once, before any row is asked for.
    """
    # A dotted path may lead into a column of objects or lists.
    wanted = {loose(column) for column in columns} | {loose(column.partition(".")[0]) for column in columns}
    if wanted and not any(loose(title) in wanted for title in titles):
        raise no_columns_error(source, titles=titles, columns=columns, line=None)
    refuse_repeated_columns(source, titles=titles, wanted=wanted, line=None)
    names = distinct_names([title.strip() for title in titles])
    numbered = ((number, dict(zip(names, cells, strict=True))) for number, cells in enumerate(records, 1))
    return typed_rows(source, numbered, wanted)


def typed_rows(
    source: str, numbered: Iterable[tuple[int, Mapping[str, object]]], wanted: Collection[str]
) -> Iterator[Row]:
    """Yield a row for each line's cells, unless all are blank. Numbers held as text get the mark that they prove."""
    rows = _rows_without_mark(source, numbered)
    sample = list(islice(rows, SAMPLE_ROWS))
    mark = _proven_mark(sample, wanted)
    for row in chain(sample, rows):
        yield row._replace(decimal=mark)


def _rows_without_mark(source: str, numbered: Iterable[tuple[int, Mapping[str, object]]]) -> Iterator[Row]:
    for line, cells in numbered:
        try:
            values = {name: _json_value(cell) for name, cell in cells.items()}
        except RecursionError:
            values = dict(cells)  # Writing it as JSON fails too, which makes it a bad row.
        if not all(map(is_blank, values.values())):
            yield row_from_mapping(source, line, values)


def is_blank(cell: object) -> bool:
    """Tell whether a cell is empty, or holds only white space."""
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _proven_mark(rows: Iterable[Row], wanted: Collection[str]) -> str | None:
    marks = set()
    for row in rows:
        for name, cell in row.values.items():
            if isinstance(cell, str) and loose(name) in wanted:
                marks.add(proven_decimal(cell))
    marks.discard(None)
    if len(marks) == 1:
        return marks.pop()
    return None


def _json_value(cell: Any) -> object:
    """Return a cell as a JSON value. One of an unknown type is returned as it is, and makes a bad row."""
    cell = from_numpy(cell)
    match cell:
        case None | str() | int():
            return cell
        case float() | Decimal():
            return _json_number(cell)
        case date() | time() | timedelta():
            return _time_as_text(cell)
        case Mapping():
            return {str(key): _json_value(value) for key, value in cell.items()}
        case list() | tuple():
            return [_json_value(item) for item in cell]
        case bytes():
            return cell.decode(errors="backslashreplace")
        case UUID():
            return str(cell)
    return cell


def _json_number(number: float | Decimal) -> float | str | None:
    if math.isnan(number):
        return None
    if math.isinf(number):
        return str(number)  # As text, it refuses the row only if the purpose reads it.
    # A sheet has only floats, as has a column of integers with a gap in pandas. Machine 12 must not become "12.0".
    if number == int(number) and (isinstance(number, Decimal) or abs(number) < _EXACT_FLOATS):
        return int(number)
    return float(number)


def _time_as_text(value: date | time | timedelta) -> str:
    if isinstance(value, timedelta):
        return _duration_as_text(value)
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time.min:
        # pandas holds a column of dates as midnights, and the time of day may be in another column.
        return value.date().isoformat()
    return value.isoformat()


def _duration_as_text(duration: timedelta) -> str:
    """Write a duration as a sheet shows it, such as `36:05:00`."""
    if duration < timedelta(0):
        return "-" + _duration_as_text(-duration)
    hours, rest = divmod(duration, timedelta(hours=1))
    minutes_and_seconds = str(timedelta(seconds=rest.total_seconds())).removeprefix("0:")
    return f"{hours:02}:{minutes_and_seconds}"

"""A query's values as text, and as CSV in which a spreadsheet finds no formula."""

import csv
import re
from collections.abc import Iterable
from datetime import datetime
from typing import TextIO

from rightful.core.display import printable

TRIPLE = ["subject", "predicate", "object"]
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][+-]?\d+)?", re.ASCII)


def cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def write_csv(stream: TextIO, columns: list[str], rows: Iterable[Iterable[object]]) -> None:
    terminal = stream.isatty()

    def inert(value: object) -> str:
        text = printable(cell(value)) if terminal else cell(value)
        return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text

    writer = csv.writer(stream)
    writer.writerow(columns)
    writer.writerows(map(inert, row) for row in rows)

"""Writes a query's values as text, and as CSV in which a spreadsheet finds no formula."""

import csv
import re
from collections.abc import Iterable
from datetime import datetime
from typing import TextIO

from rightful.core.display import printable

TRIPLE = ["subject", "predicate", "object"]
"""The columns under which a graph is shown as a table."""

_FORMULA_START = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][+-]?\d+)?", re.ASCII)


def cell(value: object) -> str:
    """Write a value as a table shows it. A missing one is empty."""
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, bool):
        return str(value).lower()
    return str(value)


def write_csv(stream: TextIO, columns: list[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table as CSV. On a terminal, control characters are escaped."""
    on_terminal = stream.isatty()
    writer = csv.writer(stream)
    writer.writerow(columns)
    for row in rows:
        writer.writerow([_inert_cell(value, on_terminal) for value in row])


def _inert_cell(value: object, on_terminal: bool) -> str:
    text = cell(value)
    if on_terminal:
        text = printable(text)
    if _FORMULA_START.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        return "'" + text  # A spreadsheet takes whatever follows an apostrophe for text.
    return text

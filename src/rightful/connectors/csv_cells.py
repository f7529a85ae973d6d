"""Splits a line of separated text into cells, and finds the separator.

The header is the line that names the wanted columns, and the separator is the one under which it does. That needs one
line and is exact, where a sniffer needs a sample and is misled by titles and decimal commas.
"""

import csv
from collections.abc import Set
from enum import Enum, auto
from typing import NamedTuple

from rightful.connectors.lines import MAX_LINE_BYTES, Line
from rightful.core.spelling import loose

SEPARATORS = ",;\t|"


class QuoteFault(Enum):
    """Why a text cannot be split into cells."""

    STILL_OPEN = auto()
    """The text ends inside quotes, so the cell may go on in the next line."""
    MISPLACED = auto()
    """A quote closes before the end of its cell."""


class Header(NamedTuple):
    """A line that is read as a header.

    Attributes:
        line: The line.
        separator: The separator under which it was read.
        cells: Its cells, without the space around them.
        matches: How many of the wanted columns it names.
    """

    line: Line
    separator: str
    cells: list[str]
    matches: int


def split_cells(text: str, separator: str) -> list[str] | QuoteFault:
    """Split a row into its cells, or say what is wrong with its quotes."""
    if '"' not in text:
        return text.split(separator)
    if len(text) > csv.field_size_limit():
        csv.field_size_limit(2 * MAX_LINE_BYTES)
    # The reader asks for the second, empty line only if the first ends inside quotes.
    lines = (text.rstrip(" "), "")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return next(reader)
    except csv.Error:
        if reader.line_num > 1:
            return QuoteFault.STILL_OPEN
        return QuoteFault.MISPLACED


def split_cells_leniently(text: str, separator: str) -> list[str]:
    """Split a row into its cells. If its quotes are wrong, treat them as ordinary characters."""
    cells = split_cells(text, separator)
    if isinstance(cells, QuoteFault):
        return text.split(separator)
    return cells


def parse_header(line: Line, *, wanted: Set[str], separators: str) -> Header:
    """Read a line under the separator that names the most columns, or failing that gives the most cells.

    `wanted` holds the columns' names in their loose form.
    """
    readings = []
    for separator in separators:
        cells = [cell.strip() for cell in split_cells_leniently(line.text, separator)]
        named = {loose(cell) for cell in cells}
        readings.append(Header(line=line, separator=separator, cells=cells, matches=len(named & wanted)))
    return max(readings, key=lambda header: (header.matches, len(header.cells)))

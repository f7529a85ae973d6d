"""Reads the rows of a sheet. Its header is found, and its titles and empty rows are skipped, just as in CSV."""

from collections.abc import Collection, Iterator, Sequence, Set
from itertools import islice

from rightful.connectors.columns import (
    HEADER_LINES,
    Columns,
    distinct_names,
    no_columns_error,
    refuse_repeated_columns,
)
from rightful.connectors.typed_rows import is_blank, typed_rows
from rightful.core.rows import Row
from rightful.core.spelling import loose

_Cells = Sequence[object]


def read_grid(source: str, grid: Sequence[_Cells], columns: Collection[str]) -> Iterator[Row]:
    """Read the rows below a sheet's header. A row's line is its number in the sheet.

    Raises:
        BadInput: No early row names any of `columns`, or the header names one twice.
    """
    wanted = {loose(column) for column in columns}
    line = _find_header(grid, wanted)
    titles = _titles(grid[line - 1])
    if wanted and not _matches(titles, wanted):
        raise no_columns_error(source, titles=[title for title in titles if title], columns=columns, line=line)
    refuse_repeated_columns(source, titles=titles, wanted=wanted, line=line)
    return typed_rows(source, _named_cells(grid, header_line=line), wanted)


def _find_header(grid: Sequence[_Cells], wanted: Set[str]) -> int:
    """Return the line of the first row that names most columns, or else of the one that names most or is widest."""
    filled = ((line, cells) for line, cells in enumerate(grid, 1) if not all(map(is_blank, cells)))
    best_line = 1
    best_score = (0, 0)
    for line, cells in islice(filled, HEADER_LINES):
        titles = _titles(cells)
        matches = _matches(titles, wanted)
        if 2 * matches > len(wanted) or not wanted:
            return line
        score = (matches, 0)
        if not matches:
            score = (0, sum(map(bool, titles)))
        if score > best_score:
            best_line = line
            best_score = score
    return best_line


def _matches(titles: list[str], wanted: Set[str]) -> int:
    return len({loose(title) for title in titles} & wanted)


def _titles(cells: _Cells) -> list[str]:
    return [_title(cell) for cell in cells]


def _title(cell: object) -> str:
    if cell is None:
        return ""
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return str(cell).strip()


def _named_cells(grid: Sequence[_Cells], *, header_line: int) -> Iterator[tuple[int, dict[str, object]]]:
    """Yield each row below the header. A cell with no title, such as a note beside the table, is kept if not blank."""
    titles = _titles(grid[header_line - 1])
    header = Columns(titles)
    names = distinct_names(titles)
    for line, cells in enumerate(islice(grid, header_line, None), header_line + 1):
        as_titles = _titles(cells)
        if header.are_repeated_by(as_titles):
            titles = as_titles
            names = distinct_names(titles)
            continue
        named = zip(names, titles, cells, strict=True)
        yield line, {name: cell for name, title, cell in named if title or not is_blank(cell)}

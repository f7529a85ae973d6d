"""Takes the cells of one sheet out of a workbook.

The library lays a whole sheet out as a full grid, so a small file with one stray cell can take gigabytes.
It therefore runs in a child process, with limits on its time and memory. The child imports little besides this module.
"""

import io
from collections.abc import Collection, Set
from functools import partial
from typing import Any

from rightful.core.errors import BadInput, suggest_if_close
from rightful.core.spelling import loose
from rightful.core.subprocess_runner import Ended, TimedOut, call_in_subprocess

MAX_WORKBOOK_BYTES = 64 << 20
MAX_CELLS = 10_000_000
"""The limit on the rectangle from A1 to a sheet's last row and column."""

_MAX_SECONDS = 300
_MAX_LINES_OF_NOTES = 100
_SHRINK = "Delete any stray cells far from its table, or save it as CSV."


def read_sheet(source: str, data: bytes, *, sheet: str | None, columns: Collection[str]) -> list[list[object]]:
    """Return the rows of a workbook's sheet, from A1. With no `sheet`, it is the only one that has data.

    A single column of text that names none of `columns`, such as a "Read me", is notes and not data.

    Raises:
        BadInput: The workbook cannot be read, is too large, or leaves the sheet in doubt.
    """
    wanted = {loose(column) for column in columns}
    try:
        return call_in_subprocess(partial(_read_here, source, data, sheet=sheet, wanted=wanted), _MAX_SECONDS)
    except (Ended, TimedOut):
        message = f"{source} is damaged, or too large to read. {_SHRINK}"
        raise BadInput("too-large", message, file=source) from None


def _read_here(source: str, data: bytes, *, sheet: str | None, wanted: Set[str]) -> list[list[object]]:
    from python_calamine import CalamineError, CalamineWorkbook, CellError

    try:
        chosen = _choose_sheet(source, CalamineWorkbook.from_filelike(io.BytesIO(data)), sheet=sheet, wanted=wanted)
    except CalamineError as error:
        if str(error).startswith("Cell limit"):
            raise _too_many_cells(source) from None
        message = (
            f"{source} is not a workbook that can be read: it is damaged, has a password, or is some other archive."
            " Save it again as .xlsx or CSV, or unpack it."
        )
        raise BadInput("unreadable-file", message, file=source) from None

    last_row, last_column = chosen.end
    if (last_row + 1) * (last_column + 1) > MAX_CELLS:
        raise _too_many_cells(source)
    rows = chosen.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    # An error such as #DIV/0! is not an empty cell. As text, it is treated as it is in CSV.
    return [[cell.value if isinstance(cell, CellError) else cell for cell in row] for row in rows]


def _too_many_cells(source: str) -> BadInput:
    message = f"{source} has a sheet that spans over the limit of {MAX_CELLS:,} cells. {_SHRINK}"
    return BadInput("too-large", message, file=source)


def _choose_sheet(source: str, workbook: Any, *, sheet: str | None, wanted: Set[str]) -> Any:
    names: list[str] = workbook.sheet_names
    if sheet is not None:
        names = [_find_name(source, names, sheet)]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    filled = [candidate for candidate in sheets if candidate.end is not None]
    if not filled:
        what = source if sheet is None else f"{source}: the sheet {sheet!r}"
        raise BadInput("unreadable-file", f"{what} is empty. Check the export that made it.", file=source)
    with_data = [candidate for candidate in filled if not _is_notes(candidate, wanted)] or filled
    if len(with_data) > 1:
        found = [candidate.name for candidate in with_data]
        message = f"{source} has several sheets with data: {', '.join(map(repr, found))}. Choose one with --sheet."
        raise BadInput("several-sheets", message, file=source, found=found)
    return with_data[0]


def _is_notes(sheet: Any, wanted: Set[str]) -> bool:
    if sheet.width > 1 or sheet.height > _MAX_LINES_OF_NOTES:
        return False
    cells = [cell for [cell] in sheet.to_python()]
    return all(isinstance(cell, str) and loose(cell) not in wanted for cell in cells)


def _find_name(source: str, names: list[str], sheet: str) -> str:
    """Find a sheet's name. As in a spreadsheet, case makes no difference."""
    if sheet in names:
        return sheet
    for name in names:
        if name.strip().casefold() == sheet.strip().casefold():
            return name
    message = f"{source} has no sheet {sheet!r}. It has {', '.join(map(repr, names))}.{suggest_if_close(sheet, names)}"
    raise BadInput("unknown-sheet", message, file=source, found=names)

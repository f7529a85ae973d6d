"""Reads the rows of a table of separated text, once its header is known.

A row that does not fit the header becomes a row with a problem, and never takes the lines after it along.
"""

import csv
import io
from collections import deque
from collections.abc import Generator, Iterator, Sequence, Set
from json.encoder import encode_basestring
from typing import Self

from rightful.connectors.ambiguous_commas import proves_grouping, without_assumed_mark
from rightful.connectors.chunks import unreadable_file
from rightful.connectors.columns import SAMPLE_ROWS, Columns, are_blank, refuse_repeated_columns
from rightful.connectors.csv_cells import Header, QuoteFault, split_cells, split_cells_leniently
from rightful.connectors.lines import MAX_LINE_BYTES, UNDECODABLE, Line, Lines, bad_row
from rightful.core.redaction import HIDDEN
from rightful.core.rows import Row
from rightful.core.spelling import loose, proven_decimal
from rightful.core.text_files import NOT_TEXT

MAX_ROW_LINES = 100
"""How many lines a quoted cell may span before its quote counts as unclosed."""

_UNCLOSED = 'The row has a quote that is not closed at the end of its cell. Write a quote inside a cell as "".'
_SPACES = " \t\u00a0"


def read_table(source: str, *, header: Header, lines: Lines, wanted: Set[str]) -> Iterator[Row | None]:
    """Read the rows below a header. `wanted` holds the loose names of the columns that will be looked up."""
    _check_header(source, header, wanted)
    table = _Table(source, header=header, lines=lines, wanted=wanted)
    return table.rows()


def _check_header(source: str, header: Header, wanted: Set[str]) -> None:
    if header.line.problem == UNDECODABLE:
        raise unreadable_file(source, NOT_TEXT)
    if header.line.problem:
        raise unreadable_file(source, "has a header that is too long.")
    refuse_repeated_columns(source, titles=header.cells, wanted=wanted, line=header.line.number)


class _RereadableLines:
    """Lines, some of which may be put back, even after the last has been taken."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._put_back: deque[Line] = deque()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Line | None:
        if self._put_back:
            return self._put_back.popleft()
        return next(self._lines)

    def put_back(self, lines: Sequence[Line]) -> None:
        self._put_back.extendleft(reversed(lines))


class _Table:
    """The state of reading one table: its columns, and what its cells have shown of the decimal mark."""

    def __init__(self, source: str, *, header: Header, lines: Lines, wanted: Set[str]) -> None:
        self._source = source
        self._separator = header.separator
        self._lines = _RereadableLines(lines)
        self._wanted = wanted
        self._columns = Columns(header.cells)
        self._marks_seen: set[str] = set()
        self._decimal_mark = self._choose_decimal_mark()

    def rows(self) -> Iterator[Row | None]:
        """Yield every row. One that holds a number such as "9,125" has no decimal mark, unless the sample proved it."""
        for row in self._rows_with_mark():
            if row is not None and self._separator == "," and not self._marks_seen:
                row = without_assumed_mark(row, self._wanted)
            yield row

    def _rows_with_mark(self) -> Iterator[Row | None]:
        """Yield every row, with the table's decimal mark.

        The first rows are held back until the sample has shown the decimal mark. They never wait for input that has
        not arrived.
        """
        rows = self._parse_rows()
        held: list[Row] = []
        sampled = 0
        for row in rows:
            if row is None:
                yield from self._release(held)
                yield None
                continue
            held.append(row)
            self._note_decimal_marks(row)
            sampled += 1
            if sampled == SAMPLE_ROWS:
                break
            if sum(len(held_row.text) for held_row in held) > MAX_LINE_BYTES:
                yield from self._release(held)
        yield from self._release(held)
        yield from rows

    def _note_decimal_marks(self, row: Row) -> None:
        for name, cell in row.values.items():
            if loose(name) not in self._wanted:
                continue
            mark = proven_decimal(str(cell))
            if mark is not None:
                self._marks_seen.add(mark)
            elif self._separator == "," and proves_grouping(str(cell)):
                self._marks_seen.add(".")

    def _release(self, held: list[Row]) -> Iterator[Row]:
        """Yield the held rows with the decimal mark that is known by now, and empty the list."""
        self._decimal_mark = self._choose_decimal_mark()
        for row in held:
            if row.problem:
                yield row
            else:
                yield row._replace(decimal=self._decimal_mark)
        held.clear()

    def _choose_decimal_mark(self) -> str | None:
        """Return the decimal mark, or None if the rows so far leave it in doubt."""
        if self._separator == ",":
            # Some spreadsheets quote decimal commas. Beside "73,96", a "73,960" must not become thousands.
            return None if "," in self._marks_seen else "."
        if len(self._marks_seen) == 1:
            return next(iter(self._marks_seen))
        return None

    def _parse_rows(self) -> Iterator[Row | None]:
        filler = self._separator + _SPACES
        for line in self._lines:
            if line is None:
                yield None
                continue
            if line.problem:
                yield self._bad_row(line, line.problem)
                continue
            text = line.text
            if not text.strip(filler):
                continue

            cells = split_cells(text, self._separator)
            if not isinstance(cells, list):
                if cells is QuoteFault.STILL_OPEN:
                    cells = yield from self._read_multiline_row(text)
                if not isinstance(cells, list):
                    yield self._bad_row(line, _UNCLOSED)
                    continue

            if self._columns.are_repeated_by(cells):
                # Files that were joined repeat their header, not always in the same order.
                self._columns = Columns(cells)
            elif '"' in text and are_blank(cells):
                continue
            elif self._columns.fit(cells):
                yield self._row(line, cells)
            else:
                yield self._bad_row(line, self._describe_misfit(cells))

    def _read_multiline_row(self, first_line: str) -> Generator[None, None, list[str] | QuoteFault]:
        """Read on to the end of a quoted cell, and return the cells of the whole row.

        If the lines make no row that fits, or each looks like a row, they are put back to be read as rows of their own.
        """
        taken: list[Line] = []
        size = len(first_line.encode())
        for line in self._lines:
            if line is None:
                yield None
                continue
            taken.append(line)
            size += len(line.text.encode()) + 1
            if line.problem or size > MAX_LINE_BYTES or len(taken) >= MAX_ROW_LINES:
                break
            # The line starts inside quotes, so with a quote before it, it can be tried alone.
            if split_cells('"' + line.text, self._separator) is QuoteFault.STILL_OPEN:
                continue
            later_lines = [later.text for later in taken]
            cells = split_cells("\n".join([first_line, *later_lines]), self._separator)
            if isinstance(cells, list) and self._columns.fit(cells) and not self._are_rows(first_line, later_lines):
                return cells
            break
        self._lines.put_back(taken)
        return QuoteFault.STILL_OPEN

    def _are_rows(self, first_line: str, later_lines: list[str]) -> bool:
        """Tell whether the lines of a quoted cell are rows of their own, which a stray quote has run together."""
        if first_line.count(self._separator) < len(self._columns.names) - 1:
            return False
        filled = [text for text in later_lines if text.strip(self._separator + _SPACES)]
        # Every event has a time, so a line with no digit is prose.
        with_digits = [text for text in filled if any(map(str.isdecimal, text))]
        fitting = [text for text in with_digits if self._columns.fit(split_cells_leniently(text, self._separator))]
        return 2 * len(fitting) > len(filled)

    def _row(self, line: Line, cells: list[str]) -> Row:
        names = self._columns.names
        del cells[len(names) :]
        text = self._columns.json_template % tuple(map(encode_basestring, cells))
        values = dict(zip(names, cells, strict=True))
        # By position, because this runs for every row and keywords are slower.
        return Row(self._source, line.number, text, values, None, self._decimal_mark)

    def _describe_misfit(self, cells: list[str]) -> str:
        width = len(self._columns.names)
        counts = f"The header has {width} cells and the row has {len(cells)}."
        if len(cells) > width:
            return f"{counts} Quote any cell that holds {self._separator!r}."
        return f"{counts} Add the rest."

    def _bad_row(self, line: Line, problem: str) -> Row:
        row = bad_row(self._source, line, problem)
        if not self._columns.secret_positions:
            return row
        return row._replace(masked_text=self._mask_credentials(row))

    def _mask_credentials(self, row: Row) -> str:
        """Hide each cell of a bad row that may belong to a column of credentials. Its cells have no names to go by."""
        cells = split_cells_leniently(row.text, self._separator)
        surplus = len(cells) - len(self._columns.names)
        # A missing cell moves those after it to the left, and a surplus one to the right.
        first = self._columns.secret_positions[0] + min(surplus, 0)
        last = self._columns.secret_positions[-1] + max(surplus, 0)
        if row.problem == _UNCLOSED:
            last = len(cells)  # The cell may go on past any separator.
        shown = [HIDDEN if first <= position <= last else cell for position, cell in enumerate(cells)]
        output = io.StringIO()
        csv.writer(output, delimiter=self._separator).writerow(shown)
        return output.getvalue().removesuffix("\r\n")

"""Rows from separated text.

The header is the row that names the wanted columns, and the separator is the one under which it does. That needs one
line and is exact, where a sniffer needs a sample and is misled by titles and decimal commas.
"""

import csv
import io
from collections import Counter, deque
from collections.abc import Collection, Generator, Iterator, Sequence
from json.encoder import encode_basestring
from typing import NamedTuple, Self

from rightful.connectors.lines import MAX_LINE_BYTES, NOT_UTF8, Line, Lines, bad_row, unreadable
from rightful.core.errors import BadInput
from rightful.core.redaction import HIDDEN, may_name_a_secret
from rightful.core.rows import Row
from rightful.core.spelling import loose, proven_decimal, quote

SEPARATORS = ",;\t|"
MAX_ROW_LINES = 100
"""How many lines a quoted cell may span before its quote counts as unclosed."""
SAMPLE_ROWS = 200

_UNCLOSED = 'The row has a quote that is not closed at the end of its cell. Write a quote inside a cell as "".'


class Header(NamedTuple):
    """A line read as a header, and how many of the wanted columns it names."""

    named: int
    separator: str
    cells: list[str]
    line: Line


def as_header(line: Line, columns: Collection[str], separators: str) -> Header:
    """The line under whichever separator names the most columns, or failing that gives the most cells."""
    wanted = set(map(loose, columns))
    readings = []
    for separator in separators:
        cells = [cell.strip() for cell in _split(line[1], separator) or line[1].split(separator)]
        readings.append(Header(len(wanted.intersection(map(loose, cells))), separator, cells, line))
    return max(readings, key=lambda header: (header.named, len(header.cells)))


def read_table(source: str, header: Header, lines: Lines, columns: Collection[str]) -> Iterator[Row | None]:
    """The rows below a header."""
    number, _, problem = header.line
    if problem:
        cause = "is not UTF-8 text. Save it as UTF-8." if problem == NOT_UTF8 else "has a header that is too long."
        raise unreadable(source, cause)
    wanted = set(map(loose, columns))
    for name, count in Counter(header.cells).items():
        if count > 1 and loose(name) in wanted:
            message = f"{source}, line {number}: {count} columns are named {quote(name)}. Rename all but one."
            raise BadInput("repeated-column", message, file=source, line=number)
    return _Table(source, header, wanted).rows(lines)


def _split(text: str, separator: str) -> list[str] | None:
    """The cells of a row; an empty list if it ends inside quotes; None if its quotes are misplaced."""
    if '"' not in text:
        return text.split(separator)
    if len(text) > csv.field_size_limit():
        csv.field_size_limit(2 * MAX_LINE_BYTES)
    reader = csv.reader((text.rstrip(" "), ""), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        return next(reader)
    except csv.Error:
        return [] if reader.line_num > 1 else None


class _Rereadable:
    """Lines, some of which may be put back, even after the last has been taken."""

    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._again: deque[Line] = deque()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Line | None:
        return self._again.popleft() if self._again else next(self._lines)

    def put_back(self, lines: Sequence[Line]) -> None:
        self._again.extendleft(reversed(lines))


class _Table:
    """The state of reading one table: its columns, and what its cells have shown of the decimal mark."""

    def __init__(self, source: str, header: Header, wanted: set[str]) -> None:
        self.source = source
        self.separator = header.separator
        self.wanted = wanted
        self.marks: set[str | None] = set()
        self.decimal = self._decimal()
        self._set_columns(header.cells)

    def _set_columns(self, cells: Sequence[str]) -> None:
        titles = [cell.strip() for cell in cells]
        while len(titles) > 1 and not titles[-1]:
            titles.pop()
        self.titles = sorted(map(loose, filter(None, titles)))
        self.folded = {title.lower() for title in titles}
        names: dict[str, None] = {}
        for position, title in enumerate(titles, 1):
            name = title or f"column {position}"
            while name in names:
                name += f" ({position})"
            names[name] = None
        self.names = tuple(names)
        self.secret_positions = [position for position, name in enumerate(names) if may_name_a_secret(name)]
        self.template = "{" + ",".join(encode_basestring(name).replace("%", "%%") + ":%s" for name in names) + "}"

    def rows(self, lines: Lines) -> Iterator[Row | None]:
        """Every row. The first ones wait for the sample, but never for input that has not arrived."""
        rows, held, seen = self._rows(_Rereadable(lines)), [], 0
        for row in rows:
            if row is not None:
                held.append(row)
                seen += 1
                cells = (str(cell) for name, cell in row.values.items() if loose(name) in self.wanted)
                self.marks.update(map(proven_decimal, cells))
                if seen == SAMPLE_ROWS:
                    break
            if row is None or sum(len(row.text) for row in held) > MAX_LINE_BYTES:
                yield from self._release(held)
            if row is None:
                yield None
        yield from self._release(held)
        yield from rows

    def _release(self, held: list[Row]) -> Iterator[Row]:
        self.decimal = self._decimal()
        yield from (row if row.problem else row._replace(decimal=self.decimal) for row in held)
        held.clear()

    def _decimal(self) -> str | None:
        marks = self.marks - {None}
        if self.separator == ",":
            # Some spreadsheets quote decimal commas. Beside "73,96", a "73,960" must not become thousands.
            return None if "," in marks else "."
        return next(iter(marks)) if len(marks) == 1 else None

    def _rows(self, lines: _Rereadable) -> Iterator[Row | None]:
        source, separator, blank = self.source, self.separator, self.separator + " \t\u00a0"
        for line in lines:
            if line is None:
                yield None
                continue
            number, text, problem = line
            if problem:
                yield self._bad_row(number, text, problem)
                continue
            if not text.strip(blank):
                continue
            cells = _split(text, separator)
            if cells == []:
                cells = yield from self._join(text, lines)
            if not cells:
                yield self._bad_row(number, text, _UNCLOSED)
            elif cells[0].strip().lower() in self.folded and self._is_header(cells):
                # Files that were joined repeat their header, not always in the same order.
                self._set_columns(cells)
            elif '"' in text and not "".join(cells).strip():
                continue
            elif self._fits(cells):
                del cells[len(self.names) :]
                payload = self.template % tuple(map(encode_basestring, cells))
                yield Row(source, number, payload, dict(zip(self.names, cells, strict=True)), None, self.decimal)
            else:
                fix = f"Quote any cell that holds {separator!r}." if len(cells) > len(self.names) else "Add the rest."
                problem = f"The header has {len(self.names)} cells and the row has {len(cells)}. {fix}"
                yield self._bad_row(number, text, problem)

    def _bad_row(self, number: int, text: str, problem: str) -> Row:
        """A bad row's cells have no names, so those that may belong to a column of credentials are masked."""
        row = bad_row(self.source, number, text, problem)
        if not self.secret_positions:
            return row
        cells = _split(row.text, self.separator) or row.text.split(self.separator)
        surplus = len(cells) - len(self.names)
        # A missing cell moves those after it to the left, and a surplus one to the right.
        first = self.secret_positions[0] + min(surplus, 0)
        last = self.secret_positions[-1] + max(surplus, 0)
        if problem == _UNCLOSED:  # The cell may go on past any separator.
            last = len(cells)
        shown = [HIDDEN if first <= position <= last else cell for position, cell in enumerate(cells)]
        line = io.StringIO()
        csv.writer(line, delimiter=self.separator).writerow(shown)
        return row._replace(masked_text=line.getvalue().removesuffix("\r\n"))

    def _is_header(self, cells: list[str]) -> bool:
        return sorted(filter(None, map(loose, cells))) == self.titles

    def _fits(self, cells: list[str]) -> bool:
        width = len(self.names)
        return len(cells) == width or (len(cells) > width and not "".join(cells[width:]).strip())

    def _join(self, text: str, lines: _Rereadable) -> Generator[None, None, list[str] | None]:
        """The cells of a row that spans lines. If they make no row, the lines taken are put back to be read again."""
        taken: list[Line] = []
        size = len(text.encode())
        for line in lines:
            if line is None:
                yield None
                continue
            taken.append(line)
            size += len(line[1].encode()) + 1
            if line[2] or size > MAX_LINE_BYTES or len(taken) >= MAX_ROW_LINES:
                break
            # The line starts inside quotes, so it can be tried alone.
            if _split('"' + line[1], self.separator) != []:
                cells = _split("\n".join([text, *(part for _, part, _ in taken)]), self.separator)
                if cells and self._fits(cells):
                    return cells
                break
        lines.put_back(taken)
        return None

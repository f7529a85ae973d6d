"""Reads a file of events as a stream of rows.

The content decides the format, never the file's name. A bad row never stops or hides the next.
"""

import io
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator, Set
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from pathlib import Path
from typing import TypeAlias, cast

from rightful.connectors.chunks import Chunks, Input, checked_for_utf8, narrowed, read_head, read_whole, unreadable_file
from rightful.connectors.columns import HEADER_LINES, no_columns_error
from rightful.connectors.csv_cells import SEPARATORS, Header, parse_header
from rightful.connectors.csv_rows import read_table
from rightful.connectors.json_rows import is_document, objects_of_document, objects_of_lines, read_objects
from rightful.connectors.lines import MAX_LINE_BYTES, Line, Lines, split_lines
from rightful.core.errors import BadInput
from rightful.core.redaction import redacted_text
from rightful.core.rows import Row
from rightful.core.spelling import loose
from rightful.core.text_files import NOT_TEXT

Source: TypeAlias = str | os.PathLike[str] | io.BufferedIOBase

STANDARD_INPUT = "standard input"
PROGRESS_ROWS = 256
"""How many rows pass between two reports of progress."""

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_SIGNATURE = b"PAR1\x15"
_UNREAD_SIGNATURES = {
    rb"ARROW1\0": "is an Arrow file. Save it as Parquet.",
    rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY|\x1f\x8b": "is compressed, and not just by gzip. Unpack it first.",
    rb"[^\r\n\0]*\0": NOT_TEXT,
}
# Other code pages cannot be told from Windows-1252, so only the user can know whether the letters are right.
_ASSUMED_ENCODING = (
    "has text that is not UTF-8, which was read as Windows-1252. If it is in another code page, such as Windows-1250,"
    " its letters outside ASCII are wrong: save it as UTF-8."
)
# Excel's way to declare the separator: a line such as `sep=;`.
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\w ])"?[,;\s]*', re.IGNORECASE)
_JSON_LINE = re.compile(r'\s*\{\s*["}]')


def read_rows(
    source: Source,
    columns: Collection[str],
    progress: Callable[[int, int | None], None] | None = None,
    *,
    sheet: str | None = None,
    rows_at: str | None = None,
    on_notice: Callable[[str], None] | None = None,
) -> Iterator[Row | None]:
    """Read the rows of a file of CSV, JSON or Parquet, or of a workbook, gzipped or not.

    Args:
        source: A path, `-` for standard input, or an open binary stream, which goes by its `name`.
        columns: The paths that will be looked up in the rows. They identify a table's header.
        progress: Called now and then with the bytes read, and the file's size if it has one.
        sheet: The sheet to read, if the file is a workbook.
        rows_at: The dotted path of the list of rows, if the file is JSON.
        on_notice: Called with a sentence for the user, if the file's encoding had to be assumed.

    Yields:
        Each row, and None just before each wait for more input.

    Raises:
        BadInput: The file as a whole cannot be read. For a damaged gzip file, this may come after some of its rows.
    """
    name, opened = _open(source)
    with opened as stream:
        content = Input(name, stream)
        rows = _read_any_format(content, columns, sheet=sheet, rows_at=rows_at, on_notice=on_notice)
        for count, row in enumerate(rows):
            if progress and count % PROGRESS_ROWS == 0:
                progress(content.position, content.size)
            yield row
        if progress:
            progress(content.size or content.position, content.size)


def _open(source: Source) -> tuple[str, AbstractContextManager[io.BufferedIOBase]]:
    """Return the source's name, and its stream. Only a stream that is opened here is closed afterwards."""
    if isinstance(source, io.BufferedIOBase):
        # A download may be named by its URL, which can hold credentials.
        name = str(getattr(source, "name", "a stream"))
        return redacted_text(name), nullcontext(source)
    if os.fspath(source) == "-":
        # The type stubs declare a BinaryIO, which lacks `read1`.
        return STANDARD_INPUT, nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))

    path = Path(source)
    # A file's name need not be UTF-8, but it is recorded with every row.
    name = os.fsencode(path.name).decode(errors="backslashreplace")
    try:
        return name, path.open("rb")
    except FileNotFoundError:
        raise unreadable_file(str(path), "does not exist. Check the path.") from None
    except IsADirectoryError:
        raise unreadable_file(str(path), f"is a folder. Name the files in it, as in {path / '*.csv'}.") from None
    except OSError as error:
        raise unreadable_file(str(path), f"cannot be read: {error.strerror}.") from None


def _read_any_format(
    content: Input,
    columns: Collection[str],
    *,
    sheet: str | None,
    rows_at: str | None,
    on_notice: Callable[[str], None] | None,
) -> Iterator[Row | None]:
    name = content.name
    chunks = narrowed(name, content.chunks())
    head = yield from read_head(chunks, lambda head: is_document(head) is not None, limit=MAX_LINE_BYTES)
    chunks = chain([head], chunks)
    if head.startswith(_WORKBOOK_SIGNATURES):
        yield from _read_workbook(name, chunks, columns, sheet)
        return
    if head.startswith(_PARQUET_SIGNATURE):
        yield from _read_parquet(content, chunks, columns)
        return
    for signature, problem in _UNREAD_SIGNATURES.items():
        if re.match(signature, head):
            raise unreadable_file(name, problem)
    if on_notice:
        chunks = checked_for_utf8(chunks, lambda: on_notice(f"{name} {_ASSUMED_ENCODING}"))
    if is_document(head):
        yield from read_objects(name, objects_of_document(name, chunks), columns=columns, rows_at=rows_at)
    else:
        yield from _read_lines_or_table(name, split_lines(chunks), columns, rows_at)


def _read_workbook(name: str, chunks: Chunks, columns: Collection[str], sheet: str | None) -> Iterator[Row | None]:
    from rightful.connectors.sheets import MAX_WORKBOOK_BYTES, read_sheet
    from rightful.connectors.workbook_rows import read_grid

    data = yield from read_whole(chunks, MAX_WORKBOOK_BYTES)
    if data is None:
        message = (
            f"{name} is a workbook over the limit of {MAX_WORKBOOK_BYTES >> 20} MiB. Save it as CSV, which has none."
        )
        raise BadInput("too-large", message, file=name)
    yield from read_grid(name, read_sheet(name, data, sheet=sheet, columns=columns), columns)


def _read_parquet(content: Input, chunks: Chunks, columns: Collection[str]) -> Iterator[Row | None]:
    from tempfile import TemporaryFile

    from rightful.connectors.arrow_rows import read_parquet

    file = content.as_file()
    if file is not None:
        for row in read_parquet(content.name, file, columns):
            content.position = file.tell()
            yield row
        return
    # Parquet's table of contents is at its end, so what comes through a pipe must be put somewhere first.
    with TemporaryFile() as copy:
        for chunk in chunks:
            if chunk is None:
                yield None
            else:
                copy.write(chunk)
        yield from read_parquet(content.name, copy, columns)


class _HeaderSearch:
    """The first lines of a file, and the one among them that is most like a header.

    Attributes:
        lines: The lines so far, from the first that is not blank.
        best: The line that names the most wanted columns. While none names any, it is the widest.
    """

    def __init__(self, wanted: Set[str]) -> None:
        self.lines: list[Line] = []
        self.best: Header | None = None
        self._wanted = wanted
        self._separators = SEPARATORS
        self._size = 0

    @property
    def matches(self) -> int:
        """How many of the wanted columns the best line names."""
        return self.best.matches if self.best else 0

    def add(self, line: Line) -> bool:
        """Consider one more line, and tell whether the search is over."""
        if not self.lines and not line.problem and not line.text.strip():
            return False
        self.lines.append(line)
        declaration = _SEPARATOR_LINE.fullmatch(line.text)
        if declaration:
            self._separators = declaration[1]
            return False

        header = parse_header(line, wanted=self._wanted, separators=self._separators)
        if self._is_better(header):
            self.best = header
        self._size += len(line.text)

        names_most_columns = 2 * self.matches > len(self._wanted)
        has_gone_too_far = len(self.lines) >= HEADER_LINES or self._size > MAX_LINE_BYTES
        return names_most_columns or has_gone_too_far or not self._wanted

    def _is_better(self, header: Header) -> bool:
        if self.best is None or header.matches > self.best.matches:
            return True
        return self.best.matches == 0 and len(header.cells) > len(self.best.cells)

    def lines_below_best(self) -> list[Line]:
        if self.best is None:
            return []
        return self.lines[self.lines.index(self.best.line) + 1 :]


def _read_lines_or_table(
    name: str, lines: Lines, columns: Collection[str], rows_at: str | None
) -> Iterator[Row | None]:
    """Read down to the first JSON object or the header, whichever shows the format first, and then read the rows."""
    wanted = {loose(column) for column in columns}
    search = _HeaderSearch(wanted)
    for line in lines:
        if line is None:
            # On a live stream, a header that names only some columns is accepted once a row has followed it.
            if search.matches and search.lines_below_best():
                lines = chain([None], lines)
                break
            yield None
        elif not search.matches and _JSON_LINE.match(line.text):
            objects = objects_of_lines(chain(search.lines, [line], lines))
            yield from read_objects(name, objects, columns=columns, rows_at=rows_at)
            return
        elif search.add(line):
            break

    header = search.best
    if header is None:
        if name == STANDARD_INPUT:
            return  # A pipe may well have nothing to say.
        raise unreadable_file(name, "is empty. Check the export that made it.")
    if wanted and not header.matches and not header.line.problem:
        if search.lines[0].text.startswith("```"):
            raise unreadable_file(name, "starts with a Markdown fence. Remove the lines of ```.")
        raise no_columns_error(name, titles=header.cells, columns=columns, line=header.line.number)
    yield from read_table(name, header=header, lines=chain(search.lines_below_best(), lines), wanted=wanted)

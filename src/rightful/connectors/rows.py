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

from rightful.connectors.chunks import Input, narrowed, read_head, unreadable_file
from rightful.connectors.csv_cells import SEPARATORS, Header, parse_header
from rightful.connectors.csv_rows import read_table
from rightful.connectors.json_rows import is_document, read_document, read_json_lines
from rightful.connectors.lines import MAX_LINE_BYTES, Line, Lines, split_lines
from rightful.core.errors import BadInput
from rightful.core.redaction import redacted_text
from rightful.core.rows import Row
from rightful.core.spelling import loose, quote
from rightful.core.text_files import NOT_TEXT

Source: TypeAlias = str | os.PathLike[str] | io.BufferedIOBase

STANDARD_INPUT = "standard input"
HEADER_LINES = 100
"""How far down a file its header may be."""
PROGRESS_ROWS = 256
"""How many rows pass between two reports of progress."""

_SAVE_AS_TEXT = "Save the events as CSV or JSON Lines, in UTF-8."
_BINARY_SIGNATURES = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": f"is a spreadsheet workbook or a zip archive. {_SAVE_AS_TEXT}",
    rb"PAR1\x15": f"is a Parquet file. {_SAVE_AS_TEXT}",
    rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY|\x1f\x8b": "is compressed, and not just by gzip. Unpack it first.",
    rb"[^\r\n\0]*\0": NOT_TEXT,
}
# Excel's way to declare the separator: a line such as `sep=;`.
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\w ])"?[,;\s]*', re.IGNORECASE)
_JSON_LINE = re.compile(r'\s*\{\s*["}]')
_COLUMNS_IN_ERROR = 20


def read_rows(
    source: Source,
    columns: Collection[str],
    progress: Callable[[int, int | None], None] | None = None,
) -> Iterator[Row | None]:
    """Read the rows of a CSV or JSON file, gzipped or not.

    Args:
        source: A path, `-` for standard input, or an open binary stream, which goes by its `name`.
        columns: The paths that will be looked up in the rows. They identify a table's header.
        progress: Called now and then with the bytes read, and the file's size if it has one.

    Yields:
        Each row, and None just before each wait for more input.

    Raises:
        BadInput: The file as a whole cannot be read. For a damaged gzip file, this may come after some of its rows.
    """
    name, opened = _open(source)
    with opened as stream:
        content = Input(name, stream)
        for count, row in enumerate(_read_any_format(content, columns)):
            if progress and count % PROGRESS_ROWS == 0:
                progress(content.position, content.size)
            yield row
        if progress:
            progress(content.position, content.size)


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


def _read_any_format(content: Input, columns: Collection[str]) -> Iterator[Row | None]:
    chunks = narrowed(content.name, content.chunks())
    head = yield from read_head(chunks, lambda head: is_document(head) is not None)
    for signature, problem in _BINARY_SIGNATURES.items():
        if re.match(signature, head):
            raise unreadable_file(content.name, problem)
    chunks = chain([head], chunks)
    if is_document(head):
        yield from read_document(content.name, chunks)
    else:
        yield from _read_lines_or_table(content.name, split_lines(chunks), columns)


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


def _read_lines_or_table(name: str, lines: Lines, columns: Collection[str]) -> Iterator[Row | None]:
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
            yield from read_json_lines(name, chain(search.lines, [line], lines))
            return
        elif search.add(line):
            break

    header = search.best
    if header is None:
        if name == STANDARD_INPUT:
            return  # A pipe may well have nothing to say.
        raise unreadable_file(name, "is empty. Check the export that made it.")
    if wanted and not header.matches and not header.line.problem:
        raise _no_columns_error(name, header, columns)
    yield from read_table(name, header=header, lines=chain(search.lines_below_best(), lines), wanted=wanted)


def _no_columns_error(name: str, widest: Header, columns: Collection[str]) -> BadInput:
    found = widest.cells[:_COLUMNS_IN_ERROR]
    wanted = sorted(columns)
    message = (
        f"{name} has none of the columns that the purpose reads: {', '.join(map(quote, wanted))}."
        f" Line {widest.line.number} has {', '.join(map(quote, found))}."
        " Add a header row, or make the names in the file and in the purpose agree."
    )
    return BadInput("no-columns", message, file=name, found=found, wanted=wanted)

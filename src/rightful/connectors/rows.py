"""Event files as a stream of rows. The content decides the format, and a bad row never stops or hides the next."""

import io
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from pathlib import Path
from typing import cast

from rightful.connectors.csv_rows import SEPARATORS, Header, as_header, read_table
from rightful.connectors.json_rows import is_document, read_document, read_json_lines, row_from_mapping
from rightful.connectors.lines import MAX_LINE_BYTES, Input, Line, Lines, peek, split_lines, unreadable
from rightful.core.errors import BadInput
from rightful.core.redaction import redacted_text
from rightful.core.rows import Row
from rightful.core.spelling import loose, quote

__all__ = ["read_rows", "row_from_mapping"]

STANDARD_INPUT = "standard input"
HEADER_LINES = 100
"""How far down a file its header may be."""
PROGRESS_ROWS = 256

_SAVE = "Save the events as CSV or JSON Lines, in UTF-8."
_NOT_TEXT = (
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", f"is a spreadsheet workbook or a zip archive. {_SAVE}"),
    (rb"PAR1\x15", f"is a Parquet file. {_SAVE}"),
    (rb"\x28\xb5\x2f\xfd|\xfd7zXZ|BZh\d1AY|\x1f\x8b", "is compressed, and not just by gzip. Unpack it first."),
    (rb"\xff\xfe|\xfe\xff|[^\r\n\0]*\0", f"is not UTF-8 text. {_SAVE}"),
)
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\w ])"?[,;\s]*', re.IGNORECASE)
_JSON_LINE = re.compile(r'\s*\{\s*["}]')


def read_rows(
    source: str | os.PathLike[str] | io.BufferedIOBase,
    columns: Collection[str],
    progress: Callable[[int, int | None], None] | None = None,
) -> Iterator[Row | None]:
    """The rows of a CSV or JSON file, gzipped or not; `-` is standard input, and a stream goes by its `name`.

    `columns` are the paths that will be looked up, and identify a table's header. None is yielded before each wait
    for more input. `progress` is given the bytes read and the file's size, if it has one. Raises BadInput if the
    file as a whole cannot be read, which for a damaged gzip file may be after some of its rows.
    """
    name, opened = _open(source)
    with opened as stream:
        content = Input(name, stream)
        for count, row in enumerate(_rows(content, columns)):
            if progress and count % PROGRESS_ROWS == 0:
                progress(content.position, content.size)
            yield row
        if progress:
            progress(content.position, content.size)


def _open(source: str | os.PathLike[str] | io.BufferedIOBase) -> tuple[str, AbstractContextManager[io.BufferedIOBase]]:
    if isinstance(source, io.BufferedIOBase):
        # A download may be named by its URL.
        return redacted_text(str(getattr(source, "name", "a stream"))), nullcontext(source)
    if os.fspath(source) == "-":
        return STANDARD_INPUT, nullcontext(cast(io.BufferedIOBase, sys.stdin.buffer))
    path = Path(source)
    try:
        # A file's name need not be UTF-8, but it is recorded with every row.
        return os.fsencode(path.name).decode(errors="backslashreplace"), path.open("rb")
    except FileNotFoundError:
        raise unreadable(str(path), "does not exist. Check the path.") from None
    except IsADirectoryError:
        raise unreadable(str(path), f"is a folder. Name the files in it, as in {path / '*.csv'}.") from None
    except OSError as error:
        raise unreadable(str(path), f"cannot be read: {error.strerror}.") from None


def _rows(content: Input, columns: Collection[str]) -> Iterator[Row | None]:
    chunks = content.chunks()
    head = yield from peek(chunks, lambda head: is_document(head) is not None)
    for signature, problem in _NOT_TEXT:
        if re.match(signature, head):
            raise unreadable(content.name, problem)
    chunks = chain([head], chunks)
    if is_document(head):
        yield from read_document(content.name, chunks)
    else:
        yield from _line_rows(content.name, split_lines(chunks), columns)


def _line_rows(name: str, lines: Lines, columns: Collection[str]) -> Iterator[Row | None]:
    """Read down to the first JSON object or the header, whichever shows the format first."""
    early: list[Line] = []
    best: Header | None = None
    separators, wanted, size = SEPARATORS, len(set(map(loose, columns))), 0
    for line in lines:
        if line is None:
            # On a live stream, a header that names only some columns is accepted once a row has followed it.
            if best and best.named and early[-1] is not best.line:
                lines = chain([None], lines)
                break
            yield None
            continue
        if not early and not line[2] and not line[1].strip():
            continue
        early.append(line)
        if _JSON_LINE.match(line[1]) and not (best and best.named):
            yield from read_json_lines(name, chain(early, lines))
            return
        if declared := _SEPARATOR_LINE.fullmatch(line[1]):
            separators = declared[1]
            continue
        header = as_header(line, columns, separators)
        if best is None or header.named > best.named or (not best.named and len(header.cells) > len(best.cells)):
            best = header
        size += len(line[1])
        if 2 * best.named > wanted or not wanted or len(early) >= HEADER_LINES or size > MAX_LINE_BYTES:
            break
    if best is None:
        if name != STANDARD_INPUT:
            raise unreadable(name, "is empty. Check the export that made it.")
    elif wanted and not best.named and not best.line[2]:
        raise _no_columns(name, best, columns)
    else:
        yield from read_table(name, best, chain(early[early.index(best.line) + 1 :], lines), columns)


def _no_columns(name: str, widest: Header, columns: Collection[str]) -> BadInput:
    found, wanted = widest.cells[:20], sorted(columns)
    message = (
        f"{name} has none of the columns that the purpose reads: {', '.join(map(quote, wanted))}."
        f" Line {widest.line[0]} has {', '.join(map(quote, found))}."
        " Add a header row, or make the names in the file and in the purpose agree."
    )
    return BadInput("no-columns", message, file=name, found=found, wanted=wanted)

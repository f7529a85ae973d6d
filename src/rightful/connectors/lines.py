"""Splits chunks of bytes into numbered lines of text.

A line that is too long, or is not text, is passed on with its problem, so it never stops or hides the next line.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from rightful.connectors.chunks import Chunks
from rightful.core.rows import Row
from rightful.core.text_files import NOT_TEXT, decode

MAX_LINE_BYTES = 1 << 20
KEPT_OF_LONG_ROW = 1024

TOO_LONG = f"The row is longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Only its start is kept."
UNDECODABLE = f"The row {NOT_TEXT}"


class Line(NamedTuple):
    """One line of input.

    Attributes:
        number: Its place in the file, from 1.
        text: Its text, without the line end.
        problem: What is wrong with it, if anything.
    """

    number: int
    text: str
    problem: str | None = None


Lines: TypeAlias = Iterator[Line | None]
"""None comes just before each wait for more input."""


def split_lines(chunks: Chunks) -> Lines:
    """Yield the lines, which end in LF, CRLF or CR. An overlong one is reported as soon as it passes the limit."""
    number = 1
    unfinished = b""
    after_carriage_return = False
    skipping_long_line = False
    for chunk in chunks:
        if chunk is None:
            yield None
        if not chunk:
            continue
        if after_carriage_return:
            # A CRLF can be split between two chunks, and still ends only one line.
            chunk = chunk.removeprefix(b"\n")
        after_carriage_return = chunk.endswith(b"\r")

        finished, unfinished = _split_off_unfinished(unfinished + chunk)
        for data in finished:
            if not skipping_long_line:
                yield decode_line(number, data)
            number += 1
            skipping_long_line = False

        if len(unfinished) > MAX_LINE_BYTES and not skipping_long_line:
            yield decode_line(number, unfinished)
            skipping_long_line = True
        if skipping_long_line:
            unfinished = b""
    if unfinished:
        yield decode_line(number, unfinished)


def _split_off_unfinished(data: bytes) -> tuple[list[bytes], bytes]:
    """Return the lines that have their end, and whatever follows the last of them."""
    lines = data.splitlines()
    if not lines or data.endswith((b"\n", b"\r")):
        return lines, b""
    unfinished = lines.pop()
    return lines, unfinished


def decode_line(number: int, data: bytes, limit: int = MAX_LINE_BYTES) -> Line:
    """Decode one row's bytes. Each is decoded alone, so a row reads the same whatever has arrived around it."""
    if len(data) > limit:
        return Line(number, data[:KEPT_OF_LONG_ROW].decode(errors="backslashreplace"), problem=TOO_LONG)
    decoded = decode(data)
    if decoded is None:
        return Line(number, data.decode(errors="backslashreplace"), problem=UNDECODABLE)
    return Line(number, decoded)


def bad_row(source: str, line: Line, problem: str) -> Row:
    """Make the row for a line that could not be read. Whatever UTF-8 cannot hold is kept as an escape."""
    text = line.text
    if problem == TOO_LONG:
        text = text[:KEPT_OF_LONG_ROW]
    encodable = text.encode(errors="backslashreplace").decode()
    return Row(source=source, line=line.number, text=encodable, values={}, problem=problem)

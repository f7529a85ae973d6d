"""Reads rows from JSON Lines, from a JSON document, or from a Python mapping.

Whatever `json.loads` would accept only by losing or inventing something, such as a repeated key or NaN, becomes a row
with a problem.
"""

import json
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator, Mapping
from datetime import date, time
from decimal import Decimal
from typing import Any, NoReturn

from rightful.connectors.ambiguous_commas import without_assumed_mark
from rightful.connectors.chunks import Chunks, read_whole
from rightful.connectors.lines import MAX_LINE_BYTES, TOO_LONG, Line, Lines, bad_row, decode_line
from rightful.connectors.nested_rows import unwrap
from rightful.core.errors import BadInput
from rightful.core.rows import Row
from rightful.core.spelling import quote
from rightful.core.strict_json import RepeatedKey, refuse_repeated_keys, without_comments

MAX_DEPTH = 64
MAX_DOCUMENT_BYTES = 32 << 20

_TOO_DEEP = f"The row is nested deeper than the limit of {MAX_DEPTH} levels."
_NOT_AN_OBJECT = 'The row is not a JSON object. Write each event as {"name": value, ...}.'
_NEVER_CLOSED = "The array is never closed. The file may have been cut short."

# A bracket, a comma, or a whole string, so that the brackets inside a string do not count.
_TOKEN = re.compile(rb'"(?:[^"\\\n]++|\\.)*+"?|[\[\]{},]')
_DEPTH_CHANGE = {b"{": 1, b"[": 1, b"}": -1, b"]": -1}
_ARRAY_OF_OBJECTS = re.compile(rb"\[\s*[{\]]")
_OBJECT_AROUND_ROWS = re.compile(rb'\{.*?"\s*:\s*\[\s*\{')
# A quick test that most lines fail, which spares them the search for comments.
_MAY_HAVE_COMMENT = re.compile(r"/[/*]|,\s*[\]}]")


class _NotFinite(Exception):
    """The text holds NaN or Infinity, which Python's parser accepts and JSON does not."""


def _refuse_constant(name: str) -> NoReturn:
    raise _NotFinite(f"{name} is not valid JSON. Write null for a missing number.")


_DECODER = json.JSONDecoder(object_pairs_hook=refuse_repeated_keys, parse_constant=_refuse_constant)


def read_objects(source: str, objects: Lines, *, columns: Collection[str], rows_at: str | None) -> Iterator[Row | None]:
    """Yield a row for each object, or for each that lies within them. `read_rows` describes the arguments."""
    for line in unwrap(source, objects, columns=columns, rows_at=rows_at):
        if line is None:
            yield None
        elif len(line.text) > MAX_LINE_BYTES // 4 and len(line.text.encode()) > MAX_LINE_BYTES:
            yield bad_row(source, line, TOO_LONG)
        else:
            yield without_assumed_mark(_parse_row(source, line), columns)


def objects_of_lines(lines: Lines) -> Lines:
    """Yield the lines of JSON Lines that hold more than a comment."""
    for line in lines:
        if line is None or line.problem:
            yield line
            continue
        if _MAY_HAVE_COMMENT.search(line.text):
            line = line._replace(text=without_comments(line.text))
        if line.text.strip():
            yield line


def json_problem(data: bytes) -> str | None:
    """Say what keeps a request's body from being one JSON object with a single reading, if anything does."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return "The body is not UTF-8 text. Send it as UTF-8."
    problem = _parse_row("", decode_line(1, data)).problem
    if problem is None:
        return None
    return problem.replace("The row", "The body").replace("each event", "it")


def _parse_row(source: str, line: Line) -> Row:
    number, text, problem = line
    if problem:
        return bad_row(source, line, problem)
    if _is_too_deep(text):
        return bad_row(source, line, _TOO_DEEP)
    try:
        values = _DECODER.decode(text)
    except (_NotFinite, ValueError) as error:
        return bad_row(source, line, _describe_error(error))
    if not isinstance(values, dict):
        return bad_row(source, line, _NOT_AN_OBJECT)
    # By position, because this runs for every row and keywords are slower.
    return Row(source, number, text, values, None, ".")


def _is_too_deep(text: str) -> bool:
    if text.count("{") + text.count("[") <= MAX_DEPTH:
        return False
    depth = 0
    for token in _TOKEN.finditer(text.encode()):
        depth += _DEPTH_CHANGE.get(token[0], 0)
        if depth > MAX_DEPTH:
            return True
    return False


def _describe_error(error: _NotFinite | ValueError) -> str:
    match error:
        case RepeatedKey():
            return f"The key {quote(error.key)} is repeated in one object. Keep one of its values."
        case _NotFinite():
            return str(error)
        case json.JSONDecodeError():
            return f"The row is not valid JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}."
        case _:
            # The parser's only other ValueError is Python's limit on the digits of an integer.
            return "The row holds a number with thousands of digits. Write it as a string."


def is_document(head: bytes) -> bool | None:
    """Tell whether input that starts with `head` is an array or indented JSON, and not one row a line.

    Return None if it is too soon to say.
    """
    start = _plain_json(head).lstrip()
    if start.startswith(b"/*"):
        return None
    if _ARRAY_OF_OBJECTS.match(start):
        return True
    parts = re.split(rb"[\r\n]+", start, maxsplit=1)
    if len(parts[0]) > MAX_LINE_BYTES:
        # It is too long to be a row, but a service's whole answer is often on one line.
        return bool(_OBJECT_AROUND_ROWS.match(start))
    if len(parts) == 1:
        return None
    first_line, rest = parts
    opens_array = first_line.strip() == b"["
    opens_object = first_line.startswith(b"{") and not first_line.rstrip().endswith(b"}")
    if not opens_array and not opens_object:
        return False
    if not rest.strip():
        return None
    # In JSON Lines, a first line that is merely broken is followed by another object, at the margin.
    return opens_object and not rest.startswith(b"{")


def _plain_json(data: bytes) -> bytes:
    """Blank the comments and trailing commas, and leave every other byte as it is."""
    text = data.removeprefix(BOM_UTF8).decode(errors="surrogateescape")
    return without_comments(text).encode(errors="surrogateescape")


def objects_of_document(source: str, chunks: Chunks) -> Lines:
    """Yield each object of an array, or of a series of indented objects."""
    data = yield from read_whole(chunks, MAX_DOCUMENT_BYTES)
    if data is None:
        message = (
            f"{source} is one JSON document, over the limit of {MAX_DOCUMENT_BYTES >> 20} MiB."
            " Save it as JSON Lines, one object a line, which has no such limit."
        )
        raise BadInput("too-large", message, file=source)
    yield from _split_elements(_plain_json(data).replace(b"\r\n", b"\n").replace(b"\r", b"\n"))


class _Cutter:
    """Cuts pieces off a document from its start onwards, and counts the lines as it goes."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._start = 0
        self._line_number = 1
        self._counted_to = 0

    def cut(self, end: int, *, resume_at: int) -> Iterator[Line]:
        """Yield the piece that ends at `end`, unless it is blank. The next piece starts at `resume_at`."""
        piece = self._data[self._start : end].lstrip()
        self._start = resume_at
        if not piece:
            return
        begin = end - len(piece)
        self._line_number += self._data.count(b"\n", self._counted_to, begin)
        self._counted_to = begin
        yield decode_line(self._line_number, piece.rstrip(), limit=MAX_DOCUMENT_BYTES)


def _split_elements(data: bytes) -> Iterator[Line]:
    """Cut a document into its elements. It goes by brackets and does not parse, so a bad element spoils no other."""
    cutter = _Cutter(data)
    depth = 0  # Within the current element. The array around the elements does not count.
    in_array = False
    for token in _TOKEN.finditer(data):
        mark = token[0]
        array_bracket = b"]" if in_array else b"["
        if depth == 0 and mark in (b",", array_bracket):
            yield from cutter.cut(token.start(), resume_at=token.end())
            if mark == array_bracket:
                in_array = not in_array
        elif mark in _DEPTH_CHANGE:
            depth = max(0, depth + _DEPTH_CHANGE[mark])
            if depth == 0:
                yield from cutter.cut(token.end(), resume_at=token.end())
    yield from cutter.cut(len(data), resume_at=len(data))
    if in_array and depth == 0:
        last_line = data.rstrip().count(b"\n") + 1
        yield Line(last_line, "", problem=_NEVER_CLOSED)


def row_from_mapping(source: str, line: int, values: Mapping[str, object]) -> Row:
    """Make the row for an event that is given in Python.

    Args:
        source: Where the event came from.
        line: Its number in that source, from 1.
        values: The event. Dates and times become ISO 8601 text, and a Decimal becomes a string.

    Returns:
        The row. It has a `problem` if the event cannot be written as JSON.
    """
    try:
        text = json.dumps(values, ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_to_json_value)
    except RecursionError:
        problem = _TOO_DEEP
    except (TypeError, ValueError) as error:
        problem = f"The event cannot be written as JSON: {error}."
    else:
        # Python's escape for a lone surrogate is also JSON's. Reading the text back makes the row equal a file's.
        data = text.encode(errors="backslashreplace")
        return _parse_row(source, decode_line(line, data))
    return bad_row(source, Line(line, _safe_repr(values)), problem)


def from_numpy(value: Any) -> Any:
    """Return the Python value that one of NumPy's scalars or arrays stands for, and any other value as it is."""
    numpy = sys.modules.get("numpy")
    if numpy is None or not isinstance(value, (numpy.generic, numpy.ndarray)):
        return value
    if isinstance(value, numpy.ndarray):
        return list(value) if value.ndim else from_numpy(value[()])
    if isinstance(value, numpy.floating):
        return float(str(value))  # Widened directly, a 32-bit 8.6 would be 8.600000381.
    if isinstance(value, (numpy.datetime64, numpy.timedelta64)):
        return value.astype(f"{value.dtype.kind}8[us]").item()  # In nanoseconds, it would become a bare integer.
    return value.item()


def _to_json_value(value: object) -> object:
    plain = from_numpy(value)
    if plain is not value:
        return plain
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"it holds a value of type {type(value).__name__}")


def _safe_repr(values: object) -> str:
    try:
        return repr(values)[:MAX_LINE_BYTES]
    except (RecursionError, ValueError):
        return f"<{type(values).__name__}>"

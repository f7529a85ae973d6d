"""Writes a query's result as a document in a W3C format, whichever engine gave it.

A document never passes its limit in bytes. One that was cut at a number of rows says so, if its format has room.
"""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias
from xml.parsers import expat

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.vocabulary import KNOWN_PREFIXES
from rightful.graph import export, files

Result: TypeAlias = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples

TABLES = {
    "sparql-json": ox.QueryResultsFormat.JSON,
    "sparql-xml": ox.QueryResultsFormat.XML,
    "sparql-csv": ox.QueryResultsFormat.CSV,
    "sparql-tsv": ox.QueryResultsFormat.TSV,
}
FORMATS: dict[str, ox.QueryResultsFormat | ox.RdfFormat] = {**TABLES, **files.FORMATS}
CUT = "urn:rightful:result-is-cut"
"""What a document that was cut holds, as a link or a comment."""


@dataclass(frozen=True, slots=True)
class Document:
    """A query's result in a standard format.

    Attributes:
        data: The document.
        format: The name of its format, such as `sparql-json` or `turtle`.
        cut: Whether the result had more rows or triples than the document holds.
    """

    data: bytes
    format: str
    cut: bool = False

    @property
    def media_type(self) -> str:
        """The value for a Content-Type header."""
        return FORMATS[self.format].media_type


def document(result: Result, formats: Sequence[str], max_rows: int | None, max_bytes: int) -> Document:
    """Write the result in the first of the formats that can hold its kind.

    Raises:
        BadInput: No format fits, or the document would be larger than `max_bytes`.
    """
    format = _first_fitting(formats, is_graph=isinstance(result, ox.QueryTriples))
    output = _BoundedBuffer(max_bytes)
    if isinstance(result, ox.QueryTriples):
        cut = _write_graph(result, output, format=format, max_rows=max_rows)
    else:
        cut = _write_table(result, output, format=format, max_rows=max_rows)
    data = output.getvalue()
    if format == "sparql-xml":
        data = _readable_xml(data)
    if cut:
        data = _marked_as_cut(data, format)
    return Document(data=data, format=format, cut=cut)


def _first_fitting(formats: Sequence[str], *, is_graph: bool) -> str:
    fitting = files.FORMATS if is_graph else TABLES
    for name in formats:
        if name in fitting:
            return name
    offers = ", ".join(f"{name} ({format.media_type.partition(';')[0]})" for name, format in fitting.items())
    gives = "a graph" if is_graph else "no graph"
    raise BadInput("not-acceptable", f"This query gives {gives}. Ask for one of: {offers}.")


class _EnoughLines(Exception):
    """Stops Oxigraph's writer, and with it the query."""


class _BoundedBuffer(io.BytesIO):
    """A buffer that raises BadInput past a number of bytes, and _EnoughLines past a number of lines."""

    def __init__(self, max_bytes: int, max_lines: int | None = None) -> None:
        super().__init__()
        self.max_bytes = max_bytes
        self.cut = False
        self._lines_left = max_lines

    def write(self, data: Any) -> int:
        if self.cut:
            raise _EnoughLines
        if self._lines_left is not None:
            line_count = data.count(b"\n")
            if line_count > self._lines_left or self._lines_left == 0:
                self.cut = True
                kept_lines = data.split(b"\n")[: self._lines_left]
                data = b"".join(line + b"\n" for line in kept_lines)
            self._lines_left -= line_count
        if self.tell() + len(data) > self.max_bytes:
            raise _too_large(self.max_bytes)
        written = super().write(data)
        if self.cut:
            raise _EnoughLines
        return written


def _too_large(max_bytes: int) -> BadInput:
    message = f"The result takes more than {max_bytes:,} bytes. Add a LIMIT, or use `rightful export`."
    return BadInput("result-too-large", message)


def _write_graph(triples: ox.QueryTriples, output: _BoundedBuffer, *, format: str, max_rows: int | None) -> bool:
    """Write each triple once, and those of a subject together. Return whether any were left out."""
    triple_by_line: dict[str, ox.Triple] = {}
    size = 0
    cut = False
    for triple in triples:
        line = str(triple)
        if line in triple_by_line:
            continue
        if len(triple_by_line) == max_rows:
            cut = True
            break
        triple_by_line[line] = triple
        size += len(line)
        if size > output.max_bytes:
            raise _too_large(output.max_bytes)
    if format == "jsonld" and any(isinstance(triple.object, ox.Triple) for triple in triple_by_line.values()):
        raise BadInput("not-jsonld", "The result holds a triple term, which JSON-LD cannot. Choose another format.")
    in_order = (triple_by_line[line] for line in sorted(triple_by_line))
    export.write((in_order, KNOWN_PREFIXES), output, files.FORMATS[format])
    return cut


def _write_table(
    result: ox.QuerySolutions | ox.QueryBoolean, output: _BoundedBuffer, *, format: str, max_rows: int | None
) -> bool:
    """Write rows or a boolean. Return whether any rows were left out."""
    if max_rows is None or isinstance(result, ox.QueryBoolean):
        result.serialize(output, TABLES[format])
        return False
    # Oxigraph writes only whole results. TSV loses nothing and has a line for each row, so it can be cut and read back.
    header_and_rows = _BoundedBuffer(output.max_bytes, max_lines=1 + max_rows)
    with suppress(_EnoughLines):
        result.serialize(header_and_rows, ox.QueryResultsFormat.TSV)
    kept = ox.parse_query_results(header_and_rows.getvalue(), ox.QueryResultsFormat.TSV)
    kept.serialize(output, TABLES[format])
    return header_and_rows.cut


def _readable_xml(data: bytes) -> bytes:
    """Return XML that a reader gets the same values from, or raise BadInput if XML cannot hold them."""
    try:
        expat.ParserCreate().Parse(data, True)
    except expat.ExpatError:
        raise BadInput("not-xml", "The result holds a character that XML cannot. Choose another format.") from None
    return data.replace(b"\r", b"&#13;")  # A reader would turn a bare one into a line feed.


def _marked_as_cut(data: bytes, format: str) -> bytes:
    match format:
        case "sparql-json":
            return data.replace(b'"head":{', f'"head":{{"link":["{CUT}"],'.encode(), 1)
        case "sparql-xml":
            return data.replace(b"</head>", f'<link href="{CUT}"/></head>'.encode(), 1)
        case "rdfxml":
            return data + f"\n<!-- {CUT} -->\n".encode()
        case "sparql-csv" | "sparql-tsv" | "jsonld":  # These have no place for a remark.
            return data
        case _:
            return f"# {CUT}\n".encode() + data

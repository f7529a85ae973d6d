"""A query's result as a document in a W3C format, whichever engine gave it. A cut one says so where there is room."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias
from xml.parsers import expat

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.graph import export, files
from rightful.graph.sparql.text import KNOWN_PREFIXES

Result: TypeAlias = ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples

TABLES = {
    "sparql-json": ox.QueryResultsFormat.JSON,
    "sparql-xml": ox.QueryResultsFormat.XML,
    "sparql-csv": ox.QueryResultsFormat.CSV,
    "sparql-tsv": ox.QueryResultsFormat.TSV,
}
FORMATS: dict[str, ox.QueryResultsFormat | ox.RdfFormat] = {**TABLES, **files.FORMATS}
CUT = "urn:rightful:result-is-cut"


@dataclass(frozen=True, slots=True)
class Document:
    """A result in the format of that name. `cut` says that there were more rows or triples."""

    data: bytes
    format: str
    cut: bool = False

    @property
    def media_type(self) -> str:
        return FORMATS[self.format].media_type


class _Enough(Exception):
    pass


class _Bounded(io.BytesIO):
    """Ends its writer, and with it the query, past a number of bytes or of lines."""

    def __init__(self, max_bytes: int, max_lines: int | None = None) -> None:
        super().__init__()
        self._max_bytes, self._lines_left, self.cut = max_bytes, max_lines, False

    def write(self, data: Any) -> int:
        if self.cut:
            raise _Enough
        if self._lines_left is not None:
            if (lines := data.count(b"\n")) > self._lines_left or not self._lines_left:
                self.cut, data = True, b"".join(line + b"\n" for line in data.split(b"\n")[: self._lines_left])
            self._lines_left -= lines
        if self.tell() + len(data) > self._max_bytes:
            raise _too_large(self._max_bytes)
        written = super().write(data)
        if self.cut:
            raise _Enough
        return written


def _too_large(max_bytes: int) -> BadInput:
    message = f"The result takes more than {max_bytes:,} bytes. Add a LIMIT, or use `rightful export`."
    return BadInput("result-too-large", message)


def document(result: Result, formats: Sequence[str], max_rows: int | None, max_bytes: int) -> Document:
    """The result in the first of the formats that can hold its kind."""
    graph = isinstance(result, ox.QueryTriples)
    fitting = files.FORMATS if graph else TABLES
    name = next((each for each in formats if each in fitting), None)
    if name is None:
        kinds = ", ".join(f"{each} ({form.media_type.partition(';')[0]})" for each, form in fitting.items())
        raise BadInput(
            "not-acceptable", f"This query gives {'a graph' if graph else 'no graph'}. Ask for one of: {kinds}."
        )
    output = _Bounded(max_bytes)
    if isinstance(result, ox.QueryTriples):
        cut = _write_graph(result, output, name, max_rows, max_bytes)
    else:
        cut = _write_table(result, output, name, max_rows, max_bytes)
    data = _readable_xml(output.getvalue()) if name == "sparql-xml" else output.getvalue()
    return Document(_marked(data, name) if cut else data, name, cut)


def _write_graph(triples: ox.QueryTriples, output: _Bounded, name: str, max_rows: int | None, max_bytes: int) -> bool:
    """Each triple once, and those of a subject together."""
    found, size = dict[str, ox.Triple](), 0
    for triple in triples:
        if (line := str(triple)) not in found:
            if len(found) == max_rows:
                break
            found[line], size = triple, size + len(line)
            if size > max_bytes:
                raise _too_large(max_bytes)
    else:
        max_rows = None
    if name == "jsonld" and any(isinstance(triple.object, ox.Triple) for triple in found.values()):
        raise BadInput("not-jsonld", "The result holds a triple term, which JSON-LD cannot. Choose another format.")
    export.write(((found[line] for line in sorted(found)), KNOWN_PREFIXES), output, files.FORMATS[name])
    return max_rows is not None


def _write_table(
    result: ox.QuerySolutions | ox.QueryBoolean, output: _Bounded, name: str, max_rows: int | None, max_bytes: int
) -> bool:
    if max_rows is None or isinstance(result, ox.QueryBoolean):
        result.serialize(output, TABLES[name])
        return False
    # Oxigraph writes only whole results. TSV loses nothing and has a line for each row, so it can be cut and read back.
    lines = _Bounded(max_bytes, 1 + max_rows)
    with suppress(_Enough):
        result.serialize(lines, ox.QueryResultsFormat.TSV)
    ox.parse_query_results(lines.getvalue(), ox.QueryResultsFormat.TSV).serialize(output, TABLES[name])
    return lines.cut


def _readable_xml(data: bytes) -> bytes:
    try:
        expat.ParserCreate().Parse(data, True)
    except expat.ExpatError:
        raise BadInput("not-xml", "The result holds a character that XML cannot. Choose another format.") from None
    return data.replace(b"\r", b"&#13;")  # A reader would turn a bare one into a line feed.


def _marked(data: bytes, name: str) -> bytes:
    match name:
        case "sparql-json":
            return data.replace(b'"head":{', f'"head":{{"link":["{CUT}"],'.encode(), 1)
        case "sparql-xml":
            return data.replace(b"</head>", f'<link href="{CUT}"/></head>'.encode(), 1)
        case "rdfxml":
            return data + f"\n<!-- {CUT} -->\n".encode()
        case "sparql-csv" | "sparql-tsv" | "jsonld":
            return data
    return f"# {CUT}\n".encode() + data

"""SHACL Core and any number of SELECT queries on one file, which the `shacl` engine reads once.

That engine runs an `sh:sparql` constraint again for every target, at a cost that grows with the graph. So each query
is given to it as the constraint of a shape with a single target, and its rows come back in the messages.
"""

import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pyoxigraph as ox

from rightful.graph.shacl.engines import Named, finding, plain, text_of
from rightful.graph.shacl.shapes import SH, Statement, Statements, core_only
from rightful.graph.shacl.violations import Violation
from rightful.graph.sparql.text import code_of

Row: TypeAlias = dict[str, str | None]

_QUERY = "urn:x-rightful:query:"
_PROJECTION = re.compile(r"\bSELECT\s+(?:DISTINCT\b)?(.*?)(?:WHERE\s*)?\{", re.IGNORECASE | re.DOTALL)


class _Question:
    """A query as a shape. `$this` is that shape, and `mark`, which no data can hold, parts the cells of a row."""

    def __init__(self, query: str, prefixes: Mapping[str, str], mark: str) -> None:
        projection = _PROJECTION.search(code_of(query))
        assert projection
        start, end = projection.span(1)
        head = "".join(f"PREFIX {prefix}: <{iri}>\n" for prefix, iri in prefixes.items())
        head += f"{query[:start]} $this {query[start:end]}"
        solutions: Any = ox.Store().query(head + query[end:])
        self._names = [variable.value for variable in solutions.variables if variable.value != "this"]
        cells = [f"{function}(?{name})" for name in self._names for function in ("", "DATATYPE", "LANG")]
        self._mark = mark
        self._select = head + "".join(f" ({cell} AS ?{mark}{n})" for n, cell in enumerate(cells)) + query[end:]
        self._message = "|".join(f"{{?{mark}{n}}}" for n in range(len(cells))).replace("|", f"|{mark}|")

    def statements(self, shape: ox.NamedNode) -> list[Statement]:
        constraint = ox.BlankNode()
        return [
            (shape, SH + "targetNode", shape),
            (shape, SH + "sparql", constraint),
            (constraint, SH + "select", ox.Literal(self._select)),
            (constraint, SH + "message", ox.Literal(self._message)),
        ]

    def row(self, result: Any) -> Row:
        cells = [None if self._mark in cell else cell for cell in result.message.split(f"|{self._mark}|")]
        row: Row = {}
        for name, text, datatype, language in zip(self._names, cells[::3], cells[1::3], cells[2::3], strict=True):
            if text is not None and datatype:
                kind: dict[str, Any] = {"language": language} if language else {"datatype": ox.NamedNode(datatype)}
                text = text_of(ox.Literal(text, **kind))
            row[name] = text
        if row.get("value") is not None and result.value:  # DATATYPE takes an xsd:int for an xsd:integer.
            row["value"] = plain(result.value)
        return row


def check(
    named: Named, path: Path, queries: Mapping[str, Mapping[str, str]]
) -> tuple[list[Violation], dict[str, list[Row]]]:
    """The Core findings, and the rows of each query, which is given with its prefixes. Raises ValueError."""
    import shacl

    mark, asked = "v" + secrets.token_hex(16), {}
    statements = list(core_only(named.shapes))
    for number, (query, prefixes) in enumerate(queries.items()):
        shape, question = ox.NamedNode(f"{_QUERY}{number}"), _Question(query, prefixes, mark)
        asked[str(shape)] = query, question
        statements += question.statements(shape)
    found: list[Violation] = []
    rows: dict[str, list[Row]] = {query: [] for query in queries}
    compiled = shacl.Shapes.from_text(Statements(statements).ntriples(), "ntriples")
    for result in compiled.validate_file(str(path)).results:
        if result.source_shape in asked:
            query, question = asked[result.source_shape]
            rows[query].append(question.row(result))
        else:
            found.append(finding(named, result))
    return found, rows

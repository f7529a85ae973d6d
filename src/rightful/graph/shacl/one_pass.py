"""SHACL Core and any number of SELECT queries on one file, which the fast engine reads once.

That engine runs an `sh:sparql` constraint again for every target, at a cost that grows with the graph. So each query
is given to it as the constraint of a shape with a single target, and its rows come back in the results' messages.
"""

import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pyoxigraph as ox

from rightful.core.vocabulary import SH
from rightful.graph.shacl.engines import EngineResult, text_of_ntriples
from rightful.graph.shacl.fast_path import FastShapes
from rightful.graph.shacl.findings import Violation, text_of
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.shapes import Statement, Statements
from rightful.graph.shacl.targeted_queries import SelectQuery

Row: TypeAlias = dict[str, str | None]

_QUERY_SHAPE = "urn:x-rightful:query:"


class Answers(NamedTuple):
    """The findings of SHACL Core, and the rows of each query."""

    findings: list[Violation]
    rows: dict[SelectQuery, list[Row]]


def check(named: NamedShapes, path: Path, queries: Mapping[SelectQuery, Mapping[str, str]]) -> Answers:
    """Check SHACL Core on a file and run queries, each with its prefixes.

    Raises:
        ValueError: The engine failed.
        Misjudged: Its findings on this file cannot be trusted.
    """
    import shacl

    secret = "v" + secrets.token_hex(16)
    core = FastShapes(named)
    statements = list(core.statements)
    query_shapes: dict[str, _QueryShape] = {}
    for number, (query, prefixes) in enumerate(queries.items()):
        shape = ox.NamedNode(f"{_QUERY_SHAPE}{number}")
        query_shape = _QueryShape(query, prefixes=prefixes, secret=secret)
        query_shapes[str(shape)] = query_shape
        statements += query_shape.statements(shape)

    compiled = shacl.Shapes.from_text(Statements(statements).ntriples(), "ntriples")
    rows: dict[SelectQuery, list[Row]] = {query: [] for query in queries}
    core_results = []
    for result in compiled.validate_file(str(path)).results:
        if result.source_shape in query_shapes:
            query_shape = query_shapes[result.source_shape]
            rows[query_shape.query].append(query_shape.row(result))
        else:
            core_results.append(result)
    return Answers(core.findings(core_results), rows)


class _QueryShape:
    """A query as a shape that targets itself, and whose message is a row.

    The message has three cells for each variable: its text, its datatype and its language. `secret` is a random word
    that no data can hold. It separates the cells, and starts the names of the variables that fill them.
    """

    def __init__(self, query: SelectQuery, *, prefixes: Mapping[str, str], secret: str) -> None:
        self.query = query
        self._prefixes = prefixes
        self._secret = secret
        self._separator = f"|{secret}|"
        solutions = ox.Store().query(query.text(prefixes))
        assert isinstance(solutions, ox.QuerySolutions)
        self._variables = [variable.value for variable in solutions.variables]

    def statements(self, shape: ox.NamedNode) -> list[Statement]:
        """Describe the shape, under this IRI."""
        expressions = []
        for variable in self._variables:
            expressions += [f"(?{variable})", f"DATATYPE(?{variable})", f"LANG(?{variable})"]
        columns = ["$this", self.query.columns]
        placeholders = []
        for number, expression in enumerate(expressions):
            cell = f"?{self._secret}{number}"
            columns.append(f"({expression} AS {cell})")
            placeholders.append("{" + cell + "}")
        select = self.query._replace(columns=" ".join(columns)).text(self._prefixes)
        constraint = ox.BlankNode()
        return [
            (shape, SH + "targetNode", shape),
            (shape, SH + "sparql", constraint),
            (constraint, SH + "select", ox.Literal(select)),
            (constraint, SH + "message", ox.Literal(self._separator.join(placeholders))),
        ]

    def row(self, result: EngineResult) -> Row:
        """Read a row back from a result's message."""
        # The engine leaves the placeholder of an unbound cell as it is, so that cell still holds the secret.
        cells = [None if self._secret in cell else cell for cell in result.message.split(self._separator)]
        row: Row = {}
        for variable, text, datatype, language in zip(
            self._variables, cells[::3], cells[1::3], cells[2::3], strict=True
        ):
            if text is None or not datatype:
                row[variable] = text
            elif language:
                row[variable] = text_of(ox.Literal(text, language=language))
            else:
                row[variable] = text_of(ox.Literal(text, datatype=ox.NamedNode(datatype)))
        # DATATYPE takes an xsd:int for an xsd:integer, while the result has the value as it was written.
        if row.get("value") is not None and result.value:
            row["value"] = text_of_ntriples(result.value)
        return row

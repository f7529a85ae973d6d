"""Asking the store questions in SPARQL."""

import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

import pyoxigraph as ox

from rightful.core.errors import BadInput, one_of
from rightful.core.iris import Iri
from rightful.core.modules import MODULES
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.records import Scalar
from rightful.graph import files
from rightful.graph.sparql import library
from rightful.graph.sparql.library import Query
from rightful.graph.sparql.results import FORMATS, Document
from rightful.graph.sparql.text import KNOWN_PREFIXES
from rightful.ledger.ids import locate
from rightful.ledger.index.asking import BEHIND, IndexBehind, lag_notice
from rightful.ledger.index.messages import MAX_RESULT, Answer, Request
from rightful.ledger.index.server import Server
from rightful.ledger.session import Session

if TYPE_CHECKING:
    import pandas
    import rdflib

_DTYPES: dict[str, set[type]] = {
    "boolean": {bool},
    "Int64": {int},
    "float64": {int, float, Decimal},
    "datetime64[us, UTC]": {datetime},
    "string": {str, Iri},
}


class Rows(list[dict[str, Any]]):
    """The rows of a SELECT. `columns` names them in order, even when there is no row. An unbound value is None.

    `cut` says that there were more than `max_rows`.
    """

    def __init__(self, columns: list[str], rows: Iterable[Iterable[Any]], cut: bool = False) -> None:
        super().__init__(dict(zip(columns, row, strict=True)) for row in rows)
        self.columns, self.cut = columns, cut

    def frame(self) -> "pandas.DataFrame":
        """The rows as a data frame. Times are in UTC, and an unbound value does not turn integers into floats."""
        try:
            import pandas
        except ImportError as error:
            raise BadInput("no-pandas", "A data frame needs pandas. Install it with `pip install pandas`.") from error
        columns = {name: [row[name] for row in self] for name in self.columns}
        return pandas.DataFrame({name: pandas.Series(each, dtype=_dtype(each)) for name, each in columns.items()})


def _dtype(column: list[Any]) -> Any:
    """A column of mixed kinds, or with no value to tell its kind by, keeps its Python objects."""
    values = [value for value in column if value is not None]
    kinds = set(map(type, values))
    if not kinds or any(type(value) is int and abs(value) >= 2**63 for value in values):
        return object
    for dtype, fitting in _DTYPES.items():
        if kinds <= fitting:
            return dtype
    return object


def _triples(answer: Answer) -> Iterable[ox.Quad]:
    """Each once, and those of a subject together."""
    return ox.parse("".join(sorted(set(answer.rows))), ox.RdfFormat.N_TRIPLES, lenient=True)


def discard_index(session: Session) -> None:
    """Delete all that was derived for queries and searches: this host's files, and the graphs in the server."""
    session.journal()
    for module in MODULES:
        for name in module.derived_files:
            for path in session.folder.glob(f"{name}*"):  # SQLite keeps more files beside a database.
                path.unlink(missing_ok=True)
    session.index.discard(Server.of(session.index_url))


def queries(session: Session) -> list[Query]:
    """The library: each query's name, question, parameters and text."""
    return library.library()


def query(
    session: Session,
    query: File | Query,
    params: Mapping[str, Scalar] | None = None,
    timeout: float | None = 60,
    progress: Progress | None = None,
    *,
    max_rows: int | None = None,
) -> "Rows | bool | rdflib.Graph":
    """Run SPARQL text, a query from the library, or a file, on everything committed so far.

    SELECT gives a list of dicts of Python values, ASK a bool, and CONSTRUCT or DESCRIBE an rdflib graph.
    `timeout` is in seconds. It does not count the time that the index takes to catch up, which `progress` follows.
    It stops after `max_rows` rows or triples, and `cut`, on the rows or the graph, says if there were more.
    """
    answer = _ask(session, query, params, timeout, progress, max_rows)
    if answer.boolean is not None:
        return answer.boolean
    if answer.columns is not None:
        return Rows(answer.columns, answer.rows, answer.cut)
    from rightful.graph.reference import to_rdflib

    graph = to_rdflib(_triples(answer))
    graph.cut = answer.cut  # type: ignore[attr-defined]
    return graph


def construct(
    session: Session,
    query: File | Query,
    params: Mapping[str, Scalar] | None = None,
    timeout: float | None = 60,
    progress: Progress | None = None,
    *,
    format: str = "turtle",
) -> str:
    """The graph of a CONSTRUCT or DESCRIBE as RDF text, with every digit, which rdflib's Turtle does not keep."""
    form = files.format_named(format)
    name = next(name for name, each in files.FORMATS.items() if each == form)
    try:
        return results(session, query, params, timeout, progress, format=name).data.decode()
    except BadInput as error:
        if error.code != "not-acceptable":
            raise
    message = f"Only CONSTRUCT and DESCRIBE give a graph to write as {form.name}. Choose table, csv or json."
    raise BadInput("not-a-graph", message)


def results(
    session: Session,
    query: File | Query,
    params: Mapping[str, Scalar] | None = None,
    timeout: float | None = 60,
    progress: Progress | None = None,
    *,
    format: str | Sequence[str] = ("sparql-json", "turtle"),
    max_rows: int | None = None,
    max_bytes: int = MAX_RESULT,
    wait: float | None = None,
) -> Document:
    """The result as a W3C document, in the first format that fits: sparql-json, -xml, -csv, -tsv, or one of RDF.

    It is cut after `max_rows`, and refused past `max_bytes`. `wait` bounds the seconds spent behind other queries.
    """
    names = [format] if isinstance(format, str) else format
    formats = tuple(one_of("format", name, tuple(FORMATS)) for name in names)
    answer = _ask(session, query, params, timeout, progress, max_rows, formats=formats, max_bytes=max_bytes, wait=wait)
    assert answer.document
    return answer.document


def _ask(
    session: Session,
    query: File | Query,
    params: Mapping[str, Scalar] | None,
    timeout: float | None,
    progress: Progress | None,
    max_rows: int | None,
    **options: Any,
) -> Answer:
    if timeout is not None and not timeout > 0:
        raise BadInput("bad-timeout", f"The timeout is a number of seconds above 0, not {timeout}.")
    if max_rows is not None and not 0 <= max_rows <= sys.maxsize:
        raise BadInput("bad-max-rows", f"max_rows is a number of rows, 0 or more, not {max_rows}.")
    found = library.find(query)
    # With nothing to bind, only the worker reads the text, however long it is.
    bound = (
        library.bind(found, params or {}, partial(_record_iri, session))
        if params or found.parameters
        else (found.text, {})
    )
    session.journal()  # A missing store is refused before a worker is started for it.
    server = Server.of(session.index_url)
    request = Request(bound[0], KNOWN_PREFIXES, bound[1], max_rows=max_rows, server=server, **options)
    answer = session.index.ask(request, timeout, progress)
    if BEHIND.get() and not session.index.shared:  # A server says so in each reply.
        warnings.warn(lag_notice(BEHIND.get()), IndexBehind, stacklevel=4)
    return answer


def _record_iri(session: Session, short: str) -> str:
    records, named = locate(session.journal(), short)
    if named is None:
        raise BadInput("bad-id", f"{short} names a run. Name one of its records, such as {records[-1].iri.short}.")
    return named.iri

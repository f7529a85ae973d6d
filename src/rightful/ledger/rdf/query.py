"""The service that asks the store questions in SPARQL. An answer covers all that was committed before the call."""

import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyoxigraph as ox

from rightful.core.defaults import MAX_RESULT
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
from rightful.ledger.ids import locate
from rightful.ledger.index.messages import Answer, Request
from rightful.ledger.index.reads import reads_of, reads_the_present
from rightful.ledger.index.server import Server
from rightful.ledger.index.service import BEHIND, IndexBehind, lag_notice
from rightful.ledger.rdf.named import require_named
from rightful.ledger.rdf.names import Names
from rightful.ledger.session import Session

if TYPE_CHECKING:
    import pandas
    import rdflib

_TYPES_BY_DTYPE: dict[str, set[type]] = {
    "boolean": {bool},
    "Int64": {int},
    "float64": {int, float, Decimal},
    "datetime64[us, UTC]": {datetime},
    "string": {str, Iri},
}
"""The Python types that each pandas dtype can hold. A column takes the first that fits."""


class Rows(list[dict[str, Any]]):
    """The rows of a SELECT, each a dict from a variable's name to its value. An unbound value is None.

    Attributes:
        columns: The names of the variables, in order, even when there is no row.
        cut: Whether there were more rows than `max_rows`.
        prefixes: The namespace of each prefix that the query could use without declaring it.
    """

    def __init__(self, columns: list[str], rows: Iterable[Iterable[Any]], cut: bool = False) -> None:
        super().__init__(dict(zip(columns, row, strict=True)) for row in rows)
        self.columns = columns
        self.cut = cut
        self.prefixes: dict[str, str] = {}

    def frame(self) -> "pandas.DataFrame":
        """Convert the rows to a data frame.

        Returns:
            A frame with the same columns. Times are in UTC, and an unbound value does not turn integers into floats.

        Raises:
            BadInput: pandas is not installed.
        """
        try:
            import pandas
        except ImportError as error:
            raise BadInput("no-pandas", "A data frame needs pandas. Install it with `pip install pandas`.") from error
        series = {}
        for name in self.columns:
            column = [row[name] for row in self]
            series[name] = pandas.Series(column, dtype=_dtype_of(column))
        return pandas.DataFrame(series)


def _dtype_of(column: list[Any]) -> Any:
    """Choose a column's dtype. One of mixed types, or with no value to tell its type by, keeps its Python objects."""
    values = [value for value in column if value is not None]
    overflows = any(type(value) is int and abs(value) >= 2**63 for value in values)
    if not values or overflows:
        return object
    types = {type(value) for value in values}
    for dtype, fitting in _TYPES_BY_DTYPE.items():
        if types <= fitting:
            return dtype
    return object


def discard_index(session: Session) -> None:
    """Delete all that was derived for queries and searches: this host's files, and the graphs in the server."""
    session.journal()  # A missing store is refused.
    for module in MODULES:
        for name in module.derived_files:
            for path in session.folder.glob(f"{name}*"):  # SQLite keeps more files beside a database.
                path.unlink(missing_ok=True)
    session.index.discard(Server.of(session.index_url))


def queries(session: Session) -> list[Query]:
    """Return the library: each query's name, question, parameters and text."""
    return library.library()


def query(
    session: Session,
    query: File | Query,
    params: Mapping[str, Scalar] | None = None,
    timeout: float | None = 60,
    progress: Progress | None = None,
    *,
    max_rows: int | None = None,
    with_files: File | Iterable[File] = (),
) -> "Rows | bool | rdflib.Graph":
    """Run a query, and return its result as Python values.

    `Ledger.query` describes the arguments.
    """
    request = _prepare(
        session, query, params=params, timeout=timeout, max_rows=max_rows, with_files=with_files, progress=progress
    )
    answer = _ask(session, request, timeout=timeout, progress=progress)
    if answer.boolean is not None:
        return answer.boolean
    if answer.columns is not None:
        rows = Rows(answer.columns, answer.rows, cut=answer.cut)
        rows.prefixes = request.prefixes
        return rows
    return _as_graph(answer)


def construct(
    session: Session,
    query: File | Query,
    params: Mapping[str, Scalar] | None = None,
    timeout: float | None = 60,
    progress: Progress | None = None,
    *,
    format: str = "turtle",
    with_files: File | Iterable[File] = (),
) -> str:
    """Run a CONSTRUCT or a DESCRIBE, and return its graph as RDF text.

    `Ledger.construct` describes the arguments.
    """
    syntax = files.format_named(format)
    main_name = next(name for name, candidate in files.FORMATS.items() if candidate == syntax)
    try:
        document = results(
            session, query, params=params, timeout=timeout, progress=progress, format=main_name, with_files=with_files
        )
    except BadInput as error:
        if error.code != "not-acceptable":
            raise
        message = f"Only CONSTRUCT and DESCRIBE give a graph to write as {syntax.name}. Choose table, csv or json."
        raise BadInput("not-a-graph", message) from None
    return document.data.decode()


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
    with_files: File | Iterable[File] = (),
) -> Document:
    """Run a query, and return its result as a document in a W3C format.

    `Ledger.results` describes the arguments.
    """
    names = [format] if isinstance(format, str) else format
    formats = tuple(one_of("format", name, tuple(FORMATS)) for name in names)
    request = _prepare(
        session,
        query,
        params=params,
        timeout=timeout,
        max_rows=max_rows,
        with_files=with_files,
        progress=progress,
        wait=wait,
    )
    request = request._replace(formats=formats, max_bytes=max_bytes)
    answer = _ask(session, request, timeout=timeout, progress=progress)
    assert answer.document
    return answer.document


def query_hints(session: Session, query: File | Query, result: object, with_files: Iterable[File] = ()) -> list[str]:
    """Point out the likely mistakes in a query that has run.

    `Ledger.query_hints` describes the arguments.
    """
    from rightful.graph.sparql.hints import hints_on  # It imports the shapes, which is slow.

    found = library.find(query)
    if library.is_bundled(found):
        return []
    joined = [Path(path) for path in with_files]
    hints = []
    if _found_nothing(result) and all(path.is_file() for path in joined):  # A pipe cannot be read a second time.
        hints += Names(session, joined).unknown_terms(found)
    return hints + hints_on(found.text)


def _found_nothing(result: object) -> bool:
    """Say whether a result is empty, false, or the one row of zeros that counting nothing gives."""
    if isinstance(result, list) and len(result) == 1:
        return not any(result[0].values())
    return not result


def _prepare(
    session: Session,
    query: File | Query,
    *,
    params: Mapping[str, Scalar] | None,
    timeout: float | None,
    max_rows: int | None,
    with_files: File | Iterable[File],
    progress: Progress | None,
    wait: float | None = None,
) -> Request:
    """Check a query's options, find its text, bind its parameters, and see that the store has what they name."""
    if timeout is not None and not timeout > 0:  # Written so as to refuse NaN too.
        raise BadInput("bad-timeout", f"The timeout is a number of seconds above 0, not {timeout}.")
    if max_rows is not None and not 0 <= max_rows <= sys.maxsize:
        raise BadInput("bad-max-rows", f"max_rows is a number of rows, 0 or more, not {max_rows}.")
    found = library.find(query)
    names = Names(session, with_files)
    names.check(found.text)
    if params or found.parameters:
        text, terms = library.bind(found, names.expanded(found, params or {}), partial(_record_iri, session))
    else:
        # With nothing to bind, only the worker reads the text, however long it is.
        text = found.text
        terms = {}
    server = Server.of(session.index_url)
    if names.joined:
        server = None  # A server would have to store the files, where others could see them.
    text = names.declarations(text) + text
    reads = reads_of(found, terms)
    request = Request(
        text=text,
        written=None if text == found.text else found.text,
        prefixes=names.prefixes,
        terms=terms,
        now=session.now() if reads_the_present(reads) else None,
        reads=reads,
        joined=[file.ntriples for file in names.joined],
        max_rows=max_rows,
        wait=wait,
        server=server,
    )
    require_named(found.parameters, request, partial(session.index.ask, timeout=timeout, progress=progress))
    return request


def _ask(session: Session, request: Request, *, timeout: float | None, progress: Progress | None) -> Answer:
    """Ask the index, and warn the caller of `Ledger` if that could not catch up."""
    answer = session.index.ask(request, timeout, progress)
    behind = BEHIND.get()
    if behind and not session.index.shared:  # Our own server says so in each reply.
        warnings.warn(lag_notice(behind), IndexBehind, stacklevel=4)
    return answer


def _record_iri(session: Session, short_id: str) -> str:
    """Return the IRI of the record that a parameter names by its short id."""
    records, named = locate(session.journal(), short_id)
    if named is None:
        raise BadInput("bad-id", f"{short_id} names a run. Name one of its records, such as {records[-1].iri.short}.")
    return named.iri


def _as_graph(answer: Answer) -> "rdflib.Graph":
    from rightful.graph.reference import to_rdflib  # It imports rdflib, which is slow.

    lines = sorted(set(answer.rows))  # Each triple comes once, and those of a subject come together.
    graph = to_rdflib(ox.parse("".join(lines), ox.RdfFormat.N_TRIPLES, lenient=True))
    graph.cut = answer.cut  # type: ignore[attr-defined]
    return graph

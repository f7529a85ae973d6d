"""Running one query in the worker, and sending its rows to the caller.

A fault of the query is raised as `BadInput`. Any `OSError` or `RuntimeError` that leaves here is a fault of the index.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.progress import Progress
from rightful.core.subprocess_runner import Parent
from rightful.graph.shacl.findings import text_of
from rightful.graph.sparql.mistakes import find_mistake
from rightful.graph.sparql.offline import check_offline
from rightful.graph.sparql.results import Result, document
from rightful.graph.sparql.syntax import code_of
from rightful.graph.turtle import term_of, value_of
from rightful.journal.journal import Journal
from rightful.ledger.index.messages import Answer, CatchingUp, Request, RowBatch, Started, Waiting, busy

_ROWS_PER_BATCH = 1000
_SERVER_ATTEMPTS = 3
_QUERY_FAULT = re.compile("SELECT projection|custom function", re.IGNORECASE)
_DATASET_KEYWORD = re.compile("(?<=fr)o(?=m)|(?<=gr)a(?=ph)", re.IGNORECASE)
"""The middle letter of FROM and of GRAPH."""
_UPDATE_KEYWORDS = {"INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "COPY", "MOVE", "ADD"}


def progress_to(caller: Parent) -> Progress:
    """Return the function through which an index tells the caller how far it has caught up."""

    def report(done: int, total: int | None) -> None:
        assert total is not None, "an index knows how many entries it lacks"
        caller.send(CatchingUp(done, total))

    return report


def query_embedded(store: ox.Store, request: Request, caller: Parent) -> Answer:
    """Run a query on the embedded index, which has caught up."""
    caller.send(Started(behind=0))
    with _blaming_the_query(request):
        result = _solve(store, request)
        _refuse_other_graphs(request)
        return _deliver(result, request, caller)


def query_server(journal: Journal, request: Request, caller: Parent) -> Answer:
    """Bring the index in the request's server up to date, which writes to the server, and run the query there."""
    # Most workers never talk to a server, and these take a while to import.
    from rightful.graph.sparql.portable import portable
    from rightful.ledger.index.blank_nodes import with_tests_adapted
    from rightful.ledger.index.remote import RemoteIndex
    from rightful.ledger.index.sparql_client import SparqlClient

    assert request.server
    client = SparqlClient(request.server)
    index = RemoteIndex(client, journal)
    caller.send(Started(behind=0))  # Checking runs the query on an empty store, which can take any time too.
    with _blaming_the_query(request):
        query = portable(request.text, request.prefixes, request.terms, request.max_rows)
    query = replace(query, text=with_tests_adapted(query.text))
    terms = {name: term_of(text) for name, text in request.terms.items()}
    for _ in range(_SERVER_ATTEMPTS):
        caller.send(Waiting())
        reached = index.current(progress_to(caller), request.now)
        caller.send(Started(reached.behind))
        result = client.solve(query, reached.graph, terms=terms, max_rows=request.max_rows)
        if not index.is_unchanged(reached):
            continue  # Another host may have dropped the graph, or replaced a load, while the query ran.
        try:
            return _deliver(result, request, caller)
        except SyntaxError as error:
            raise client.failure("index-not-sparql", f"sent a term that is not RDF: {error}") from None
    raise busy()


def _solve(store: ox.Store, request: Request) -> Result:
    """Start a query with its parameters bound. Its rows are computed as they are read."""
    parameters = {ox.Variable(name): term_of(text) for name, text in request.terms.items()}

    def attempt(text: str) -> Result:
        check_offline(text, request.prefixes)
        return store.query(text, prefixes=request.prefixes, substitutions=parameters)

    try:
        return attempt(request.text)
    except RuntimeError as error:
        # Oxigraph binds only what is in scope, and in ASK or CONSTRUCT a parameter that only a FILTER uses is not.
        # A row of undefined values brings it into scope, and changes nothing else.
        if "projection" in str(error):
            variables = " ".join(str(variable) for variable in parameters)
            undefined = "UNDEF " * len(parameters)
            with suppress(SyntaxError):
                return attempt(f"{request.text}\nVALUES ({variables}) {{ ({undefined}) }}")
        raise


def _refuse_other_graphs(request: Request) -> None:
    """Refuse FROM and GRAPH, which Oxigraph would answer from an empty graph.

    Such a word may also be in a name or a string. So it is misspelt everywhere, which breaks only the keyword.
    """
    if not _DATASET_KEYWORD.search(request.text):
        return
    misspelt = _DATASET_KEYWORD.sub("q", request.text)
    try:
        ox.Store().query(misspelt, prefixes=request.prefixes)
    except SyntaxError:
        message = (
            "The store is one graph with no name, so leave out FROM and GRAPH. "
            "Add a graph of your own with `rightful load`, or to one query with `rightful query --with`."
        )
        raise BadInput("no-such-dataset", message) from None


def _deliver(result: Result, request: Request, caller: Parent) -> Answer:
    """Send the rows of a result, if they are wanted as rows, and return the answer that is to follow them."""
    if request.formats is not None:
        return Answer(document=document(result, request.formats, request.max_rows, request.max_bytes))
    if isinstance(result, ox.QueryBoolean):
        return Answer(boolean=bool(result))
    if isinstance(result, ox.QueryTriples):
        lines = (f"{triple} .\n" for triple in result)
        cut = _send_rows(lines, caller, max_rows=request.max_rows)
        return Answer(cut=cut)
    columns = [variable.value for variable in result.variables]
    cut = _send_rows(_rows_of(result, as_text=request.as_text), caller, max_rows=request.max_rows)
    return Answer(columns=columns, cut=cut)


def _rows_of(solutions: ox.QuerySolutions, *, as_text: bool) -> Iterator[list[object]]:
    convert = text_of if as_text else _python_value
    for solution in solutions:
        yield [None if term is None else convert(term) for term in solution]


def _python_value(term: object) -> object:
    try:
        return value_of(term)
    except (ValueError, ArithmeticError):  # The literal is ill-formed, or out of Python's range.
        return text_of(term)


def _send_rows(rows: Iterator[object], caller: Parent, *, max_rows: int | None) -> bool:
    """Send at most so many rows, and tell whether there were more."""
    wanted = islice(rows, max_rows)
    while batch := list(islice(wanted, _ROWS_PER_BATCH)):
        # A short batch is the last, so the answer follows at once.
        caller.send(RowBatch(batch), flush=len(batch) == _ROWS_PER_BATCH)
    return next(rows, None) is not None


@contextmanager
def _blaming_the_query(request: Request) -> Iterator[None]:
    """Turn those of Oxigraph's errors that the query's text causes into `BadInput`."""
    try:
        yield
    except (SyntaxError, UnicodeError) as error:
        raise _not_a_query(request, error) from None
    except RuntimeError as error:
        problem = str(error)
        if not _QUERY_FAULT.search(problem):
            raise
        message = f"This query cannot be run: {problem.rstrip('.')}."
        if "projection" in problem:
            message += " List each parameter after SELECT."
        raise BadInput("bad-query", message) from None


def _not_a_query(request: Request, error: Exception) -> BadInput:
    words = code_of(request.text).upper().replace("{", " ").split()
    if _UPDATE_KEYWORDS.intersection(words):
        return BadInput("read-only", "A query cannot change the store. Use SELECT, ASK or CONSTRUCT.")
    mistake = None
    if isinstance(error, SyntaxError):
        mistake = find_mistake(request.written or request.text, request.prefixes)
    if mistake is None:
        problem = " ".join(str(error).split())[:300]
        return BadInput("bad-query", f"This is not a SPARQL query: {problem}")
    message = f"This is not a SPARQL query. Line {mistake.line}, column {mistake.column}: {mistake.problem}"
    return BadInput("bad-query", message, line=mistake.line, column=mistake.column)

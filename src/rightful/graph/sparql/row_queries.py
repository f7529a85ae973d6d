"""Queries that are parsed once for a batch, and are given its rows one by one.

To parse a query costs several times as much as to work out a row. Yet a batch's rows cannot be written into a VALUES
table beforehand, since a rule may read what the row before it concluded. So the table's rows are empty, and each
variable is bound by a function that hands over its value. Oxigraph works out a row only when it is asked for it:

    with batch():
        for value in (7.5, 9.4):
            (too_warm,) = answer("SELECT (?value > 8 AS ?warm) WHERE { %(inputs)s }", {"value": value})

A row sees its own values alone, so neither its answer nor its error depends on the other rows.
"""

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import pyoxigraph as ox

from rightful.core.records import Scalar
from rightful.core.vocabulary import PREFIXES
from rightful.graph.sparql.lookups.expressions import FINITE, only_finite
from rightful.graph.sparql.values import python_value, term_of

INPUTS = "%(inputs)s"
"""Marks the place in a query at which its variables get their values. No text of a user's may come before it."""
ROWS_IN_A_TABLE = 256
"""When they are used up, the query is parsed again. Its first table has one row, so a lone row pays for no more."""
_MAX_OPEN_QUERIES = 256
_MAX_ANSWERS = 256

_Term: TypeAlias = ox.NamedNode | ox.Literal
Row: TypeAlias = tuple[Scalar | None, ...]
"""The value of each of a query's columns, or None where it errs."""


class _Prepared(NamedTuple):
    """All that Oxigraph is given for a query, but for the values."""

    for_first_row: str
    for_more_rows: str
    prefixes: dict[str, str]
    input_functions: list[ox.NamedNode]


@lru_cache(maxsize=4096)
def _prepare(query: str, variables: tuple[str, ...]) -> _Prepared:
    functions = [ox.NamedNode(f"urn:input:{position}") for position in range(len(variables))]
    bindings = "".join(f"BIND({function}() AS ?{name})" for function, name in zip(functions, variables, strict=True))
    table = "VALUES () {" + "()" * ROWS_IN_A_TABLE + "}"
    return _Prepared(
        for_first_row=query.replace(INPUTS, bindings, 1),
        for_more_rows=query.replace(INPUTS, table + bindings, 1),
        prefixes=prefixes_in(query),
        input_functions=functions,
    )


def prefixes_in(query: str) -> dict[str, str]:
    """Return only the prefixes that a query may use, as Oxigraph checks each one on every call."""
    return {prefix: iri for prefix, iri in PREFIXES.items() if f"{prefix}:" in query}


class _OpenQuery:
    """A query whose rows are worked out as their values come."""

    __slots__ = ("_answers", "_functions", "_inputs", "_prepared", "_rows", "_text")

    def __init__(self, prepared: _Prepared) -> None:
        self._prepared = prepared
        self._inputs: list[deque[_Term]] = [deque(maxlen=1) for _ in prepared.input_functions]
        # These are all built-in functions. In one written in Python, Oxigraph would swallow a KeyboardInterrupt.
        self._functions: dict[ox.NamedNode, Any] = {FINITE: only_finite}
        for function, waiting in zip(prepared.input_functions, self._inputs, strict=True):
            self._functions[function] = waiting.pop
        self._text = prepared.for_first_row
        self._rows: Any = iter(())
        self._answers: dict[tuple[_Term, ...], Row] = {}
        """The rows so far, by their terms. Unlike values, those tell 1 from 1.0 and from true."""

    def answer(self, values: Iterable[Scalar]) -> Row:
        """Return the row whose variables have these values. Equal values need no second answer."""
        terms = tuple(map(term_of, values))
        row = self._answers.get(terms)
        if row is None:
            if len(self._answers) >= _MAX_ANSWERS:
                self._answers.clear()
            row = tuple(map(python_value, self._next_solution(terms)))
            self._answers[terms] = row
        return row

    def _next_solution(self, terms: tuple[_Term, ...]) -> Any:
        for waiting, term in zip(self._inputs, terms, strict=True):
            waiting.append(term)
        solution = next(self._rows, None)
        if solution is None:
            prefixes = self._prepared.prefixes
            self._rows = ox.Store().query(self._text, prefixes=prefixes, custom_functions=self._functions)
            self._text = self._prepared.for_more_rows
            solution = next(self._rows)
        if any(self._inputs):
            raise RuntimeError("This version of pyoxigraph works out a row before it is asked to. Please report it.")
        return solution

    def close(self) -> None:
        """Let go of Oxigraph's results, which only the thread that made them may read or drop."""
        self._rows = iter(())


class _Thread(threading.local):
    """What one thread's batch keeps."""

    open_queries: dict[tuple[str, tuple[str, ...]], _OpenQuery] | None = None


_this_thread = _Thread()


@contextmanager
def batch() -> Iterator[None]:
    """Open a context in which this thread's queries stay open for further rows. No value outlasts it."""
    outer = _this_thread.open_queries
    open_queries: dict[tuple[str, tuple[str, ...]], _OpenQuery] = {}
    _this_thread.open_queries = open_queries
    try:
        yield
    finally:
        _this_thread.open_queries = outer
        for open_query in open_queries.values():
            open_query.close()


def answer(query: str, values: Mapping[str, Scalar]) -> Row:
    """Work out one row of a query. Outside `batch`, that row is a batch of its own.

    Args:
        query: A SELECT that reads no graph, and gives one row for each row at `INPUTS`.
        values: The value of each variable that has one.
    """
    key = (query, tuple(values))
    open_queries = _this_thread.open_queries
    if open_queries is None:
        return _OpenQuery(_prepare(*key)).answer(values.values())
    open_query = open_queries.get(key)
    if open_query is None:
        if len(open_queries) >= _MAX_OPEN_QUERIES:
            open_queries.pop(next(iter(open_queries))).close()
        open_query = _OpenQuery(_prepare(*key))
        open_queries[key] = open_query
    return open_query.answer(values.values())

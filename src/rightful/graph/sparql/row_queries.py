"""Queries that are parsed once for a batch, and are given its rows one by one.

To parse a query costs several times as much as to work out a row. Yet a batch's rows cannot be written into a VALUES
table beforehand, since a rule may read what the row before it concluded. So the table's rows are empty, and each
variable is bound by a function that hands over its value. Oxigraph works out a row only when it is asked for it:

    with batch():
        for value in (7.5, 9.4):
            (too_warm,) = answer("SELECT (?value > 8 AS ?warm) WHERE { %(inputs)s }", {"value": ox.Literal(value)})

A row sees its own values alone, so neither its answer nor its error depends on the other rows.
"""

import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import pyoxigraph as ox

from rightful.core.vocabulary import PREFIXES
from rightful.graph.sparql.lookups.expressions import FINITE, Functions

INPUTS = "%(inputs)s"
"""Marks the place in a query at which its variables get their values. No text of a user's may come before it."""
ROWS_IN_A_TABLE = 256
"""When they are used up, the query is parsed again. Its first table has one row, so a lone row pays for no more."""
_MAX_OPEN_QUERIES = 256

Term: TypeAlias = ox.NamedNode | ox.Literal


class _Prepared(NamedTuple):
    """All that Oxigraph is given for a query, but for the values."""

    for_first_row: str
    for_more_rows: str
    prefixes: dict[str, str]
    input_functions: list[ox.NamedNode]
    checks_numbers: bool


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
        checks_numbers=str(FINITE) in query,
    )


def prefixes_in(query: str) -> dict[str, str]:
    """Return only the prefixes that a query may use, as Oxigraph checks each one on every call."""
    return {prefix: iri for prefix, iri in PREFIXES.items() if f"{prefix}:" in query}


class _OpenQuery:
    """A query whose rows are worked out as their values come."""

    __slots__ = ("_functions", "_inputs", "_prepared", "_rows", "_text")

    def __init__(self, prepared: _Prepared) -> None:
        self._prepared = prepared
        self._inputs: list[deque[Term]] = [deque(maxlen=1) for _ in prepared.input_functions]
        self._functions: dict[ox.NamedNode, Any] = Functions().table() if prepared.checks_numbers else {}
        for function, waiting in zip(prepared.input_functions, self._inputs, strict=True):
            # Oxigraph would swallow a KeyboardInterrupt in a function of ours. None can arise in a built-in one.
            self._functions[function] = waiting.pop
        self._text = prepared.for_first_row
        self._rows: Any = iter(())

    def answer(self, terms: Mapping[str, Term]) -> ox.QuerySolution:
        """Work out the next row, whose variables have these values."""
        for waiting, term in zip(self._inputs, terms.values(), strict=True):
            waiting.append(term)
        row: ox.QuerySolution | None = next(self._rows, None)
        if row is None:
            prefixes = self._prepared.prefixes
            self._rows = ox.Store().query(self._text, prefixes=prefixes, custom_functions=self._functions)
            self._text = self._prepared.for_more_rows
            row = next(self._rows)
        if any(self._inputs):
            raise RuntimeError("This version of pyoxigraph works out a row before it is asked to. Please report it.")
        assert row is not None
        return row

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


def answer(query: str, terms: Mapping[str, Term]) -> ox.QuerySolution:
    """Work out one row of a query. Outside `batch`, that row is a batch of its own.

    Args:
        query: A SELECT that reads no graph, and gives one row for each row at `INPUTS`.
        terms: The value of each variable that has one.
    """
    key = (query, tuple(terms))
    open_queries = _this_thread.open_queries
    if open_queries is None:
        return _OpenQuery(_prepare(*key)).answer(terms)
    open_query = open_queries.get(key)
    if open_query is None:
        if len(open_queries) >= _MAX_OPEN_QUERIES:
            open_queries.pop(next(iter(open_queries))).close()
        open_query = _OpenQuery(_prepare(*key))
        open_queries[key] = open_query
    return open_query.answer(terms)

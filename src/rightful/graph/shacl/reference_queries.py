"""The data graph as pyshacl queries it. A query that would make a request, or would fail in silence, is refused."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import pyoxigraph as ox
import rdflib
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.plugins.sparql import operators, prepareQuery
from rdflib.plugins.sparql.parser import parseQuery

from rightful.core.errors import BadInput
from rightful.core.vocabulary import OWL, SH
from rightful.graph.shacl.shapes import Statement, Statements

_NOT_IN_A_NAMESPACE = re.compile(r"[\s<>{}\\]")
_SHAPES_GRAPH = rdflib.URIRef("urn:x-rightful:shapes-graph")
# pyshacl refuses a query that has $shapesGraph, so the variable goes by another name.
_SHAPES_VARIABLE = re.compile(r"(?<=[$?])shapesGraph\b")
_RENAMED = "graph_of_the_shapes"
QUERY_TEXTS = (SH + "select", SH + "ask", SH + "construct")


class QueriedGraph(rdflib.Graph):
    """A graph that parses each query once, and binds `$shapesGraph`."""

    def __init__(self, shapes: rdflib.Graph) -> None:
        super().__init__(identifier=DATASET_DEFAULT_GRAPH_ID)
        self._shapes = shapes
        self._prepared: dict[str, Any] = {}
        self._with_shapes: rdflib.Dataset | None = None

    def query(  # type: ignore[override]  # It takes only what pyshacl passes.
        self,
        query_object: str,
        _processor: object = None,
        _result: object = None,
        _prefixes: object = None,
        initBindings: Any = None,
        *_: object,
    ) -> Any:
        """Run a query, with some of its variables bound."""
        bindings = initBindings or {}
        if query_object not in self._prepared:
            self._prepared[query_object] = prepareQuery(query_object, initNs=dict(self.namespaces()))
            _require_known_functions(self._prepared[query_object].algebra)
        query = self._prepared[query_object]
        if _RENAMED not in query_object:
            return super().query(query, initBindings=bindings)
        if self._with_shapes is None:
            self._with_shapes = rdflib.Dataset(self.store)
            named = self._with_shapes.graph(_SHAPES_GRAPH)
            named += self._shapes
        return self._with_shapes.query(query, initBindings={**bindings, _RENAMED: _SHAPES_GRAPH})


def with_runnable_queries(shapes: Statements) -> Statements:
    """Rename `$shapesGraph`, and state the prefixes that come by `owl:imports`, which pyshacl does not follow."""
    statements: list[Statement] = []
    for node, predicate, value in shapes:
        if predicate in QUERY_TEXTS and isinstance(value, ox.Literal):
            statements.append((node, predicate, ox.Literal(_SHAPES_VARIABLE.sub(_RENAMED, value.value))))
        elif predicate == SH + "prefixes":
            sources = [value]
            for source in sources:  # The list grows as it is read.
                sources += [imported for imported in shapes.values(source, OWL + "imports") if imported not in sources]
                statements.append((node, predicate, source))
        else:
            statements.append((node, predicate, value))
    return Statements(statements)


def refuse_requests(shapes: Statements) -> None:
    """Check the queries with rdflib's own parser, since its reading is the one that will run."""
    for _, query in shapes.pairs(*QUERY_TEXTS):
        if any(part.name in ("ServiceGraphPattern", "DatasetClause") for part in _parts(parseQuery(query.value))):
            raise BadInput("no-network", "A query in these shapes uses SERVICE or FROM. Nothing is ever fetched.")
    # pyshacl pastes these into the text of the queries.
    for _, pasted in shapes.pairs(SH + "prefix", SH + "namespace"):
        if _NOT_IN_A_NAMESPACE.search(pasted.value):
            raise BadInput("bad-shapes", f"{pasted.value!r} in these shapes is not a prefix or a namespace.")


def _require_known_functions(algebra: object) -> None:
    """Refuse a call of an unknown function. To rdflib it is false in a FILTER, so the query would find nothing."""
    for part in _parts(algebra):
        # rdflib has no public list of its functions.
        if part.name == "Function" and part["iri"] not in operators._CUSTOM_FUNCTIONS:
            message = f"A query in these shapes calls <{part['iri']}>, which is not a function of SPARQL."
            raise BadInput("bad-shapes", f"{message} Define it as an sh:SPARQLFunction, or do without it.")


def _parts(tree: object) -> Iterator[Any]:
    """Yield every named part of a query as rdflib holds it."""
    if isinstance(tree, dict):
        if hasattr(tree, "name"):
            yield tree
        tree = tree.values()
    if isinstance(tree, Iterable) and not isinstance(tree, str):
        for branch in tree:
            yield from _parts(branch)

"""The OWL 2 RL closure of some statements, by owlrl, less the conclusions that it wrongly draws about literals."""

import logging
import re
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

import owlrl
import pyoxigraph as ox
from rdflib import OWL, RDF, RDFS, XSD, BNode, Graph, Literal, URIRef

from rightful.graph.shacl.shapes import Statement, Term

_RDFLIB_LOG = logging.getLogger("rdflib.term")
_SAME_AS = OWL.sameAs  # Looked up once, since it is compared with every triple.
# owlrl reports a contradiction only as a sentence.
_CLASH_MESSAGE = re.compile(r"Disjoint classes (\S+) and (\S+) have a common individual (.*)", re.DOTALL)

Clashes: TypeAlias = dict[Term, set[tuple[str, str]]]
"""Individuals, with the pairs of disjoint classes that each is in."""


class Contradictions(NamedTuple):
    """The individuals that are in disjoint classes, and owlrl's sentence for every other contradiction."""

    clashes: Clashes
    others: list[str]


class _Semantics(owlrl.OWLRL_Semantics):  # type: ignore[misc]  # owlrl has no types.
    """owlrl's rules, with two changes to what they conclude about owl:sameAs."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph, axioms=False, daxioms=False, rdfs=False)
        # That everything is the same as itself doubles the work, and matters only where something is different.
        self._needs_reflexivity = (None, OWL.differentFrom, None) in graph or (
            None,
            RDF.type,
            OWL.AllDifferent,
        ) in graph

    def store_triple(self, triple: tuple[Any, Any, Any]) -> None:
        subject, predicate, value = triple
        if predicate == _SAME_AS:
            if isinstance(subject, Literal) and isinstance(value, Literal):
                # If this were stored, owlrl would give either value to everything that has the other.
                self._check_equal(subject, value)
                return
            if subject == value and not self._needs_reflexivity:
                return
        super().store_triple(triple)

    def _check_equal(self, one: Literal, other: Literal) -> None:
        if _differ(one, other):
            values = " and ".join(sorted([one.n3(), other.n3()]))
            self.add_error(f"A property that may have one value has two on the same individual: {values}")


def _differ(one: Literal, other: Literal) -> bool:
    """Say whether two literals are known to have different values."""
    if one == other:
        return False
    if one.value is None or other.value is None:
        # rdflib has no value for 24:00:00, say. What Oxigraph cannot compare either fails the filter.
        return bool(ox.Store().query(f"ASK {{ FILTER ({one.n3()} != {other.n3()}) }}"))
    return one.eq(other) is not True


def _typed_literal(term: ox.Literal) -> Literal:
    """Convert a well-formed literal, without the traceback that rdflib logs if Python has no such value."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    _RDFLIB_LOG.addFilter(drop)
    try:
        return Literal(term.value, datatype=term.datatype.value, normalize=False)
    finally:
        _RDFLIB_LOG.removeFilter(drop)


class Closure:
    """All that follows from some statements."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self._term_of_node: dict[Any, Term] = {}
        self._given: set[tuple[Any, Any, Any]] = set()
        for subject, predicate, value in statements:
            self._given.add((self._to_node(subject), URIRef(predicate), self._to_node(value)))
        self._graph = Graph()
        for triple in self._given:
            self._graph.add(triple)
        semantics = _Semantics(self._graph)
        semantics.closure()
        # `datatypes.is_ill_formed` does the check whose errors start with this word.
        self._errors = sorted(error for error in semantics.error_messages if not error.startswith("Lexical"))

    def _to_node(self, term: Term) -> Literal | URIRef | BNode:
        """Convert a term for rdflib, and remember the way back."""
        node: Literal | URIRef | BNode
        if isinstance(term, ox.NamedNode):
            node = URIRef(term.value)
        elif not isinstance(term, ox.Literal):
            node = BNode(term.value)
        elif term.language or term.datatype.value == str(XSD.string):
            node = Literal(term.value, lang=term.language, normalize=False)
        else:
            node = _typed_literal(term)
        self._term_of_node[node] = term
        return node

    def contradictions(self) -> Contradictions:
        """Sort owlrl's errors into clashes of disjoint classes and the rest."""
        found = Contradictions(clashes={}, others=[])
        # A sentence gives a node's text alone, which an IRI and several literals may share.
        nodes_written_as: dict[str, list[Any]] = {}
        for node in self._term_of_node:
            nodes_written_as.setdefault(str(node), []).append(node)
        for error in self._errors:
            match = _CLASH_MESSAGE.fullmatch(error)
            if match is None or match[3] not in nodes_written_as:
                found.others.append(error)
                continue
            first_class, second_class = sorted([match[1], match[2]])
            for node in nodes_written_as[match[3]]:
                if {first_class, second_class} <= set(map(str, self._graph.objects(node, RDF.type))):
                    found.clashes.setdefault(self._term_of_node[node], set()).add((first_class, second_class))
        return found

    def inferred(self) -> list[ox.Triple]:
        """List the new statements about the given IRIs and blank nodes, except those that hold of everything."""
        triples = []
        for triple in self._graph:
            subject, predicate, value = triple
            if subject not in self._term_of_node or isinstance(subject, Literal):
                continue
            if triple in self._given or _holds_of_everything(triple):
                continue
            value_term = self._term_of_node.get(value) or ox.NamedNode(str(value))
            triples.append(ox.Triple(self._term_of_node[subject], ox.NamedNode(str(predicate)), value_term))
        return sorted(triples, key=str)


def _holds_of_everything(triple: tuple[object, object, object]) -> bool:
    """Recognise such statements as that something is an owl:Thing, or that a class is its own subclass."""
    subject, predicate, value = triple
    if value == OWL.Thing:
        return True
    return subject == value and str(predicate).startswith((str(OWL), str(RDFS)))

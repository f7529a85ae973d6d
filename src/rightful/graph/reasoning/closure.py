"""owlrl's OWL 2 RL closure, kept from the conclusions that it wrongly draws about literals."""

from collections.abc import Iterable
from typing import Any

import owlrl
import pyoxigraph as ox
from owlrl.DatatypeHandling import AltXSDToPYTHON
from rdflib import OWL, RDF, RDFS, XSD, BNode, Graph, Literal, URIRef

from rightful.graph.shacl.shapes import Statement

_SAME = OWL.sameAs
# owlrl's own readers of these two refuse zero.
_READERS = {str(name): read for name, read in AltXSDToPYTHON.items()} | {str(XSD.double): float, str(XSD.float): float}


def is_ill_formed(term: object) -> bool:
    """Whether a term is a literal that its datatype does not have. A closure leaves this to its caller."""
    if isinstance(term, ox.Literal) and (read := _READERS.get(term.datatype.value)):
        try:
            read(term.value)
        except (ValueError, ArithmeticError):
            return True
    return False


class _Semantics(owlrl.OWLRL_Semantics):  # type: ignore[misc]
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph, False, False, False)
        # That everything is the same as itself doubles the work, and matters only where something is different.
        self._reflexive = (None, OWL.differentFrom, None) in graph or (None, RDF.type, OWL.AllDifferent) in graph

    def store_triple(self, t: tuple[Any, Any, Any]) -> None:
        one, name, other = t
        if name == _SAME:
            if isinstance(one, Literal) and isinstance(other, Literal):
                # owlrl would go on to give either value to everything that has the other.
                if one != other and one.eq(other) is not True:
                    values = " and ".join(sorted([one.n3(), other.n3()]))
                    self.add_error(f"A property that may have one value has two on the same individual: {values}")
                return
            if one == other and not self._reflexive:
                return
        super().store_triple(t)


class Closure:
    """All that follows from some statements. `errors` has owlrl's sentence for each contradiction."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self._terms: dict[Any, Any] = {}
        self._given = {(self._node(s), URIRef(p), self._node(o)) for s, p, o in statements}
        self._graph = Graph()
        for triple in self._given:
            self._graph.add(triple)
        semantics = _Semantics(self._graph)
        semantics.closure()
        self.errors: list[str] = sorted(text for text in semantics.error_messages if not text.startswith("Lexical"))

    def _node(self, term: Any) -> Any:
        node: Any
        if isinstance(term, ox.Literal):
            datatype = None if term.language or term.datatype.value == str(XSD.string) else term.datatype.value
            node = Literal(term.value, term.language, datatype, normalize=False)
        else:
            node = URIRef(term.value) if isinstance(term, ox.NamedNode) else BNode(term.value)
        self._terms[node] = term
        return node

    def term(self, text: str) -> Any:
        """The term for which an error has this text."""
        return self._terms.get(URIRef(text)) or self._terms.get(BNode(text)) or ox.Literal(text)

    def inferred(self) -> list[ox.Triple]:
        """The new statements about the given IRIs and blank nodes, but for those that hold of everything."""
        found = []
        for triple in self._graph:
            subject, name, value = triple
            trivial = value == OWL.Thing or (subject == value and str(name).startswith((str(OWL), str(RDFS))))
            if subject in self._terms and not (isinstance(subject, Literal) or trivial or triple in self._given):
                target = self._terms.get(value) or ox.NamedNode(str(value))
                found.append(ox.Triple(self._terms[subject], ox.NamedNode(str(name)), target))
        return sorted(found, key=str)

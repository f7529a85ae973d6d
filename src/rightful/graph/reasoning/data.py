"""The graph that is reasoned on: a user's files and a store, read as a stream, with the axioms that they hold."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import pyoxigraph as ox

from rightful.core.errors import BadInput
from rightful.core.iris import SCHEME
from rightful.core.vocabulary import OWL
from rightful.graph.reasoning.datatypes import is_ill_formed
from rightful.graph.reasoning.profiles import allows_profiles, is_simple_axiom
from rightful.graph.shacl.shapes import TYPE, Statement, Statements


class Data:
    """Statements that can be read again and again. The attributes tell of those that have been read so far.

    Attributes:
        our_individuals: The classes of the individuals that our ontology names. Each reading starts with these.
        size: How many statements the files and the store have.
        ill_formed: The triples whose literal is no value of its datatype. A reading leaves them out.
        complex_axiom: The first axiom that rules out reasoning on profiles, if there is one.
    """

    def __init__(self, ontology: Statements, *, given: list[ox.Quad], stored: Callable[[], Iterable[ox.Quad]]) -> None:
        self.our_individuals = [statement for statement in ontology if _is_about_an_individual(statement)]
        self.size = 0
        self.ill_formed: set[ox.Triple] = set()
        self.complex_axiom: Statement | None = None
        self._axioms = dict.fromkeys(filter(is_simple_axiom, ontology))
        self._stored = stored
        self._given_size = len(given)
        self._given = [statement for statement in Statements.of(given) if self._examine(statement)]

    def axioms(self) -> list[Statement]:
        """List the axioms of the kinds that profiles allow: ours, and those that have been read."""
        return list(self._axioms)

    def __iter__(self) -> Iterator[Statement]:
        yield from chain(self.our_individuals, self._given)
        size = self._given_size
        for quad in self._stored():
            size += 1
            statement: Statement = (quad.subject, quad.predicate.value, quad.object)
            # A record has passed the shapes, and holds no axiom. The rest is what users have loaded.
            if statement[0].value.startswith(SCHEME) or self._examine(statement):
                yield statement
        self.size = size

    def _examine(self, statement: Statement) -> bool:
        """Note one of a user's statements if it is an axiom or is ill-formed. Return whether to reason on it."""
        subject, predicate, value = statement
        if isinstance(value, ox.Triple):
            raise BadInput("bad-rdf", f"{subject} has a triple as a value, to which OWL 2 gives no meaning.")
        if is_ill_formed(value):
            self.ill_formed.add(ox.Triple(subject, ox.NamedNode(predicate), value))
            return False
        if is_simple_axiom(statement):
            self._axioms[statement] = None
        if self.complex_axiom is None and not allows_profiles(statement):
            self.complex_axiom = statement
        return True


def _is_about_an_individual(statement: Statement) -> bool:
    _, predicate, value = statement
    return predicate == TYPE and not value.value.startswith(OWL)

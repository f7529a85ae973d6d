"""Graphs of shapes as values, and the class hierarchy that is written into them so that no engine needs inference.

Triples are kept as they were parsed, and never put in an Oxigraph store, which would rewrite their literals.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.vocabulary import RDF, RDFS, SH

TYPE = RDF + "type"
FIRST = RDF + "first"
REST = RDF + "rest"
SUBCLASS_OF = RDFS + "subClassOf"

Term: TypeAlias = Any
"""An Oxigraph IRI, blank node, literal or triple. They share no base class, and a graph may hold any in any place."""
Statement: TypeAlias = tuple[Term, str, Term]
"""A subject, the IRI of a predicate, and a value. It is a plain tuple because a first commit makes thousands."""
Hierarchy: TypeAlias = dict[str, list[str]]
"""The IRI of each class, or property, with those at or below it. The term itself comes first."""


class Statements:
    """A small graph that never changes, and keeps the order of its statements."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self._statements = list(statements)

    @staticmethod
    def of(quads: Iterable[ox.Quad]) -> "Statements":
        """Make one graph of some quads, whichever named graphs they are in."""
        return Statements((quad.subject, quad.predicate.value, quad.object) for quad in quads)

    def __iter__(self) -> Iterator[Statement]:
        return iter(self._statements)

    @cached_property
    def _index(self) -> dict[str, dict[Term, list[Term]]]:
        """The values, by predicate and then by subject."""
        index: dict[str, dict[Term, list[Term]]] = defaultdict(dict)
        for subject, predicate, value in self._statements:
            index[predicate].setdefault(subject, []).append(value)
        return dict(index)

    def values(self, subject: Term, predicate: str) -> list[Term]:
        """Return the values that a subject has for a predicate."""
        return self._index.get(predicate, {}).get(subject, [])

    @cached_property
    def _by_subject(self) -> dict[Term, list[tuple[str, Term]]]:
        said: dict[Term, list[tuple[str, Term]]] = {}
        for subject, predicate, value in self._statements:
            said.setdefault(subject, []).append((predicate, value))
        return said

    def said_of(self, subject: Term) -> list[tuple[str, Term]]:
        """Return the predicate and the value of each statement about a node."""
        return self._by_subject.get(subject, [])

    def pairs(self, *predicates: str) -> list[tuple[Term, Term]]:
        """Return the subject and the value of every statement that has one of these predicates."""
        pairs = []
        for predicate in predicates:
            for subject, values in self._index.get(predicate, {}).items():
                for value in values:
                    pairs.append((subject, value))
        return pairs

    def members(self, head: Term) -> list[Term]:
        """Return the items of an RDF list. One that runs in a circle is read once."""
        items: list[Term] = []
        cells = [head]
        seen = {head}
        for cell in cells:  # The list grows as it is read.
            items += self.values(cell, FIRST)
            for rest in self.values(cell, REST):
                if rest not in seen:
                    seen.add(rest)
                    cells.append(rest)
        return items

    def is_active(self, shape: Term) -> bool:
        """Say whether a shape or a constraint is in force, which it is unless it is marked `sh:deactivated`."""
        return ox.Literal(True) not in self.values(shape, SH + "deactivated")

    def class_tests(self) -> dict[Term, str]:
        """Find the shapes of the form `[ sh:class C ]`, which say nothing else, each with the IRI of its class."""
        statement_counts = Counter(subject for subject, _, _ in self._statements)
        tests = {}
        for shape, wanted_class in self.pairs(SH + "class"):
            if statement_counts[shape] == 1 and isinstance(shape, ox.BlankNode):
                tests[shape] = wanted_class.value
        return tests

    def triples(self) -> Iterator[ox.Triple]:
        """Yield the statements as Oxigraph's triples."""
        for subject, predicate, value in self._statements:
            yield ox.Triple(subject, ox.NamedNode(predicate), value)

    def ntriples(self) -> str:
        """Return the graph as N-Triples."""
        return "".join([f"{subject} <{predicate}> {value} .\n" for subject, predicate, value in self._statements])


def is_iri(term: object) -> bool:
    """Say whether a term is an IRI."""
    return isinstance(term, ox.NamedNode)


def read_bundled(folder: Path) -> tuple[Statements, dict[str, str]]:
    """Read every Turtle file of a bundled folder as one graph, and return it with their prefixes."""
    quads: list[ox.Quad] = []
    prefixes: dict[str, str] = {}
    for path in sorted(folder.glob("*.ttl")):
        parser = ox.parse(path=path, rename_blank_nodes=True)
        quads += parser
        prefixes |= parser.prefixes
    return Statements.of(quads), prefixes


@cache
def our_shapes() -> Statements:
    """Read the shapes of all the modules."""
    shapes, _ = read_bundled(resources.SHAPES)
    return shapes


@cache
def our_hierarchy() -> Hierarchy:
    """Read the class hierarchy of the ontology. A process's first commit waits for this, so it keeps nothing else."""
    subclass_of = ox.NamedNode(SUBCLASS_OF)
    quads: list[ox.Quad] = []
    for path in sorted(resources.ONTOLOGY.glob("*.ttl")):
        quads += [quad for quad in ox.parse(path=path) if quad.predicate == subclass_of]
    return hierarchy(Statements.of(quads))


def hierarchy(ontology: Statements, relation: str = SUBCLASS_OF) -> Hierarchy:
    """Work out which terms are below which, by any number of steps of a relation."""
    children: dict[str, list[str]] = {}
    for child, parent in ontology.pairs(relation):
        if is_iri(child) and is_iri(parent):
            children.setdefault(child.value, [])
            children.setdefault(parent.value, []).append(child.value)
    below: Hierarchy = {}
    for term in children:
        descendants = [term]
        for descendant in descendants:  # The list grows as it is read.
            descendants += [child for child in children[descendant] if child not in descendants]
        below[term] = descendants
    return below


def core_only(shapes: Statements) -> Statements:
    """Return the shapes without their `sh:sparql` constraints."""
    sparql = SH + "sparql"
    return Statements((subject, predicate, value) for subject, predicate, value in shapes if predicate != sparql)


def expand_targets(shapes: Statements, below: Hierarchy) -> Statements:
    """Return the shapes with the subclasses of every target class as targets too."""
    target_class = SH + "targetClass"
    added: list[Statement] = []
    for shape, target in shapes.pairs(target_class):
        for name in below.get(target.value, ()):
            subclass = ox.NamedNode(name)
            if subclass not in shapes.values(shape, target_class):
                added.append((shape, target_class, subclass))
    return Statements([*shapes, *dict.fromkeys(added)])


def with_hierarchy(shapes: Statements, below: Hierarchy) -> Statements:
    """Return shapes that find in data alone what the given ones find in the data and the class hierarchy together.

    Targets gain their subclasses, and `sh:class` of a class that has subclasses becomes an `sh:or` of them all.
    """
    expanded: list[Statement] = []
    choices_of_class: dict[str, Term] = {}
    for shape, predicate, value in expand_targets(shapes, below):
        if predicate == SH + "class" and len(below.get(value.value, ())) > 1:
            if value.value not in choices_of_class:
                choices_of_class[value.value] = _add_class_choices(below[value.value], into=expanded)
            expanded.append((shape, SH + "or", choices_of_class[value.value]))
        else:
            expanded.append((shape, predicate, value))
    return Statements(expanded)


def _add_class_choices(classes: list[str], into: list[Statement]) -> Term:
    """Add a list with a `[ sh:class C ]` for each class, and return its head."""
    choices = []
    for name in classes:
        choice = ox.BlankNode()
        into.append((choice, SH + "class", ox.NamedNode(name)))
        choices.append(choice)
    return add_list(choices, into)


def add_list(items: list[Term], into: list[Statement]) -> Term:
    """Add the statements of an RDF list, and return its head."""
    head: Term = ox.NamedNode(RDF + "nil")
    for item in reversed(items):
        cell = ox.BlankNode()
        into.append((cell, FIRST, item))
        into.append((cell, REST, head))
        head = cell
    return head

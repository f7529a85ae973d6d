"""Shapes graphs as values, and the class hierarchy that is written into them so that no engine needs inference.

Triples are kept as parsed, never in an Oxigraph store, which would rewrite their literals.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

import pyoxigraph as ox

from rightful.core import resources

SH = "http://www.w3.org/ns/shacl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
TYPE, FIRST, REST = RDF + "type", RDF + "first", RDF + "rest"
SUBCLASS_OF = RDFS + "subClassOf"

Statement: TypeAlias = tuple[Any, str, Any]
"""A subject, the IRI of a property, and an object."""


class Statements:
    """A small graph that never changes."""

    def __init__(self, statements: Iterable[Statement]) -> None:
        self._all = list(statements)

    @staticmethod
    def of(quads: Iterable[ox.Quad]) -> "Statements":
        return Statements((quad.subject, quad.predicate.value, quad.object) for quad in quads)

    def __iter__(self) -> Iterator[Statement]:
        return iter(self._all)

    @cached_property
    def _by_property(self) -> dict[str, dict[Any, list[Any]]]:
        index: dict[str, dict[Any, list[Any]]] = defaultdict(dict)
        for subject, name, value in self._all:
            index[name].setdefault(subject, []).append(value)
        return dict(index)

    def values(self, subject: Any, name: str) -> list[Any]:
        return self._by_property.get(name, {}).get(subject, [])

    def pairs(self, *names: str) -> list[tuple[Any, Any]]:
        """The subjects and objects of these properties."""
        found = [self._by_property.get(name, {}) for name in names]
        return [(subject, value) for index in found for subject, values in index.items() for value in values]

    def members(self, cell: Any) -> list[Any]:
        """The items of an RDF list."""
        cells = [cell]
        for each in cells:
            cells += self.values(each, REST)
        return [item for each in cells for item in self.values(each, FIRST)]

    def is_active(self, shape: Any) -> bool:
        return ox.Literal(True) not in self.values(shape, SH + "deactivated")

    def is_class(self, shape: Any) -> bool:
        """Whether a shape is also a class, and so targets its own instances."""
        return any(kind.value in (RDFS + "Class", OWL + "Class") for kind in self.values(shape, TYPE))

    def triples(self) -> Iterator[ox.Triple]:
        return (ox.Triple(subject, ox.NamedNode(name), value) for subject, name, value in self._all)

    def ntriples(self) -> str:
        return "".join([f"{subject} <{name}> {value} .\n" for subject, name, value in self._all])


def bundled(folder: Path) -> tuple[Statements, dict[str, str]]:
    """Every Turtle file of a bundled folder as one graph, and their prefixes."""
    quads: list[ox.Quad] = []
    prefixes: dict[str, str] = {}
    for path in sorted(folder.glob("*.ttl")):
        parser = ox.parse(path=path, rename_blank_nodes=True)
        quads += parser
        prefixes |= parser.prefixes
    return Statements.of(quads), prefixes


def hierarchy(ontology: Statements, relation: str = SUBCLASS_OF) -> dict[str, list[str]]:
    """Each term that the relation orders, with the terms at or below it, itself first."""
    children: dict[str, list[str]] = {}
    for child, parent in ontology.pairs(relation):
        if is_iri(child) and is_iri(parent):
            children.setdefault(child.value, [])
            children.setdefault(parent.value, []).append(child.value)
    below = {name: [name] for name in children}
    for found in below.values():
        for name in found:
            found += [child for child in children[name] if child not in found]
    return below


@cache
def our_hierarchy() -> dict[str, list[str]]:
    """Every process that writes waits for this, so it keeps no other statement of the ontology."""
    wanted = ox.NamedNode(SUBCLASS_OF)
    quads = (quad for path in sorted(resources.ONTOLOGY.glob("*.ttl")) for quad in ox.parse(path=path))
    return hierarchy(Statements.of(quad for quad in quads if quad.predicate == wanted))


@cache
def our_shapes() -> Statements:
    return bundled(resources.SHAPES)[0]


def is_iri(term: object) -> bool:
    return isinstance(term, ox.NamedNode)


def core_only(shapes: Statements) -> Statements:
    return Statements(statement for statement in shapes if statement[1] != SH + "sparql")


def expand_targets(shapes: Statements, below: dict[str, list[str]]) -> Statements:
    """The shapes, with the subclasses of every target class as targets too."""
    added = {
        (shape, SH + "targetClass", ox.NamedNode(name)): None
        for shape, target in shapes.pairs(SH + "targetClass")
        for name in below.get(target.value, ())
        if ox.NamedNode(name) not in shapes.values(shape, SH + "targetClass")
    }
    return Statements([*shapes, *added])


def expand(shapes: Statements, below: dict[str, list[str]]) -> Statements:
    """Shapes that find in data alone what the given ones find in data and class hierarchy together."""
    result: list[Statement] = []
    choices: dict[str, Any] = {}
    for shape, name, value in expand_targets(shapes, below):
        if name == SH + "class" and len(below.get(value.value, ())) > 1:
            if value.value not in choices:
                choices[value.value] = _any_class(below[value.value], result)
            result.append((shape, SH + "or", choices[value.value]))
        else:
            result.append((shape, name, value))
    return Statements(result)


def _any_class(classes: list[str], into: list[Statement]) -> Any:
    choices = [(ox.BlankNode(), SH + "class", ox.NamedNode(name)) for name in classes]
    into += choices
    return add_list([choice for choice, _, _ in choices], into)


def add_list(items: list[Any], into: list[Statement]) -> Any:
    """Add the statements of an RDF list, and return its head."""
    rest: Any = ox.NamedNode(RDF + "nil")
    for item in reversed(items):
        cell = ox.BlankNode()
        into += [(cell, FIRST, item), (cell, REST, rest)]
        rest = cell
    return rest

"""Reading a declaration that is written in Turtle into the same tree that its YAML would give."""

from collections import defaultdict
from typing import Any

import pyoxigraph as ox

from rightful.core.vocabulary import RDFS, expand
from rightful.graph.shacl.shapes import TYPE
from rightful.graph.turtle import prefixed
from rightful.ledger.declarations.limits import MAX_DEPTH, Budget
from rightful.ledger.declarations.rdf import graph_tree
from rightful.ledger.declarations.table import Declaration, Source

_ANNOTATIONS = (RDFS, TYPE)
"""A property whose IRI starts with one of these, such as a label, is no part of the declaration."""
_MAX_QUOTED_TRIPLES = MAX_DEPTH * 8


def turtle_tree(text: str, *, cls: type[Declaration], source: Source) -> Any:
    """Read the tree whose root is the text's one node of the class of `cls`.

    Raises:
        BadInput: The text is not valid, has no such node or several, or passes a limit.
    """
    # The parser recurses into these, and no declaration has a use for one.
    if text.count("<<") > _MAX_QUOTED_TRIPLES:
        raise source.error((), "it has too many `<<`. A declaration holds no quoted triples.")
    graph = _Graph(source)
    roots = graph.read(text, root_class=ox.NamedNode(expand(cls.TYPE)))
    if len(roots) != 1:
        raise source.error((), f"expected one node of the class {cls.TYPE}, and found {len(roots)}.")
    return graph_tree(cls, node=roots.pop(), describe=graph.describe, source=source)


class _Graph:
    """The statements of one file."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._objects: dict[Any, dict[str, dict[Any, None]]] = defaultdict(lambda: defaultdict(dict))
        """By node and term, the objects in the file's order. They are a dictionary's keys, so each is there once."""
        self._described = Budget(source)

    def read(self, text: str, root_class: ox.NamedNode) -> set[Any]:
        """Take in a text's statements, and return the nodes that are of a class."""
        roots = set()
        budget = Budget(self._source)
        try:
            for subject, predicate, value, _ in ox.parse(text, ox.RdfFormat.TURTLE, base_iri="urn:file:"):
                budget.spend(values=1, size=len(str(subject)) + len(predicate.value) + len(str(value)))
                if predicate.value == TYPE and value == root_class:
                    roots.add(subject)
                if not predicate.value.startswith(_ANNOTATIONS):
                    self._objects[subject][prefixed(predicate.value)][value] = None
        except SyntaxError as error:
            at_line = Source(self._source.name, {(): error.lineno or 0})
            raise at_line.error((), f"this is not valid Turtle: {error.msg}") from None
        return roots

    def describe(self, node: Any) -> dict[str, Any]:
        """Return a node's properties in the form that a record has them. A shared node is counted each time."""
        properties = {}
        for term, objects in self._objects[node].items():
            values = tuple(map(_text_or_node, objects))
            size = sum(len(value) for value in values if isinstance(value, str))
            self._described.spend(values=len(values), size=size)
            properties[term] = values[0] if len(values) == 1 else values
        return properties


def _text_or_node(term: Any) -> Any:
    if isinstance(term, ox.Literal):
        return term.value
    return term

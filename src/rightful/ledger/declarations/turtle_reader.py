"""Reading a declaration that is written in Turtle into the same tree that its YAML would give.

A statement that is no part of the declaration is refused, as an unknown key is. Only what an export says of the store's
own records, such as who made them, is passed over, so that an exported declaration can be read again.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pyoxigraph as ox

from rightful.core.display import counted
from rightful.core.iris import SCHEME
from rightful.core.vocabulary import BASE, PREFIXES, expand
from rightful.graph.shacl.shapes import TYPE
from rightful.graph.turtle import prefixed
from rightful.ledger.declarations.limits import MAX_DEPTH, Budget
from rightful.ledger.declarations.rdf import NAME, graph_tree
from rightful.ledger.declarations.table import Declaration, Source, table

_MAX_QUOTED_TRIPLES = MAX_DEPTH * 8
_STRAYS_SHOWN = 3
_STRAY_WIDTH = 200
_PROV = PREFIXES["prov"]
_OUR_NAMESPACES = (BASE, _PROV)


def turtle_tree(text: str, *, cls: type[Declaration], source: Source) -> Any:
    """Read the tree whose root is the text's one node of the class of `cls`.

    Raises:
        BadInput: The text is not valid, has no such node or several, says anything else, or passes a limit.
    """
    if ":" not in cls.TYPE:
        raise source.error((), f"a {cls.TYPE} has no form in Turtle. Write it in YAML, in a file that ends in .yaml.")
    # The parser recurses into these, and no declaration has a use for one.
    if text.count("<<") > _MAX_QUOTED_TRIPLES:
        raise source.error((), "it has too many `<<`. A declaration holds no quoted triples.")
    graph = _Graph(source)
    roots = graph.read(text, root_class=ox.NamedNode(expand(cls.TYPE)))
    if len(roots) != 1:
        raise source.error((), f"expected one node of the class {cls.TYPE}, and found {len(roots)}.")
    root = roots.pop()
    tree = graph_tree(cls, node=root, describe=graph.describe, source=source)
    strays = list(graph.strays(cls, root))
    if strays:
        raise source.error((), _describe_strays(strays))
    return tree


def _describe_strays(strays: list[ox.Triple]) -> str:
    shown = "; ".join(_spell(triple) for triple in strays[:_STRAYS_SHOWN])
    if len(strays) > _STRAYS_SHOWN:
        shown += "; …"
    return (
        f"{counted(len(strays), 'triple')} would be lost, being no part of the declaration: {shown}. "
        "Put your own triples in another file, and add that with `rightful load`."
    )


def _spell(triple: ox.Triple) -> str:
    # The parser makes up the label of a blank node, so it would tell the reader nothing.
    terms = ["[]" if isinstance(term, ox.BlankNode) else str(term)[:_STRAY_WIDTH] for term in triple]
    return " ".join(terms)


class _Graph:
    """The statements of one file."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._triples: dict[ox.Triple, None] = {}
        self._objects: dict[Any, dict[str, dict[Any, None]]] = defaultdict(lambda: defaultdict(dict))
        """By node and term, the objects in the file's order. They are a dictionary's keys, so each is there once."""
        self._described = Budget(source)

    def read(self, text: str, root_class: ox.NamedNode) -> set[Any]:
        """Take in a text's statements, and return the nodes that are of a class."""
        roots = set()
        budget = Budget(self._source)
        try:
            for quad in ox.parse(text, ox.RdfFormat.TURTLE, base_iri="urn:file:"):
                subject, predicate, value, _ = quad
                budget.spend(values=1, size=len(str(subject)) + len(predicate.value) + len(str(value)))
                self._triples[quad.triple] = None
                if predicate.value == TYPE and value == root_class:
                    roots.add(subject)
                if predicate.value.startswith(BASE):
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

    def strays(self, cls: type[Declaration], root: Any) -> Iterator[ox.Triple]:
        """Yield, in the file's order, the statements that the tree of a root leaves out."""
        terms_read = self._terms_read(cls, root)
        for triple in self._triples:
            if _is_of_an_export(triple):
                continue
            terms = terms_read.get(triple.subject)
            if terms is None or not (prefixed(triple.predicate.value) in terms or _gives_our_class(triple)):
                yield triple

    def _terms_read(self, cls: type[Declaration], root: Any) -> dict[Any, set[str]]:
        """Give each node of the declaration with the terms that are read of it. Its tree has passed the limits."""
        terms_read: dict[Any, set[str]] = defaultdict(set)
        pending = [(cls, root)]
        while pending:
            kind, node = pending.pop()
            terms_read[node].update(column.term for column in table(kind).values())
            for column in table(kind).values():
                if not column.nested:
                    continue
                for part in self._objects[node].get(column.term, ()):
                    pending.append((column.kind, part))
                    if column.many == "named":
                        terms_read[part].add(NAME)
        return terms_read


def _gives_our_class(triple: ox.Triple) -> bool:
    if triple.predicate.value != TYPE or not isinstance(triple.object, ox.NamedNode):
        return False
    return triple.object.value.startswith(_OUR_NAMESPACES)


def _is_of_an_export(triple: ox.Triple) -> bool:
    """Say whether a statement is about a store's record or Rightful itself, in terms that the store itself uses."""
    if not (isinstance(triple.subject, ox.NamedNode) and triple.subject.value.startswith((SCHEME, BASE))):
        return False
    predicate = triple.predicate.value
    if predicate.startswith(_PROV) and isinstance(triple.object, ox.NamedNode):
        return triple.object.value.startswith((SCHEME, BASE))
    return predicate.startswith(_OUR_NAMESPACES) or _gives_our_class(triple)


def _text_or_node(term: Any) -> Any:
    if isinstance(term, ox.Literal):
        return term.value
    return term

"""Handing terms to rdflib exactly as they are written, and taking them back. It is given no file or address."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import pyoxigraph as ox
import rdflib

from rightful.core.errors import BadInput
from rightful.core.vocabulary import PREFIXES, XSD
from rightful.graph.shacl.literals import is_well_formed
from rightful.graph.shacl.shapes import Term

_RDFLIB_LOG = logging.getLogger("rdflib.term")


@contextmanager
def quietly() -> Iterator[None]:
    """Keep rdflib from logging a traceback for each literal that it cannot read, and from warning."""

    def drop(record: logging.LogRecord) -> bool:
        return False

    _RDFLIB_LOG.addFilter(drop)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        _RDFLIB_LOG.removeFilter(drop)


def fill(
    graph: rdflib.Graph, triples: Iterable[ox.Quad | ox.Triple], literal_type: type[rdflib.Literal] = rdflib.Literal
) -> rdflib.Graph:
    """Add triples and our prefixes to an rdflib graph, and return it."""
    for prefix, namespace in PREFIXES.items():
        graph.bind(prefix, namespace)
    with quietly():
        for triple in triples:
            subject = _node(triple.subject, literal_type)
            graph.add((subject, rdflib.URIRef(triple.predicate.value), _node(triple.object, literal_type)))
    return graph


def _node(term: Term, literal_type: type[rdflib.Literal]) -> Any:
    if isinstance(term, ox.NamedNode):
        return rdflib.URIRef(term.value)
    if isinstance(term, ox.BlankNode):
        return rdflib.BNode(term.value)
    if isinstance(term, ox.Literal):
        return _literal(term, literal_type)
    raise BadInput("triple-term", f"rdflib cannot hold the triple term {term}.")


def _literal(term: ox.Literal, literal_type: type[rdflib.Literal]) -> rdflib.Literal:
    """Make a literal that is marked as ill-formed by our own rules. rdflib's take 1_000, and refuse the year -44."""
    datatype = term.datatype.value
    if term.language or datatype == XSD + "string":
        return literal_type(term.value, lang=term.language)
    # rdflib has no public way to set the mark.
    verdict = is_well_formed(term)
    if verdict is False:
        literal = literal_type(term.value)
        literal._datatype = rdflib.URIRef(datatype)
        literal._value = None
    else:
        literal = literal_type(term.value, datatype=datatype, normalize=False)
    if verdict is not None:
        literal._ill_typed = not verdict
    return literal


def from_rdflib(node: object) -> Term:
    """Turn a term of rdflib into Oxigraph's."""
    if isinstance(node, rdflib.Literal):
        datatype = None if node.datatype is None else ox.NamedNode(str(node.datatype))
        return ox.Literal(str(node), datatype=datatype, language=node.language)
    if isinstance(node, rdflib.BNode):
        return ox.BlankNode(str(node))
    return ox.NamedNode(str(node))

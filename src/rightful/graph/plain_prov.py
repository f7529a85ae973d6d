"""Data in plain PROV-O, for tools that know no other vocabulary. Statements are read and written as a stream."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from operator import attrgetter
from typing import TypeAlias

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.vocabulary import PREFIXES, RDFS
from rightful.graph import turtle
from rightful.graph.shacl.shapes import TYPE, Hierarchy, hierarchy, our_hierarchy, read_bundled

_PROV = PREFIXES["prov"]
_LABEL = ox.NamedNode(RDFS + "label")

Labeller: TypeAlias = Callable[[str, Mapping[str, str]], str | None]
"""Gives the words for a node, from its IRI and its literals by their prefixed terms."""


def plain_prov(quads: Iterable[ox.Quad], label_of: Labeller) -> Iterator[ox.Triple]:
    """Restate a graph in PROV-O alone. A node is labelled where it is given its class."""
    our_ontology, _ = read_bundled(resources.ONTOLOGY)
    prov_classes = _prov_terms_above(our_hierarchy())
    prov_properties = _prov_terms_above(hierarchy(our_ontology, RDFS + "subPropertyOf"))
    for subject, group in groupby(quads, key=attrgetter("subject")):
        statements = list(group)
        triples: list[ox.Triple] = []
        for quad in statements:
            triples += _in_prov_terms(quad, classes=prov_classes, properties=prov_properties)
        has_class = any(triple.predicate.value == TYPE for triple in triples)
        if has_class and (label := label_of(subject.value, _literals_in(statements))):
            yield ox.Triple(subject, _LABEL, ox.Literal(label))
        yield from dict.fromkeys(triples)


def _literals_in(statements: list[ox.Quad]) -> dict[str, str]:
    literals = {}
    for quad in statements:
        if isinstance(quad.object, ox.Literal):
            literals[turtle.prefixed(quad.predicate.value)] = quad.object.value
    return literals


def _prov_terms_above(below: Hierarchy) -> dict[str, list[ox.NamedNode]]:
    """Map each term to the PROV-O terms at or above it."""
    above: dict[str, list[ox.NamedNode]] = {}
    for term, descendants in below.items():
        if term.startswith(_PROV):
            for descendant in descendants:
                above.setdefault(descendant, []).append(ox.NamedNode(term))
    return above


def _in_prov_terms(
    quad: ox.Quad, *, classes: dict[str, list[ox.NamedNode]], properties: dict[str, list[ox.NamedNode]]
) -> list[ox.Triple]:
    """List what one statement implies in PROV-O."""
    predicate = quad.predicate.value
    value = quad.object
    if predicate == TYPE and isinstance(value, ox.NamedNode):
        if value.value in classes:
            return [ox.Triple(quad.subject, quad.predicate, prov_class) for prov_class in classes[value.value]]
        if value.value.startswith(_PROV):
            return [quad.triple]
        return []
    if predicate.startswith(_PROV):
        return [quad.triple]
    return [ox.Triple(quad.subject, prov_property, value) for prov_property in properties.get(predicate, ())]

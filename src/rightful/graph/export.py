"""RDF for other tools. It is parsed and written as a stream and never stored, so every literal keeps its digits."""

import re
from collections.abc import Iterable, Iterator
from typing import IO

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput
from rightful.core.records import Iri
from rightful.core.vocabulary import PREFIXES
from rightful.graph import turtle
from rightful.graph.shapes import RDFS, TYPE, bundled, expand, hierarchy, our_hierarchy

_PROV = PREFIXES["prov"]
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")

Export = tuple[Iterable[ox.Triple] | Iterable[ox.Quad], dict[str, str]]
"""Statements, and the prefixes to write them with."""


def ontology() -> Export:
    statements, prefixes = bundled(resources.ONTOLOGY)
    return statements.triples(), prefixes


def shapes() -> Export:
    """Our shapes, with the class hierarchy written into them, so that they need no ontology and no inference."""
    statements, prefixes = bundled(resources.SHAPES)
    place: dict[object, int] = {}
    triples = expand(statements, our_hierarchy()).triples()
    return sorted(triples, key=lambda triple: place.setdefault(triple.subject, len(place))), prefixes


def _prov_terms(below: dict[str, list[str]]) -> dict[str, list[ox.NamedNode]]:
    """For each term of ours, the PROV-O terms above it."""
    above: dict[str, list[ox.NamedNode]] = {}
    for name, members in below.items():
        for member in members if name.startswith(_PROV) else ():
            above.setdefault(member, []).append(ox.NamedNode(name))
    return above


def plain_prov(statements: Iterable[ox.Quad]) -> Iterator[ox.Triple]:
    """What the statements say in PROV-O alone. Each record is labelled with its short id, which names its class."""
    classes = _prov_terms(our_hierarchy())
    properties = _prov_terms(hierarchy(bundled(resources.ONTOLOGY)[0], RDFS + "subPropertyOf"))
    label, subject, seen = ox.NamedNode(RDFS + "label"), None, set[ox.Triple]()
    for quad in statements:
        if quad.subject != subject:
            subject, seen = quad.subject, set()
            yield ox.Triple(subject, label, ox.Literal(Iri(turtle.value_of(subject)).short))
        name, value = quad.predicate.value, quad.object
        if name == TYPE and isinstance(value, ox.NamedNode):
            kinds = classes.get(value.value, [value] if value.value.startswith(_PROV) else [])
            found = [ox.Triple(quad.subject, quad.predicate, kind) for kind in kinds]
        elif name.startswith(_PROV):
            found = [quad.triple]
        else:
            found = [ox.Triple(quad.subject, term, value) for term in properties.get(name, ())]
        for triple in found:
            if triple not in seen:
                seen.add(triple)
                yield triple


def _fit_for_xml(statements: Iterable[ox.Triple | ox.Quad]) -> Iterator[ox.Triple]:
    for statement in statements:
        if isinstance(value := statement.object, ox.Literal) and _NOT_IN_XML.search(value.value):
            message = f"{statement.subject} holds a control character that RDF/XML would lose. Choose another format."
            raise BadInput("not-xml", message)
        yield ox.Triple(statement.subject, statement.predicate, value)


def write(export: Export, output: IO[bytes], form: ox.RdfFormat) -> None:
    statements, prefixes = export
    ox.serialize(
        _fit_for_xml(statements) if form == ox.RdfFormat.RDF_XML else statements, output, form, prefixes=prefixes
    )

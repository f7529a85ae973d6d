"""Data in plain PROV-O, for tools that know no other vocabulary. Statements are read and written as a stream."""

from collections.abc import Iterable, Iterator

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.iris import Iri
from rightful.core.vocabulary import PREFIXES, RDFS
from rightful.graph import turtle
from rightful.graph.shacl.shapes import TYPE, Hierarchy, hierarchy, our_hierarchy, read_bundled

_PROV = PREFIXES["prov"]
_LABEL = ox.NamedNode(RDFS + "label")


def plain_prov(quads: Iterable[ox.Quad]) -> Iterator[ox.Triple]:
    """Restate records in PROV-O alone. Each is labelled with its short id, which names its class."""
    our_ontology, _ = read_bundled(resources.ONTOLOGY)
    prov_classes = _prov_terms_above(our_hierarchy())
    prov_properties = _prov_terms_above(hierarchy(our_ontology, RDFS + "subPropertyOf"))
    record = None
    said_of_record: set[ox.Triple] = set()
    for quad in quads:
        if quad.subject != record:
            record = quad.subject
            said_of_record = set()
            yield ox.Triple(record, _LABEL, ox.Literal(Iri(turtle.value_of(record)).short))
        for triple in _in_prov_terms(quad, classes=prov_classes, properties=prov_properties):
            if triple not in said_of_record:
                said_of_record.add(triple)
                yield triple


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

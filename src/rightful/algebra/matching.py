"""`entity-iri.match` on one version of a load: from a row's value to the things that have it, and back."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal, InvalidOperation

import pyoxigraph as ox

from rightful.algebra.purposes.model import Purpose
from rightful.algebra.purposes.prefixes import iri_of
from rightful.algebra.registry import MAX_IDENTIFIER
from rightful.core.vocabulary import XSD
from rightful.graph.turtle import term_of
from rightful.ledger.loads.knowledge import Knowledge, LoadedGraph

_INTEGER = re.compile(r"0|-?[1-9][0-9]*")


def matched_properties(purpose: Purpose) -> list[str]:
    """List the properties by which a purpose matches, as N-Triples spells them."""
    if purpose.entity_iri is None:
        return []
    return [f"<{iri_of(purpose, text)}>" for text in purpose.entity_iri.match]


def iris_with(graph: LoadedGraph, value: str, *, properties: Iterable[str]) -> Iterator[str]:
    """Yield the IRIs that have a value under one of some properties."""
    terms = [str(ox.Literal(value))]
    if _INTEGER.fullmatch(value):
        terms.append(f'"{value}"^^<{XSD}integer>')
    for property_ in properties:
        triples = [triple for term in terms for triple in graph.pointing_to(term, property_)]
        for subject, _, term in triples:
            if subject.startswith("<") and _spelling_of(term) == value:
                yield subject[1:-1]


def values_of(graph: LoadedGraph, iri: str, *, properties: Iterable[str]) -> Iterator[str]:
    """Yield the values that an IRI has under some properties, as a row would give them."""
    for property_ in properties:
        for _, _, term in graph.about(f"<{iri}>", property_):
            if value := _spelling_of(term):
                yield value


def every_version(knowledge: Knowledge) -> list[LoadedGraph]:
    """List the versions of the loads, even those that were replaced or retracted."""
    versions: list[LoadedGraph] = []
    for latest in (*knowledge.in_force, *knowledge.retracted):
        versions += [latest, *latest.earlier_versions()]
    return versions


def _spelling_of(term: str) -> str | None:
    """Return the value by which a row would name a loaded term: its text, or the digits of a whole number."""
    literal = term_of(term)
    if not isinstance(literal, ox.Literal) or literal.language:
        return None
    if literal.datatype.value == f"{XSD}string":
        return literal.value
    with suppress(InvalidOperation):
        number = Decimal(literal.value)
        if number.is_finite() and number.adjusted() < MAX_IDENTIFIER and number == int(number):
            return str(int(number))
    return None

"""Finding contradictions in our ontology, a user's statements and a store's records, taken together.

owlrl is slow, so it gets one stand-in for each profile (see `profiles.py`) wherever that finds the same. It gets every
triple, up to a limit, only if the inferred triples are wanted or an axiom rules profiles out.
"""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput
from rightful.graph.reasoning.causes import explain
from rightful.graph.reasoning.closure import Closure, Contradictions
from rightful.graph.reasoning.data import Data
from rightful.graph.reasoning.datatypes import RangeCheck
from rightful.graph.reasoning.inconsistencies import Inconsistency, Reasoned
from rightful.graph.reasoning.profiles import BUILT_IN, Profiles, is_datatype_range
from rightful.graph.shacl.shapes import Statement, Statements, read_bundled


class _Findings(NamedTuple):
    """What either way of reasoning gives."""

    contradictions: Contradictions
    out_of_range: list[Inconsistency]
    inferred: list[ox.Triple]


def reason(
    given: list[ox.Quad], stored: Callable[[], Iterable[ox.Quad]], *, infer: bool, most: int
) -> tuple[Reasoned, list[ox.Triple]]:
    """Look for contradictions, and return them with the triples that were inferred.

    Args:
        given: The user's statements, which may be data or axioms.
        stored: Reads the store's statements, whose loads may hold axioms too. It may be called several times.
        infer: Whether the inferred triples are wanted.
        most: How many triples owlrl may be given at once.

    Raises:
        BadInput: A statement has a triple as its value, or owlrl would need more than `most` triples.
    """
    ontology, _ = read_bundled(resources.ONTOLOGY)
    data = Data(ontology, given=given, stored=stored)
    findings = None
    if not infer:
        findings = _on_profiles(data)
    if findings is None:
        findings = _on_every_triple(data, most)

    inconsistencies: list[Inconsistency] = []
    if findings.contradictions.clashes:
        inconsistencies += explain(findings.contradictions.clashes, axioms=data.axioms(), statements=data)
    for error in findings.contradictions.others:
        inconsistencies.append(Inconsistency(f"{error}."))
    inconsistencies += findings.out_of_range
    for triple in sorted(map(str, data.ill_formed)):
        inconsistencies.append(Inconsistency(f"This value is not one of its datatype: {triple}"))

    inferred = _about_the_data(findings.inferred, ontology)
    reasoned = Reasoned(
        consistent=not inconsistencies,
        triples=data.size,
        inferred=len(inferred) if infer else None,
        inconsistencies=tuple(inconsistencies),
    )
    return reasoned, inferred


def _on_profiles(data: Data) -> _Findings | None:
    """Reason on one stand-in for each profile. Return None if an axiom rules that out.

    A store's own axioms are known only once it has been read, so a store that has any is read again.
    """
    while data.complex_axiom is None:
        axioms = data.axioms()
        ranges = RangeCheck(axioms)
        profiles = Profiles(axioms, ranges.passing(data))
        if data.complex_axiom is None and data.axioms() == axioms:
            return _Findings(profiles.contradictions(), out_of_range=ranges.inconsistencies(), inferred=[])
    return None


def _on_every_triple(data: Data, most: int) -> _Findings:
    """Have owlrl work out all that follows."""
    limit = len(data.our_individuals) + most
    statements = list(islice(data, limit + 1))
    if len(statements) > limit:
        raise _too_large(most, data.complex_axiom)
    axioms = data.axioms()
    closure = Closure(statement for statement in (*axioms, *statements) if not is_datatype_range(statement))
    inferred = closure.inferred()

    ranges = RangeCheck(axioms)
    for statement in statements:
        ranges.check(statement)
    for triple in inferred:
        ranges.check((triple.subject, triple.predicate.value, triple.object))
    return _Findings(closure.contradictions(), out_of_range=ranges.inconsistencies(), inferred=inferred)


def _about_the_data(triples: list[ox.Triple], ontology: Statements) -> list[ox.Triple]:
    """Leave out what is inferred about the ontology's own terms, and about those of RDF and OWL."""
    our_terms = {subject for subject, _, _ in ontology}
    kept = []
    for triple in triples:
        subject = triple.subject
        is_built_in = isinstance(subject, ox.NamedNode) and subject.value.startswith(BUILT_IN)
        if subject not in our_terms and not is_built_in:
            kept.append(triple)
    return kept


def _too_large(most: int, complex_axiom: Statement | None) -> BadInput:
    if complex_axiom is None:
        why = "To write what follows"
    else:
        subject, predicate, value = complex_axiom
        why = f"Because of {subject} <{predicate}> {value}"
    message = (
        f"{why}, owlrl must take every triple at once, and there are more than {most:,}. Select a slice with"
        " --subject, --since, --until, --cone or --limit, or raise --max-triples and wait."
    )
    return BadInput("too-large", message, most=most)

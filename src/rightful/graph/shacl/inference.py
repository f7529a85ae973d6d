"""RDFS and OWL 2 RL inference before validation, by owlrl. A contradiction is a finding."""

from collections.abc import Iterable, Iterator
from typing import Any

import owlrl
import pyoxigraph as ox
import rdflib
from pyshacl.inference import CustomRDFSOWLRLSemantics, CustomRDFSSemantics

from rightful.core.errors import BadInput
from rightful.core.vocabulary import BASE, OWL
from rightful.graph.rdflib_terms import from_rdflib
from rightful.graph.reasoning.closure import Closure
from rightful.graph.reasoning.datatypes import RangeCheck, is_ill_formed
from rightful.graph.reasoning.profiles import is_datatype_range, is_simple_axiom
from rightful.graph.reference import to_rdflib
from rightful.graph.shacl.findings import Violation, text_of
from rightful.graph.shacl.preparation import Inference
from rightful.graph.shacl.shapes import SUBCLASS_OF, TYPE, Statements, Term

CONSISTENT = BASE + "shapes/core#data-is-consistent"
_THING = ox.NamedNode(OWL + "Thing")
_ABOVE_THING = ox.NamedNode("urn:x-rightful:above-thing")
_WHOLE_GRAPH = "_:data"
_RDFS_IN_OWL = CustomRDFSOWLRLSemantics.full_binding_triples
"""The axioms that join the two, such as that every rdfs:Resource is an owl:Thing."""


def infer(quads: list[ox.Quad], inference: Inference) -> tuple[list[ox.Quad], list[Violation]]:
    """Return the statements with all that follows from them, and a finding for each contradiction."""
    findings = []
    for quad in quads:
        if isinstance(quad.object, ox.Triple):
            message = f"{quad.subject} has a triple as a value, which owlrl cannot take. Leave out --inference."
            raise BadInput("bad-rdf", message)
        if is_ill_formed(quad.object):
            message = f"This is not a value of {quad.object.datatype}. Correct it."  # type: ignore[union-attr]
            findings.append(_finding(text_of(quad.subject), message, path=quad.predicate.value, value=quad.object))
    stated = Statements.of(quad for quad in quads if not is_ill_formed(quad.object))

    inferred: list[ox.Quad] = []
    if inference in ("rdfs", "both"):
        inferred += _rdfs_consequences(stated)
    if inference == "both":
        inferred += [ox.Quad(*map(ox.NamedNode, binding)) for binding in _RDFS_IN_OWL]
    if inference in ("owlrl", "both"):
        # owlrl gets ranges of datatypes wrong, so `RangeCheck` has them.
        known = [statement for statement in (*stated, *Statements.of(inferred)) if not is_datatype_range(statement)]
        closure = Closure([*known, (_THING, SUBCLASS_OF, _ABOVE_THING)])
        inferred += _with_things(closure.inferred())
        findings += _contradictions(closure)
    findings += _out_of_range(stated, inferred)
    return [*quads, *inferred], findings


def added_to(graph: rdflib.Graph, before: set[Any]) -> Iterator[ox.Quad]:
    """Yield the statements that a graph has gained, except those that RDF cannot hold, as about a literal."""
    for triple in graph:
        subject, predicate, value = triple
        if triple not in before and not isinstance(subject, rdflib.Literal) and isinstance(predicate, rdflib.URIRef):
            yield ox.Quad(from_rdflib(subject), from_rdflib(predicate), from_rdflib(value))


def _rdfs_consequences(stated: Statements) -> list[ox.Quad]:
    """Apply the rules of RDFS as pyshacl does, which leaves out those that make other spellings of literals."""
    graph = to_rdflib(stated.triples())
    before = set(graph)
    owlrl.DeductiveClosure(CustomRDFSSemantics, improved_datatypes=False).expand(graph)
    return list(added_to(graph, before))


def _with_things(inferred: Iterable[ox.Triple]) -> Iterator[ox.Quad]:
    """Put back what is an owl:Thing. `Closure` leaves that out as obvious, but a shape may target the class."""
    for triple in inferred:
        if _ABOVE_THING not in (triple.subject, triple.object):
            yield ox.Quad(triple.subject, triple.predicate, triple.object)
        elif triple.predicate.value == TYPE:
            yield ox.Quad(triple.subject, triple.predicate, _THING)


def _contradictions(closure: Closure) -> Iterator[Violation]:
    clashes, others = closure.contradictions()
    for individual, pairs in clashes.items():
        for first, second in pairs:
            message = f"It is in both {first} and {second}, which are disjoint. Correct the data or the ontology."
            yield _finding(text_of(individual), message)
    for sentence in others:
        yield _finding(_WHOLE_GRAPH, f"{sentence}. Correct the data or the ontology.")


def _out_of_range(stated: Statements, inferred: list[ox.Quad]) -> Iterator[Violation]:
    ranges = RangeCheck([statement for statement in stated if is_simple_axiom(statement)])
    for statement in (*stated, *Statements.of(inferred)):
        ranges.check(statement)
    for inconsistency in ranges.inconsistencies():
        step = inconsistency.causes[0].steps[0]
        yield _finding(step.subject, inconsistency.message, path=step.predicate)


def _finding(focus: str, message: str, *, path: str | None = None, value: Term = None) -> Violation:
    shown = None if value is None else text_of(value)
    return Violation(focus=focus, shape=CONSISTENT, path=path, value=shown, message=message)

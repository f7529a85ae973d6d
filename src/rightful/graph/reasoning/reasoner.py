"""Finding contradictions in our ontology, a user's statements and a store's records, taken together.

owlrl is slow, so it gets one stand-in for each profile (see `profiles.py`) wherever that finds the same. It gets every
triple, up to a limit, only if the inferred triples are wanted or an axiom rules profiles out.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput
from rightful.core.vocabulary import OWL
from rightful.graph.reasoning.causes import explain
from rightful.graph.reasoning.closure import Closure, is_ill_formed
from rightful.graph.reasoning.inconsistencies import Inconsistency, Reasoned
from rightful.graph.reasoning.profiles import BUILT_IN, Profiles, allows_profiles, is_simple_axiom
from rightful.graph.shacl.shapes import TYPE, Statement, Statements, read_bundled


def reason(
    given: list[ox.Quad], stored: Callable[[], Iterable[ox.Quad]], *, infer: bool, most: int
) -> tuple[Reasoned, list[ox.Triple]]:
    """Look for contradictions, and return them with the triples that were inferred.

    Args:
        given: The user's statements, which may be data or axioms.
        stored: Reads the store's statements, which hold no axioms. It may be called twice.
        infer: Whether the inferred triples are wanted.
        most: How many triples owlrl may be given at once.

    Raises:
        BadInput: A statement has a triple as its value, or owlrl would need more than `most` triples.
    """
    _refuse_triple_terms(given)
    ill_formed = {quad for quad in given if is_ill_formed(quad.object)}
    users = Statements.of(quad for quad in given if quad not in ill_formed)
    ontology, _ = read_bundled(resources.ONTOLOGY)
    our_individuals = _individuals_of(ontology)
    axioms = [statement for statement in (*ontology, *users) if is_simple_axiom(statement)]
    complex_axiom = next((statement for statement in users if not allows_profiles(statement)), None)

    def read_statements() -> Iterator[Statement]:
        yield from our_individuals
        yield from users
        for quad in stored():
            yield quad.subject, quad.predicate.value, quad.object

    inferred: list[ox.Triple] = []
    if infer or complex_axiom:
        limit = len(our_individuals) + most
        statements = list(islice(read_statements(), limit + 1))
        if len(statements) > limit:
            raise _too_large(most, complex_axiom)
        closure = Closure([*axioms, *statements])
        contradictions = closure.contradictions()
        inferred = _about_the_data(closure.inferred(), ontology)
        statements_read = len(statements)
    else:
        profiles = Profiles(axioms, read_statements())
        contradictions = profiles.contradictions()
        statements_read = profiles.statements_read

    inconsistencies: list[Inconsistency] = []
    if contradictions.clashes:
        inconsistencies += explain(contradictions.clashes, axioms=[*ontology, *users], statements=read_statements())
    for error in contradictions.others:
        inconsistencies.append(Inconsistency(f"{error}."))
    for triple in sorted(str(quad.triple) for quad in ill_formed):
        inconsistencies.append(Inconsistency(f"This value is not one of its datatype: {triple}"))

    reasoned = Reasoned(
        consistent=not inconsistencies,
        triples=statements_read - len(our_individuals) + len(ill_formed),
        inferred=len(inferred) if infer else None,
        inconsistencies=tuple(inconsistencies),
    )
    return reasoned, inferred


def _refuse_triple_terms(quads: list[ox.Quad]) -> None:
    for quad in quads:
        if isinstance(quad.object, ox.Triple):
            raise BadInput("bad-rdf", f"{quad.subject} has a triple as a value, to which OWL 2 gives no meaning.")


def _individuals_of(ontology: Statements) -> list[Statement]:
    """Find the statements that give the class of an individual which the ontology itself names."""
    statements = []
    for subject, predicate, value in ontology:
        if predicate == TYPE and not value.value.startswith(OWL):
            statements.append((subject, predicate, value))
    return statements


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

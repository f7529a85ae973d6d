"""Why an individual or a value is in a class: a shortest chain from an asserted triple through axioms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import pyoxigraph as ox

from rightful.core.vocabulary import OWL
from rightful.graph.reasoning.closure import Clashes
from rightful.graph.reasoning.inconsistencies import Cause, Inconsistency, ReasoningStep
from rightful.graph.reasoning.profiles import DOMAIN, EQUIVALENT_PROPERTY, INVERSE_OF, RANGE, SUBPROPERTY_OF, Fact, Role
from rightful.graph.shacl.shapes import SUBCLASS_OF, TYPE, Statement, Term

# An axiom `A predicate B` leads from one role with A to one with B. The subject of A is a member of A's domain B.
_ROLE_CHANGES: dict[str, list[tuple[Role, Role]]] = {
    SUBCLASS_OF: [("member", "member")],
    OWL + "equivalentClass": [("member", "member")],
    DOMAIN: [("subject", "member")],
    RANGE: [("object", "member")],
    SUBPROPERTY_OF: [("subject", "subject"), ("object", "object")],
    EQUIVALENT_PROPERTY: [("subject", "subject"), ("object", "object")],
    INVERSE_OF: [("subject", "object"), ("object", "subject")],
}
# These also lead from B to A.
_SYMMETRIC = {OWL + "equivalentClass", EQUIVALENT_PROPERTY, INVERSE_OF}

_Chains: TypeAlias = dict[Fact, tuple[ReasoningStep, ...]]
"""The facts that are known of one individual, each with the steps that lead to it."""
_Consequences: TypeAlias = dict[Fact, list[tuple[Fact, ReasoningStep]]]
"""For a fact, those that follow from it by one axiom, each with that axiom."""


def explain(clashes: Clashes, *, axioms: list[Statement], statements: Iterable[Statement]) -> Iterator[Inconsistency]:
    """Yield an inconsistency, with its causes, for each pair of disjoint classes of each individual."""
    consequences = _consequences(axioms)
    asserted = _asserted_facts(clashes, statements)
    for individual in sorted(clashes, key=str):
        chains = _follow(asserted[individual], consequences)
        name = text_of(individual)
        for pair in sorted(clashes[individual]):
            causes = [Cause(type=class_iri, steps=chains.get(("member", class_iri), ())) for class_iri in pair]
            message = f"{name} is in both {pair[0]} and {pair[1]}, which are disjoint."
            yield Inconsistency(message=message, individual=name, causes=tuple(causes))


def classes_of_values(axioms: list[Statement]) -> dict[str, list[Cause]]:
    """Find, for each property, the classes and datatypes that its values are in, with the axioms that say so."""
    consequences = _consequences(axioms)
    causes: dict[str, list[Cause]] = {}
    for start in consequences:
        role, property_iri = start
        if role == "object":
            chains = _follow({start: ()}, consequences)
            causes[property_iri] = [Cause(term, steps) for (end, term), steps in chains.items() if end == "member"]
    return causes


def _consequences(axioms: list[Statement]) -> _Consequences:
    consequences: _Consequences = defaultdict(list)
    for axiom in axioms:
        left, predicate, right = axiom
        for role_before, role_after in _ROLE_CHANGES.get(predicate, ()):
            consequences[role_before, left.value].append(((role_after, right.value), step_of(axiom)))
            if predicate in _SYMMETRIC:
                consequences[role_before, right.value].append(((role_after, left.value), step_of(axiom)))
    return consequences


def _asserted_facts(individuals: Iterable[Term], statements: Iterable[Statement]) -> dict[Term, _Chains]:
    """Find what is asserted of each individual, with the first statement that asserts it."""
    asserted: dict[Term, _Chains] = {individual: {} for individual in individuals}
    for statement in statements:
        subject, predicate, value = statement
        if subject in asserted:
            fact: Fact = ("member", value.value) if predicate == TYPE else ("subject", predicate)
            asserted[subject].setdefault(fact, (step_of(statement),))
        if value in asserted:
            asserted[value].setdefault(("object", predicate), (step_of(statement),))
    return asserted


def _follow(asserted: _Chains, consequences: _Consequences) -> _Chains:
    """Add every fact that follows. The search is breadth first, so each chain is a shortest one."""
    chains = dict(asserted)
    queue = list(chains)
    for fact in queue:
        for consequence, axiom in consequences.get(fact, ()):
            if consequence not in chains:
                chains[consequence] = (*chains[fact], axiom)
                queue.append(consequence)
    return chains


def step_of(statement: Statement) -> ReasoningStep:
    """Restate a triple or an axiom as one step of a cause."""
    subject, predicate, value = statement
    return ReasoningStep(subject=text_of(subject), predicate=predicate, object=text_of(value))


def text_of(term: Term) -> str:
    """Write an IRI in full, and a blank node or a literal as N-Triples does."""
    if isinstance(term, ox.NamedNode):
        return term.value
    return str(term)

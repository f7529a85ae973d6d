"""Reasoning on a large graph through a small one.

An individual's profile is the classes and properties that it is stated with. While the axioms are only subclasses,
subproperties, equivalences, inverses, domains, ranges and disjointness, its classes follow from its profile alone.
owlrl then needs only one stand-in for each profile, and any store has a few hundred of those.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, TypeAlias

import pyoxigraph as ox

from rightful.core.vocabulary import OWL, RDF, RDFS, XSD
from rightful.graph.reasoning.closure import Clashes, Closure, Contradictions
from rightful.graph.shacl.shapes import FIRST, REST, SUBCLASS_OF, TYPE, Statement, Statements, Term

DOMAIN = RDFS + "domain"
RANGE = RDFS + "range"
SUBPROPERTY_OF = RDFS + "subPropertyOf"
EQUIVALENT_PROPERTY = OWL + "equivalentProperty"
INVERSE_OF = OWL + "inverseOf"
BUILT_IN = (RDF, RDFS, OWL, XSD)
"""The namespaces whose terms have a meaning of their own to a reasoner."""

_THING = OWL + "Thing"
_DISJOINT_GROUP = ox.NamedNode(OWL + "AllDisjointClasses")
_MEMBERS = OWL + "members"
_TWO_WAY_LINKS = {EQUIVALENT_PROPERTY, INVERSE_OF}
_LINKS = {SUBCLASS_OF, SUBPROPERTY_OF, DOMAIN, RANGE, OWL + "disjointWith", OWL + "equivalentClass", *_TWO_WAY_LINKS}
_GROUP_PARTS = {_MEMBERS, FIRST, REST}
_DATATYPES_OUTSIDE_XSD = {RDFS + "Literal", RDF + "PlainLiteral", RDF + "langString", RDF + "XMLLiteral"}
_ANNOTATIONS = {
    *(RDFS + name for name in ("label", "comment", "seeAlso", "isDefinedBy")),
    *(OWL + name for name in ("imports", "versionIRI", "priorVersion", "versionInfo", "deprecated")),
}
_DECLARED_KINDS = {
    *(OWL + name for name in ("Class", "ObjectProperty", "DatatypeProperty", "AnnotationProperty", "Ontology")),
    OWL + "NamedIndividual",
    _THING,
    RDFS + "Class",
    RDF + "Property",
}

Role: TypeAlias = Literal["member", "subject", "object"]
Fact: TypeAlias = tuple[Role, str]
"""That an individual is a member of a class, or the subject or the object of a property."""
Profile: TypeAlias = frozenset[Fact]
_EMPTY: Profile = frozenset()


def is_simple_axiom(statement: Statement) -> bool:
    """Say whether a statement is an axiom of the kinds that profiles allow, or a part of one."""
    _, predicate, value = statement
    return predicate in _LINKS or predicate in _GROUP_PARTS or value == _DISJOINT_GROUP


def is_datatype_range(statement: Statement) -> bool:
    """Say whether a statement gives a datatype as the range of a property. `datatypes.py` checks those."""
    _, predicate, value = statement
    if predicate != RANGE or not isinstance(value, ox.NamedNode):
        return False
    return value.value.startswith(XSD) or value.value in _DATATYPES_OUTSIDE_XSD


def allows_profiles(statement: Statement) -> bool:
    """Say whether, with this statement, each individual's classes still follow from its profile."""
    subject, predicate, value = statement
    if predicate in _LINKS:
        if subject.value.startswith(BUILT_IN):
            return False
        return value.value == _THING or is_datatype_range(statement) or not value.value.startswith(BUILT_IN)
    if predicate in _GROUP_PARTS:
        return bool(subject.value != _THING)
    if predicate == TYPE:
        return value.value in _DECLARED_KINDS or value == _DISJOINT_GROUP or not value.value.startswith(BUILT_IN)
    return predicate in _ANNOTATIONS or not predicate.startswith(BUILT_IN)


class Profiles:
    """The profile of every individual of some statements, which are read once and not kept."""

    def __init__(self, axioms: list[Statement], statements: Iterable[Statement]) -> None:
        self._axioms = _without_other_lists([axiom for axiom in axioms if not is_datatype_range(axiom)])
        self._profile_of: dict[Term, Profile] = {}
        self._distinct: dict[Profile, Profile] = {}
        self._extended: dict[tuple[Profile, Fact], Profile] = {}

        # A property is part of a profile only if some axiom concludes something from it.
        tells_of_subject = _properties_that_tell(self._axioms, through=DOMAIN)
        tells_of_object = _properties_that_tell(self._axioms, through=RANGE)
        for subject, predicate, value in statements:
            if predicate == TYPE and not value.value.startswith(BUILT_IN):
                self._add(subject, ("member", value.value))
            if predicate in tells_of_subject:
                self._add(subject, ("subject", predicate))
            if predicate in tells_of_object:
                self._add(value, ("object", predicate))

    def _add(self, individual: Term, fact: Fact) -> None:
        profile = self._profile_of.get(individual, _EMPTY)
        extended = self._extended.get((profile, fact))
        if extended is None:
            extended = profile | {fact}
            # Individuals with equal profiles share one object, to save memory.
            extended = self._distinct.setdefault(extended, extended)
            self._extended[profile, fact] = extended
        self._profile_of[individual] = extended

    def contradictions(self) -> Contradictions:
        """Reason on a stand-in for each profile, and give its clashes to every individual of that profile."""
        stand_ins = {profile: ox.BlankNode() for profile in set(self._profile_of.values())}
        of_stand_ins = Closure([*self._axioms, *self._describe(stand_ins)]).contradictions()
        clashes: Clashes = {}
        for individual, profile in self._profile_of.items():
            if disjoint_pairs := of_stand_ins.clashes.get(stand_ins[profile]):
                clashes[individual] = disjoint_pairs
        return Contradictions(clashes=clashes, others=of_stand_ins.others)

    def _describe(self, stand_ins: dict[Profile, ox.BlankNode]) -> list[Statement]:
        """State each profile's facts of its stand-in."""
        terms_in_axioms: dict[str, Term] = {}
        for subject, _, value in self._axioms:
            terms_in_axioms[subject.value] = subject
            terms_in_axioms[value.value] = value
        # One partner serves for each end of each property. It gains no class that a real partner lacks.
        partners: dict[Fact, ox.BlankNode] = defaultdict(ox.BlankNode)
        statements: list[Statement] = []
        for profile, stand_in in stand_ins.items():
            for role, term in profile:
                if role == "subject":
                    statements.append((stand_in, term, partners[role, term]))
                elif role == "object":
                    statements.append((partners[role, term], term, stand_in))
                elif term in terms_in_axioms:
                    statements.append((stand_in, TYPE, terms_in_axioms[term]))
        return statements


def _properties_that_tell(axioms: list[Statement], *, through: str) -> set[str]:
    """Find the properties that have a domain, or else a range, or that imply another property which may."""
    properties = set()
    for left, predicate, right in axioms:
        if predicate in (through, SUBPROPERTY_OF):
            properties.add(left.value)
        elif predicate in _TWO_WAY_LINKS:
            properties |= {left.value, right.value}
    return properties


def _without_other_lists(axioms: list[Statement]) -> list[Statement]:
    """Leave out each RDF list that is not the members of a disjointness. It is data, and may be long."""
    graph = Statements(axioms)
    cells = {head for _, head in graph.pairs(_MEMBERS)}
    unread = list(cells)
    while unread:
        following = set(graph.values(unread.pop(), REST)) - cells
        cells |= following
        unread += following
    return [axiom for axiom in axioms if axiom[1] not in (FIRST, REST) or axiom[0] in cells]

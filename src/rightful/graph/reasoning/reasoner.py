"""Finding contradictions with owlrl, and the asserted statements and axioms behind each.

While the axioms are only subclasses, subproperties, domains, ranges and disjointness, no individual's classes depend
on another's: they follow from its profile, the classes and properties that it is stated with. owlrl then gets one
stand-in for each profile, of which any store has a few hundred. With any other axiom, it gets everything.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeAlias

import pyoxigraph as ox

from rightful.core import resources
from rightful.core.errors import BadInput
from rightful.core.vocabulary import XSD
from rightful.graph.reasoning.closure import Closure, is_ill_formed
from rightful.graph.reasoning.inconsistencies import Cause, Inconsistency, Reasoned, Step
from rightful.graph.shacl.shapes import FIRST, OWL, RDF, RDFS, REST, SUBCLASS_OF, TYPE, Statement, Statements, bundled

_DOMAIN, _RANGE, _SUBPROPERTY_OF = RDFS + "domain", RDFS + "range", RDFS + "subPropertyOf"
_BUILT_IN = (RDF, RDFS, OWL, XSD)
_LINKS = {SUBCLASS_OF, _SUBPROPERTY_OF, _DOMAIN, _RANGE, OWL + "disjointWith", OWL + "equivalentClass"}
_AXIOMS = _LINKS | {OWL + "members", FIRST, REST}
_NOTES = {RDFS + name for name in ("label", "comment", "seeAlso", "isDefinedBy")}
_NOTES |= {OWL + name for name in ("imports", "versionIRI", "versionInfo", "deprecated")}
_KINDS = {OWL + name for name in ("Class", "ObjectProperty", "DatatypeProperty", "AnnotationProperty", "Ontology")}
_KINDS |= {OWL + "NamedIndividual", OWL + "Thing", RDFS + "Class", RDF + "Property"}
_GROUP = ox.NamedNode(OWL + "AllDisjointClasses")
_DISJOINT = re.compile(r"Disjoint classes (\S+) and (\S+) have a common individual (.*)", re.DOTALL)

Fact: TypeAlias = tuple[str, str]
"""That an individual is `a` member of a class, or the `subject` or the `object` of a property."""

# Each axiom, with the facts that it leads from and to. A symmetric one is also read from right to left.
_SAME_SIDE = [("subject", "subject"), ("object", "object")]
_RULES = {
    SUBCLASS_OF: [("a", "a")],
    OWL + "equivalentClass": [("a", "a")],
    _DOMAIN: [("subject", "a")],
    _RANGE: [("object", "a")],
    _SUBPROPERTY_OF: _SAME_SIDE,
    OWL + "equivalentProperty": _SAME_SIDE,
    OWL + "inverseOf": [("subject", "object"), ("object", "subject")],
}
_SYMMETRIC = {OWL + "equivalentClass", OWL + "equivalentProperty", OWL + "inverseOf"}


def reason(
    given: list[ox.Quad], stored: Callable[[], Iterable[ox.Quad]], *, infer: bool, most: int
) -> tuple[Reasoned, list[ox.Triple]]:
    """Reason on our ontology, a user's statements and a store's, which hold no axioms. owlrl gets `most` at most."""
    for quad in given:
        if isinstance(quad.object, ox.Triple):
            raise BadInput("bad-rdf", f"{quad.subject} has a triple as a value, to which OWL 2 gives no meaning.")
    ill_formed = {quad for quad in given if is_ill_formed(quad.object)}
    ours, theirs = bundled(resources.ONTOLOGY)[0], Statements.of(quad for quad in given if quad not in ill_formed)
    axioms = [each for each in (*ours, *theirs) if each[1] in _AXIOMS or each[2] == _GROUP]
    beyond = next((each for each in theirs if not _is_plain(*each)), None)

    def statements() -> Iterator[Statement]:
        yield from (each for each in ours if each[1] == TYPE and not each[2].value.startswith(OWL))
        yield from theirs
        yield from ((quad.subject, quad.predicate.value, quad.object) for quad in stored())

    inferred: list[ox.Triple] = []
    own = sum(each[1] == TYPE and not each[2].value.startswith(OWL) for each in ours)
    if infer or beyond:
        data = list(islice(statements(), own + most + 1))
        if (count := len(data)) > own + most:
            why = "To write what follows" if not beyond else f"Because of {beyond[0]} <{beyond[1]}> {beyond[2]}"
            message = (
                f"{why}, owlrl must take every triple at once, and there are more than {most:,}. Select a slice with"
                " --subject, --since, --until, --cone or --limit, or raise --max-triples and wait."
            )
            raise BadInput("too-large", message, most=most)
        closure = Closure([*axioms, *data])
        clashes, others = _errors(closure)
        known = {subject for subject, _, _ in ours}
        inferred = [
            each
            for each in closure.inferred()
            if each.subject not in known and not str(each.subject).startswith(_BUILT_IN, 1)
        ]
    else:
        count, clashes, others = _by_profile(axioms, statements())
    found = list(_explained(clashes, [*ours, *theirs], statements())) if clashes else []
    found += [Inconsistency(f"{error}.") for error in others]
    for triple in sorted(str(quad.triple) for quad in ill_formed):
        found.append(Inconsistency(f"This value is not one of its datatype: {triple}"))
    return Reasoned(not found, count - own + len(ill_formed), len(inferred) if infer else None, tuple(found)), inferred


def _is_plain(subject: Any, name: str, value: Any) -> bool:
    """Whether a statement leaves each individual's classes to its profile."""
    if name in _AXIOMS:
        ends = (subject.value, value.value) if name in _LINKS else ()
        return (
            not any(end.startswith(_BUILT_IN) and end != OWL + "Thing" for end in ends)
            and subject.value != OWL + "Thing"
        )
    if name == TYPE:
        return value.value in _KINDS or value == _GROUP or not value.value.startswith(_BUILT_IN)
    return name in _NOTES or not name.startswith(_BUILT_IN)


Clashes: TypeAlias = dict[Any, set[tuple[str, ...]]]
"""Individuals, with the pairs of disjoint classes that each is in."""


def _errors(closure: Closure) -> tuple[Clashes, list[str]]:
    clashes: Clashes = defaultdict(set)
    others = []
    for error in closure.errors:
        if match := _DISJOINT.fullmatch(error):
            clashes[closure.term(match[3])].add(tuple(sorted([match[1], match[2]])))
        else:
            others.append(error)
    return clashes, others


def _by_profile(axioms: list[Statement], statements: Iterable[Statement]) -> tuple[int, Clashes, list[str]]:
    outward = {subject.value for subject, name, _ in axioms if name in (_DOMAIN, _SUBPROPERTY_OF)}
    inward = {subject.value for subject, name, _ in axioms if name in (_RANGE, _SUBPROPERTY_OF)}
    profiles: dict[Any, frozenset[Fact]] = {}
    shared: dict[frozenset[Fact], frozenset[Fact]] = {}

    def note(individual: Any, fact: Fact) -> None:
        profile = profiles.get(individual, frozenset())
        if fact not in profile:
            profile |= {fact}
            profiles[individual] = shared.setdefault(profile, profile)

    count = 0
    for subject, name, value in statements:
        count += 1
        if name == TYPE and not value.value.startswith(_BUILT_IN):
            note(subject, ("a", value.value))
        if name in outward:
            note(subject, ("subject", name))
        if name in inward:
            note(value, ("object", name))

    classes = {term.value: term for subject, _, value in axioms for term in (subject, value)}
    stand_ins = {profile: ox.BlankNode() for profile in set(profiles.values())}
    # One partner for each end of each property: it gains no class that a real partner lacks.
    partners: dict[Fact, ox.BlankNode] = defaultdict(ox.BlankNode)
    small = list(axioms)
    for profile, node in stand_ins.items():
        for side, name in profile:
            if side == "subject":
                small.append((node, name, partners[side, name]))
            elif side == "object":
                small.append((partners[side, name], name, node))
            elif name in classes:
                small.append((node, TYPE, classes[name]))
    clashes, others = _errors(Closure(small))
    bad = {profile: clashes[node] for profile, node in stand_ins.items() if node in clashes}
    return count, {individual: bad[profile] for individual, profile in profiles.items() if profile in bad}, others


def _step(statement: Statement) -> Step:
    subject, name, value = statement
    return Step(_text(subject), name, _text(value))


def _text(term: Any) -> str:
    return term.value if isinstance(term, ox.NamedNode) else str(term)


def _explained(clashes: Clashes, axioms: list[Statement], statements: Iterable[Statement]) -> Iterator[Inconsistency]:
    """For each class of a clash, a shortest chain from an asserted statement through axioms."""
    leads: dict[Fact, list[tuple[Fact, Step]]] = defaultdict(list)
    for axiom in axioms:
        left, name, right = axiom
        for before, after in _RULES.get(name, ()):
            leads[before, left.value].append(((after, right.value), _step(axiom)))
            if name in _SYMMETRIC:
                leads[before, right.value].append(((after, left.value), _step(axiom)))
    asserted: dict[Any, dict[Fact, tuple[Step, ...]]] = {individual: {} for individual in clashes}
    for statement in statements:
        subject, name, value = statement
        if subject in asserted:
            asserted[subject].setdefault(("a", value.value) if name == TYPE else ("subject", name), (_step(statement),))
        if value in asserted:
            asserted[value].setdefault(("object", name), (_step(statement),))
    for individual in sorted(clashes, key=str):
        chains = asserted[individual]
        pending = list(chains)
        for fact in pending:
            for following, step in leads.get(fact, ()):
                if following not in chains:
                    chains[following] = (*chains[fact], step)
                    pending.append(following)
        for pair in sorted(clashes[individual]):
            message = f"{_text(individual)} is in both {pair[0]} and {pair[1]}, which are disjoint."
            yield Inconsistency(
                message, _text(individual), tuple(Cause(kind, chains.get(("a", kind), ())) for kind in pair)
            )

"""Which definitions mean the same in two versions of a purpose."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from rightful.algebra.purposes.model import EventType, Purpose
from rightful.graph.sparql.rules import Rule, variable_name
from rightful.ledger.declarations.table import Declaration
from rightful.ledger.declarations.trees import tree_of


class Unchanged(NamedTuple):
    """The names of the definitions that are the same, together with all that they read."""

    evidence: frozenset[str]
    claims: frozenset[str]


def unchanged(source: Purpose, target: Purpose) -> Unchanged:
    """Find the types of evidence and the claims of `source` that `target` defines in the same way."""
    evidence = set()
    for name, evidence_type in target.evidence.items():
        has_same_events = all(_extends(target.events[event], source.events.get(event)) for event in evidence_type.of)
        if has_same_events and _is_same(evidence_type, source.evidence.get(name)):
            evidence.add(name)
    claims = {name for name, claim in target.claims.items() if _is_same(claim, source.claims.get(name))}

    # A definition that reads a changed one has changed too, and so on.
    while True:
        changed = _changed_variables(source, target, same_claims=claims)
        kept_evidence = {name for name in evidence if not _reads(_rules_of_evidence(target, name), changed)}
        kept_claims = set()
        for name in claims:
            if kept_evidence.issuperset(target.claims[name].of) and not _reads(_rules_of_claim(target, name), changed):
                kept_claims.add(name)
        if kept_evidence == evidence and kept_claims == claims:
            return Unchanged(evidence=frozenset(evidence), claims=frozenset(claims))
        evidence = kept_evidence
        claims = kept_claims


def _is_same(one: Declaration, other: Declaration | None) -> bool:
    return other is not None and tree_of(one) == tree_of(other)


def _extends(target: EventType, source: EventType | None) -> bool:
    """Say whether a type of event is read in the same way, apart from fields that were added."""
    if source is None:
        return False
    shared_fields = {name: field for name, field in target.fields.items() if name in source.fields}
    return _is_same(replace(target, fields=shared_fields), source)


def _changed_variables(source: Purpose, target: Purpose, *, same_claims: set[str]) -> set[str]:
    """Name the variables and the prefixes that stand for something else in `target`. A prefix ends with a colon."""
    changed = {f"{name}:" for name, namespace in target.namespaces.items() if source.namespaces.get(name) != namespace}
    names = []
    for name, claim in target.claims.items():
        if name not in same_claims:
            names += [name, f"{name}_confidence", *[f"{name}_{argument}" for argument in claim.arguments]]
    for name, event in target.events.items():
        earlier_fields = source.events[name].fields if name in source.events else {}
        for field_name, field in event.fields.items():
            if not _is_same(field, earlier_fields.get(field_name)):
                names += [field_name, f"previous_{field_name}"]
    changed.update(map(variable_name, names))
    for name, lookup in target.lookups.items():
        if not _is_same(lookup, source.lookups.get(name)) or _reads([lookup.pattern], changed):
            changed.add(variable_name(name))
    return changed


def _reads(rules: Iterable[Rule], changed: set[str]) -> bool:
    for rule in rules:
        if not changed.isdisjoint([*rule.variables, *[f"{prefix}:" for prefix in rule.other_prefixes]]):
            return True
    return False


def _rules_of_evidence(purpose: Purpose, name: str) -> list[Rule]:
    evidence_type = purpose.evidence[name]
    return [rule for rule in (evidence_type.admit, evidence_type.trust, evidence_type.relevance) if rule]


def _rules_of_claim(purpose: Purpose, name: str) -> list[Rule]:
    claim = purpose.claims[name]
    return [*claim.rules, *[argument.value for argument in claim.arguments.values()]]

"""The parts of purposes, and the arrows, by which some of the algebra's records were made."""

from collections.abc import Iterator, Sequence

from rightful.algebra import records
from rightful.algebra.arrows.model import Arrow
from rightful.algebra.purposes.model import Purpose
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.declarations.as_text import as_text
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.declarations.table import Declaration
from rightful.ledger.view import View
from rightful.provenance.describers import links_of
from rightful.provenance.rules import RuleText


def rules_of(view: View, cone: Sequence[Record]) -> Iterator[RuleText]:
    """Yield the declarations that these records name as their rules, with those that such a rule depends on.

    Defaults are written out, since a threshold that the file left unsaid decides as much as one that it gave.
    """
    rules_by_purpose: dict[Iri, set[Iri]] = {}
    for record in cone:
        if isinstance(record, records.Result):
            rules_by_purpose.setdefault(record.purpose, set()).update(links_of(record, "alg:rule"))
    for iri, rules in rules_by_purpose.items():
        purpose = stored(Purpose, iri, view)
        for name, declaration in _applied(purpose, rules):
            yield RuleText(f"the purpose {purpose.key}", name, as_text(declaration, defaults=True))
    # Only a meaning that came along an arrow has a name, which is the arrow's.
    arrows = {record.rule: record.name for record in cone if isinstance(record, records.Meaning) and record.name}
    for rule, arrow_name in arrows.items():
        yield RuleText("the arrows", f"arrow {arrow_name}", as_text(stored(Arrow, rule, view), defaults=True))


def _applied(purpose: Purpose, rules: set[Iri]) -> Iterator[tuple[str, Declaration]]:
    """Yield the parts of a purpose that were applied, each with its heading, from the action down to the events."""
    actions = [action for action in purpose.actions.values() if action.iri in rules]
    for action in actions:
        yield f"action {action.name}", action
        if choice := purpose.choice_of.get(action.name):
            yield f"choice {choice.name}", choice
            yield from ((f"action {rival}", purpose.actions[rival]) for rival in choice.names)
    if actions:
        yield "policy", purpose.policy
    if purpose.aggregate.iri in rules:
        yield "aggregate", purpose.aggregate
    if purpose.meaning.iri in rules:
        yield "meaning", purpose.meaning
    yield from ((f"feature {name}", feature) for name, feature in purpose.features.items() if feature.iri in rules)
    yield from ((f"claim {name}", claim) for name, claim in purpose.claims.items() if claim.iri in rules)
    for name, evidence in purpose.evidence.items():
        if evidence.iri in rules:
            yield f"evidence {name}", evidence
            yield from _events(purpose, evidence.of)
    # No record says which lookups its rule read.
    yield from ((f"lookup {name}", lookup) for name, lookup in purpose.lookups.items())


def _events(purpose: Purpose, names: Sequence[str]) -> Iterator[tuple[str, Declaration]]:
    """Yield some types of event, and the steps of those that are sequences."""
    for name in names:
        event = purpose.events[name]
        yield f"event {name}", event
        yield from _events(purpose, (event.sequence or "").split())

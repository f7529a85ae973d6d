"""All that follows from a purpose alone, and that each of its rows would otherwise work out again.

A row looks up only what its own type of event uses. So a purpose with nine types of evidence and five claims costs a
row no more than one that has just the evidence and the claim on which the row bears.
"""

from typing import NamedTuple

from rightful.algebra import records, state
from rightful.algebra.purposes.load_rules import PlacedRule, load_rules
from rightful.algebra.purposes.model import ClaimType, EventType, Purpose
from rightful.algebra.state import Slot
from rightful.algebra.variables import Stage, Variable, variables
from rightful.ledger.view import View


class EventPlan(NamedTuple):
    """What one type of event is used for."""

    evidence_types: dict[str, tuple[str, ...]]
    """The types of evidence that it is offered as, each with the fields of which a row needs one, if it needs any."""
    sequences: list[EventType]
    """The composite events of which it is a step."""


class ClaimPlan(NamedTuple):
    """Which evidence one claim weighs."""

    slots: dict[str, list[Slot[records.Evidence]]]
    """The slots of the items that it weighs, by their type of evidence."""
    needed_fields: list[str]
    """If there are any, an item that has none of these has nothing to say."""


class Plan(NamedTuple):
    """What the operators need to know of one version of a purpose."""

    variables: dict[Stage, dict[str, Variable]]
    load_rules: list[PlacedRule]
    events: dict[str, EventPlan]
    claims: dict[str, ClaimPlan]


def plan_of(view: View, purpose: Purpose) -> Plan:
    """Return the plan of a stored purpose. The view's cache keeps it."""
    assert purpose.iri, "operators run only under a stored purpose"
    return view.cache.get((Plan, purpose.iri), lambda _: _make_plan(purpose))


def _make_plan(purpose: Purpose) -> Plan:
    return Plan(
        variables=variables(purpose),
        load_rules=load_rules(purpose),
        events={name: _plan_event(purpose, event_type) for name, event_type in purpose.events.items()},
        claims={name: _plan_claim(purpose, claim_type) for name, claim_type in purpose.claims.items()},
    )


def _plan_event(purpose: Purpose, event_type: EventType) -> EventPlan:
    looked_up = event_type.fields.keys() - event_type.carried_fields.keys()
    evidence_types = {}
    for name, evidence_type in purpose.evidence.items():
        if event_type.name in evidence_type.of:
            # A field that comes from the loads is offered with every row.
            evidence_types[name] = evidence_type.fields if looked_up.isdisjoint(evidence_type.fields) else ()
    sequences = [composite for composite in purpose.events.values() if event_type.name in composite.steps]
    return EventPlan(evidence_types=evidence_types, sequences=sequences)


def _plan_claim(purpose: Purpose, claim_type: ClaimType) -> ClaimPlan:
    slots = {}
    for name in claim_type.of:
        slots[name] = state.recent_evidence(claim=claim_type.name, evidence_type=name, count=claim_type.last)
    return ClaimPlan(slots=slots, needed_fields=purpose.needed_by[claim_type.name])

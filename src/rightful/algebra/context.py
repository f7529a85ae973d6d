"""The context, in its two stages.

The admission context is the state before this run, so ι and κ cannot see what this run concludes. The full context
adds this run's evidence and claims. Neither holds a meaning vector, a signal or an aggregate.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, TypeVar

from rightful.algebra.purpose import Purpose
from rightful.algebra.registry import IDENTITIES
from rightful.algebra.results import Emission, Invocation, Refused
from rightful.core.errors import suggest
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.graph.sparql import frame
from rightful.ledger.declarations.table import Declaration
from rightful.ledger.transaction import Transaction
from rightful.provenance.validity import Validity
from rightful.provenance.withdrawals import Withdrawals

D = TypeVar("D", bound=Declaration)
_STATE = ("claim", "field", "recent", "acted")


@dataclass(frozen=True, slots=True)
class Grounding:
    """Who a run is about, and for what purpose. `profiles` has the entity's own under "", and its relations'."""

    run: Transaction
    purpose: Purpose
    entity: Record
    profiles: Mapping[str, Record]


def ground(run: Transaction, purpose: Purpose, entity: Record) -> Grounding:
    """Read the subjects that the run depends on. Call it before the run mints anything."""
    Withdrawals(run, run.subject.name)  # reads the subjects on which the live state rests
    profiles = {}
    if own := run.get_record("profile", IDENTITIES + entity["core:name"]):
        profiles[""] = own
        for name in purpose.relationships:
            related = own.get(f"rel:{name}")
            if related and run.view.erased(related):
                continue
            if related and (profile := run.get_record("profile", IDENTITIES + run.record(related)["core:name"])):
                profiles[name] = profile
    return Grounding(run, purpose, entity, profiles)


@dataclass(frozen=True, slots=True)
class Context:
    """What rules can read. `fields` gives the evidence that holds the newest value of each field."""

    run: Transaction
    purpose: Purpose
    entity: Record
    profiles: Mapping[str, Record]
    record: Record
    stage: Literal["admission", "full"]
    clock: datetime
    previous_clock: datetime | None
    claims: Mapping[str, Record]
    """The latest claim on each predicate, which may be its retraction."""
    fields: Mapping[str, Record]
    previous_fields: Mapping[str, Record]
    recent: Sequence[Record]
    acted: Mapping[str, Record]
    withdrawals: Withdrawals
    memo: dict[Any, Any] = field(default_factory=dict)
    """Work that several invocations of one run share."""

    @property
    def active_claims(self) -> dict[str, Record]:
        return _active(self.claims)

    def invoke(self, operator: str, *used: Record) -> Invocation:
        given = [self.record.iri, *[record.iri for record in used]]
        return Invocation(self.run, operator, self.purpose.iri, self.entity.iri, self.clock, given)

    def require(self, stage: str, *inputs: tuple[str, Iterable[Record]]) -> None:
        """Refuse a context of the other stage, an input of another space, entity or purpose, or a withdrawn one."""
        if self.stage != stage:
            raise Refused("wrong-stage", f"This operator takes the {stage} context, not the {self.stage} one.")
        entity, purpose = self.entity.iri, self.purpose.iri
        for kind, records in inputs:
            for record in records:
                if record.type != kind:
                    raise Refused("wrong-type", f"This operator takes {kind} here, not {record.type}.")
                if record.get("alg:purpose") not in (None, purpose):
                    raise Refused("wrong-purpose", f"Its {kind} belongs to another purpose, or to another version.")
                if record.get("alg:entity") not in (None, entity):
                    raise Refused("wrong-entity", f"Its {kind} is about another entity.")
                if self.withdrawals and record.iri.transaction != self.run.id and not self._stands(record):
                    raise Refused("withdrawn", f"Its {kind} rests on something that was withdrawn.")

    def _stands(self, record: Record) -> bool:
        return Validity(self.run, withdrawals=self.withdrawals).stands(record)


def declared_in(call: Invocation, inventory: Mapping[str, D], name: str) -> D:
    """The declaration that an operator was asked to apply."""
    call.name = name
    if name not in inventory:
        raise Refused("not-declared", f"The purpose declares no {name!r}.{suggest(name, inventory)}")
    call.rule = inventory[name].iri
    return inventory[name]


def recency_order(evidence: Record) -> tuple[datetime, int, str]:
    return evidence["alg:time"], evidence["alg:sequence"], evidence["core:name"]


def _active(claims: Mapping[str, Record]) -> dict[str, Record]:
    return {name: claim for name, claim in claims.items() if claim["alg:status"] == "active"}


def project_context(grounding: Grounding, time: datetime, withdrawals: Withdrawals) -> Emission[Context]:
    """Π_admit: the state that earlier runs left, less what has lapsed. The clock never goes back."""
    run, purpose, entity = grounding.run, grounding.purpose, grounding.entity
    prior = run.get_record("context")
    previous_clock = prior["prov:generatedAtTime"] if prior else None
    clock = max(time, previous_clock or time)
    state: dict[str, dict[str, Record]] = {kind: {} for kind in _STATE}
    expiring: dict[Iri, Record] = {}
    for slot, iri in sorted(run.state().items()):
        kind, _, name = slot.partition("/")
        if kind in state:
            record = state[kind][name] = run.record(iri)
            if record.get("alg:validUntil"):
                expiring[iri] = record
    if expiring:
        lapsed = set(frame.select("project_context", frame.triples(expiring.values(), ["alg:validUntil"]), clock=clock))
        state = {kind: {n: r for n, r in held.items() if r.iri not in lapsed} for kind, held in state.items()}
    call = Invocation(run, "alg:ProjectContext", purpose.iri, entity.iri, clock, [prior.iri if prior else entity.iri])
    claims, fields = state["claim"], state["field"]
    active = tuple([claim.iri for claim in _active(claims).values()])
    record = call.result(
        "alg:Context", {"alg:stage": "admission", "alg:sequence": run.sequence, "alg:activeClaim": active}
    )
    situation = (claims, fields, fields, list(state["recent"].values()), state["acted"], withdrawals)
    return Emission(
        Context(run, purpose, entity, grounding.profiles, record, "admission", clock, previous_clock, *situation)
    )


def _displace(run: Transaction, slots: Iterable[str], item: Record) -> bool:
    """Put an item in place of the oldest that these slots hold, unless it is older still."""
    held = {slot: run.get_record(slot) for slot in slots}
    slot, oldest = min(held.items(), key=lambda pair: recency_order(pair[1]) if pair[1] else ())
    newer = oldest is None or recency_order(oldest) < recency_order(item)
    if newer:
        run.set_state(slot, item.iri)
    return newer


def keep_evidence(context: Context, evidence: Sequence[Record]) -> dict[str, list[Record]]:
    """Make admitted evidence live. Gives each claim on which it bears, with the latest items that the claim weighs."""
    run, purpose, weighed = context.run, context.purpose, {}
    for item in evidence:
        for name in item.under("field:"):
            _displace(run, [f"field/{name}"], item)
    for claim in purpose.claims.values():
        slots = {kind: [f"recent/{claim.name}/{kind}/{n}" for n in range(claim.last)] for kind in claim.of}
        needed = purpose.needed_by[claim.name]
        if [
            item
            for item in evidence
            if item["core:name"] in slots
            and not (needed and item.under("field:").keys().isdisjoint(needed))
            and _displace(run, slots[item["core:name"]], item)
        ]:
            fresh = {item.iri for item in (*context.recent, *evidence)}
            held = [run.get_record(slot) for group in slots.values() for slot in group]
            weighed[claim.name] = [item for item in held if item and item.iri in fresh]
    return weighed


def assemble_context(admission: Context, evidence: Sequence[Record] = (), claims: Sequence[Record] = ()) -> Context:
    """The full context, in which a late row's own values stand. Assembly is not an operator, and cannot fail."""
    run, purpose = admission.run, admission.purpose
    latest = dict(admission.claims)
    for claim in claims:
        run.set_state(f"claim/{claim['core:name']}", claim.iri)
        latest[claim["core:name"]] = claim
    active = _active(latest)
    opposed = {
        active[side].iri: None
        for name in sorted(active)
        for other in purpose.claims[name].opposes
        if other in active
        for side in (name, other)
    }
    record = run.mint_properties(
        "alg:Context",
        {
            "alg:stage": "full",
            "alg:extends": admission.record.iri,
            "alg:entity": admission.entity.iri,
            "alg:purpose": purpose.iri,
            "prov:generatedAtTime": admission.clock,
            "alg:activeClaim": tuple([claim.iri for claim in active.values()]),
            "alg:opposedClaim": tuple(opposed),
        },
    )
    fields = dict(admission.fields) | {name: item for item in evidence for name in item.under("field:")}
    recent = list({item.iri: item for item in (*admission.recent, *evidence)}.values())
    return replace(admission, record=record, stage="full", claims=latest, fields=fields, recent=recent, memo={})

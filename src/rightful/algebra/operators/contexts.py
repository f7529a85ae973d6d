"""Making the two contexts of a transaction. `algebra/context.py` says what each may hold."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from rightful.algebra import records, state
from rightful.algebra.context import Context, Grounding, active_among
from rightful.algebra.emissions import with_earlier_elsewhere
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.results import Emission
from rightful.algebra.state import LiveRecords
from rightful.core.iris import Iri
from rightful.graph.sparql import frame
from rightful.ledger.withdrawals import Withdrawals


def project_context(grounding: Grounding, time: datetime, withdrawals: Withdrawals) -> Emission[Context]:
    """Write the admission context (Π_admit): the state that earlier transactions left, without what has lapsed.

    `Sandbox.start` calls this for you.

    Args:
        grounding: The transaction, its purpose and its entity.
        time: The time of the event. If the case's clock is already later, the context has that time instead.
        withdrawals: The withdrawals that bear on the case. Its state must have been mended for them.

    Returns:
        The context. This operator cannot fail.
    """
    transaction = grounding.transaction
    previous = state.CONTEXT.read(transaction)
    if previous is None:
        previous_clock = None
        clock = time
        activity = records.ProjectContext(used=(grounding.entity.iri,))
    else:
        previous_clock = previous.generated_at_time
        clock = max(time, previous_clock)
        activity = records.ProjectContext(used=(previous.iri,))
    live = _without_lapsed(state.read_live_records(transaction), clock)

    transaction.mint(activity)
    record = records.Context(
        stage="admission",
        sequence=transaction.sequence,
        active_claim=tuple([claim.iri for claim in active_among(live.claims).values()]),
        was_generated_by=activity.iri,
        generated_at_time=clock,
        entity=grounding.entity.iri,
        purpose=_iri_of(grounding.purpose),
    )
    context = Context(
        transaction=transaction,
        purpose=grounding.purpose,
        plan=grounding.plan,
        entity=grounding.entity,
        about=grounding.about,
        profile=grounding.profile,
        related_profiles=grounding.related_profiles,
        loads=grounding.loads,
        related=grounding.related,
        record=transaction.mint(record),
        stage="admission",
        clock=clock,
        previous_clock=previous_clock,
        claims=live.claims,
        fields=live.fields,
        previous_fields=live.fields,
        recent=live.recent,
        acted=live.actions,
        withdrawals=withdrawals,
        window_summaries={},
    )
    if context.related:
        context = with_live_records(context)
    return Emission(context)


def with_live_records(admission: Context) -> Context:
    """Return an admission context with its case's state as it is now, and with the emissions of related cases."""
    transaction = admission.transaction
    live = _without_lapsed(state.read_live_records(transaction), admission.clock)
    acted = with_earlier_elsewhere(
        transaction, live.actions, related=admission.related, names=admission.purpose.actions, clock=admission.clock
    )
    return admission._replace(
        claims=live.claims, fields=live.fields, previous_fields=live.fields, recent=live.recent, acted=acted
    )


def _iri_of(purpose: Purpose) -> Iri[records.Purpose]:
    assert purpose.iri, "operators run only under a stored purpose"
    return Iri(purpose.iri)


def _without_lapsed(live: LiveRecords, clock: datetime) -> LiveRecords:
    """Leave out the claims and the evidence that are no longer fresh."""
    held: list[records.Claim | records.Evidence] = [*live.claims.values(), *live.fields.values(), *live.recent]
    expiries = {record.valid_until for record in held if record.valid_until}
    passed = {until for until in expiries if frame.ask("project_context", until=until, clock=clock)}
    if not passed:
        return live
    lapsed = {record.iri for record in held if record.valid_until in passed}
    return LiveRecords(
        claims={predicate: claim for predicate, claim in live.claims.items() if claim.iri not in lapsed},
        fields={field: item for field, item in live.fields.items() if item.iri not in lapsed},
        recent=[item for item in live.recent if item.iri not in lapsed],
        actions=live.actions,
    )


def assemble_context(
    admission: Context, evidence: Sequence[records.Evidence] = (), claims: Sequence[records.Claim] = ()
) -> Context:
    """Write the full context, and make the claims part of the case's state. This is no operator, and cannot fail.

    Args:
        admission: The admission context of the same transaction.
        evidence: What `admit` gave. Its fields stand in the full context even if the row came late.
        claims: What `form_claim` gave.

    Returns:
        The context that every operator from `compute_feature` on takes.
    """
    transaction = admission.transaction
    latest_claims = dict(admission.claims)
    for claim in claims:
        state.latest_claim(claim.name).write(transaction, claim.iri)
        latest_claims[claim.name] = claim
    active = active_among(latest_claims)
    record = records.Context(
        stage="full",
        extends=admission.record.iri,
        active_claim=tuple([claim.iri for claim in active.values()]),
        opposed_claim=_opposed_claims(admission.purpose, active),
        generated_at_time=admission.clock,
        entity=admission.entity.iri,
        purpose=admission.record.purpose,
    )
    transaction.mint(record)

    fields = dict(admission.fields)
    for item in evidence:
        for field in item.fields:
            fields[field] = item
    recent = {item.iri: item for item in (*admission.recent, *evidence)}
    return admission._replace(
        record=record,
        stage="full",
        claims=latest_claims,
        fields=fields,
        recent=list(recent.values()),
        window_summaries={},
    )


def _opposed_claims(purpose: Purpose, active: Mapping[str, records.Claim]) -> tuple[Iri[records.Claim], ...]:
    """List, once each, the active claims that oppose or are opposed by another active claim."""
    opposed = []
    for predicate in sorted(active):
        for opponent in purpose.claims[predicate].opposes:
            if opponent in active:
                opposed += [active[predicate].iri, active[opponent].iri]
    return tuple(dict.fromkeys(opposed))

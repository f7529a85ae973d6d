"""The chain of operators, and the three commands that start it: an event, another purpose's signal, and an answer.

An event goes through every operator:

    admit -> form_claim -> compute_feature -> signal -> aggregate -> select_action

A signal of another purpose joins at `aggregate`, by way of `transport`. A person's approval joins there too.
Each operator's result is written, and only its emissions go on to the next.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TypeVar

from rightful.algebra import approvals, followups, merges, records, revised_signals, row_grounds, state
from rightful.algebra.arrows.registry import ARROWS
from rightful.algebra.carry_over import carry_over
from rightful.algebra.carry_over_entries import has_been_carried_for, postpone_if_carried
from rightful.algebra.commands import RENEWS, EventContent, PurposeAnswerContent, TransportContent
from rightful.algebra.context import Context, Grounding, ground
from rightful.algebra.ingestion import rematching
from rightful.algebra.live_evidence import keep_evidence
from rightful.algebra.operators.actions import action_ready, indicated_actions, select_action
from rightful.algebra.operators.aggregation import aggregate
from rightful.algebra.operators.claims import form_claim
from rightful.algebra.operators.contexts import assemble_context, project_context
from rightful.algebra.operators.evidence import admit
from rightful.algebra.operators.features import compute_feature
from rightful.algebra.operators.signals import rewrap, signal
from rightful.algebra.operators.transport import transport
from rightful.algebra.perception import mint_arrival
from rightful.algebra.plan import EventPlan
from rightful.algebra.recovery import recover, supersede
from rightful.algebra.registry import case_subject, declared, resolve
from rightful.algebra.results import Emission, NoSignal, Refused, Rejection
from rightful.algebra.timers import arming
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger.records import Approval
from rightful.ledger.transaction import Transaction
from rightful.ledger.withdrawals import Withdrawals
from rightful.provenance.approvals import life_cycle

Emitted = TypeVar("Emitted")


def begin(grounding: Grounding, time: datetime) -> Context:
    """Write the admission context, having first taken out of the state all that rests on something withdrawn.

    This also carries over what is due. So a handler that calls it must call `postpone_if_carried` before it ends.
    """
    if grounding.related and not has_been_carried_for(grounding.transaction, time):
        carry_over(grounding, time)
    withdrawals = recover(grounding)
    return project_context(grounding, time, withdrawals=withdrawals).value


def _end(context: Context, *, time: datetime, row: Iri[records.RawData] | None) -> None:
    """Write the case's clock, and announce its actions. `row` is the raw data that came at `time`.

    What is rejected never comes here. If it moved the clock, the valid rows after it would be late.
    """
    transaction = context.transaction
    state.CONTEXT.write(transaction, context.record.iri)
    if time >= context.clock:
        state.CLOCK_ROW.write(transaction, row)
    transaction.next += followups.announcements(context)


def _emitted(results: Iterable[Emission[Emitted] | NoSignal | Rejection]) -> list[Emitted]:
    return [result.value for result in results if isinstance(result, Emission)]


# An event


def observe(transaction: Transaction[EventContent]) -> None:
    """Write an event with its raw data, and take it as far along the chain as it goes."""
    content = transaction.command.content
    receipt = transaction.command.receipt
    purpose = declared(transaction, content["purpose"])
    entity = resolve(transaction, receipt["candidate"])
    if entity is None:
        raise BadInput("unknown-entity", f"{receipt['candidate']!r} is not registered.")
    if transaction.subject.name != case_subject(purpose.key, entity.name):
        raise BadInput("merged", f"{receipt['candidate']!r} has just become {entity.name!r}. Run again to resume.")
    grounding = ground(transaction, purpose, entity)
    row_grounds.require_standing(transaction)
    raw, event = mint_arrival(transaction, content, receipt)
    assert event, "only a refused row can lack a time"
    row_grounds.watch(transaction)
    if purpose.entity_iri and purpose.entity_iri.match:
        rematching.note_value(transaction, merges.entity_named(transaction) or entity)

    # This comes before the context, which must leave out what rested on a row that is now superseded.
    stands = "key" not in content or supersede(transaction, raw, key=content["key"])
    admission = begin(grounding, event.time)
    if stands:
        context = _evaluate(admission, raw=raw, event=event)
        if RENEWS not in receipt:
            transaction.next += followups.composites(admission, event)
        if context is not None:
            arming.advance(context, event.time, event=event)
            _end(context, time=event.time, row=raw.iri)
    else:
        refused = Refused("superseded", "A later row with the same key is already here.")
        _reject_row(admission, refused, raw=raw, event=event)
    if grounding.related:
        postpone_if_carried(transaction, event.time)


def _evaluate(admission: Context, *, raw: records.RawData, event: records.Event) -> Context | None:
    """Run the operators on an event. Return the last context that it reached, or None if the row was rejected."""
    purpose = admission.purpose
    event_plan = admission.plan.events[event.name]
    evidence_types = _evidence_types_for(event_plan, raw)
    if not evidence_types:
        if event_plan.sequences:
            return admission
        refused = Refused("nothing-to-admit", "It holds nothing that any type of evidence takes.")
        _reject_row(admission, refused, raw=raw, event=event)
    evidence = _emitted([admit(admission, raw=raw, event=event, kind=name) for name in evidence_types])
    if not evidence:
        return None

    weighed = keep_evidence(admission, evidence)
    claims = _emitted([form_claim(admission, items, predicate=name) for name, items in weighed.items()])
    context = assemble_context(admission, evidence=evidence, claims=claims)
    features = _emitted([compute_feature(context, evidence, name=name) for name in purpose.features])
    revised = revised_signals.predecessor(context.transaction)
    signals = _emitted([signal(context, event, evidence=evidence, features=features, revises=revised)])
    _conclude(context, signals)
    return context


def _evidence_types_for(event_plan: EventPlan, raw: records.RawData) -> list[str]:
    """Name the types of evidence for which a row has something. A partial report counts for its own fields only."""
    offered = raw.fields.keys()
    return [name for name, needed in event_plan.evidence_types.items() if not needed or not offered.isdisjoint(needed)]


def _reject_row(context: Context, refused: Refused, *, raw: records.RawData, event: records.Event) -> None:
    """Write a rejection by `admit` of a row that is offered as no type of evidence."""
    invocation = context.invoke(records.Admit)
    invocation.rest_on(raw.iri, event.iri)
    invocation.reject(refused)


def _conclude(context: Context, signals: Sequence[records.Signal]) -> None:
    """Aggregate, decide on each action that the aggregate points to, and send the signals along the arrows."""
    revised_signals.remember(context.transaction, signals)
    aggregated = aggregate(context, signals)
    if isinstance(aggregated, Emission):
        _select_actions(context, aggregated.value)
    if RENEWS in context.transaction.command.receipt:
        # Other purposes have heard of this silence already.
        return
    for new_signal in signals:
        context.transaction.next += followups.deliveries(context, new_signal)


def _select_actions(context: Context, aggregated: records.AggregatedMeaning, approval: Approval | None = None) -> None:
    ready = action_ready(aggregated)
    names = indicated_actions(context, ready)
    if lost := context.transaction.command.receipt.get(RENEWS):
        # A silence that fires again stands in for one expired action, and only if nothing else has replaced that.
        for name in names:
            if state.latest_action(name).iri(context.transaction) == lost:
                select_action(context, ready, name=name)
        return
    for name in names:
        select_action(context, ready, name=name, approval=approval)
    if not names:
        # This writes the deferral which says that no action is called for.
        select_action(context, ready, approval=approval)


# Another purpose's signal


def receive(transaction: Transaction[TransportContent]) -> None:
    """Carry another purpose's signal into this case, and go on from `aggregate`."""
    content = transaction.command.content
    signal_iri: Iri[records.Signal] = Iri(content["signal"])
    crossing = transaction.record(signal_iri)
    entity = transaction.record(crossing.entity)
    time = crossing.generated_at_time
    source_subject = case_subject(content["from"], entity.name)
    row = state.CLOCK_ROW.iri(transaction, source_subject)
    # Every subject must be read before anything is minted: here the arrows, and those on which the signal rests.
    transaction.state(ARROWS)
    Withdrawals(transaction, source_subject)

    grounding = ground(transaction, declared(transaction, content["purpose"]), entity)
    context = assemble_context(begin(grounding, time))
    carried = transport(context, crossing)
    if isinstance(carried, Emission):
        revised = revised_signals.predecessor(transaction)
        if signals := _emitted([rewrap(context, carried.value, revises=revised)]):
            _conclude(context, signals)
            arming.advance(context, time)
            _end(context, time=time, row=row)
    postpone_if_carried(transaction, time)


# A person's answer


def answer(transaction: Transaction[PurposeAnswerContent]) -> None:
    """Write a person's answer. After an approval, decide afresh, at the present time but without moving the clock."""
    answering = life_cycle.begin_answer(transaction, approvals.REQUESTS)
    request = answering.request
    purpose = declared(transaction, transaction.command.content["purpose"])
    grounding = ground(transaction, purpose, transaction.record(request.entity))
    recorded = life_cycle.record_answer(transaction, approvals.REQUESTS, answering)
    if recorded.verdict != "approved":
        approvals.keep_denial(transaction, call=answering.terms.call, denial=recorded)
        return
    context = assemble_context(begin(grounding, answering.time))
    postpone_if_carried(transaction, answering.time)
    # The window slides to the present for this decision alone, since the next event may be earlier.
    window = state.SIGNAL_WINDOW.iri(transaction)
    _decide_again(context, request=request, approval=recorded)
    state.SIGNAL_WINDOW.write(transaction, window)
    transaction.next += followups.announcements(context)


def _decide_again(context: Context, *, request: approvals.AnyRequest, approval: Approval) -> None:
    """Decide on the action that was approved or, if it was a hold, on each action that the aggregate points to."""
    release = approval
    # A request that was made once a hold had been released carries that release with it.
    if isinstance(request, records.Request) and request.approval:
        release = context.transaction.record(request.approval)
    aggregated = aggregate(context, approval=release)
    if not isinstance(aggregated, Emission):
        return
    if isinstance(request, records.Request):
        select_action(context, action_ready(aggregated.value), name=request.name, approval=approval)
    else:
        _select_actions(context, aggregated.value, approval=approval)

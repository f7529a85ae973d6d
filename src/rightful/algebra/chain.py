"""The forward chain, and the three things that start it: an event, another purpose's signal, and a person's answer."""

from collections.abc import Sequence
from datetime import datetime
from typing import TypeVar

from rightful.algebra import aggregation, approvals, records
from rightful.algebra import followups as sequels
from rightful.algebra.actions import action_ready, candidates, select_action
from rightful.algebra.arrows.registry import ARROWS
from rightful.algebra.claims import form_claim
from rightful.algebra.context import Context, Grounding, assemble_context, ground, keep_evidence, project_context
from rightful.algebra.evidence import admit
from rightful.algebra.features import compute_feature
from rightful.algebra.meaning import signal
from rightful.algebra.perception import mint_arrival
from rightful.algebra.recovery import recover, supersede
from rightful.algebra.registry import case_subject, declared, resolve
from rightful.algebra.results import Emission, Refused
from rightful.algebra.transport import rewrap, transport
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.records import Approval
from rightful.ledger.transaction import Transaction
from rightful.provenance.approvals import life_cycle
from rightful.provenance.withdrawals import Withdrawals

T = TypeVar("T")


def _survivors(results: Sequence[Emission[T] | object]) -> list[T]:
    return [result.value for result in results if isinstance(result, Emission)]


def begin(grounding: Grounding, time: datetime) -> Context:
    """The admission context, with nothing in it that rests on what was withdrawn."""
    return project_context(grounding, time, recover(grounding)).value


def _end(context: Context, time: datetime, arrival: Iri) -> None:
    context.run.set_state("context", context.record.iri)
    if time >= context.clock:
        context.run.set_state("clock", arrival)
    context.run.next += sequels.announcements(context)


def observe(run: Transaction) -> None:
    content, receipt = run.command.content, run.command.receipt
    purpose, entity = declared(run, content["purpose"]), resolve(run, receipt["candidate"])
    if entity is None:
        raise BadInput("unknown-entity", f"{receipt['candidate']!r} is not registered.")
    grounding = ground(run, purpose, entity)
    raw, event = mint_arrival(run, content, receipt)
    assert event
    standing = "key" not in content or supersede(run, raw, content["key"], raw["alg:receivedAt"])
    context = begin(grounding, event["alg:time"])
    if standing:
        context = _evaluate(context, raw, event)
        run.next += sequels.composites(context, event)
    else:
        _turn_away(context, raw, event, Refused("superseded", "A later row with the same key is already here."))
    _end(context, event["alg:time"], raw.iri)


def _evaluate(admission: Context, raw: Record, event: Record) -> Context:
    """Take an event as far as it goes, and give the last context that it reached."""
    kinds = _offered(admission, raw, event)
    evidence: list[Record] = _survivors([admit(admission, raw, event, kind) for kind in kinds])
    if not evidence:
        return admission
    weighed = keep_evidence(admission, evidence)
    claims: list[Record] = _survivors([form_claim(admission, items, name) for name, items in weighed.items()])
    context = assemble_context(admission, evidence, claims)
    features: list[Record] = _survivors([compute_feature(context, evidence, name) for name in context.purpose.features])
    _conclude(context, _survivors([signal(context, event, evidence, features)]))
    return context


def _offered(context: Context, raw: Record, event: Record) -> list[str]:
    """The kinds of evidence for which a row has something. A partial report is offered for its own fields only."""
    purpose, present = context.purpose, raw.under("field:")
    kinds = [
        name
        for name, kind in purpose.evidence.items()
        if event["core:name"] in kind.of and not (kind.fields and present.keys().isdisjoint(kind.fields))
    ]
    if not kinds and not any(event["core:name"] in (each.sequence or "").split() for each in purpose.events.values()):
        _turn_away(
            context, raw, event, Refused("nothing-to-admit", "It holds nothing that any type of evidence takes.")
        )
    return kinds


def _turn_away(context: Context, raw: Record, event: Record, refused: Refused) -> None:
    call = context.invoke("alg:Admit")
    call.rest_on(raw.iri, event.iri)
    call.reject(refused)


def _conclude(context: Context, signals: Sequence[Record], approval: Approval | None = None) -> None:
    """Aggregate, and put to ψ each action that the result points to, or the one that was approved."""
    only = None
    release = approval
    if approval is not None:
        request = life_cycle.request_of(context.run.view, approvals.REQUESTS, approval)
        only = request.name
        # A request that was made once a hold had been released carries that release with it.
        if isinstance(request, records.Request) and request.approval:
            release = context.run.record(request.approval)
    if isinstance(aggregated := aggregation.aggregate(context, signals, release), Emission):
        ready = action_ready(aggregated.value)
        for name in [only] if only else candidates(context, ready) or [""]:
            select_action(context, ready, name, approval)
    for each in signals:
        context.run.next += sequels.deliveries(context, each)


def receive(run: Transaction) -> None:
    """Take in a signal of another purpose."""
    content = run.command.content
    crossing = run.record(Iri(content["signal"]))
    entity, time = run.record(crossing["alg:entity"]), crossing["prov:generatedAtTime"]
    source = case_subject(content["from"], entity["core:name"])
    arrival = run.state(source)["clock"]
    run.state(ARROWS)
    Withdrawals(run, source)  # reads the subjects on which the signal rests
    context = assemble_context(begin(ground(run, declared(run, content["purpose"]), entity), time))
    if isinstance(carried := transport(context, crossing), Emission):
        _conclude(context, _survivors([rewrap(context, carried.value)]))
    _end(context, time, arrival)


def answer(transaction: Transaction[approvals.PurposeAnswerContent]) -> None:
    """Write a person's answer. After an approval, decide afresh, at the present time but without moving the clock."""
    answering = life_cycle.begin_answer(transaction, approvals.REQUESTS)
    purpose = declared(transaction, transaction.command.content["purpose"])
    grounding = ground(transaction, purpose, transaction.record(answering.request.entity))
    recorded = life_cycle.record_answer(transaction, approvals.REQUESTS, answering)
    if recorded.verdict != "approved":
        approvals.keep_denial(transaction, answering.terms.call, recorded)
        return
    context = assemble_context(begin(grounding, answering.time))
    # The window slides to the present for this decision alone, since the next event may be earlier.
    window = transaction.state().get(aggregation.SLOT)
    _conclude(context, (), recorded)
    transaction.set_state(aggregation.SLOT, window)
    transaction.next += sequels.announcements(context)

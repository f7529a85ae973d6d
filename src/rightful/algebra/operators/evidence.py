"""`admit`, the only source of evidence. The raw data stays as it arrived, whatever `admit` decides."""

from typing import NamedTuple

from rightful.algebra import records
from rightful.algebra.context import Context
from rightful.algebra.numbers import decay, rounded
from rightful.algebra.own_properties import with_own_properties
from rightful.algebra.purposes.model import EvidenceType
from rightful.algebra.reference import reference_fields
from rightful.algebra.registry import resolve
from rightful.algebra.results import Emission, Invocation, Refused, Rejection
from rightful.algebra.scope import Scope
from rightful.algebra.source_trust import SOURCES, trust_in_force
from rightful.core.times import show_duration
from rightful.graph.sparql.rules import variable_name
from rightful.ledger.withdrawals import rest_on_subject
from rightful.provenance.validity import expiry_after


class _Quality(NamedTuple):
    """What the purpose's rules make of a row, each from 0 to 1."""

    trust: float
    relevance: float


def admit(
    context: Context, raw: records.RawData, event: records.Event, kind: str
) -> Emission[records.Evidence] | Rejection:
    """Admit raw data as evidence about the context's entity (ι), and write the result.

    Args:
        context: The admission context.
        raw: The row as it arrived.
        event: The event that the row was read as.
        kind: The name of a type of evidence that the purpose declares.

    Returns:
        The evidence. Or a rejection, if the row is stale, fails the type's `admit` rule, or does not belong here.
    """
    invocation = context.invoke(records.Admit)
    invocation.rest_on(raw.iri, event.iri)
    try:
        context.require_stage("admission")
        context.require_inputs(records.RawData, [raw])
        context.require_inputs(records.Event, [event])
        evidence_type = invocation.apply(context.purpose.evidence, kind)
        _check_event(context, event, evidence_type)
        source_trust = _rest_on_source_trust(context, invocation, event)
        wanted = context.purpose.fields_of[kind]
        scope = Scope(context, invocation, stage="admission", event=event, item=raw)
        looked_up = reference_fields(scope, context.purpose.events[event.name], wanted)
        scope.extra = {variable_name(name): value for name, value in looked_up.items()}
        quality = _assess(scope, evidence_type)
    except Refused as refused:
        return invocation.reject(refused)

    fields = {name: raw.fields[name] for name in wanted if name in raw.fields} | looked_up
    # Should this evidence be withdrawn, these links lead back to the values that it replaced.
    replaced = [context.fields[name].iri for name in wanted if name in context.fields]
    valid_until = None
    if evidence_type.fresh_for:
        valid_until = event.time + evidence_type.fresh_for
    evidence = records.Evidence(
        **invocation.finish(),
        entity=context.entity.iri,
        about=context.about,
        name=kind,
        anchor=event.iri,
        follows=tuple(dict.fromkeys(replaced)),
        time=event.time,
        start_time=event.start_time,
        end_time=event.end_time,
        sequence=context.transaction.sequence,
        valid_until=valid_until,
        trust=min(quality.trust, source_trust),
        relevance=quality.relevance,
        completeness=rounded(len(fields) / len(wanted)) if wanted else 1.0,
        recency=decay(context.clock - event.time, context.purpose.half_life),
        validation="rule" if evidence_type.admit else "types",
        fields=fields,
    )
    evidence = with_own_properties(context.transaction, context.purpose, evidence, event=event)
    return Emission(context.transaction.mint(evidence))


def _rest_on_source_trust(context: Context, invocation: Invocation, event: records.Event) -> float:
    """Return the trust that is in force for an event's source, which is 1 if none was set. The result rests on that."""
    setting = trust_in_force(context.transaction, event)
    if setting is None:
        return 1.0
    invocation.rest_on(setting.iri)
    rest_on_subject(context.transaction, SOURCES, through=setting.iri)
    return setting.trust


def _check_event(context: Context, event: records.Event, evidence_type: EvidenceType) -> None:
    """Refuse an event that is about another entity, is of the wrong type, or came too late."""
    entity = resolve(context.transaction.view, event.candidate)
    if entity is None or entity.iri != context.entity.iri:
        raise Refused("wrong-entity", f"The event names {event.candidate!r}, which is not this entity.")
    if event.name not in evidence_type.of:
        raise Refused("wrong-type", f"{evidence_type.name} is not evidence of {event.name} events.")
    fresh_for = evidence_type.fresh_for
    if fresh_for and expiry_after(fresh_for, since=event.time, now=context.clock):
        raise Refused("stale", f"It arrived late, after the {show_duration(fresh_for)} for which it is fresh.")


def _assess(scope: Scope, evidence_type: EvidenceType) -> _Quality:
    """Run all the rules of a type of evidence in one query, and refuse a row that its `admit` rule does not take."""
    condition = evidence_type.admit
    if condition:
        trust, relevance, admitted = scope.evaluate(evidence_type.trust, evidence_type.relevance, condition)
        if not scope.as_boolean(condition, admitted):
            raise Refused("not-admitted", f"The rule `{condition}` is false.")
    else:
        trust, relevance = scope.evaluate(evidence_type.trust, evidence_type.relevance)
    return _Quality(
        trust=scope.as_number(evidence_type.trust, trust, low=0, high=1),
        relevance=scope.as_number(evidence_type.relevance, relevance, low=0, high=1),
    )

"""`form_claim`, the only source of claims. A claim never changes: a revision or a retraction is a new claim."""

from collections.abc import Sequence
from datetime import datetime
from math import fsum
from typing import NamedTuple

from rightful.algebra import records, state
from rightful.algebra.context import Context
from rightful.algebra.live_evidence import recency_of
from rightful.algebra.numbers import rounded
from rightful.algebra.purposes.model import ClaimType
from rightful.algebra.results import Emission, Invocation, Refused, Rejection
from rightful.algebra.scope import Scope
from rightful.core.iris import Iri
from rightful.core.records import Scalar


class _Stances(NamedTuple):
    """Evidence by its stance on a claim. Each list runs from old to new."""

    supporting: list[records.Evidence]
    contradicting: list[records.Evidence]
    qualifying: list[records.Evidence]
    neutral: list[records.Evidence]
    also_read: list[records.Evidence]
    """What the rules read beside the item that they were about, as by `?previous_value`. It has no order."""


def form_claim(
    context: Context, evidence: Sequence[records.Evidence], predicate: str
) -> Emission[records.Claim] | Rejection:
    """Claim a predicate if enough of the evidence supports it (κ), and write the result.

    With too little support, an earlier claim stands unless an item contradicts it. Each such item renews the
    retraction, so that the claim's absence rests on the newest evidence.

    Args:
        context: The admission context.
        evidence: The items to weigh.
        predicate: The name of a claim that the purpose declares.

    Returns:
        The claim, whose status is `active` or `retracted`. Or a rejection, if there is too little support and nothing
        to retract, or if a rule errs.
    """
    invocation = context.invoke(records.FormClaim, *evidence)
    try:
        context.require_stage("admission")
        context.require_inputs(records.Evidence, evidence)
        claim_type = invocation.apply(context.purpose.claims, predicate)
        stances = _take_stances(context, invocation, claim_type=claim_type, evidence=evidence)
        support = len(stances.supporting)
        is_active = support >= claim_type.min_support
        if is_active:
            arguments = _arguments(context, invocation, claim_type=claim_type, stances=stances)
        elif predicate in context.claims and stances.contradicting:
            arguments = {}
        else:
            raise Refused("too-little-support", f"Its support is {support}, and it needs {claim_type.min_support}.")
    except Refused as refused:
        rejection = invocation.reject(refused)
        _note_failure(context, predicate, rejection.record.iri)
        return rejection
    _note_failure(context, predicate, None)

    claim = records.Claim(
        **invocation.finish(),
        entity=context.entity.iri,
        about=context.about,
        name=predicate,
        status="active" if is_active else "retracted",
        confidence=_confidence(stances, is_active=is_active, min_support=claim_type.min_support),
        revises=state.latest_claim(predicate).iri(context.transaction),
        valid_until=_lapse_time(stances.supporting, claim_type.min_support) if is_active else None,
        supported_by=_iris(stances.supporting),
        contradicted_by=_iris(stances.contradicting),
        qualified_by=_iris(stances.qualifying),
        neutral_evidence=_iris(stances.neutral),
        arguments=arguments,
    )
    return Emission(context.transaction.mint(claim))


def _note_failure(context: Context, predicate: str, rejection: Iri[records.Rejection] | None) -> None:
    """Write why a claim that reads loads was not made, or that it was. Later rules must not take an error for a no."""
    if context.loads and predicate in context.purpose.claims and context.loads.decides(predicate):
        state.failed_claim(predicate).write(context.transaction, rejection)


def _iris(evidence: list[records.Evidence]) -> tuple[Iri[records.Evidence], ...]:
    return tuple([item.iri for item in evidence])


def _scope_of(context: Context, invocation: Invocation, *, item: records.Evidence) -> Scope:
    return Scope(context, invocation, stage="admission", event=context.transaction.record(item.anchor), item=item)


def _take_stances(
    context: Context, invocation: Invocation, *, claim_type: ClaimType, evidence: Sequence[records.Evidence]
) -> _Stances:
    """Run the claim's rules on each item, and sort the items by what they say."""
    stances = _Stances(supporting=[], contradicting=[], qualifying=[], neutral=[], also_read=[])
    distinct = list({item.iri: item for item in evidence}.values())
    if len(distinct) > 1:
        distinct.sort(key=recency_of)
    for item in distinct:
        invocation.rest_on(item.iri)
        scope = _scope_of(context, invocation, item=item)
        true_rules = _true_rules(scope, claim_type)
        stances.also_read.extend(_other_evidence_read(scope))
        if claim_type.supports in true_rules and claim_type.contradicts in true_rules:
            raise Refused("inconsistent-stance", "One item both supports and contradicts the claim.")
        if claim_type.contradicts in true_rules:
            stances.contradicting.append(item)
        elif claim_type.qualifies in true_rules:
            stances.qualifying.append(item)
        elif claim_type.supports in true_rules:
            stances.supporting.append(item)
        elif claim_type.contradicts:
            stances.neutral.append(item)
        else:
            # With no rule for contradiction, whatever does not support the claim contradicts it.
            stances.contradicting.append(item)
    return stances


def _true_rules(scope: Scope, claim_type: ClaimType) -> set[str]:
    values = scope.evaluate(*claim_type.rules)
    return {rule for rule, value in zip(claim_type.rules, values, strict=True) if scope.as_boolean(rule, value)}


def _arguments(
    context: Context, invocation: Invocation, *, claim_type: ClaimType, stances: _Stances
) -> dict[str, Scalar]:
    """Evaluate an active claim's arguments on the newest item that supports it."""
    arguments = {}
    for name, argument in claim_type.arguments.items():
        scope = _scope_of(context, invocation, item=stances.supporting[-1])
        (value,) = scope.evaluate(argument.value)
        arguments[name] = scope.as_scalar(argument.value, value)
        stances.also_read.extend(_other_evidence_read(scope))
    return arguments


def _other_evidence_read(scope: Scope) -> list[records.Evidence]:
    """List the evidence that a scope's rules read, apart from the item that they are about."""
    assert scope.item, "a claim's rules are about one item"
    return [record for record in scope.read if isinstance(record, records.Evidence) and record.iri != scope.item.iri]


def _lapse_time(supporting: list[records.Evidence], min_support: int) -> datetime | None:
    """Return the time at which too few of the supporting items will be fresh, if that ever comes."""
    expiries = sorted([item.valid_until for item in supporting if item.valid_until], reverse=True)
    always_fresh = len(supporting) - len(expiries)
    still_needed = min_support - always_fresh
    if still_needed <= 0:
        return None
    return expiries[still_needed - 1]


def _confidence(stances: _Stances, *, is_active: bool, min_support: int) -> float:
    """Multiply the weakest trust that the claim's status needs by that side's share of all the trust.

    It needs only its most trusted items. So a further one never lowers it, and no number lifts it past the best.
    """
    if is_active:
        needed = min_support
        backing = stances.supporting
        opposing = stances.contradicting
    else:
        needed = 1
        backing = stances.contradicting
        opposing = stances.supporting
    trust_for = _total_trust(backing)
    if not trust_for:
        return 0.0
    # An item that only qualifies the claim counts half against it.
    all_trust = trust_for + _total_trust(opposing) + _total_trust(stances.qualifying) / 2
    most_trusted = sorted(backing, key=lambda item: item.trust, reverse=True)[:needed]
    weakest = min(item.trust for item in (*most_trusted, *stances.also_read))
    return rounded(weakest * trust_for / all_trust)


def _total_trust(evidence: list[records.Evidence]) -> float:
    return fsum([item.trust for item in evidence])

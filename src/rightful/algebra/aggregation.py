"""Agg, the only way to an aggregated meaning. Confidence stays apart from strength, and no conflict is quiet."""

import math
from collections.abc import Sequence
from datetime import datetime
from fractions import Fraction
from itertools import accumulate

from rightful.algebra import approvals
from rightful.algebra.context import Context
from rightful.algebra.numbers import decay, rounded, vector
from rightful.algebra.purpose import AggregationPolicy
from rightful.algebra.results import Control, Emission, Invocation, Refused, Rejection, broken_cone
from rightful.algebra.votes import Ballot, Sides, Votes
from rightful.algebra.windows import Window
from rightful.core.errors import Damaged
from rightful.core.records import Record
from rightful.graph.sparql import frame
from rightful.provenance.approvals.answers import DEFAULT_ROLE

SLOT = "window/signals"
NEWEST = "newest-signal"


def aggregate(
    context: Context, signals: Sequence[Record] = (), approval: Record | None = None
) -> Emission[Record] | Control | Rejection:
    """Agg: add the eligible ones among these signals to the entity's window, and compose all that it holds.

    With the approval of a hold, the same conflict is marked instead of held.
    """
    call, policy = context.invoke("alg:Aggregate", *signals), context.purpose.aggregate
    call.rule = policy.iri
    try:
        context.require("full", ("alg:Signal", [each for each in signals if _about(context, each)]))
    except Refused as refused:
        return call.reject(refused)
    ballot = Ballot(context.purpose)
    window = Window(context.run, SLOT, ballot)
    arrivals = _eligible(context, window, signals)
    window.slide(context.clock, policy.window, map(window.part, arrivals))
    if arrivals:
        context.run.set_state(NEWEST, arrivals[-1].iri)
    # Weights are compared as of the latest signal, where they cannot all have decayed to nothing.
    latest = max((part.latest for part in window.parts), default=context.clock)
    votes = ballot.merge(window.parts, latest) if window.size >= policy.min_signals else None
    contested = tuple(name for name, sides in votes.axes.items() if _opposed(sides, policy)) if votes else ()
    if not contested:
        approvals.close_request(context, approvals.HOLD)
    if not window.parts:
        context.run.set_state(SLOT, None)
        return Control(call.absence("alg:Hold", "empty-window", None))
    call.rest_on(window.save())
    if votes is None:
        message = f"The window has {window.size} of the {policy.min_signals} signals that it needs."
        return Control(call.absence("alg:Hold", "too-few-signals", message))
    if contested and policy.on_conflict == "hold":
        asked = {"alg:conflictOn": contested}
        if not (approval and approvals.approved_request(context, approval, slot=approvals.HOLD, asked=asked)):
            return _hold(context, call, contested)
        call.used[approval.iri] = None
    if not votes.weight:
        return Control(call.absence("alg:Hold", "no-weight", "Every signal in the window has a weight of zero."))
    try:
        values = vector({name: rounded(_compose(context, window, votes, name, latest)) for name in votes.axes})
    except Damaged as damage:
        # A percentile reads every item. The row is kept all the same, so that the window moves on.
        return call.reject(broken_cone(damage))
    agreement = min((_dominance(votes.axes[name]) for name in contested), default=1.0)
    if not all(map(math.isfinite, [*values.values(), agreement])):
        return call.reject(Refused("not-finite", "The signals add up to more than a number can hold."))
    properties = {
        "alg:confidence": rounded(_confidence(votes, policy) * agreement),
        "alg:count": window.size,
        "alg:conflictOn": contested,
        "alg:validUntil": latest + policy.window,
    }
    return Emission(call.result("alg:AggregatedMeaning", properties | values))


def _hold(context: Context, call: Invocation, contested: tuple[str, ...]) -> Control:
    """The first hold of a conflict is a request to a person."""
    asked = {"alg:conflictOn": contested}
    message = f"Signals point both ways on {', '.join(contested)}."
    already_open = approvals.still_open(context, approvals.HOLD, asked)
    if already_open or approvals.standing_denial(context, approvals.HOLD, asked):
        return Control(call.absence("alg:Hold", "conflict", message, asked))
    hold = call.absence("alg:Hold", "conflict", message, asked | approvals.request_properties(context, DEFAULT_ROLE))
    approvals.open_request(context, approvals.HOLD, hold)
    return Control(hold)


def _about(context: Context, record: Record) -> bool:
    """This purpose's signal about another entity is filtered out. All else that does not belong is a type error."""
    own = record.type == "alg:Signal" and record["alg:purpose"] == context.purpose.iri
    return not own or record["alg:entity"] == context.entity.iri


def _eligible(context: Context, window: Window, signals: Sequence[Record]) -> list[Record]:
    """The signals that pass the filters, less those of an event that the window already counts."""
    if not signals:
        return []
    policy, run = context.purpose.aggregate, context.run
    passed = frame.select(
        "aggregate",
        frame.triples(signals, ["alg:entity", "alg:emittedAt", "alg:confidence"]),
        entity=context.entity.iri,
        after=context.clock - policy.window,
        until=context.clock,
        floor=policy.min_confidence,
    )
    by_event: dict[str, Record] = {}
    for each in signals:
        event, time = each["alg:anchor"], each["alg:emittedAt"]
        if each.iri in passed and not (window.parts and _counted(context, window, event, time, run.id)):
            by_event.setdefault(event, each)
    return list(by_event.values())


def _counted(context: Context, window: Window, event: str, time: datetime, run: str) -> bool:
    if run in event and not any(part.iri.transaction == run for part in window.parts):
        return False  # an event of this run cannot be in a window of earlier runs
    same_time = window.items(lambda part: part.earliest <= time <= part.latest)
    return any(context.run.record(part.iri)["alg:anchor"] == event for part in same_time)


def _opposed(sides: Sides, policy: AggregationPolicy) -> bool:
    return sides.least < -policy.conflict_beyond and sides.greatest > policy.conflict_beyond


def _dominance(sides: Sides) -> float:
    """The heavier side's share of the weight: 1/2 for an even contest."""
    both = sides.positive_weight + sides.negative_weight
    return max(sides.positive_weight, sides.negative_weight) / both if both else 0.5


def _confidence(votes: Votes, policy: AggregationPolicy) -> float:
    if policy.confidence == "noisy-or":
        return 1 - math.prod(sorted(1 - best for best in votes.best_by_source.values()))
    return votes.product if policy.confidence == "product" else votes.weakest


def _compose(context: Context, window: Window, votes: Votes, axis: str, latest: datetime) -> float:
    purpose, sides = context.purpose, votes.axes[axis]
    match purpose.aggregate.compose:
        case "sum":
            return sides.undecayed
        case "decayed-sum":
            return (sides.positive + sides.negative) * decay(context.clock - latest, purpose.half_life)
        case "weighted-mean":
            return (sides.positive + sides.negative) / votes.weight
        case "dominant-side":
            if sides.positive_weight > sides.negative_weight:
                return sides.positive / sides.positive_weight
            return sides.negative / sides.negative_weight if sides.negative_weight > sides.positive_weight else 0.0
        case "percentile":
            weighted = sorted(
                (part.totals.axes[axis].least, weight)
                for part in window.items()
                if (weight := part.totals.weight * decay(latest - part.latest, purpose.half_life))
            )
            reached = list(accumulate(Fraction(weight) for _, weight in weighted))
            rank = reached[-1] * Fraction(str(purpose.aggregate.percentile)) / 100
            return float(next(value for (value, _), total in zip(weighted, reached, strict=True) if total >= rank))

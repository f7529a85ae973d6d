"""`aggregate`, the only source of aggregates. Confidence stays apart from strength, and no conflict goes unmarked."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from rightful.algebra import approvals, records, state
from rightful.algebra.context import Context
from rightful.algebra.numbers import decay, rounded, strength_of
from rightful.algebra.operators.conflicts import contested_axes
from rightful.algebra.operators.freshness import best_of_source, freshness
from rightful.algebra.results import Control, Emission, Invocation, Refused, Rejection, broken_cone
from rightful.algebra.windows.signal_totals import AxisTotals, SignalTally, SignalTotals
from rightful.algebra.windows.window import Window
from rightful.core.errors import Damaged
from rightful.core.records import Record
from rightful.graph.sparql import frame
from rightful.ledger.records import Approval
from rightful.provenance.approvals.answers import DEFAULT_ROLE

_SignalWindow: TypeAlias = Window[records.Signal, SignalTotals]


class _Contents(NamedTuple):
    """What a window that has enough signals holds."""

    window: _SignalWindow
    latest: datetime
    """The time of its latest signal. Weights are compared as of then, when they cannot all have decayed to nothing."""
    totals: SignalTotals
    contested: tuple[str, ...]
    """The axes on which its signals point both ways."""


def aggregate(
    context: Context, signals: Sequence[records.Signal] = (), approval: Approval | None = None
) -> Emission[records.AggregatedMeaning] | Control | Rejection:
    """Add signals to the entity's window, combine all that the window holds (Agg), and write the result.

    Args:
        context: The full context.
        signals: New signals of this purpose. One is left out if it is about another entity, is outside the window, has
            too little confidence, or is of an event that the window already counts.
        approval: A person's approval of a hold. With it, the same conflict is marked instead of held.

    Returns:
        The aggregate. Or a hold, if the window has too few signals, no weight or a conflict. Or a rejection, if an
        input is not a signal of this purpose.
    """
    transaction = context.transaction
    policy = context.purpose.aggregate
    invocation = context.invoke(records.Aggregate, *signals)
    invocation.rule = policy.iri
    try:
        context.require_stage("full")
        context.require_inputs(records.Signal, [signal for signal in signals if not _is_of_another(context, signal)])
    except Refused as refused:
        return invocation.reject(refused)

    window = _slide_window(context, signals)
    contents = _add_up(context, window)
    if contents is None or not contents.contested:
        approvals.close_request(context, state.HOLD)
    if not window.parts:
        state.SIGNAL_WINDOW.write(transaction, None)
        return _hold(context, invocation, reason="empty-window")
    invocation.rest_on(window.save())
    if contents is None:
        message = f"The window has {window.size} of the {policy.min_signals} signals that it needs."
        return _hold(context, invocation, reason="too-few-signals", message=message)

    if contents.contested and policy.on_conflict == "hold":
        asked = approvals.Asked(slot=state.HOLD, conflict_on=contents.contested)
        if approval is None or approvals.approved_request(context, approval, asked=asked) is None:
            return _hold_conflict(context, invocation, asked=asked)
        invocation.use(approval.iri)
    if not contents.totals.weight:
        return _hold(
            context, invocation, reason="no-weight", message="Every signal in the window has a weight of zero."
        )
    return _emit(context, invocation, contents=contents)


# The window


def _is_of_another(context: Context, record: Record) -> bool:
    """Say whether this is the purpose's signal about another entity. That is left out, and is no error."""
    if not isinstance(record, records.Signal):
        return False
    return record.purpose == context.purpose.iri and record.entity != context.entity.iri


def _slide_window(context: Context, signals: Sequence[records.Signal]) -> _SignalWindow:
    """Move the window to the clock, with the eligible signals in it, and write which of them is the newest."""
    window = Window(context.transaction, slot=state.SIGNAL_WINDOW, tally=SignalTally(context.purpose))
    arrivals = _eligible(context, window, signals=signals)
    parts = [window.part_for(signal) for signal in arrivals]
    window.slide(parts, clock=context.clock, span=context.purpose.aggregate.window)
    if arrivals:
        state.NEWEST_SIGNAL.write(context.transaction, arrivals[-1].iri)
    return window


def _eligible(context: Context, window: _SignalWindow, *, signals: Sequence[records.Signal]) -> list[records.Signal]:
    """Return the signals that pass the policy's filters, with one at most for each event that is not yet counted."""
    by_event: dict[str, records.Signal] = {}
    for signal in signals:
        if _passes_filters(context, signal) and not _counts_event_of(context, window, signal=signal):
            by_event.setdefault(signal.anchor, signal)
    return list(by_event.values())


def _passes_filters(context: Context, signal: records.Signal) -> bool:
    policy = context.purpose.aggregate
    return frame.ask(
        "aggregate",
        about=signal.entity,
        time=signal.emitted_at,
        confidence=signal.confidence,
        entity=context.entity.iri,
        after=context.clock - policy.window,
        until=context.clock,
        floor=policy.min_confidence,
    )


def _counts_event_of(context: Context, window: _SignalWindow, *, signal: records.Signal) -> bool:
    """Say whether the window already has a signal of the same event."""
    transaction = context.transaction
    # The usual case needs no search: an event of this transaction cannot be in a window that earlier ones left.
    is_new_event = signal.anchor.transaction == transaction.id
    if is_new_event and not any(part.iri.transaction == transaction.id for part in window.parts):
        return False
    return any(transaction.record(part.iri).anchor == signal.anchor for part in window.items(at=signal.emitted_at))


def _add_up(context: Context, window: _SignalWindow) -> _Contents | None:
    """Return the window's totals and its conflicts, or None if it has too few signals."""
    if window.size < context.purpose.aggregate.min_signals:
        return None
    return _contents_of(context, window)


def _contents_of(context: Context, window: _SignalWindow) -> _Contents:
    latest = max((part.latest for part in window.parts), default=context.clock)
    totals = SignalTally(context.purpose).merge(window.parts, latest)
    return _Contents(window=window, latest=latest, totals=totals, contested=contested_axes(context.purpose, totals))


# Holding


def _hold(
    context: Context, invocation: Invocation, *, reason: records.HoldReason, message: str | None = None
) -> Control:
    hold = records.Hold(**invocation.finish(), entity=context.entity.iri, reason=reason, description=message)
    return Control(context.transaction.mint(hold))


def _hold_conflict(context: Context, invocation: Invocation, *, asked: approvals.Asked) -> Control:
    """Write a hold for a conflict. It is also a request, unless a person has been asked about this conflict already."""
    is_request = not (approvals.still_open(context, asked) or approvals.standing_denial(context, asked))
    hold = records.Hold(
        **invocation.finish(),
        entity=context.entity.iri,
        reason="conflict",
        description=f"Signals point both ways on {', '.join(asked.conflict_on)}.",
        conflict_on=asked.conflict_on,
        role=DEFAULT_ROLE if is_request else None,
        valid_until=approvals.expiry_of_new_request(context) if is_request else None,
    )
    context.transaction.mint(hold)
    if is_request:
        approvals.open_request(context, hold)
    return Control(hold)


# Combining


def _emit(
    context: Context, invocation: Invocation, *, contents: _Contents
) -> Emission[records.AggregatedMeaning] | Rejection:
    policy = context.purpose.aggregate
    totals = contents.totals
    try:
        axes = {name: rounded(_compose(context, contents, axis_name=name)) for name in totals.axes}
        confidence = _confidence_at(context, contents, age=context.clock - contents.latest)
    except Damaged as damage:
        # A percentile and a noisy-or open blocks. The row is kept all the same, so that the window moves on.
        return invocation.reject(broken_cone(damage))
    strength = strength_of(axes)
    if not all(math.isfinite(number) for number in (*axes.values(), strength, confidence, totals.recent_influence)):
        return invocation.reject(Refused("not-finite", "The signals add up to more than a number can hold."))
    aggregated = records.AggregatedMeaning(
        **invocation.finish(),
        entity=context.entity.iri,
        axes=axes,
        strength=strength,
        confidence=confidence,
        count=contents.window.size,
        conflict_on=contents.contested,
        valid_until=contents.latest + policy.window,
    )
    return Emission(context.transaction.mint(aggregated))


def foresee(context: Context, window: _SignalWindow, *, age: timedelta) -> float | None:
    """Return the confidence that some signals would give once the latest has an age, or None if they would be held.

    It writes nothing, and takes no account of `min-signals`.
    """
    contents = _contents_of(context, window)
    if not contents.totals.weight or (contents.contested and context.purpose.aggregate.on_conflict == "hold"):
        return None
    return _confidence_at(context, contents, age=age)


def _confidence_at(context: Context, contents: _Contents, *, age: timedelta) -> float:
    """Return the signals' confidence, less what it loses to age and to conflict. `age` is that of the latest."""
    totals = contents.totals
    agreement = min((_dominance(totals.axes[name]) for name in contents.contested), default=1.0)
    return rounded(_confidence(context, contents) * freshness(context.purpose, totals, age=age) * agreement)


def _dominance(axis: AxisTotals) -> float:
    """Return the heavier side's share of the weight, which is a half in an even contest."""
    both_sides = axis.positive_weight + axis.negative_weight
    if not both_sides:
        return 0.5
    return max(axis.positive_weight, axis.negative_weight) / both_sides


def _confidence(context: Context, contents: _Contents) -> float:
    """Combine the signals' confidences as the policy says."""
    totals = contents.totals
    match context.purpose.aggregate.confidence:
        case "weakest-link":
            return totals.weakest
        case "product":
            return totals.product
        case "noisy-or":
            doubts = []
            for source in totals.best_by_source:
                doubts.append(1 - best_of_source(context.purpose, contents.window, source=source, at=contents.latest))
            return 1 - math.prod(sorted(doubts))


def _compose(context: Context, contents: _Contents, *, axis_name: str) -> float:
    """Combine the signals' values on one axis as the policy says."""
    axis = contents.totals.axes[axis_name]
    match context.purpose.aggregate.compose:
        case "sum":
            return axis.undecayed
        case "decayed-sum":
            return (axis.positive + axis.negative) * decay(context.clock - contents.latest, context.purpose.half_life)
        case "weighted-mean":
            return (axis.positive + axis.negative) / contents.totals.weight
        case "dominant-side":
            return _mean_of_heavier_side(axis)
        case "percentile":
            return _weighted_percentile(context, contents, axis_name=axis_name)


def _mean_of_heavier_side(axis: AxisTotals) -> float:
    if axis.positive_weight > axis.negative_weight:
        return axis.positive / axis.positive_weight
    if axis.negative_weight > axis.positive_weight:
        return axis.negative / axis.negative_weight
    return 0.0


def _weighted_percentile(context: Context, contents: _Contents, *, axis_name: str) -> float:
    """Return the lowest value at or below which the policy's percentage of the weight lies."""
    weighted_values = []
    for part in contents.window.items():
        weight = part.totals.weight * decay(contents.latest - part.latest, context.purpose.half_life)
        if weight:
            # The least value of a single item is its value. Fractions keep rounding from deciding a tie.
            weighted_values.append((part.totals.axes[axis_name].least, Fraction(weight)))
    total_weight = sum(weight for _, weight in weighted_values)
    remaining = total_weight * Fraction(str(context.purpose.aggregate.percentile)) / 100
    for value, exact_weight in sorted(weighted_values):
        remaining -= exact_weight
        if remaining <= 0:
            return float(value)
    raise AssertionError("a window with no weight is held, and a percentile is at most 100")

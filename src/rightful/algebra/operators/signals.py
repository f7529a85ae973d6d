"""`signal` and `rewrap`, the only sources of signals. A signal is a meaning with an entity, a confidence and a weight.

A signal is never more confident than its weakest ground, and gains no confidence by crossing to another purpose.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from rightful.algebra import records
from rightful.algebra.arrows.model import Arrow
from rightful.algebra.arrows.registry import legs
from rightful.algebra.context import Context
from rightful.algebra.numbers import rounded
from rightful.algebra.operators.meaning import interpret
from rightful.algebra.registry import declared
from rightful.algebra.results import Emission, Invocation, NoReading, NoSignal, Refused, Rejection
from rightful.algebra.scope import Scope
from rightful.core.iris import Iri
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.view import View


class _Weight(NamedTuple):
    """The three factors whose product is a signal's weight."""

    trust: float
    relevance: float
    importance: float


def signal(
    context: Context,
    event: records.Event,
    evidence: Sequence[records.Evidence],
    features: Sequence[records.Feature],
    revises: records.Signal | None = None,
) -> Emission[records.Signal] | NoSignal | Rejection:
    """Call `interpret`, wrap its meaning as a signal (σ), and write both results.

    Args:
        context: The full context.
        event: The event.
        evidence: Its evidence.
        features: The features that the rules may read.
        revises: An earlier signal of this entity and purpose, whose reading this one takes the place of. The new
            signal names it as history, and does not rest on it.

    Returns:
        The signal. Or no signal, if `interpret` found no reading. Or a rejection, if `interpret` gave one or the rule
        for `importance` errs.
    """
    space = context.purpose.meaning
    reading = interpret(context, event, evidence=evidence, features=features)
    invocation = context.invoke(records.Signalize, event, *evidence, *features)
    invocation.rule = space.iri
    if isinstance(reading, NoReading):
        invocation.rest_on(reading.record.iri)
        record = records.NoSignal(**invocation.finish(), entity=context.entity.iri, reason="no-reading")
        return NoSignal(context.transaction.mint(record))
    if isinstance(reading, Rejection):
        invocation.rest_on(reading.record.iri)
        return invocation.reject(Refused(reading.reason, reading.record.description))

    meaning = reading.value
    invocation.rest_on(meaning.iri, event.iri)
    scope = Scope(context, invocation, stage="meaning", event=event, evidence=evidence, features=features)
    try:
        _use_predecessor(context, invocation, revises)
        importance = scope.amount(space.importance)
    except Refused as refused:
        return invocation.reject(refused)

    evidence_read = [item for item in evidence if item.iri in meaning.was_derived_from]
    weight = _Weight(
        trust=min(item.trust for item in evidence_read),
        relevance=min(item.relevance for item in evidence_read),
        importance=importance,
    )
    confidence = rounded(_weakest_ground(context.transaction.view, meaning) * space.calibration)
    return _emit(
        context, invocation, meaning=meaning, event=event, confidence=confidence, weight=weight, revises=revises
    )


def _weakest_ground(view: View, meaning: records.Meaning) -> float:
    """Return the lowest trust or confidence among a meaning's grounds, of which one at least is evidence."""
    levels = []
    for ground in view.records(meaning.grounds):
        if isinstance(ground, records.Evidence):
            levels.append(ground.trust)
        elif isinstance(ground, records.Claim | records.Feature):
            levels.append(ground.confidence)
    return min(levels)


def rewrap(
    context: Context, meaning: records.Meaning, revises: records.Signal | None = None
) -> Emission[records.Signal] | Rejection:
    """Wrap a meaning that `transport` gave as a signal of this purpose, and write the result.

    The new signal keeps the event, the source and the weight of the signal that crossed.

    Args:
        context: The full context of the purpose that the meaning crossed into.
        meaning: The value of `transport`'s emission.
        revises: An earlier signal of this entity and purpose, whose reading this one takes the place of.

    Returns:
        The signal. Or a rejection, if the meaning did not come from `transport`, or was read from another entity.
    """
    view = context.transaction.view
    invocation = context.invoke(records.Signalize, meaning)
    invocation.rule = context.purpose.meaning.iri
    try:
        context.require_stage("full")
        context.require_inputs(records.Meaning, [meaning])
        if meaning.was_generated_by.kind != "Transport":
            raise Refused("wrong-type", "Only a meaning that Π gave can be wrapped again.")
        original = _signal_that_crossed(view, meaning)
        if original.entity != context.entity.iri:
            raise Refused("wrong-entity", "The meaning was read from another entity.")
        _use_predecessor(context, invocation, revises)
    except Refused as refused:
        return invocation.reject(refused)

    event = view.record(original.anchor)
    invocation.rest_on(meaning.iri, event.iri)
    weight = _Weight(trust=original.trust, relevance=original.relevance, importance=original.importance)
    # A composite arrow loses as much confidence as the chain of arrows that it stands for.
    crossed = legs(view, stored(Arrow, meaning.rule, view))
    calibration = prod(declared(view, leg.target_purpose).meaning.calibration for leg in crossed)
    confidence = rounded(original.confidence * calibration)
    return _emit(
        context, invocation, meaning=meaning, event=event, confidence=confidence, weight=weight, revises=revises
    )


def _use_predecessor(context: Context, invocation: Invocation, revises: records.Signal | None) -> None:
    """Note the signal that is revised as history, or refuse one of another case. It may well have been withdrawn."""
    if revises is None:
        return
    invocation.use(revises.iri)
    if revises.type != records.Signal.type:
        raise Refused("wrong-type", f"A signal revises an alg:Signal, not {revises.type}.")
    if revises.purpose != context.purpose.iri:
        raise Refused("wrong-purpose", "The signal to revise belongs to another purpose, or to another version.")
    if revises.entity != context.entity.iri:
        raise Refused("wrong-entity", "The signal to revise is about another entity.")


def _signal_that_crossed(view: View, meaning: records.Meaning) -> records.Signal:
    signals: list[Iri[records.Signal]] = [Iri(iri) for iri in meaning.grounds if iri.kind == "Signal"]
    return view.record(signals[0])


def _emit(
    context: Context,
    invocation: Invocation,
    *,
    meaning: records.Meaning,
    event: records.Event,
    confidence: float,
    weight: _Weight,
    revises: records.Signal | None,
) -> Emission[records.Signal]:
    record = records.Signal(
        **invocation.finish(),
        entity=context.entity.iri,
        about=context.about,
        meaning=meaning.iri,
        anchor=event.iri,
        revises=revises.iri if revises else None,
        context=context.record.iri,
        # This is the event's time and not the clock, so that a late signal is weighed by its own age.
        emitted_at=event.time,
        source=event.source,
        confidence=confidence,
        trust=weight.trust,
        relevance=weight.relevance,
        importance=weight.importance,
        axes=meaning.axes,
        strength=meaning.strength,
    )
    return Emission(context.transaction.mint(record))

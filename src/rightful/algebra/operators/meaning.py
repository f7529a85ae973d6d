"""`interpret`, the only source of a fresh meaning: a position on the purpose's axes, which names no entity."""

from collections.abc import Sequence

from rightful.algebra import records
from rightful.algebra.context import Context
from rightful.algebra.numbers import strength_of
from rightful.algebra.results import Emission, Invocation, NoReading, Refused, Rejection
from rightful.algebra.scope import Scope


def interpret(
    context: Context, event: records.Event, evidence: Sequence[records.Evidence], features: Sequence[records.Feature]
) -> Emission[records.Meaning] | NoReading | Rejection:
    """Read an event's evidence as a position on the purpose's axes (η), and write the result.

    Args:
        context: The full context.
        event: The event.
        evidence: Its evidence.
        features: The features that the rules may read.

    Returns:
        The meaning. Or no reading, if the meaning's `when` is false or its `of` names none of this evidence. Or a
        rejection, if a rule errs or a value is outside the range of its axis.
    """
    space = context.purpose.meaning
    invocation = context.invoke(records.Interpret, event, *evidence, *features)
    invocation.rule = space.iri
    try:
        context.require_stage("full")
        context.require_inputs(records.Event, [event])
        context.require_inputs(records.Evidence, evidence)
        context.require_inputs(records.Feature, features)
        relevant = [item for item in evidence if not space.of or item.name in space.of]
        if not relevant:
            invocation.rest_on(event.iri, *[item.iri for item in evidence])
            return _no_reading(context, invocation, reason="other-evidence")
        scope = Scope(context, invocation, stage="meaning", event=event, evidence=evidence, features=features)
        try:
            if context.loads:
                context.loads.require_answered(invocation)
            axes = _read_axes(scope)
        finally:
            # Whatever the result is, it rests on the event's evidence, even if no rule read that.
            if not any(item.iri in invocation.grounds for item in relevant):
                invocation.rest_on(*[item.iri for item in relevant])
    except Refused as refused:
        return invocation.reject(refused)
    if axes is None:
        return _no_reading(context, invocation, reason="no-direction")
    meaning = records.Meaning(**invocation.finish(), axes=axes, strength=strength_of(axes))
    return Emission(context.transaction.mint(meaning))


def _read_axes(scope: Scope) -> dict[str, float] | None:
    """Return the value on each axis, or None if the meaning's `when` is false."""
    space = scope.context.purpose.meaning
    if space.when is not None and not scope.is_true(space.when):
        return None
    values = scope.evaluate(*[axis.value for axis in space.axes.values()])
    axes = {}
    for axis, value in zip(space.axes.values(), values, strict=True):
        low = axis.range.minimum
        high = axis.range.maximum
        if axis.clamp:
            number = scope.as_number(axis.value, value)
            axes[axis.name] = float(min(max(number, low), high))
        else:
            axes[axis.name] = scope.as_number(axis.value, value, low=low, high=high)
    return axes


def _no_reading(context: Context, invocation: Invocation, *, reason: records.NoReadingReason) -> NoReading:
    record = records.NoReading(**invocation.finish(), entity=context.entity.iri, reason=reason)
    return NoReading(context.transaction.mint(record))

"""`interpret`, the only source of a fresh meaning: a position on the purpose's axes, which names no entity."""

from collections.abc import Sequence

from rightful.algebra import records
from rightful.algebra.context import Context
from rightful.algebra.numbers import strength_of
from rightful.algebra.purposes.model import Axis
from rightful.algebra.results import Emission, Invocation, NoReading, Refused, Rejection
from rightful.algebra.scope import Scope
from rightful.algebra.vectors import on_log_scale, on_unit_sphere
from rightful.core.records import Scalar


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
        The meaning. Or no reading, if the meaning's `when` is false, its `of` names none of this evidence, or a zero
        vector cannot be put on the unit sphere. Or a rejection, if a rule errs or a value is outside its range.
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
    if space.normalization == "unit-sphere":
        axes = on_unit_sphere(axes)
        if axes is None:
            return _no_reading(context, invocation, reason="zero-vector")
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
        axes[axis.name] = _place_on(axis, scope, value=value)
    return axes


def _place_on(axis: Axis, scope: Scope, *, value: Scalar | None) -> float:
    """Bring a rule's value onto an axis's scale and into its range, or refuse it."""
    low = axis.range.minimum
    high = axis.range.maximum
    number = scope.as_number(axis.value, value)
    if axis.normalization == "log":
        number = on_log_scale(number)
    if axis.clamp:
        return float(min(max(number, low), high))
    if axis.normalization == "log" and not low <= number <= high:
        message = f"The rule `{axis.value}` gives {value:g}: {number:g} on the log scale, outside {low:g} to {high:g}."
        raise Refused("out-of-range", message)
    return scope.as_number(axis.value, number, low=low, high=high)


def _no_reading(context: Context, invocation: Invocation, *, reason: records.NoReadingReason) -> NoReading:
    record = records.NoReading(**invocation.finish(), entity=context.entity.iri, reason=reason)
    return NoReading(context.transaction.mint(record))

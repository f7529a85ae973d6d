"""`compute_feature`, the only source of features. A value of the wrong type is rejected, and never coerced."""

import json
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from rightful.algebra import records, state
from rightful.algebra.carried_evidence import is_among
from rightful.algebra.context import Context
from rightful.algebra.purposes.model import FeaturePart, FeatureType, Purpose
from rightful.algebra.results import Emission, Invocation, Refused, Rejection
from rightful.algebra.scope import Scope
from rightful.algebra.state import Slot
from rightful.algebra.windows.evidence_totals import EvidenceTally, EvidenceTotals, WindowSummary
from rightful.algebra.windows.window import Window
from rightful.core.records import Scalar
from rightful.core.times import show_duration
from rightful.graph.sparql.rules import variable_name
from rightful.ledger.view import View

_INTEGER_LIMIT = 2**63


class Statistic(NamedTuple):
    """One call such as `AVG(?value)` in a feature's rule. Calls on the same values share a window."""

    part: str
    """The name of the part whose rule it is in. It is empty in a feature that has one value."""
    variable: str
    """The variable that stands for the call in the rest of the rule."""
    function: str
    slot: Slot[records.Window]
    tally: EvidenceTally
    prefers_integer: bool
    """Whether a sum, minimum or maximum that is whole is given as an integer."""


def compute_feature(
    context: Context, evidence: Sequence[records.Evidence], name: str
) -> Emission[records.Feature] | Rejection:
    """Compute one feature (χ), and write the result. The evidence enters the windows that the feature's rule uses.

    Args:
        context: The full context.
        evidence: The evidence of this event.
        name: The name of a feature that the purpose declares.

    Returns:
        The feature, whose confidence is that of its weakest ground. Or a rejection, if its window is empty, or its rule
        errs or gives a value that is not of the declared type. A feature with parts has all of them in `fields`, or is
        rejected whole.
    """
    invocation = context.invoke(records.ComputeFeature, *evidence)
    try:
        context.require_stage("full")
        context.require_inputs(records.Evidence, evidence)
        feature_type = invocation.apply(context.purpose.features, name)
        for item in evidence:
            if item.time > context.clock:
                raise Refused("future", "Some of its evidence is later than the context.")

        statistics = statistics_of(context.transaction.view, context.purpose, feature_type)
        # Every window takes in the evidence before any can refuse, so that no other feature misses it.
        summaries = []
        for statistic in statistics:
            summary = context.window_summaries.get(statistic.slot.name)
            summaries.append(summary or _slide(context, statistic, feature_type=feature_type, evidence=evidence))
        known = _values_of(invocation, statistics=statistics, summaries=summaries)
        event = context.transaction.record(evidence[0].anchor) if evidence else None
        values = {}
        for part in feature_type.computed:
            extra = known.get(part.name, {})
            scope = Scope(context, invocation, stage="feature", event=event, evidence=evidence, extra=extra)
            values[part.name] = _evaluate(scope, part, over=feature_type.over)
    except Refused as refused:
        return invocation.reject(refused)

    feature = records.Feature(
        **invocation.finish(),
        entity=context.entity.iri,
        name=name,
        context=context.record.iri,
        value=json.dumps(values, ensure_ascii=False) if feature_type.parts else values[""],
        fields=values if feature_type.parts else {},
        confidence=_weakest_ground(context, invocation, summaries=summaries),
    )
    return Emission(context.transaction.mint(feature))


def statistics_of(view: View, purpose: Purpose, feature_type: FeatureType) -> list[Statistic]:
    """List the calls over windows in a feature's rules."""

    def find(_: object) -> list[Statistic]:
        return [found for part in feature_type.computed for found in _find_statistics(purpose, feature_type, part)]

    return view.cache.get((Statistic, feature_type.iri), find)


def _find_statistics(purpose: Purpose, feature_type: FeatureType, part: FeaturePart) -> list[Statistic]:
    fields = []
    for evidence_type in feature_type.of:
        fields += list(purpose.fields_of[evidence_type].values())
    _, calls = part.split
    statistics = []
    for variable, (function, rule) in calls.items():
        # These are found only if the argument is nothing but a field. Several types of event may declare it.
        named_fields = [field for field in fields if rule == f"?{variable_name(field.name)}"]
        types = {field.type for field in named_fields}
        is_numeric = bool(types) and types <= {"number", "integer"}
        # A count of numbers can share the window that adds them up.
        counting = function == "COUNT" and not is_numeric
        statistic = Statistic(
            part=part.name,
            variable=variable,
            function=function,
            slot=state.evidence_window(
                evidence_types=feature_type.of, span=feature_type.over, rule=rule, counting=counting
            ),
            tally=EvidenceTally(
                rule=rule,
                field=named_fields[0].name if named_fields else None,
                counting=counting,
                hidden=frozenset(field.name for field in fields),
            ),
            prefers_integer=types == {"integer"} or part.type == "integer",
        )
        statistics.append(statistic)
    return statistics


def _slide(
    context: Context, statistic: Statistic, *, feature_type: FeatureType, evidence: Sequence[records.Evidence]
) -> WindowSummary:
    """Move a window to the clock and write the evidence into it. The context keeps the summary for other features."""
    assert feature_type.over, "a feature with a statistic is checked to have `over`"
    tally = statistic.tally
    window = Window(context.transaction, slot=statistic.slot, tally=tally)
    arrivals = []
    refusal = None
    for item in evidence:
        try:
            if item.name in feature_type.of and tally.value_of(item) is not None:
                if context.related and _has_copy_of(context, window, item=item):
                    continue
                arrivals.append(window.part_for(item))
        except Refused as refused:
            refusal = refused
    window.slide(arrivals, clock=context.clock, span=feature_type.over)
    totals = tally.merge(window.parts, context.clock) if window.parts else None
    summary = WindowSummary(iri=window.save(), size=window.size, totals=totals, refusal=refusal)
    context.window_summaries[statistic.slot.name] = summary
    return summary


def _has_copy_of(context: Context, window: Window[records.Evidence, EvidenceTotals], *, item: records.Evidence) -> bool:
    """Say whether a window has an item's row already, by way of a related case."""
    same_time = (context.transaction.record(part.iri) for part in window.items(at=item.time))
    return is_among(context.transaction, item, same_time)


def _values_of(
    invocation: Invocation, *, statistics: list[Statistic], summaries: list[WindowSummary]
) -> dict[str, dict[str, int | float]]:
    """Return the statistics that have a value, by part and by variable, and rest the result on their windows."""
    values: dict[str, dict[str, int | float]] = {}
    for statistic, summary in zip(statistics, summaries, strict=True):
        invocation.rest_on(summary.iri)
        if summary.refusal:
            raise summary.refusal
        value = _value_of(statistic, summary)
        if value is not None:
            values.setdefault(statistic.part, {})[statistic.variable] = value
    return values


def _value_of(statistic: Statistic, summary: WindowSummary) -> int | float | None:
    """Return a statistic's value. An empty window has only a count and a sum."""
    if statistic.function == "COUNT":
        return summary.size
    if summary.totals is None:
        return 0 if statistic.function == "SUM" else None
    exact = summary.totals.statistic(statistic.function, summary.size)
    may_be_integer = statistic.prefers_integer and statistic.function in ("SUM", "MIN", "MAX")
    if may_be_integer and abs(exact) < _INTEGER_LIMIT and exact == int(exact):
        return int(exact)
    return float(exact)


def _evaluate(scope: Scope, part: FeaturePart, *, over: timedelta | None) -> Scalar:
    """Evaluate one of a feature's rules, in a scope whose `extra` has the values of its statistics."""
    rule, calls = part.split
    variable = rule[1:]
    if variable in calls:
        # The rule is one call and nothing more, so it needs no query.
        value = scope.extra.get(variable)
    else:
        (value,) = scope.evaluate(rule)
    if value is None and len(scope.extra) < len(calls) and over:
        raise Refused("empty-window", f"There is no evidence in the last {show_duration(over)}.")
    return _as_declared_type(scope, part, value=value)


def _as_declared_type(scope: Scope, part: FeaturePart, *, value: Scalar | None) -> Scalar:
    """Return a part's value, or refuse one that is not of its type."""
    rule = part.value
    match part.type:
        case "number":
            return scope.as_number(rule, value)
        case "score":
            return scope.as_number(rule, value, low=0, high=1)
        case "duration":
            return scope.as_number(rule, value, low=0)
        case "boolean":
            return scope.as_boolean(rule, value)
    scalar = scope.as_scalar(rule, value)
    expected = int if part.type == "integer" else str
    # `isinstance` would take true and false for integers.
    if type(scalar) is not expected:
        message = f"The rule `{rule}` gives {scalar!r}, which is not of the type {part.type}."
        raise Refused("wrong-value-type", message)
    if part.one_of and scalar not in part.one_of:
        message = f"The rule `{rule}` gives {scalar!r}, not one of: {', '.join(part.one_of)}."
        raise Refused("out-of-range", message)
    return scalar


def _weakest_ground(context: Context, invocation: Invocation, *, summaries: list[WindowSummary]) -> float:
    """Return the lowest trust or confidence among all that a feature rests on, or 1 if it rests on nothing."""
    levels = [1.0]
    windows = set()
    for summary in summaries:
        windows.add(summary.iri)
        if summary.totals:
            levels.append(summary.totals.trust)
    for iri in invocation.grounds:
        if iri in windows:
            continue
        ground = context.transaction.record(iri)
        if isinstance(ground, records.Evidence):
            levels.append(ground.trust)
        elif isinstance(ground, records.Claim):
            levels.append(ground.confidence)
    return min(levels)

"""χ, the only way into the feature space. A value that is not of the declared type is rejected, never coerced."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rightful.algebra.context import Context, declared_in
from rightful.algebra.moments import Measure, Moments
from rightful.algebra.purpose import FeatureType, Purpose
from rightful.algebra.results import Emission, Refused, Rejection
from rightful.algebra.scope import Scope
from rightful.algebra.windows import Window
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_duration
from rightful.graph.sparql.rules import spelling
from rightful.ledger.view import View


class _Call(NamedTuple):
    """One aggregate in a feature's rule. Features that aggregate the same values share a window, and so a slot."""

    variable: str
    function: str
    slot: str
    measure: Measure
    integral: bool


def compute_feature(context: Context, evidence: Sequence[Record], name: str) -> Emission[Record] | Rejection:
    """χ: measure one declared feature, in the full context and with this run's evidence."""
    call = context.invoke("alg:ComputeFeature", *evidence)
    try:
        context.require("full", ("alg:Evidence", evidence))
        declared = declared_in(call, context.purpose.features, name)
        if any(item["alg:time"] > context.clock for item in evidence):
            raise Refused("future", "Some of its evidence is later than the context.")
        calls = aggregate_calls(context.run.view, context.purpose, declared)
        # Every window takes in the evidence before any can refuse, so that no other feature misses it.
        windows = [_window(context, declared, each, evidence) for each in calls]
        statistics, trust = {}, [1.0]
        for each, (iri, count, moments, refused) in zip(calls, windows, strict=True):
            call.rest_on(iri)
            if refused:
                raise refused
            trust.append(moments.trust if moments else 1.0)
            if (statistic := _statistic(each, count, moments)) is not None:
                statistics[each.variable] = statistic
        event = context.run.record(evidence[0]["alg:anchor"]) if evidence else None
        scope = Scope(context, call, "feature", event, evidence=evidence, extra=statistics)
        outer = declared.parts[0]
        (value,) = [statistics.get(outer[1:])] if outer[1:] in declared.parts[1] else scope.run(outer)
        if value is None and len(statistics) < len(calls) and declared.over:
            raise Refused("empty-window", f"There is no evidence in the last {show_duration(declared.over)}.")
        value = _typed(scope, declared, value)
    except Refused as refused:
        return call.reject(refused)
    for ground in context.run.view.records([iri for iri in call.grounds if iri.kind != "Window"]):
        trust += ground.all("alg:trust") + ground.all("alg:confidence")
    properties = {"alg:context": context.record.iri, "prov:value": value, "alg:confidence": min(trust)}
    return Emission(call.result("alg:Feature", properties))


def aggregate_calls(view: View, purpose: Purpose, feature: FeatureType) -> list[_Call]:
    return view.cache.get((_Call, feature.iri), lambda _: _plan(purpose, feature))


def _plan(purpose: Purpose, feature: FeatureType) -> list[_Call]:
    fields = [field for kind in feature.of for field in purpose.fields_of[kind].values()]
    calls = []
    for variable, (function, rule) in feature.parts[1].items():
        bare = [field for field in fields if rule == f"?{spelling(field.name)}"]
        types = {field.type for field in bare}
        counting = function == "COUNT" and not (types and types <= {"number", "integer"})
        slot = f"window/{','.join(feature.of)}/{feature.over}/{'count ' if counting else ''}{rule}"
        measure = Measure(rule, f"field:{bare[0].name}" if bare else None, counting)
        calls.append(_Call(variable, function, slot, measure, types == {"integer"} or feature.type == "integer"))
    return calls


def _window(
    context: Context, feature: FeatureType, each: _Call, evidence: Sequence[Record]
) -> tuple[Iri, int, Moments | None, Refused | None]:
    if each.slot not in context.memo:
        assert feature.over
        window, arrivals, problem = Window(context.run, each.slot, each.measure), [], None
        for item in evidence:
            try:
                if item["core:name"] in feature.of and each.measure.value(item) is not None:
                    arrivals.append(window.part(item))
            except Refused as refused:
                problem = refused
        window.slide(context.clock, feature.over, arrivals)
        moments = each.measure.merge(window.parts, context.clock) if window.parts else None
        context.memo[each.slot] = window.save(), window.size, moments, problem
    result: tuple[Iri, int, Moments | None, Refused | None] = context.memo[each.slot]
    return result


def _statistic(each: _Call, count: int, moments: Moments | None) -> int | float | None:
    if each.function == "COUNT":
        return count
    if moments is None:
        return 0 if each.function == "SUM" else None
    exact = moments.statistic(each.function, count)
    whole = each.integral and each.function in ("SUM", "MIN", "MAX") and abs(exact) < 2**63 and exact == int(exact)
    return int(exact) if whole else float(exact)


def _typed(scope: Scope, feature: FeatureType, value: Any) -> Any:
    rule = feature.value
    match feature.type:
        case "number":
            return scope.number(rule, value)
        case "score":
            return scope.number(rule, value, 0, 1)
        case "duration":
            return scope.number(rule, value, 0)
        case "boolean":
            return scope.boolean(rule, value)
    value = scope.scalar(rule, value)
    if type(value) is not (int if feature.type == "integer" else str):
        raise Refused(
            "wrong-value-type", f"The rule `{rule}` gives {value!r}, which is not of the type {feature.type}."
        )
    if feature.one_of and value not in feature.one_of:
        raise Refused("out-of-range", f"The rule `{rule}` gives {value!r}, not one of: {', '.join(feature.one_of)}.")
    return value

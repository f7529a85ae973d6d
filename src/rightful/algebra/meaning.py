"""η, the only source of a fresh meaning vector, and σ, the only way into the signal space."""

from collections.abc import Sequence

from rightful.algebra.context import Context
from rightful.algebra.numbers import rounded, vector
from rightful.algebra.results import Emission, Invocation, NoReading, NoSignal, Refused, Rejection
from rightful.algebra.scope import Scope
from rightful.core.records import Record
from rightful.graph.sparql import frame


def interpret(
    context: Context, event: Record, evidence: Sequence[Record], features: Sequence[Record]
) -> Emission[Record] | NoReading | Rejection:
    """η: read an event's evidence as a direction in the purpose's meaning space."""
    call, space = context.invoke("alg:Interpret", event, *evidence, *features), context.purpose.meaning
    call.rule = space.iri
    try:
        context.require("full", ("alg:Event", [event]), ("alg:Evidence", evidence), ("alg:Feature", features))
        telling = _telling(context, evidence)
        if not telling:
            call.rest_on(event.iri, *[item.iri for item in evidence])
            return NoReading(call.absence("alg:NoReading", "other-evidence", None))
        scope = Scope(context, call, "meaning", event, evidence=evidence, features=features)
        try:
            directed = space.when is None or scope.boolean(space.when, *scope.run(space.when))
            values = _axes(scope) if directed else None
        finally:
            if not any(item.iri in call.grounds for item in telling):
                call.rest_on(*[item.iri for item in telling])
    except Refused as refused:
        return call.reject(refused)
    if values is None:
        return NoReading(call.absence("alg:NoReading", "no-direction", None))
    return Emission(call.result("alg:Meaning", {"alg:entity": None, **vector(values)}))


def _telling(context: Context, evidence: Sequence[Record]) -> list[Record]:
    kinds = context.purpose.meaning.of
    return [item for item in evidence if not kinds or item["core:name"] in kinds]


def _axes(scope: Scope) -> dict[str, float]:
    axes, values = scope.context.purpose.meaning.axes.values(), {}
    for axis, value in zip(axes, scope.run(*[axis.value for axis in axes]), strict=True):
        low, high = axis.range.minimum, axis.range.maximum
        if axis.clamp:
            value = min(max(scope.number(axis.value, value), low), high)
        values[axis.name] = scope.number(axis.value, value, low, high)
    return values


def signal(
    context: Context, event: Record, evidence: Sequence[Record], features: Sequence[Record]
) -> Emission[Record] | NoSignal | Rejection:
    """σ: invoke η, and wrap its reading with the entity, the event, a confidence and a weight."""
    reading = interpret(context, event, evidence, features)
    call, space = context.invoke("alg:Signalize", event, *evidence, *features), context.purpose.meaning
    call.rule = space.iri
    if not isinstance(reading, Emission):
        call.rest_on(reading.record.iri)
        if isinstance(reading, NoReading):
            return NoSignal(call.absence("alg:NoSignal", "no-reading", None))
        return call.reject(Refused(reading.reason, reading.record["core:description"]))
    meaning = reading.value
    call.rest_on(meaning.iri, event.iri)
    try:
        scope = Scope(context, call, "meaning", event, evidence=evidence, features=features)
        importance = scope.number(space.importance, scope.run(space.importance)[0], low=0)
    except Refused as refused:
        return call.reject(refused)
    grounds = context.run.view.records(meaning.grounds)
    (weakest,) = frame.select("signal", frame.triples(grounds, ["alg:confidence", "alg:trust"]))
    own = [item for item in evidence if item.iri in meaning.grounds]
    trust, relevance = (min(item[term] for item in own) for term in ("alg:trust", "alg:relevance"))
    weights = {"alg:trust": trust, "alg:relevance": relevance, "alg:importance": importance}
    return wrap(call, context, meaning, event, rounded(weakest * space.calibration), weights)


def wrap(
    call: Invocation, context: Context, meaning: Record, event: Record, confidence: float, weights: dict[str, float]
) -> Emission[Record]:
    """A signal is emitted at its event's time, so a late one is weighed by its own age."""
    properties = {
        "alg:meaning": meaning.iri,
        "alg:anchor": event.iri,
        "alg:context": context.record.iri,
        "alg:emittedAt": event["alg:time"],
        "alg:source": event["alg:source"],
        "alg:confidence": confidence,
    }
    return Emission(call.result("alg:Signal", properties | weights | vector(meaning.under("axis:"))))

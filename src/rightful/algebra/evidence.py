"""ι, the only way into the evidence space. The raw data stays as it arrived, whatever ι decides."""

from rightful.algebra.context import Context, declared_in
from rightful.algebra.numbers import decay, rounded
from rightful.algebra.registry import resolve
from rightful.algebra.results import Emission, Refused, Rejection
from rightful.algebra.scope import Scope
from rightful.core.records import Record
from rightful.core.times import show_duration


def admit(context: Context, raw: Record, event: Record, kind: str) -> Emission[Record] | Rejection:
    """ι: admit raw data as evidence of one declared kind, about the context's entity, because of an event."""
    call = context.invoke("alg:Admit")
    call.rest_on(raw.iri, event.iri)
    try:
        context.require("admission", ("alg:RawData", [raw]), ("alg:Event", [event]))
        declared = declared_in(call, context.purpose.evidence, kind)
        entity = resolve(context.run.view, event["alg:candidate"])
        if entity is None or entity.iri != context.entity.iri:
            raise Refused("wrong-entity", f"The event names {event['alg:candidate']!r}, which is not this entity.")
        if event["core:name"] not in declared.of:
            raise Refused("wrong-type", f"{kind} is not evidence of {event['core:name']} events.")
        time, fresh_for = event["alg:time"], declared.fresh_for
        if fresh_for and time + fresh_for <= context.clock:
            raise Refused("stale", f"It arrived late, after the {show_duration(fresh_for)} for which it is fresh.")
        scope = Scope(context, call, "admission", event, raw)
        trust, relevance, *verdict = scope.run(declared.trust, declared.relevance, *filter(None, [declared.admit]))
        if declared.admit and not scope.boolean(declared.admit, verdict[0]):
            raise Refused("not-admitted", f"The rule `{declared.admit}` is false.")
        trust, relevance = scope.number(declared.trust, trust, 0, 1), scope.number(declared.relevance, relevance, 0, 1)
    except Refused as refused:
        return call.reject(refused)
    wanted = context.purpose.fields_of[kind]
    values = {term: value for name in wanted if (value := raw.get(term := f"field:{name}")) is not None}
    properties = {
        "alg:anchor": event.iri,
        "alg:follows": tuple({context.fields[name].iri: None for name in wanted if name in context.fields}),
        "alg:time": time,
        "alg:sequence": context.run.sequence,
        "alg:validUntil": fresh_for and time + fresh_for,
        "alg:trust": trust,
        "alg:relevance": relevance,
        "alg:completeness": rounded(len(values) / len(wanted)) if wanted else 1.0,
        "alg:recency": decay(context.clock - time, context.purpose.half_life),
        "alg:validation": "rule" if declared.admit else "types",
    }
    return Emission(call.result("alg:Evidence", properties | values))

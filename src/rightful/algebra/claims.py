"""κ, the only way into the claim space. A claim is never changed: a revision or a retraction is a new claim."""

from collections.abc import Sequence
from math import fsum

from rightful.algebra.context import Context, declared_in, recency_order
from rightful.algebra.numbers import rounded
from rightful.algebra.purpose import ClaimType
from rightful.algebra.results import Emission, Invocation, Refused, Rejection
from rightful.algebra.scope import Scope
from rightful.core.records import Record

STANCES = ("alg:supportedBy", "alg:contradictedBy", "alg:qualifiedBy", "alg:neutralEvidence")


def form_claim(context: Context, evidence: Sequence[Record], predicate: str) -> Emission[Record] | Rejection:
    """κ: take each item's stance on a predicate, and claim it if enough of them support it.

    With too little support, an earlier claim stands unless an item contradicts it. Each such item renews the
    retraction, so that the claim's absence rests on the newest evidence.
    """
    call = context.invoke("alg:FormClaim", *evidence)
    try:
        context.require("admission", ("alg:Evidence", evidence))
        declared = declared_in(call, context.purpose.claims, predicate)
        stances: dict[str, list[Record]] = {stance: [] for stance in STANCES}
        for item in sorted({item.iri: item for item in evidence}.values(), key=recency_order):
            call.rest_on(item.iri)
            stances[_stance(_scope(context, call, item), declared)].append(item)
        supporting, contradicting, qualifying, _ = stances.values()
        prior, active = context.claims.get(predicate), len(supporting) >= declared.min_support
        if not active and not (prior and contradicting):
            raise Refused(
                "too-little-support", f"Its support is {len(supporting)}, and it needs {declared.min_support}."
            )
        arguments = {}
        for name, argument in declared.arguments.items() if active else ():
            scope = _scope(context, call, supporting[-1])
            arguments[f"arg:{name}"] = scope.scalar(argument.value, *scope.run(argument.value))
    except Refused as refused:
        return call.reject(refused)
    backing, against = (supporting, contradicting) if active else (contradicting, supporting)
    # The claim lapses once too few of its supporting items are fresh.
    expiries = sorted(filter(None, (item.get("alg:validUntil") for item in supporting)), reverse=True)
    needed = declared.min_support - (len(supporting) - len(expiries))
    also_read = [iri for iri in call.grounds if iri.kind == "Evidence" and all(iri != e.iri for e in evidence)]
    properties = {
        "alg:status": "active" if active else "retracted",
        "alg:confidence": _confidence(backing, against, qualifying, context.run.view.records(also_read)),
        "alg:revises": context.run.state().get(f"claim/{predicate}"),
        "alg:validUntil": expiries[needed - 1] if active and needed > 0 else None,
        **{stance: tuple([item.iri for item in items]) for stance, items in stances.items()},
    }
    return Emission(call.result("alg:Claim", properties | arguments))


def _scope(context: Context, call: Invocation, item: Record) -> Scope:
    return Scope(context, call, "admission", context.run.record(item["alg:anchor"]), item)


def _stance(scope: Scope, declared: ClaimType) -> str:
    rules = declared.rules
    true = {rule for rule, value in zip(rules, scope.run(*rules), strict=True) if scope.boolean(rule, value)}
    if declared.supports in true and declared.contradicts in true:
        raise Refused("inconsistent-stance", "One item both supports and contradicts the claim.")
    if declared.contradicts in true:
        return "alg:contradictedBy"
    if declared.qualifies in true:
        return "alg:qualifiedBy"
    if declared.supports in true:
        return "alg:supportedBy"
    return "alg:neutralEvidence" if declared.contradicts else "alg:contradictedBy"


def _confidence(
    backing: list[Record], against: list[Record], qualifying: list[Record], also_read: list[Record]
) -> float:
    """The weakest trust behind the position, times its share of all the trust. A qualifier counts half against."""
    pro, con, caveat = (fsum([item["alg:trust"] for item in items]) for items in (backing, against, qualifying))
    weakest = min(item["alg:trust"] for item in (*backing, *also_read))
    return rounded(weakest * pro / (pro + con + caveat / 2)) if pro else 0.0

"""ψ, the only way into the action space. What it does not emit, it leaves as a control record with the reason."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rightful.algebra.aggregation import NEWEST
from rightful.algebra.context import Context
from rightful.algebra.purpose import RISKS, ActionType
from rightful.algebra.results import Control, Emission, Invocation, Refused, Rejection
from rightful.algebra.scope import Scope
from rightful.core.errors import suggest
from rightful.core.records import Iri, Record
from rightful.core.times import show_duration, show_time
from rightful.graph.rules import spelling

FEEDBACK = "action-emitted"


@dataclass(frozen=True, slots=True)
class ReadyMeaning:
    """⟨x, p, α, q, π⟩: all that ψ accepts. π is the cone of `aggregate`."""

    entity: Iri
    purpose: Iri
    aggregate: Record
    confidence: float


def action_ready(aggregate: Record) -> ReadyMeaning:
    """Wrap an aggregated meaning for ψ. It copies, and is not an operator."""
    return ReadyMeaning(aggregate["alg:entity"], aggregate["alg:purpose"], aggregate, aggregate["alg:confidence"])


def candidates(context: Context, ready: ReadyMeaning) -> list[str]:
    """The actions to put to ψ: all but those whose rule is plainly false."""
    actions = context.purpose.actions
    scope = Scope(context, context.invoke("alg:SelectAction"), "action", item=ready.aggregate)
    matches = scope.run(*[action.when for action in actions.values()])
    return [name for name, match in zip(actions, matches, strict=True) if match is not False]


def select_action(
    context: Context, ready: ReadyMeaning, name: str | None = None
) -> Emission[Record] | Control | Rejection:
    """ψ: decide on one action, by default the first that the meaning points to. An action brings its feedback event."""
    given: Any = ready.aggregate if isinstance(ready, ReadyMeaning) else ready
    call = context.invoke("alg:SelectAction", given)
    try:
        context.require("full", ("alg:AggregatedMeaning", [given]))
        if ready != action_ready(given):
            raise Refused("wrong-type", "This operator takes an aggregated meaning as `action_ready` wraps it.")
        call.rest_on(given.iri)
        if given["alg:validUntil"] <= context.clock:
            raise Refused("expired", f"The aggregate expired at {show_time(given['alg:validUntil'])}.")
        name = call.name = name or next(iter(candidates(context, ready)), None)
        repertoire = context.purpose.actions
        if name is None:
            return Control(call.absence("alg:Deferral", "no-direction", None))
        if name not in repertoire:
            message = f"{name!r} is not in the purpose's repertoire.{suggest(name, repertoire)}"
            return Control(call.absence("alg:Block", "not-in-repertoire", message))
        call.rule = repertoire[name].iri
        return _decide(Scope(context, call, "action", item=given), repertoire[name], ready)
    except Refused as refused:
        return call.reject(refused)


def _decide(scope: Scope, action: ActionType, ready: ReadyMeaning) -> Emission[Record] | Control:
    context, call = scope.context, scope.call
    run, policy = context.run, context.purpose.policy
    if not scope.boolean(action.when, *scope.run(action.when)):
        return Control(call.absence("alg:Deferral", "no-direction", None))
    if ready.confidence < (needed := max(policy.restricted_confidence, action.confidence)):
        message = f"The confidence is {ready.confidence:g}. It is considered again at {needed:g}."
        deferral = call.absence("alg:Deferral", "low-confidence", message)
        run.keep(f"deferred/{action.name}", deferral.iri)
        return Control(deferral)
    rules = [argument.value for argument in action.arguments.values()]
    arguments = dict(zip(action.arguments, map(scope.scalar, rules, scope.run(*rules)), strict=True))
    scope.extra = {spelling(name): value for name, value in arguments.items()}
    radius = scope.number(action.blast_radius, scope.run(action.blast_radius)[0], low=0)
    particulars = {f"arg:{name}": value for name, value in arguments.items()}
    if barrier := _barrier(context, call, action, radius):
        return Control(call.absence("alg:Block", *barrier, particulars))
    if referral := _referral(scope, action, ready):
        return _request(context, call, action, referral, particulars)
    deferral_before = run.held(f"deferred/{action.name}")
    if deferral_before and deferral_before["prov:generatedAtTime"] <= context.clock - context.purpose.aggregate.window:
        deferral_before = None
    properties = {
        "alg:aggregate": ready.aggregate.iri,
        "alg:confidence": ready.confidence,
        "alg:approvalState": "emitted-after-deferral" if deferral_before else "autonomous",
        "alg:afterDeferral": deferral_before.iri if deferral_before else None,
        "alg:reversibility": action.reversibility,
        "alg:risk": action.risk,
        "alg:blastRadius": radius,
    }
    return Emission(_emit(context, call, action, properties | particulars))


def _barrier(context: Context, call: Invocation, action: ActionType, radius: float) -> tuple[str, str] | None:
    """What no approval can lift."""
    policy = context.purpose.policy
    if policy.max_blast_radius is not None and radius > policy.max_blast_radius:
        return "blast-radius", f"Its blast radius is {radius:g}, and the limit is {policy.max_blast_radius:g}."
    if RISKS.index(action.risk) > RISKS.index(policy.max_risk):
        return "risk-tier", f"Its risk is {action.risk}, and the limit is {policy.max_risk}."
    last = context.acted.get(action.name)
    if action.cooldown and last and context.clock < last["prov:generatedAtTime"] + action.cooldown:
        call.used[last.iri] = None
        when = show_time(last["prov:generatedAtTime"])
        return "cooldown", f"It was emitted at {when}, and waits {show_duration(action.cooldown)}."
    live = context.run.live()
    if last and live.get(f"acted-on/{action.name}") == live.get(NEWEST):
        call.used[last.iri] = None
        return "nothing-new", "No signal has come since it was last emitted."
    return None


@dataclass(frozen=True, slots=True)
class _Referral:
    type: str
    reason: str
    role: str
    message: str


def _referral(scope: Scope, action: ActionType, ready: ReadyMeaning) -> _Referral | None:
    """Why a person must decide, if one must."""
    policy, gate = scope.context.purpose.policy, action.approval
    if policy.escalate and RISKS.index(action.risk) >= RISKS.index(policy.escalate.risk):
        return _Referral("alg:QueueEntry", "escalated", policy.escalate.to, f"Its risk is {action.risk}.")
    if gate is None and action.reversibility == "irreversible":
        message = "It is irreversible, and the purpose does not say `approval: none`."
        return _Referral("alg:QueueEntry", "needs-approval", "operator", message)
    role = gate.by if gate and gate.by != "none" else None
    if gate and role and (gate.when is None or scope.boolean(gate.when, *scope.run(gate.when))):
        message = f"It needs approval when `{gate.when}`." if gate.when else "It always needs approval."
        return _Referral("alg:QueueEntry", "needs-approval", role, message)
    if policy.advisory:
        return _Referral("alg:Proposal", "advisory", role or "operator", "The purpose only advises.")
    if ready.confidence < policy.full_confidence and action.reversibility != "reversible":
        message = f"Below a confidence of {policy.full_confidence:g}, only a reversible action is emitted unasked."
        return _Referral("alg:Proposal", "restricted", role or "operator", message)
    return None


def _request(
    context: Context, call: Invocation, action: ActionType, referral: _Referral, particulars: Mapping[str, Any]
) -> Control:
    """Ask a person, unless the same request is still open."""
    slot = f"request/{action.name}"
    asked = {"alg:role": referral.role, **particulars}
    earlier = context.run.held(slot)
    if earlier and context.clock < earlier["alg:validUntil"] and all(earlier.get(k) == v for k, v in asked.items()):
        call.used[earlier.iri] = None
        return Control(call.absence("alg:Deferral", "awaiting-approval", "The same request is still open."))
    until = context.clock + context.purpose.policy.requests_expire
    request = call.absence(referral.type, referral.reason, referral.message, {"alg:validUntil": until, **asked})
    context.run.keep(slot, request.iri)
    context.run.enlist(request)
    return Control(request)


def _emit(context: Context, call: Invocation, action: ActionType, properties: dict[str, Any]) -> Record:
    run = context.run
    emitted = call.result("alg:Action", properties)
    feedback = {
        "core:name": FEEDBACK,
        "alg:time": context.clock,
        "alg:source": context.purpose.name,
        "alg:candidate": context.entity["core:name"],
        "alg:announces": emitted.iri,
    }
    run.mint("alg:Event", feedback)
    run.keep(f"acted/{action.name}", emitted.iri)
    run.keep(f"acted-on/{action.name}", run.live().get(NEWEST))
    run.keep(f"deferred/{action.name}", None)
    run.keep(f"request/{action.name}", None)
    run.enlist(emitted)
    return emitted

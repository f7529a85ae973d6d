"""ψ, the only way into the action space. What it does not emit, it leaves as a control record with the reason."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rightful.algebra import approvals, records
from rightful.algebra.aggregation import NEWEST
from rightful.algebra.context import Context
from rightful.algebra.purpose import RISKS, ActionType
from rightful.algebra.results import Control, Emission, Invocation, Refused, Rejection, broken_cone
from rightful.algebra.scope import Scope
from rightful.core.errors import Damaged, suggest
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.times import show_duration, show_time
from rightful.graph.sparql.rules import spelling
from rightful.ledger.cones import require_intact
from rightful.provenance.approvals.answers import DEFAULT_ROLE

FEEDBACK = "action-emitted"


@dataclass(frozen=True, slots=True)
class ReadyMeaning:
    """⟨x, p, α, q, π⟩: all that ψ accepts. π is the cone of `aggregate`."""

    entity: Iri
    purpose: Iri
    aggregate: Record
    confidence: float


def action_ready(aggregate: Record) -> ReadyMeaning:
    """Wrap an aggregated meaning for ψ. It copies and cannot fail: it is ψ that refuses what is no aggregate."""
    return ReadyMeaning(
        aggregate.get("alg:entity"), aggregate.get("alg:purpose"), aggregate, aggregate.get("alg:confidence")
    )


def candidates(context: Context, ready: ReadyMeaning) -> list[str]:
    """The actions to put to ψ: all but those whose rule is plainly false."""
    actions = context.purpose.actions
    scope = Scope(context, context.invoke("alg:SelectAction"), "action", item=ready.aggregate)
    matches = scope.run(*[action.when for action in actions.values()])
    return [name for name, match in zip(actions, matches, strict=True) if match is not False]


def select_action(
    context: Context, ready: ReadyMeaning, name: str | None = None, approval: Record | None = None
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
        return _decide(Scope(context, call, "action", item=given), repertoire[name], ready, approval)
    except Refused as refused:
        return call.reject(refused)


def _decide(
    scope: Scope, action: ActionType, ready: ReadyMeaning, approval: Record | None
) -> Emission[Record] | Control:
    context, call = scope.context, scope.call
    run, policy = context.run, context.purpose.policy
    if not scope.boolean(action.when, *scope.run(action.when)):
        return Control(call.absence("alg:Deferral", "no-direction", None))
    particulars: dict[str, Any] = {}
    if action.retracts:
        target, last = context.acted.get(action.retracts), context.acted.get(action.name)
        if target is None or (last and last["alg:retracts"] == target.iri):
            return Control(call.absence("alg:Deferral", "nothing-to-retract", f"No {action.retracts} stands."))
        particulars["alg:retracts"] = target.iri
    if ready.confidence < (needed := max(policy.restricted_confidence, action.confidence)):
        message = f"The confidence is {ready.confidence:g}. It is considered again at {needed:g}."
        deferred = Control(call.absence("alg:Deferral", "low-confidence", message))
        run.set_state(f"deferred/{action.name}", deferred.record.iri)
        return deferred
    rules = [argument.value for argument in action.arguments.values()]
    arguments = dict(zip(action.arguments, map(scope.scalar, rules, scope.run(*rules)), strict=True))
    scope.extra = {spelling(name): value for name, value in arguments.items()}
    radius = scope.number(action.blast_radius, scope.run(action.blast_radius)[0], low=0)
    particulars |= {f"arg:{name}": value for name, value in arguments.items()}
    if barrier := _barrier(context, call, action, radius, particulars):
        return Control(call.absence("alg:Block", *barrier, particulars))
    referral = _referral(scope, action, ready)
    request = approvals.approved_request(context, approval, slot=action.name, asked=particulars)
    deferred_before = request.after_deferral if isinstance(request, records.Request) else None
    deferral = run.get_record(f"deferred/{action.name}")
    recent = deferral and deferral["prov:generatedAtTime"] > context.clock - context.purpose.aggregate.window
    history = {
        "alg:afterDeferral": deferred_before or (deferral.iri if deferral and recent else None),
        "alg:approval": approval.iri if approval and request else _release(context, ready),
    }
    if referral and not (request and request.role == referral.role):
        return _request(
            context, call, action, referral, particulars, history | {"alg:approval": _release(context, ready)}
        )
    _require_whole_cone(context, call, history["alg:approval"])
    if history["alg:approval"]:
        state = "human-approved-after-deferral" if history["alg:afterDeferral"] else "human-approved"
        state = "escalated-then-emitted" if referral and referral.reason == "escalated" else state
    else:
        state = "emitted-after-deferral" if history["alg:afterDeferral"] else "autonomous"
    properties = {
        "alg:aggregate": ready.aggregate.iri,
        "alg:confidence": ready.confidence,
        "alg:approvalState": state,
        "alg:reversibility": action.reversibility,
        "alg:risk": action.risk,
        "alg:blastRadius": radius,
    }
    return Emission(_emit(context, call, action, properties | history | particulars))


def _require_whole_cone(context: Context, call: Invocation, approval: Iri | None) -> None:
    """Refuse to act, or to ask a person to, on anything that the store no longer holds as it was written (A10).

    A window stands for its items by their totals, so nothing before this has read most of the cone.
    """
    run = context.run
    assert context.purpose.iri
    roots = [*call.grounds, context.purpose.iri, context.entity.iri]
    try:
        if approval:
            answer = run.record(approval)
            roots += [approval, answer["core:answers"], answer["prov:wasAttributedTo"]]
        require_intact(run.view, run.subject.name, roots)
    except Damaged as damage:
        raise broken_cone(damage) from damage


def _release(context: Context, ready: ReadyMeaning) -> Iri | None:
    """The approval without which the aggregate would have been held."""
    used = context.run.record(ready.aggregate["prov:wasGeneratedBy"]).all("prov:used")
    return next((iri for iri in used if iri.kind == "Approval"), None)


def _barrier(
    context: Context, call: Invocation, action: ActionType, radius: float, particulars: Mapping[str, Any]
) -> tuple[str, str] | None:
    """What no approval can lift."""
    policy = context.purpose.policy
    if policy.max_blast_radius is not None and radius > policy.max_blast_radius:
        return "blast-radius", f"Its blast radius is {radius:g}, and the limit is {policy.max_blast_radius:g}."
    if RISKS.index(action.risk) > RISKS.index(policy.max_risk):
        return "risk-tier", f"Its risk is {action.risk}, and the limit is {policy.max_risk}."
    if denial := approvals.standing_denial(context, action.name, particulars):
        call.used[denial.iri] = None
        return "denied", f"{context.run.record(denial.was_attributed_to).name} denied it."
    last = context.acted.get(action.name)
    if action.cooldown and last and context.clock < last["prov:generatedAtTime"] + action.cooldown:
        call.used[last.iri] = None
        when = show_time(last["prov:generatedAtTime"])
        return "cooldown", f"It was emitted at {when}, and waits {show_duration(action.cooldown)}."
    live = context.run.state()
    if last and not action.retracts and live.get(f"acted-on/{action.name}") == live.get(NEWEST):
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
        return _Referral("alg:QueueEntry", "needs-approval", DEFAULT_ROLE, message)
    role = gate.by if gate and gate.by != "none" else None
    if gate and role and (gate.when is None or scope.boolean(gate.when, *scope.run(gate.when))):
        message = f"It needs approval when `{gate.when}`." if gate.when else "It always needs approval."
        return _Referral("alg:QueueEntry", "needs-approval", role, message)
    if policy.advisory:
        return _Referral("alg:Proposal", "advisory", role or DEFAULT_ROLE, "The purpose only advises.")
    if ready.confidence < policy.full_confidence and action.reversibility != "reversible":
        message = f"Below a confidence of {policy.full_confidence:g}, only a reversible action is emitted unasked."
        return _Referral("alg:Proposal", "restricted", role or DEFAULT_ROLE, message)
    return None


def _request(
    context: Context,
    call: Invocation,
    action: ActionType,
    referral: _Referral,
    particulars: Mapping[str, Any],
    history: Mapping[str, Any],
) -> Control:
    """Ask a person, unless the same request is still open."""
    earlier = approvals.still_open(context, action.name, particulars)
    same_release = isinstance(earlier, records.Request) and earlier.approval == history["alg:approval"]
    if earlier and same_release and earlier.role == referral.role:
        call.used[earlier.iri] = None
        return Control(call.absence("alg:Deferral", "awaiting-approval", "The same request is still open."))
    _require_whole_cone(context, call, history["alg:approval"])
    properties = {**approvals.request_properties(context, referral.role), **history, **particulars}
    request = call.absence(referral.type, referral.reason, referral.message, properties)
    approvals.open_request(context, action.name, request)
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
    run.mint_properties("alg:Event", feedback)
    run.set_state(f"acted/{action.name}", emitted.iri)
    run.set_state(f"acted-on/{action.name}", run.state().get(NEWEST))
    run.set_state(f"deferred/{action.name}", None)
    approvals.close_request(context, action.name)
    run.index(emitted)
    return emitted

"""`select_action`, the only source of actions. When it emits none, it leaves a control record that says why.

An action is tried in this order: its rule, its confidence, its rivals in a choice, the barriers of `action_policy.py`,
and whether a person must decide. Nothing is emitted, and nobody is asked, on grounds that the store no longer holds as
they were written.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

from rightful.algebra import approvals, emissions, records, state
from rightful.algebra.context import Context
from rightful.algebra.operators.action_policy import Barrier, Referral, find_barrier, find_referral, rows_causing
from rightful.algebra.operators.choices import Ranking, rank, rival_already_emitted
from rightful.algebra.purposes.model import ActionType
from rightful.algebra.results import Control, Emission, Invocation, Refused, Rejection, broken_cone
from rightful.algebra.scope import Scope
from rightful.core.errors import Damaged, suggest
from rightful.core.iris import Iri
from rightful.core.records import Scalar
from rightful.core.times import show_time
from rightful.graph.sparql.rules import variable_name
from rightful.ledger.cones import require_intact
from rightful.ledger.records import Approval
from rightful.ledger.withdrawals import rest_on_subject
from rightful.provenance.validity import expiry_of

FEEDBACK = "action-emitted"
"""The name of the event that announces an action."""


@dataclass(frozen=True, slots=True)
class ReadyMeaning:
    """An aggregate as `action_ready` wraps it, which is all that `select_action` accepts.

    Attributes:
        entity: The IRI of the entity that the aggregate is about.
        purpose: The IRI of its purpose.
        aggregate: The aggregate. Its cone is the provenance of whatever is decided.
        confidence: Its confidence, from 0 to 1.
    """

    entity: Iri[records.Entity]
    purpose: Iri[records.Purpose]
    aggregate: records.AggregatedMeaning
    confidence: float


class _Candidate(NamedTuple):
    """An action whose rule is true and whose confidence is enough, with the values that it would have."""

    action_type: ActionType
    aggregate: records.AggregatedMeaning
    asked: approvals.Asked
    blast_radius: float


def action_ready(aggregate: records.AggregatedMeaning) -> ReadyMeaning:
    """Wrap an aggregate for `select_action`. This only copies, writes nothing, and cannot fail.

    Args:
        aggregate: The value of `aggregate`'s emission.

    Returns:
        The aggregate, with its entity, its purpose and its confidence.
    """
    # Any other record is wrapped too, with None for what it lacks, so that `select_action` records the rejection.
    entity: Any = getattr(aggregate, "entity", None)
    purpose: Any = getattr(aggregate, "purpose", None)
    confidence: Any = getattr(aggregate, "confidence", None)
    return ReadyMeaning(entity=entity, purpose=purpose, aggregate=aggregate, confidence=confidence)


def indicated_actions(context: Context, ready: ReadyMeaning) -> list[str]:
    """Name the actions whose rule is not plainly false. One that errs is included, so that its error is recorded."""
    action_types = context.purpose.actions
    # The invocation is never finished, so this leaves no record.
    scope = Scope(context, context.invoke(records.SelectAction), stage="action", item=ready.aggregate)
    values = scope.evaluate(*[action_type.when for action_type in action_types.values()])
    return [name for name, value in zip(action_types, values, strict=True) if value is not False]


def select_action(
    context: Context, ready: ReadyMeaning, name: str | None = None, approval: Approval | None = None
) -> Emission[records.Action] | Control | Rejection:
    """Decide on one action (ψ), and write the result. An action is written with an event that announces it.

    Args:
        context: The full context.
        ready: What `action_ready` made of an aggregate of this purpose and entity.
        name: The action to decide on. By default it is the first whose `when` is not false, or the best match of
            that one's choice.
        approval: A person's approval of a request for exactly this action.

    Returns:
        The action. Or a control record: a deferral, a block, a proposal or a queue entry. Or a rejection, if the
        aggregate has expired, rests on something withdrawn or damaged, or is no aggregate, or if a rule errs.
    """
    # A caller may pass a bare record by mistake. It is rejected below, like any other wrong input.
    aggregate = ready.aggregate if isinstance(ready, ReadyMeaning) else ready
    invocation = context.invoke(records.SelectAction, aggregate)
    try:
        context.require_stage("full")
        context.require_inputs(records.AggregatedMeaning, [aggregate])
        if ready != action_ready(aggregate):
            raise Refused("wrong-type", "This operator takes an aggregated meaning as `action_ready` wraps it.")
        invocation.rest_on(aggregate.iri)
        if expiry := expiry_of(context.transaction.view, aggregate, now=context.clock):
            raise Refused("expired", f"The aggregate expired at {show_time(expiry.time)}.")

        name = name or _default_action(context, invocation, ready=ready)
        invocation.name = name
        if name is None:
            return Control(_defer(context, invocation, reason="no-direction"))
        action_types = context.purpose.actions
        if name not in action_types:
            message = f"{name!r} is not in the purpose's repertoire.{suggest(name, action_types)}"
            barrier = Barrier("not-in-repertoire", message)
            return _block(context, invocation, barrier=barrier, asked=approvals.Asked(slot=name))
        invocation.rule = action_types[name].iri
        return _decide(context, invocation, action_type=action_types[name], aggregate=aggregate, approval=approval)
    except Refused as refused:
        return invocation.reject(refused)


def _default_action(context: Context, invocation: Invocation, *, ready: ReadyMeaning) -> str | None:
    """Name the first action that is indicated, or the best match of its choice."""
    first = next(iter(indicated_actions(context, ready)), None)
    if first is None or first not in context.purpose.choice_of:
        return first
    scope = Scope(context, invocation, stage="action", item=ready.aggregate)
    return next(iter(_rank_choice_of(scope, first, confidence=ready.confidence).names), first)


def _decide(
    context: Context,
    invocation: Invocation,
    *,
    action_type: ActionType,
    aggregate: records.AggregatedMeaning,
    approval: Approval | None,
) -> Emission[records.Action] | Control:
    scope = Scope(context, invocation, stage="action", item=aggregate)
    if deferral := _defer_unless_due(scope, action_type, confidence=aggregate.confidence):
        return Control(deferral)

    candidate = _work_out(scope, action_type, aggregate=aggregate)
    barrier = find_barrier(
        context, action_type, blast_radius=candidate.blast_radius, asked=candidate.asked, approval=approval
    )
    if barrier:
        if barrier.repeats:
            _adopt(scope, candidate, earlier=barrier.repeats)
        return _block(context, invocation, barrier=barrier, asked=candidate.asked)

    referral = find_referral(scope, action_type, confidence=aggregate.confidence)
    approved = approvals.approved_request(context, approval, asked=candidate.asked)
    after_deferral = _earlier_deferral(context, action_type, approved=approved)
    # An approval counts only if it came from the role that must now be asked.
    if referral and (approved is None or approved.role != referral.role):
        return _ask(context, invocation, candidate=candidate, referral=referral, after_deferral=after_deferral)

    if approval and approved:
        warrant: Iri[Approval] | None = approval.iri
    else:
        warrant = _release_of(context, aggregate)
    _require_whole_cone(context, invocation, approval=warrant)
    rows = rows_causing(context, approval)
    action = records.Action(
        **invocation.finish(),
        entity=context.entity.iri,
        about=context.about,
        name=action_type.name,
        aggregate=aggregate.iri,
        confidence=aggregate.confidence,
        approval_state=_approval_state(referral, is_approved=bool(warrant), was_deferred=bool(after_deferral)),
        approval=warrant,
        after_deferral=after_deferral,
        reversibility=action_type.reversibility,
        risk=action_type.risk,
        blast_radius=candidate.blast_radius,
        retracts=candidate.asked.retracts,
        arguments=candidate.asked.arguments,
    )
    _emit(context, action)
    emissions.keep_causes(context.transaction, action, rows)
    return Emission(action)


# Whether the action is due


def _defer_unless_due(scope: Scope, action_type: ActionType, *, confidence: float) -> records.Deferral | None:
    """Write a deferral if the rule is false, there is nothing to take back, confidence is low, or a rival is better."""
    context = scope.context
    if not scope.is_true(action_type.when):
        return _defer(context, scope.invocation, reason="no-direction")
    if action_type.retracts and _action_to_retract(context, action_type) is None:
        message = f"No {action_type.retracts} stands."
        return _defer(context, scope.invocation, reason="nothing-to-retract", message=message)
    needed = confidence_needed(context, action_type)
    if confidence < needed:
        message = f"The confidence is {confidence:g}. It is considered again at {needed:g}."
        deferral = _defer(context, scope.invocation, reason="low-confidence", message=message)
        state.latest_deferral(action_type.name).write(context.transaction, deferral.iri)
        return deferral
    if action_type.name in context.purpose.choice_of:
        ranking = _rank_choice_of(scope, action_type.name, confidence=confidence)
        if reason := ranking.reason_to_pass_over(action_type.name):
            return _defer(context, scope.invocation, reason="passed-over", message=reason)
        if rival := rival_already_emitted(context, action_type):
            scope.invocation.use(rival.iri)
            message = f"In the choice {ranking.choice.name}, {rival.name} was emitted, and no signal has come since."
            return _defer(context, scope.invocation, reason="passed-over", message=message)
    return None


def confidence_needed(context: Context, action_type: ActionType) -> float:
    """Return the confidence below which an action is deferred."""
    return max(context.purpose.policy.restricted_confidence, action_type.confidence)


def _rank_choice_of(scope: Scope, name: str, *, confidence: float) -> Ranking:
    """Rank the choice that an action is in. One that would be deferred on its own account is no contender."""
    context = scope.context

    def is_eligible(action_type: ActionType) -> bool:
        if action_type.retracts and _action_to_retract(context, action_type) is None:
            return False
        return confidence >= confidence_needed(context, action_type)

    return rank(scope, context.purpose.choice_of[name], is_eligible=is_eligible)


def _action_to_retract(context: Context, action_type: ActionType) -> Iri[records.Action] | None:
    """Return the emission that this action would take back, unless it has been taken back already."""
    if not action_type.retracts or action_type.retracts not in context.acted:
        return None
    target = context.acted[action_type.retracts]
    last = context.acted.get(action_type.name)
    if last is not None and last.retracts == target.iri:
        return None
    return target.iri


def _work_out(scope: Scope, action_type: ActionType, *, aggregate: records.AggregatedMeaning) -> _Candidate:
    """Evaluate an action's arguments and its blast radius. From here on, the scope's rules can read the arguments."""
    values = scope.evaluate(*[argument.value for argument in action_type.arguments.values()])
    arguments: dict[str, Scalar] = {}
    for (name, argument), value in zip(action_type.arguments.items(), values, strict=True):
        arguments[name] = scope.as_scalar(argument.value, value)
    scope.extra = {variable_name(name): value for name, value in arguments.items()}
    retracts = _action_to_retract(scope.context, action_type)
    return _Candidate(
        action_type=action_type,
        aggregate=aggregate,
        asked=approvals.Asked(slot=action_type.name, arguments=arguments, retracts=retracts),
        blast_radius=scope.amount(action_type.blast_radius),
    )


# What led up to it


def _earlier_deferral(
    context: Context, action_type: ActionType, *, approved: approvals.AnyRequest | None
) -> Iri[records.Deferral] | None:
    """Return the deferral that this decision follows: that of the approved request, or else one within the window."""
    deferral = state.latest_deferral(action_type.name).read(context.transaction)
    if isinstance(approved, records.Request) and approved.after_deferral:
        return approved.after_deferral
    if deferral and deferral.generated_at_time > context.clock - context.purpose.aggregate.window:
        return deferral.iri
    return None


def _release_of(context: Context, aggregate: records.AggregatedMeaning) -> Iri[Approval] | None:
    """Return the approval without which the aggregate would have been held, if there was one."""
    for iri in context.transaction.record(aggregate.was_generated_by).used:
        if iri.kind == "Approval":
            return Iri(iri)
    return None


def _approval_state(referral: Referral | None, *, is_approved: bool, was_deferred: bool) -> records.ActionApprovalState:
    if not is_approved:
        return "emitted-after-deferral" if was_deferred else "autonomous"
    if referral and referral.reason == "escalated":
        return "escalated-then-emitted"
    return "human-approved-after-deferral" if was_deferred else "human-approved"


def _require_whole_cone(context: Context, invocation: Invocation, *, approval: Iri[Approval] | None) -> None:
    """Refuse to act, or to ask a person to, on anything that the store no longer holds as it was written (A10).

    A window stands for its items by their totals, so nothing before this has read most of the cone.
    """
    transaction = context.transaction
    roots: list[Iri] = [*invocation.grounds, context.record.purpose, context.entity.iri]
    try:
        if approval:
            answer = transaction.record(approval)
            roots += [approval, answer.answers, answer.was_attributed_to]
        require_intact(transaction.view, subject=transaction.subject.name, roots=roots)
    except Damaged as damage:
        raise broken_cone(damage) from damage


# Writing the result


def _defer(
    context: Context, invocation: Invocation, *, reason: records.DeferralReason, message: str | None = None
) -> records.Deferral:
    deferral = records.Deferral(
        **invocation.finish(), entity=context.entity.iri, name=invocation.name, reason=reason, description=message
    )
    return context.transaction.mint(deferral)


def _block(context: Context, invocation: Invocation, *, barrier: Barrier, asked: approvals.Asked) -> Control:
    if barrier.cause:
        invocation.use(barrier.cause)
    block = records.Block(
        **invocation.finish(),
        entity=context.entity.iri,
        name=invocation.name,
        reason=barrier.reason,
        description=barrier.message,
        retracts=asked.retracts,
        arguments=asked.arguments,
    )
    return Control(context.transaction.mint(block))


def _ask(
    context: Context,
    invocation: Invocation,
    *,
    candidate: _Candidate,
    referral: Referral,
    after_deferral: Iri[records.Deferral] | None,
) -> Control:
    """Write a request to a person, or a deferral if the same request is still open."""
    release = _release_of(context, candidate.aggregate)
    earlier = approvals.still_open(context, candidate.asked)
    if isinstance(earlier, records.Request) and earlier.approval == release and earlier.role == referral.role:
        invocation.use(earlier.iri)
        message = "The same request is still open."
        return Control(_defer(context, invocation, reason="awaiting-approval", message=message))

    _require_whole_cone(context, invocation, approval=release)
    request = referral.request_class(
        **invocation.finish(),
        entity=context.entity.iri,
        about=context.about,
        name=candidate.action_type.name,
        reason=referral.reason,
        description=referral.message,
        role=referral.role,
        valid_until=approvals.expiry_of_new_request(context),
        after_deferral=after_deferral,
        approval=release,
        retracts=candidate.asked.retracts,
        arguments=candidate.asked.arguments,
    )
    context.transaction.mint(request)
    approvals.open_request(context, request)
    return Control(request)


def _emit(context: Context, action: records.Action) -> None:
    """Write an action, the event that announces it, and the state that later decisions on it read."""
    transaction = context.transaction
    transaction.mint(action)
    feedback = records.Event(
        name=FEEDBACK,
        time=context.clock,
        source=context.purpose.name,
        candidate=context.entity.name,
        announces=action.iri,
    )
    transaction.mint(feedback)
    _keep_as_latest(context, action)
    transaction.index(action)


def _adopt(scope: Scope, candidate: _Candidate, *, earlier: records.Action) -> None:
    """Make an earlier emission this case's latest, if the case would now emit just the same on no further authority.

    The case then goes on as if it had emitted it, and the gate can carry it out, once, if that has not been done.
    """
    context = scope.context
    transaction = context.transaction
    if earlier.entity != context.entity.iri:
        # Its case is still the one from which the gate takes it, if the two entities are one.
        return
    if earlier.arguments != candidate.asked.arguments or earlier.retracts != candidate.asked.retracts:
        return
    if referral := find_referral(scope, candidate.action_type, confidence=candidate.aggregate.confidence):
        if earlier.approval is None:
            return
        request = approvals.read_request(transaction.view, transaction.record(earlier.approval).answers)
        if request.role != referral.role:
            return
    _keep_as_latest(context, earlier)
    rest_on_subject(transaction, transaction.view.subject_of(earlier.iri), through=earlier.iri)


def _keep_as_latest(context: Context, action: records.Action) -> None:
    transaction = context.transaction
    state.latest_action(action.name).write(transaction, action.iri)
    state.signal_acted_on(action.name).write(transaction, state.NEWEST_SIGNAL.iri(transaction))
    state.latest_deferral(action.name).write(transaction, None)
    approvals.close_request(context, action.name)

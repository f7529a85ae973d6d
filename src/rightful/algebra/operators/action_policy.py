"""What a purpose's policy says of an action whose rule is true: whether it is barred, and whether a person must decide.

`select_action` asks for a barrier first, so nobody is asked about an action that could not be emitted.
"""

from typing import NamedTuple

from rightful.algebra import approvals, commands, emissions, records, state
from rightful.algebra.context import Context
from rightful.algebra.purposes.model import RISKS, ActionType
from rightful.algebra.results import broken_cone
from rightful.algebra.scope import Scope
from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.core.times import show_duration, show_time
from rightful.ledger.records import Approval, ErasureNotice
from rightful.provenance.approvals.answers import DEFAULT_ROLE


class Barrier(NamedTuple):
    """Why an action is blocked. No approval can lift it."""

    reason: records.BlockReason
    message: str
    cause: Iri | None = None
    """The denial or the earlier action that stands in the way."""
    repeats: records.Action | None = None
    """The emission that the same row has caused already, if that is the barrier."""


class Referral(NamedTuple):
    """Why a person must decide on an action."""

    request_class: type[records.QueueEntry | records.Proposal]
    reason: records.RequestReason
    role: str
    """The role of whoever may answer."""
    message: str


def find_barrier(
    context: Context, action_type: ActionType, *, blast_radius: float, asked: approvals.Asked, approval: Approval | None
) -> Barrier | None:
    """Return the first barrier to an action, if it has one."""
    policy = context.purpose.policy
    if policy.max_blast_radius is not None and blast_radius > policy.max_blast_radius:
        message = f"Its blast radius is {blast_radius:g}, and the limit is {policy.max_blast_radius:g}."
        return Barrier("blast-radius", message)
    if RISKS.index(action_type.risk) > RISKS.index(policy.max_risk):
        return Barrier("risk-tier", f"Its risk is {action_type.risk}, and the limit is {policy.max_risk}.")
    if denial := approvals.standing_denial(context, asked):
        approver = context.transaction.record(denial.was_attributed_to)
        return Barrier("denied", f"{approver.name} denied it.", cause=denial.iri)
    return (
        _barrier_to_repeating(context, action_type)
        or _barrier_to_acting_twice(context, action_type, approval=approval)
        or _barrier_in_related_cases(context, action_type, asked=asked)
        or _cooldown_after_erased(context, action_type)
    )


def _cooldown_after(
    last: records.Action | ErasureNotice, action_type: ActionType, *, context: Context
) -> Barrier | None:
    if lost := context.transaction.command.receipt.get(commands.RENEWS):
        # This decision replaces an emission that was never carried out. Nor was any since, under another version.
        expired: Iri[records.Action] = Iri(lost)
        if last.generated_at_time >= context.transaction.record(expired).generated_at_time:
            return None
    cooldown = action_type.cooldown
    if cooldown and context.clock < last.generated_at_time + cooldown:
        message = f"It was emitted at {show_time(last.generated_at_time)}, and waits {show_duration(cooldown)}."
        return Barrier("cooldown", message, cause=last.iri)
    return None


def _cooldown_after_erased(context: Context, action_type: ActionType) -> Barrier | None:
    """Return the cooldown of an emission that was erased with an entity which was once merged into this one."""
    transaction = context.transaction
    for subject in [transaction.subject.name, *[case.subject for case in context.related if not case.only_during]]:
        notice = state.erased_emission(action_type.name).read(transaction, subject)
        if notice and (barrier := _cooldown_after(notice, action_type, context=context)):
            return barrier
    return None


def rows_causing(context: Context, approval: Approval | None) -> list[str]:
    """List the identities of the rows that would cause an emission now."""
    transaction = context.transaction
    signal = state.NEWEST_SIGNAL.iri(transaction)
    request = approval.answers if isinstance(approval, Approval) else None
    try:
        return emissions.rows_causing(transaction, transaction.command, signal=signal, request=request)
    except Damaged as damage:
        raise broken_cone(damage) from damage


def _barrier_to_acting_twice(context: Context, action_type: ActionType, *, approval: Approval | None) -> Barrier | None:
    """Return a barrier if a row that would cause this action has caused it before."""
    transaction = context.transaction
    subjects = [case.subject for case in context.related]
    # A case has each of its own rows once, but an arrow can bring one again, from another version of its source.
    if commands.TRANSPORT.matches(transaction.command):
        subjects.append(transaction.subject.name)
    if not subjects:
        return None
    rows = rows_causing(context, approval)
    for iri in emissions.caused_by(transaction, subjects, rows=rows, name=action_type.name):
        earlier = transaction.record(iri)
        message = f"The same row caused it at {show_time(earlier.generated_at_time)}."
        return Barrier("nothing-new", message, cause=iri, repeats=earlier)
    return None


def _barrier_in_related_cases(context: Context, action_type: ActionType, *, asked: approvals.Asked) -> Barrier | None:
    """Return what an emission in another case puts in the way, even one that is later than this case's clock."""
    for last in emissions.latest_elsewhere(context.transaction, context.related, action_type.name):
        if barrier := _cooldown_after(last, action_type, context=context):
            return barrier
        if asked.retracts and last.retracts == asked.retracts:
            return Barrier("nothing-new", f"That {action_type.retracts} has been taken back already.", cause=last.iri)
    return None


def _barrier_to_repeating(context: Context, action_type: ActionType) -> Barrier | None:
    """Return what keeps an action that this case has emitted from being emitted again."""
    last = state.latest_action(action_type.name).read(context.transaction)
    if last is None:
        return None
    if barrier := _cooldown_after(last, action_type, context=context):
        return barrier
    # An action that takes back another is new whenever its target is.
    if action_type.retracts:
        return None
    acted_on = state.signal_acted_on(action_type.name).iri(context.transaction)
    if acted_on == state.NEWEST_SIGNAL.iri(context.transaction):
        return Barrier("nothing-new", "No signal has come since it was last emitted.", cause=last.iri)
    return None


def find_referral(scope: Scope, action_type: ActionType, *, confidence: float) -> Referral | None:
    """Return the first reason why a person must decide on an action, if there is one."""
    policy = scope.context.purpose.policy
    if policy.escalate and RISKS.index(action_type.risk) >= RISKS.index(policy.escalate.risk):
        message = f"Its risk is {action_type.risk}."
        return Referral(records.QueueEntry, reason="escalated", role=policy.escalate.to, message=message)

    approval = action_type.approval
    role = DEFAULT_ROLE
    if approval is None:
        if action_type.reversibility == "irreversible":
            message = "It is irreversible, and the purpose does not say `approval: none`."
            return Referral(records.QueueEntry, reason="needs-approval", role=role, message=message)
    elif approval.by and approval.by != "none":
        role = approval.by
        if approval.when is None:
            return Referral(records.QueueEntry, reason="needs-approval", role=role, message="It always needs approval.")
        if scope.is_true(approval.when):
            message = f"It needs approval when `{approval.when}`."
            return Referral(records.QueueEntry, reason="needs-approval", role=role, message=message)

    if policy.advisory:
        return Referral(records.Proposal, reason="advisory", role=role, message="The purpose only advises.")
    if confidence < policy.full_confidence and action_type.reversibility != "reversible":
        message = f"Below a confidence of {policy.full_confidence:g}, only a reversible action is emitted unasked."
        return Referral(records.Proposal, reason="restricted", role=role, message=message)
    return None

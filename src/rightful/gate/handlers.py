"""The handler of each of the gate's commands."""

from rightful.gate import (
    approvals,
    charges,
    clients,
    commands,
    confirmations,
    conversation_marks,
    conversations,
    deciding,
    edits,
    outcomes,
    policy,
    reconciliation,
    shadow,
)
from rightful.gate.budgets import tallies
from rightful.gate.delegation import attempts, replies, starting
from rightful.gate.evidence import marks
from rightful.gate.toolset import changes
from rightful.ledger.transaction import Transaction, handler_table, handles


def _assess(transaction: Transaction[commands.AssessContent]) -> None:
    # That file needs the contracts module, and the hook must start quickly.
    from rightful.gate.fulfilment.judging import assess

    assess(transaction)


HANDLERS = handler_table(
    handles(commands.DECLARE, policy.declare),
    handles(commands.ADOPT, edits.adopt),
    handles(commands.CLOSE, edits.close),
    handles(commands.START, conversations.start),
    handles(commands.DELEGATE, starting.delegate),
    handles(commands.SHARE_ATTEMPT, attempts.share_attempt),
    handles(commands.REPLY, replies.reply),
    handles(commands.DECIDE, deciding.decide),
    handles(commands.CHARGE, charges.charge),
    handles(commands.SETTLE, charges.settle),
    handles(commands.INVALIDATE, marks.invalidate),
    handles(commands.EXPOSE, clients.expose),
    handles(commands.START_AFRESH, clients.start_afresh),
    handles(commands.GRANT, changes.grant),
    handles(commands.REVOKE, changes.revoke),
    handles(commands.MARK_REVOKED, changes.mark_revoked),
    handles(commands.NARROW, changes.narrow),
    handles(commands.MARK_NARROWED, changes.mark_narrowed),
    handles(commands.MARK_ERASED, conversation_marks.mark_erased),
    handles(commands.ANSWER, approvals.answer),
    handles(commands.CONFIRM, confirmations.confirm),
    handles(commands.IDENTIFY, outcomes.identify),
    handles(commands.OUTCOME, outcomes.observe),
    handles(commands.HEAR, outcomes.hear),
    handles(commands.TALLY, tallies.add_step),
    handles(commands.RETURNED, outcomes.mark_returned),
    handles(commands.RECONCILE, reconciliation.reconcile),
    handles(commands.ASSESS, _assess),
    handles(commands.LABEL, shadow.label),
)

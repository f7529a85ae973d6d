"""The handler of each of the gate's commands."""

from rightful.gate import approvals, charges, commands, deciding, outcomes, policy, reconciliation, shadow
from rightful.ledger.transaction import handler_table, handles

HANDLERS = handler_table(
    handles(commands.DECLARE, policy.declare),
    handles(commands.DECIDE, deciding.decide),
    handles(commands.CHARGE, charges.charge),
    handles(commands.ANSWER, approvals.answer),
    handles(commands.IDENTIFY, outcomes.identify),
    handles(commands.OUTCOME, outcomes.observe),
    handles(commands.HEAR, outcomes.hear),
    handles(commands.RETURNED, outcomes.mark_returned),
    handles(commands.RECONCILE, reconciliation.reconcile),
    handles(commands.LABEL, shadow.label),
)

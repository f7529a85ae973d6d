"""What each of this module's commands does."""

from rightful.gate import approvals, deciding, effects, policy, reconciliation, shadow
from rightful.gate import limits as spending
from rightful.ledger.transaction import Handlers

HANDLERS: Handlers = {
    "gate-policy": policy.declare,
    "gate-decide": deciding.decide,
    "gate-charge": spending.charge,
    approvals.ANSWER.name: approvals.answer,
    "gate-outcome": effects.observe,
    "gate-hear": effects.hear,
    "gate-reconcile": reconciliation.reconcile,
    "gate-identify": effects.identify,
    "gate-returned": effects.returned,
    "gate-label": shadow.label,
}

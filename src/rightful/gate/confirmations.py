"""The end user's yes to one exact call, for a tool with `confirm: user`.

The host passes it on, and the model cannot. Like an approval, it lasts a short while or until the call is allowed, and
holds only while the tool's terms and the values that its rules read are the same. It settles nothing that an approver
is asked.
"""

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.gate import approvals, records
from rightful.gate.commands import ConfirmContent
from rightful.ledger.transaction import Transaction
from rightful.provenance.approvals import life_cycle

CONFIRMATIONS = "confirmations"


def confirm(transaction: Transaction[ConfirmContent]) -> None:
    """Write the user's yes to a request that waits for it."""
    content = transaction.command.content
    iri: Iri[records.Judgement] = Iri(content["judgement"])
    request = transaction.record(iri)
    if transaction.record(request.intent).principal != content["principal"]:
        raise BadInput("not-a-request", f"{content['principal']} made no call with that id.")
    slot = approvals.slot_of(transaction.view, request)
    is_open = transaction.slot(slot, group=approvals.AWAITING_USER) == iri
    if not is_open and not request.asks_user:
        raise BadInput("not-a-request", "This call does not wait for the user. Only an approver can answer it.")
    if not is_open or life_cycle.has_expired(approvals.REQUESTS, request, transaction.received):
        raise approvals.closed(transaction.view, request)
    confirmation = transaction.mint(records.Confirmation(judgement=iri, generated_at_time=transaction.received))
    transaction.set_state(slot, None, approvals.AWAITING_USER)
    transaction.set_state(slot, confirmation.iri, CONFIRMATIONS)

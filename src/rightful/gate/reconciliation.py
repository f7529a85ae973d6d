"""Settling an attempt whose outcome is unconfirmed: on the provider's identifier, or on a person's signature.

Anybody can make up an identifier, the caller too, so only a signature frees an idempotency key.
"""

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.commands import RECONCILE, ReconcileContent
from rightful.gate.outcomes import checked_provider_id, queue_return, unconfirmed_attempt
from rightful.ledger import signing
from rightful.ledger.command import Command, salted_receipt
from rightful.ledger.session import Session
from rightful.ledger.transaction import Transaction

RECONCILER = "operator"


def frees_keys(attempt: records.Attempt, *, done: bool) -> bool:
    """Say whether reconciling an attempt in this way lets its call be made again."""
    return not done and bool(attempt.uses)


def unsigned_reconciliation(session: Session, content: ReconcileContent) -> Command:
    """Make the command that reconciles an attempt on the provider's identifier alone."""
    subject = session.view().subject_of(Iri(content["attempt"]))
    return RECONCILE.command(subject, content, receipt=salted_receipt(session.now()))


def reconcile(transaction: Transaction[ReconcileContent]) -> None:
    """Write whether an unconfirmed attempt took effect."""
    content = transaction.command.content
    signer = signing.signer(transaction, RECONCILER) if content.get("by") else None
    attempt = unconfirmed_attempt(transaction, content["attempt"])
    provider_id = content.get("provider_id")
    frees = frees_keys(attempt, done=content["done"])
    if signer is None:
        _require_witness(transaction, attempt, provider_id=provider_id, frees=frees)
    elif signer.name == transaction.record(attempt.intent).principal:
        raise BadInput("own-request", f"{signer.name} made this attempt, and cannot reconcile it.")
    elif provider_id is not None:
        checked_provider_id(provider_id)

    reconciliation = records.Reconciliation(
        attempt=attempt.iri,
        done=content["done"],
        provider_id=provider_id,
        was_attributed_to=signer.iri if signer else None,
        generated_at_time=transaction.received,
    )
    queue_return(transaction, attempt, transaction.mint(reconciliation))
    state.confirm(transaction, attempt.iri)
    if frees:
        state.release_keys(transaction, attempt.iri)


def _require_witness(
    transaction: Transaction, attempt: records.Attempt, *, provider_id: str | None, frees: bool
) -> None:
    """Refuse an unsigned reconciliation, unless it frees no key and has the identifier that the provider gave."""
    if frees:
        raise BadInput("no-signature", "Only an operator's signature frees an idempotency key. Name them with --by.")
    if provider_id is None:
        raise BadInput("no-witness", "Give the provider's identifier, or the name of the person who checked.")
    checked_provider_id(provider_id)
    known = state.provider_id_of(transaction.view, attempt.iri)
    if known and provider_id != known:
        message = (
            f"The provider knows this attempt as {known}, not {provider_id}. To say otherwise, a person must sign."
        )
        raise BadInput("other-provider-id", message)

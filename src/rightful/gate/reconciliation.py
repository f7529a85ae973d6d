"""Settling an attempt whose outcome is unconfirmed."""

from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.gate.effects import checked_provider_id, confirm, provider_id_of, queue_return, unconfirmed_attempt
from rightful.gate.limits import RELEASED
from rightful.ledger import signing
from rightful.ledger.transaction import Transaction

RECONCILER = "operator"


def frees_keys(attempt: Record, *, done: bool) -> bool:
    """Say whether reconciling an attempt in this way lets its call be made again."""
    return not done and bool(attempt.all("gate:uses"))


def reconcile(run: Transaction) -> None:
    """Say whether an unconfirmed attempt took effect: on the provider's identifier, or on a person's signature.

    Anybody can make up an identifier, the caller too, so only a signature frees a key.
    """
    content = run.command.content
    person = signing.signer(run, RECONCILER) if content.get("by") else None
    attempt = unconfirmed_attempt(run)
    if person and person["core:name"] == run.record(attempt["gate:intent"])["gate:principal"]:
        raise BadInput("own-request", f"{person['core:name']} made this attempt, and cannot reconcile it.")
    frees = frees_keys(attempt, done=content["done"])
    if frees and not person:
        raise BadInput("no-signature", "Only an operator's signature frees an idempotency key. Name them with --by.")
    given, known = content.get("provider_id"), provider_id_of(run.view, attempt.iri)
    if given is not None:
        checked_provider_id(given)
    elif not person:
        raise BadInput("no-witness", "Give the provider's identifier, or the name of the person who checked.")
    if known and given != known and not person:
        message = f"The provider knows this attempt as {known}, not {given}. To say otherwise, a person must sign."
        raise BadInput("other-provider-id", message)
    properties = {
        "gate:attempt": attempt.iri,
        "gate:done": content["done"],
        "gate:providerId": given,
        "prov:wasAttributedTo": person.iri if person else None,
        "prov:generatedAtTime": run.received,
    }
    queue_return(run, attempt, run.mint_properties("gate:Reconciliation", properties))
    confirm(run, attempt)
    if frees:
        run.set_state(attempt.iri, attempt.iri, RELEASED)

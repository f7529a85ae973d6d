"""What came of an attempt, and what a person said.

The outcome that was observed and the result that is accepted are separate records, and only an accepted result is
evidence. Not knowing what an attempt did never becomes permission to repeat it.
"""

import json

from rightful.core.errors import BadInput, Erased
from rightful.core.iris import Iri
from rightful.gate import evidence, records, state
from rightful.gate.clauses.accept import accepts
from rightful.gate.clauses.emitted import EmittedKeys
from rightful.gate.commands import HearContent, IdentifyContent, OutcomeContent, ReturnedContent
from rightful.gate.policy import Policy, policy_of, policy_record, stored_policy
from rightful.ledger.transaction import Transaction

MAX_PROVIDER_ID = 256


def checked_provider_id(text: object) -> str:
    """Return a provider's identifier, or refuse one that could not be shown on a line."""
    if not (isinstance(text, str) and text.strip() and text.isprintable() and len(text) <= MAX_PROVIDER_ID):
        raise BadInput("bad-provider-id", f"A provider's identifier is 1 to {MAX_PROVIDER_ID} printable characters.")
    return text


def unconfirmed_attempt(transaction: Transaction, attempt: str) -> records.Attempt:
    """Read an attempt of this conversation, which must still be unconfirmed."""
    iri: Iri[records.Attempt] = Iri(attempt)
    if state.is_unconfirmed(transaction, transaction.subject.name, iri):
        return transaction.record(iri)
    if transaction.view.erased(iri):
        raise Erased("erased", f"{iri.short} was erased, so nothing more is recorded of it.")
    raise BadInput("not-unconfirmed", f"{iri.short} is not an attempt whose outcome is unconfirmed.")


def identify(transaction: Transaction[IdentifyContent]) -> None:
    """Write what the provider knows a running attempt by, so that it can be looked up after a crash."""
    content = transaction.command.content
    attempt = unconfirmed_attempt(transaction, content["attempt"])
    reference = records.ProviderReference(
        attempt=attempt.iri,
        provider_id=checked_provider_id(content["provider_id"]),
        generated_at_time=transaction.received,
    )
    state.set_provider_id(transaction, transaction.mint(reference))


def observe(transaction: Transaction[OutcomeContent]) -> None:
    """Write an attempt's outcome. If its result is accepted, write that too, with the evidence that it gives."""
    content = transaction.command.content
    attempt = unconfirmed_attempt(transaction, content["attempt"])
    intent = transaction.record(attempt.intent)
    policy = policy_of(transaction.view, attempt)
    outcome = records.Outcome(
        attempt=attempt.iri,
        failed=content["failed"],
        digest=content["digest"],
        provider_id=content["provider_id"] or state.provider_id_of(transaction.view, attempt.iri),
        was_generated_by=attempt.iri,
        generated_at_time=transaction.received,
    )
    transaction.mint(outcome)

    accepted = _is_accepted(content, intent, policy)
    # A failure may have come after the effect, so an attempt that used a key stays unconfirmed through it.
    if accepted or not attempt.uses:
        state.confirm(transaction, attempt.iri)
    elif outcome.provider_id:
        state.set_provider_id(transaction, outcome)

    if not accepted:
        queue_return(transaction, attempt, outcome)
        evidence.forget(transaction, policy.evidence.values(), intent)
        return
    acceptance = transaction.mint(records.Acceptance(attempt=attempt.iri, was_derived_from=(outcome.iri,)))
    queue_return(transaction, attempt, acceptance)
    state.set_latest_success(transaction, intent.tool, acceptance.iri)
    evidence.learn(
        transaction,
        policy.evidence.values(),
        conversation=intent.conversation,
        tool=intent.tool,
        arguments=json.loads(intent.arguments),
        result=content["result"],
        acceptance=acceptance.iri,
    )


def _is_accepted(content: OutcomeContent, intent: records.Intent, policy: Policy) -> bool:
    if content["failed"] or not content["readable"]:
        return False
    tool = policy.tools.get(intent.tool)
    # A tool that the policy does not name runs only in shadow.
    return tool is None or accepts(tool, arguments=json.loads(intent.arguments), result=content["result"])


def hear(transaction: Transaction[HearContent]) -> None:
    """Write a person's words as evidence."""
    content = transaction.command.content
    policy = stored_policy(transaction.view, policy_record(transaction, content["policy"]))
    evidence.learn(
        transaction,
        policy.evidence.values(),
        conversation=content["conversation"],
        tool=evidence.PRINCIPAL,
        arguments={},
        result={"text": content["text"]},
    )


def queue_return(transaction: Transaction, attempt: records.Attempt, report: state.Report) -> None:
    """Queue a report to go back to its purpose as an event, if the attempt was allowed and its tool has `returns`."""
    tool = policy_of(transaction.view, attempt).tools.get(transaction.record(attempt.intent).tool)
    if tool is None:
        return
    emitted = tool.keys_of(EmittedKeys).emitted
    if emitted and emitted.returns and transaction.record(attempt.used).outcome == "allow":
        state.queue_return(transaction, report.iri)


def mark_returned(transaction: Transaction[ReturnedContent]) -> None:
    """Write that a report has returned, and take it off the queue, unless another process has done so."""
    iri = state.queued_return(transaction, transaction.command.content["record"])
    if iri is None:
        return
    report = transaction.record(iri)
    transaction.mint(records.Return(attempt=report.attempt, returns=iri, generated_at_time=transaction.received))
    state.dequeue_return(transaction, iri)

"""The gate's subjects and slots. Those of evidence are in `evidence/`, and those of requests are beside their code.

There are three kinds of subject, beside those of `clients.py`:

- `GATE` holds the policies.
- Each conversation holds its calls, their outcomes and its evidence, so that it can be erased alone.
- `SPENDING` holds what outlasts a conversation: used idempotency keys, the charges on limits, and the marks that make
  evidence stale. It is one subject, so no two calls can spend the same. It knows keys and accounts by their digests
  alone, so erasing a conversation leaves nothing of it there but amounts, and refunds and revives nothing.

A function that takes a transaction and no subject is about that transaction's own subject.
"""

from collections.abc import Mapping
from typing import TypeAlias, TypeVar

from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate import records
from rightful.gate.delegation.lineage import parent_of, root_of
from rightful.journal.journal import Journal
from rightful.ledger.command import canonical
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View

AnyRecord = TypeVar("AnyRecord", bound=Record)
Report: TypeAlias = records.Outcome | records.Acceptance | records.Reconciliation
"""A record that says what came of an attempt."""

GATE = "gate"
CONVERSATIONS = f"{GATE}/"
SPENDING = "gate-spending"

_POLICIES = "declared"
_FIRST_REVISION_POLICIES = "policies"
_IN_FORCE = "in-force"

TRIED = "tried"
UNCONFIRMED = "all/unconfirmed"
RETURNING = "all/returning"
_SUCCEEDED = "done"
_PROVIDERS = "providers"
_RELEASED = "released"
_PROVISIONAL = "provisional"
_FAILED_AND_CHARGED = "failed"
_SESSION = "session"
_SOLE_SPENDERS = "sole-spenders"
_LABELS = "labels"
_DELEGATION = "delegation"

_KEYS = "keys"
_LATEST_CHARGE = "latest"


def conversation_subject(conversation: str) -> str:
    """Name the subject of a conversation."""
    return CONVERSATIONS + conversation


def conversation_name(subject: str) -> str:
    """Name the conversation that a subject holds."""
    return subject.removeprefix(CONVERSATIONS)


def compound_name(*parts: str | None) -> str:
    """Join parts into one name, so that different parts never give the same."""
    return canonical(parts)


def _typed(iri: Iri | None) -> Iri[AnyRecord] | None:
    """Give what a slot holds the class that its accessor declares."""
    if iri is None:
        return None
    return Iri(iri)


# Policies


def policy_with_version(source: Transaction | View, version: str) -> Iri[records.GatePolicy] | None:
    """Find a stored policy."""
    return _typed(source.slot(version, GATE, _POLICIES) or source.slot(version, GATE, _FIRST_REVISION_POLICIES))


def all_policies(view: View) -> list[Iri[records.GatePolicy]]:
    """List every stored policy."""
    return first_revision_policies(view) + [Iri(iri) for iri in view.state(GATE, _POLICIES).values()]


def first_revision_policies(source: Transaction | View) -> list[Iri[records.GatePolicy]]:
    """List the policies that release 0.1.0 stored. It kept each limit's account under the limit's name."""
    return [Iri(iri) for iri in source.state(GATE, _FIRST_REVISION_POLICIES).values()]


def add_policy(transaction: Transaction, policy: records.GatePolicy) -> None:
    """Make a policy findable by its version."""
    transaction.set_state(policy.version, policy.iri, _POLICIES)


def policy_in_force(source: Transaction | View, file: str) -> Iri[records.GatePolicy] | None:
    """Find the policy that was last taken up from a file, given the digest of its path."""
    return _typed(source.slot(file, GATE, _IN_FORCE))


def policies_in_force(view: View) -> list[Iri[records.GatePolicy]]:
    """List the policy that was last taken up from each file."""
    return [Iri(iri) for iri in view.state(GATE, _IN_FORCE).values()]


def policies_of_file(view: View, file: str) -> list[Iri]:
    """List every policy that has been taken up from a file."""
    return list(view.state(GATE, compound_name("file", file)).values())


def successor_of(view: View, policy: Iri[records.GatePolicy]) -> Iri[records.GatePolicy] | None:
    """Find what is in force from the file that once held a policy. If it came from no file, there is nothing."""
    files = view.state(GATE, _IN_FORCE)
    # A policy that is still in force from one file stays, whatever has become of its copies.
    if policy in files.values():
        return policy
    for file in sorted(files):
        if policy in policies_of_file(view, file):
            return Iri(files[file])
    return None


def add_adoption(transaction: Transaction, adoption: records.Adoption) -> None:
    """Note that a policy is now the one in force from its file."""
    transaction.set_state(adoption.digest, adoption.policy, _IN_FORCE)
    transaction.set_state(adoption.policy, adoption.policy, compound_name("file", adoption.digest))


# Session facts


def session_facts(source: Transaction | View, subject: str) -> Mapping[str, Iri[records.SessionFact]]:
    """Return a conversation's session facts, by name. A sub-agent has those of its root."""
    return {name: Iri(iri) for name, iri in sorted(source.state(root_of(subject), _SESSION).items())}


def add_session_fact(transaction: Transaction, fact: records.SessionFact) -> None:
    """Keep a session fact for the rest of its conversation."""
    transaction.set_state(fact.name, fact.iri, _SESSION)


# Sub-agents


def delegation_of(source: Transaction | View, subject: str) -> Iri[records.Delegation] | None:
    """Find the delegation that began a sub-agent's conversation. For any other conversation, this reads nothing."""
    if parent_of(subject) is None:
        return None
    return _typed(source.slot(_DELEGATION, subject, _DELEGATION))


def set_delegation(transaction: Transaction, delegation: Iri[records.Delegation]) -> None:
    """Note the delegation that begins this conversation."""
    transaction.set_state(_DELEGATION, delegation, _DELEGATION)


# Attempts


def add_attempt(transaction: Transaction, tool: str, attempt: Iri[records.Attempt]) -> None:
    """Note a new attempt as unconfirmed, and as its tool's latest."""
    transaction.set_state(attempt, attempt, UNCONFIRMED)
    transaction.set_state(tool, attempt, TRIED)


def latest_attempts(transaction: Transaction) -> Mapping[str, Iri]:
    """Return the latest attempt of each tool, whatever came of it."""
    return transaction.state(group=TRIED)


def is_unconfirmed(source: Transaction | View, subject: str, attempt: Iri) -> bool:
    """Say whether an attempt of a conversation may or may not have taken effect."""
    return source.slot(attempt, subject, UNCONFIRMED) is not None


def all_unconfirmed(journal: Journal) -> list[tuple[str, Iri[records.Attempt]]]:
    """List the unconfirmed attempts of every conversation, each after its subject."""
    return [(subject, Iri(attempt)) for subject, attempt in journal.state_everywhere(UNCONFIRMED)]


def confirm(transaction: Transaction, attempt: Iri[records.Attempt]) -> None:
    """Note that what came of an attempt is known."""
    transaction.set_state(attempt, None, UNCONFIRMED)
    transaction.set_state(attempt, None, _PROVIDERS)


def has_failed_with_charges(source: Transaction | View, subject: str, attempt: Iri) -> bool:
    """Say whether an attempt failed after it was charged to a limit, and has not been reconciled."""
    return source.slot(attempt, subject, _FAILED_AND_CHARGED) is not None


def set_failed_with_charges(transaction: Transaction, attempt: Iri[records.Attempt], *, failed: bool) -> None:
    """Note that a failed attempt's charges could be given back, or that this has been settled."""
    transaction.set_state(attempt, attempt if failed else None, _FAILED_AND_CHARGED)


def provider_id_of(view: View, attempt: Iri[records.Attempt]) -> str | None:
    """Return what the provider knows an unconfirmed attempt by."""
    holder: Iri[records.ProviderReference | records.Outcome] | None
    holder = _typed(view.slot(attempt, view.subject_of(attempt), _PROVIDERS))
    if holder is None:
        return None
    return view.record(holder).provider_id


def set_provider_id(transaction: Transaction, holder: records.ProviderReference | records.Outcome) -> None:
    """Note the record that has the provider's identifier of its attempt."""
    transaction.set_state(holder.attempt, holder.iri, _PROVIDERS)


def latest_successes(transaction: Transaction) -> Mapping[str, Iri[records.Acceptance]]:
    """Return the latest accepted result of each tool."""
    return {tool: Iri(iri) for tool, iri in transaction.state(group=_SUCCEEDED).items()}


def set_latest_success(transaction: Transaction, tool: str, acceptance: Iri[records.Acceptance]) -> None:
    """Note a tool's latest accepted result."""
    transaction.set_state(tool, acceptance, _SUCCEEDED)


# What waits to return to a purpose as an event


def queue_return(transaction: Transaction, report: Iri[Report]) -> None:
    """Put a report on the queue."""
    transaction.set_state(report, report, RETURNING)


def queued_return(transaction: Transaction, report: str) -> Iri[Report] | None:
    """Find a report, if it is still on the queue."""
    return _typed(transaction.slot(report, group=RETURNING))


def all_queued_returns(journal: Journal) -> list[Iri[Report]]:
    """List the reports that wait, in every conversation."""
    return [Iri(report) for _, report in journal.state_everywhere(RETURNING)]


def dequeue_return(transaction: Transaction, report: Iri[Report]) -> None:
    """Take a report off the queue."""
    transaction.set_state(report, None, RETURNING)


# Judgements and their labels


def all_judgements(journal: Journal) -> list[Iri[records.Judgement]]:
    """List the judgements of every conversation, oldest first."""
    return [Iri(iri) for iri in reversed(journal.listed("Judgement"))]


def latest_label(view: View, judgement: Iri[records.Judgement]) -> Iri[records.CallLabel] | None:
    """Find the label that stands on a judged call."""
    return _typed(view.slot(judgement, view.subject_of(judgement), _LABELS))


def set_label(transaction: Transaction, label: records.CallLabel) -> None:
    """Make a label the one that stands on its call."""
    transaction.set_state(label.judgement, label.iri, _LABELS)


# Idempotency keys and limits


def spending_digest(source: Transaction | View, name: str) -> str:
    """Give the digest by which `SPENDING` knows a key or an account."""
    return view_of(source).subject(SPENDING).digest(name.encode())[:16].hex()


def user_of_key(source: Transaction | View, key: str) -> Iri[records.Attempt] | None:
    """Find the attempt that has used an idempotency key up, unless it was reconciled as not done."""
    attempt = source.slot(spending_digest(source, key), SPENDING, _KEYS)
    if attempt is None:
        return None
    conversation = view_of(source).subject_of(attempt)
    reconciliation = source.slot(attempt, conversation, _RELEASED)
    if reconciliation is None:
        return Iri(attempt)
    try:
        view_of(source).record(reconciliation)
    except Damaged:
        # What freed the key can no longer be shown.
        return Iri(attempt)
    return None


def use_key(transaction: Transaction, digest: str, attempt: Iri[records.Attempt]) -> None:
    """Note, on `SPENDING`, the attempt that uses a key up."""
    transaction.set_state(digest, attempt, _KEYS)


def release_keys(transaction: Transaction, reconciliation: records.Reconciliation) -> None:
    """Note, on its conversation, that an attempt's keys are free again."""
    transaction.set_state(reconciliation.attempt, reconciliation.iri, _RELEASED)


def latest_charge(transaction: Transaction, account: str) -> Iri[records.Charge] | None:
    """Find the last charge on an account."""
    return _typed(transaction.slot(_LATEST_CHARGE, SPENDING, account))


def numbered_charge(transaction: Transaction, account: str, number: int) -> Iri[records.Charge] | None:
    """Find a charge on an account by its number, which counts from 0."""
    return _typed(transaction.slot(str(number), SPENDING, account))


def add_charge(transaction: Transaction, account: str, charge: records.Charge) -> None:
    """Add a charge to an account, on `SPENDING`."""
    transaction.set_state(str(charge.sequence), charge.iri, account)
    transaction.set_state(_LATEST_CHARGE, charge.iri, account)


def drop_latest_charge(transaction: Transaction, account: str, number: int) -> None:
    """Take the last charge off an account, on `SPENDING`. The next one gets its number."""
    transaction.set_state(str(number), None, account)
    transaction.set_state(_LATEST_CHARGE, numbered_charge(transaction, account, number - 1), account)


def add_provisional_charge(transaction: Transaction, charge: records.Charge, *, account: str, ending: str) -> None:
    """Note, on `SPENDING`, a charge that is given back if its attempt has a certain ending."""
    transaction.set_state(account, charge.iri, f"{_PROVISIONAL}/{ending}/{charge.attempt}")


def take_provisional_charges(transaction: Transaction, attempt: Iri, *, ending: str) -> dict[str, Iri[records.Charge]]:
    """Return, by account, the charges that an attempt's ending gives back, and empty their slots."""
    group = f"{_PROVISIONAL}/{ending}/{attempt}"
    slots = sorted(transaction.state(SPENDING, group).items())
    for account, _ in slots:
        transaction.set_state(account, None, group)
    return {account: Iri(iri) for account, iri in slots}


def releases_on(transaction: Transaction, account: str) -> dict[int, Iri[records.Release]]:
    """Return the releases of an account's charges, by the charge's number."""
    slots = transaction.state(SPENDING, f"{_RELEASED}/{account}")
    return {int(number): Iri(iri) for number, iri in slots.items()}


def add_release(transaction: Transaction, account: str, number: int, release: records.Release) -> None:
    """Note, on `SPENDING`, that one charge no longer counts."""
    transaction.set_state(str(number), release.iri, f"{_RELEASED}/{account}")


def sole_spender(transaction: Transaction, account: str) -> Iri[records.Attempt] | None:
    """Find the latest attempt on one of the conversation's own accounts, while only one principal has spent it."""
    return _typed(transaction.slot(account, group=_SOLE_SPENDERS))


def set_sole_spender(transaction: Transaction, account: str, attempt: Iri[records.Attempt] | None) -> None:
    """Note that attempt, or with None that several principals have spent the account."""
    transaction.set_state(account, attempt, _SOLE_SPENDERS)

"""Writing the changes to a conversation's tools, and reading those that are in force.

Each is kept on its conversation, and is erased with it. A revocation and a narrowing also leave a mark on `GATE`,
under the digest of the conversation's name. That mark is what binds, so erasing the conversation revives
nothing. Every decision reads `GATE` for its policy, so the marks cost no further subject.
"""

from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.clients import digest_of_name
from rightful.gate.commands import (
    MARK_NARROWED,
    MARK_REVOKED,
    GrantContent,
    MarkNarrowedContent,
    MarkRevokedContent,
    NarrowContent,
    RevokeContent,
)
from rightful.gate.tool_names import covers
from rightful.journal.journal import Journal
from rightful.ledger import signing
from rightful.ledger.command import received_at
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import DEFAULT_ROLE

GRANTOR = DEFAULT_ROLE
"""The role of whoever signs a grant."""

_GRANTS = "tool-grants"
_LIFTS = "lifts/"
_NARROWING = "narrowing"
_NARROWED = "narrowed/"
_REVOKED = "revoked/"


def grants_in(source: Transaction | View, subject: str) -> list[records.ToolGrant]:
    """List a conversation's latest grant of each name or pattern, apart from those that were revoked since."""
    slots = source.state(subject, _GRANTS)
    return [source.record(Iri[records.ToolGrant](slots[name])) for name in sorted(slots)]


def revocations_in(source: Transaction | View, subject: str) -> dict[str, Iri[records.RevocationMark]]:
    """Return the mark of each name or pattern that was ever revoked in a conversation. A grant may have lifted it."""
    slots = source.state(state.GATE, _REVOKED + digest_of_name(view_of(source), subject))
    return {name: Iri(slots[name]) for name in sorted(slots)}


def grants_lifting(source: Transaction | View, subject: str, revoked: str) -> list[records.ToolGrant]:
    """List the grants, of all or part of a name or pattern, that were made since it was last revoked."""
    slots = source.state(subject, _LIFTS + revoked)
    return [source.record(Iri[records.ToolGrant](slots[name])) for name in sorted(slots)]


def narrowings_in(source: Transaction | View, subject: str) -> list[records.Narrowing | records.NarrowingMark]:
    """List the tools with which a conversation was opened, and those of any erased one that had its name."""
    slots = source.state(state.GATE, _NARROWED + digest_of_name(view_of(source), subject))
    if not slots:
        return []
    marks = [source.record(Iri[records.NarrowingMark](slots[version])) for version in sorted(slots)]
    own = _own_narrowing(source, subject)
    return [own if own and own.policy == mark.policy else mark for mark in marks]


def _own_narrowing(source: Transaction | View, subject: str) -> records.Narrowing | None:
    """Find the tools with which a conversation was opened, if it named any."""
    iri = source.slot(_NARROWING, subject, _NARROWING)
    if iri is None:
        return None
    return source.record(Iri[records.Narrowing](iri))


def all_changes(journal: Journal) -> list[Iri[records.ToolGrant | records.ToolRevocation | records.Narrowing]]:
    """List the grants, revocations and narrowings of every conversation's tools."""
    return [Iri(iri) for kind in ("ToolGrant", "ToolRevocation", "Narrowing") for iri in journal.listed(kind)]


def grant(transaction: Transaction[GrantContent]) -> None:
    """Write a signed grant, in the place of any earlier one of the same name or pattern."""
    content = transaction.command.content
    signer = signing.signer(transaction, GRANTOR)
    lifted = [name for name in revocations_in(transaction, transaction.subject.name) if covers(name, content["tool"])]
    granted = records.ToolGrant(
        conversation=state.conversation_name(transaction.subject.name),
        tool=content["tool"],
        mode=content["mode"],
        description=content["reason"] or None,
        was_attributed_to=signer.iri,
        generated_at_time=transaction.received,
    )
    transaction.index(transaction.mint(granted))
    transaction.set_state(granted.tool, granted.iri, _GRANTS)
    for name in lifted:
        transaction.set_state(granted.tool, granted.iri, _LIFTS + name)


def revoke(transaction: Transaction[RevokeContent]) -> None:
    """Write a revocation, end the grants that it covers, and send its mark so that the two commit together."""
    content = transaction.command.content
    subject = transaction.subject.name
    # The mark is filed under a digest that is keyed by this subject's secret.
    transaction.version_of(state.GATE)
    revocation = records.ToolRevocation(
        conversation=state.conversation_name(subject),
        tool=content["tool"],
        by=content["by"],
        description=content["reason"] or None,
        generated_at_time=transaction.received,
    )
    transaction.index(transaction.mint(revocation))
    for name in sorted(transaction.state(group=_GRANTS)):
        if covers(revocation.tool, name):
            transaction.set_state(name, None, _GRANTS)
    for name in sorted(transaction.state(group=_LIFTS + revocation.tool)):
        transaction.set_state(name, None, _LIFTS + revocation.tool)
    mark = MarkRevokedContent(
        conversation=digest_of_name(transaction.view, subject), tool=revocation.tool, revocation=revocation.iri
    )
    transaction.next.append(MARK_REVOKED.command(state.GATE, mark, receipt=received_at(transaction.received)))


def mark_revoked(transaction: Transaction[MarkRevokedContent]) -> None:
    """Write, on `GATE`, the part of a revocation that outlasts its conversation."""
    content = transaction.command.content
    mark = records.RevocationMark(
        tool=content["tool"], revocation=Iri(content["revocation"]), generated_at_time=transaction.received
    )
    transaction.set_state(mark.tool, transaction.mint(mark).iri, _REVOKED + content["conversation"])


def narrow(transaction: Transaction[NarrowContent]) -> None:
    """Write the tools with which a conversation is opened, unless it has some already."""
    subject = transaction.subject.name
    version = transaction.command.content["policy"]
    policy = state.policy_with_version(transaction, version)
    assert policy, "the tools are stored as a policy first"
    if _own_narrowing(transaction, subject):
        return
    narrowing = records.Narrowing(
        conversation=state.conversation_name(subject), policy=policy, generated_at_time=transaction.received
    )
    transaction.index(transaction.mint(narrowing))
    transaction.set_state(_NARROWING, narrowing.iri, _NARROWING)
    mark = MarkNarrowedContent(conversation=digest_of_name(transaction.view, subject), policy=version)
    transaction.next.append(MARK_NARROWED.command(state.GATE, mark, receipt=received_at(transaction.received)))


def mark_narrowed(transaction: Transaction[MarkNarrowedContent]) -> None:
    """Write, on `GATE`, the part of a narrowing that outlasts its conversation."""
    content = transaction.command.content
    policy = state.policy_with_version(transaction, content["policy"])
    assert policy, "the tools are stored as a policy first"
    mark = records.NarrowingMark(policy=policy, generated_at_time=transaction.received)
    transaction.set_state(content["policy"], transaction.mint(mark).iri, _NARROWED + content["conversation"])

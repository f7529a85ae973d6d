"""A conversation's session facts, and where calls go that are made in no conversation.

Session facts are values for which the host vouches, such as the id of the user who has signed in. Each is fixed when
it is first given.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rightful.core.errors import BadInput, suggest
from rightful.gate import records, state
from rightful.gate.calls import scope_name
from rightful.gate.commands import StartContent
from rightful.gate.conversation_marks import had_another_fact
from rightful.gate.delegation.lineage import root_of
from rightful.gate.evidence.kinds import Evidence
from rightful.gate.expressions import as_plain, read_json
from rightful.ledger.command import canonical
from rightful.ledger.transaction import Transaction

if TYPE_CHECKING:
    from rightful.gate.policy import Policy

NONE_IS_NAMED = "Its terms depend on a conversation, and none is named."
NAME_ONE = (
    f"{NONE_IS_NAMED} The host must name one:"
    " `with gate.conversation(NAME):` in this thread, or `Ledger.gate(..., conversation=NAME)`."
)

_UNNAMED = "unnamed:"


def unnamed_conversation(call_digest: str) -> str:
    """Give the place of a call that is in no conversation. It holds no evidence.

    The same call always goes to the same place, where its approval waits. There are 256, so that writers seldom meet.
    """
    return _UNNAMED + call_digest[:2]


def is_unnamed(conversation: str) -> bool:
    """Say whether a name is that of such a place."""
    return conversation.startswith(_UNNAMED)


def counted_as(conversation: str) -> str:
    """Name the conversation as which one counts, where a minimum asks for several that are independent.

    A sub-agent's counts as its parent's, and all the calls that are in no conversation count as one.
    """
    return _UNNAMED if is_unnamed(conversation) else root_of(conversation)


def named_conversation(conversation: str | None, what_belongs: str) -> str:
    """Return a conversation's name, or raise BadInput if there is none. `what_belongs` starts the message."""
    if conversation is None:
        advice = "Call this inside `with gate.conversation(NAME):`."
        raise BadInput("no-conversation", f"{what_belongs} to a conversation. {advice}")
    return conversation


def require_declared_facts(facts: Mapping[str, Any], policy: "Policy") -> None:
    """Refuse session facts that the policy does not list, and the lack of a value for any that it requires."""
    for name in facts:
        if name not in policy.session:
            message = f"The policy does not list {name!r} under `session`.{suggest(name, policy.session)}"
            raise BadInput("unknown-session-fact", message)
    for name in policy.required_facts:
        if facts.get(name) is None or facts[name] == "":
            raise BadInput("missing-session-fact", f"Give the session fact {name}. It may not be None or empty.")


def start(transaction: Transaction[StartContent]) -> None:
    """Write the session facts that a conversation lacks, and refuse any that it has with another value."""
    subject = transaction.subject.name
    known = state.session_facts(transaction, subject)
    for name, (value, digest) in sorted(transaction.command.content["facts"].items()):
        if name in known:
            has_changed = transaction.record(known[name]).digest != digest
        else:
            has_changed = had_another_fact(transaction.view, subject, name=name, digest=digest)
        if has_changed:
            message = f"This conversation began with another {name}. Session facts are fixed, so start a new one."
            raise BadInput("changed-session-fact", message)
        if name not in known:
            fact = records.SessionFact(
                name=name, content=canonical(value), digest=digest, generated_at_time=transaction.received
            )
            state.add_session_fact(transaction, transaction.mint(fact))


def session_of(transaction: Transaction) -> dict[str, Any]:
    """Give a conversation's session facts as rules read them."""
    facts = state.session_facts(transaction, transaction.subject.name)
    return {name: read_json(transaction.record(iri).content) for name, iri in facts.items()}


def scope_of(transaction: Transaction, kind: Evidence) -> str | None:
    """Name the scope that a kind has in this conversation.

    It is None if the kind has none, or if that cannot be worked out. A call that needs the kind is then denied, and
    one that runs all the same, in shadow, uses it up in every scope.
    """
    if kind.scope is None:
        return None
    evaluation = kind.scope.compute({"session": session_of(transaction)})
    if evaluation.problem:
        return None
    try:
        return scope_name(as_plain(evaluation.value))
    except ValueError:
        return None

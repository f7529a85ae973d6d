"""What a conversation and all its sub-agents have tried. For `not-after` they are one conversation.

Otherwise an agent could have one sub-agent read an untrusted page, and another send the mail. The root conversation
keeps each tool's first attempt by any of its descendants, so none of them has to read the others.
"""

from collections.abc import Mapping

from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.commands import SHARE_ATTEMPT, ShareAttemptContent
from rightful.gate.delegation.lineage import root_of
from rightful.ledger.command import received_at
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

_TRIED_BY_SUB_AGENTS = "tried-by-sub-agents"


def attempts_of_family(transaction: Transaction) -> Mapping[str, Iri]:
    """Return an attempt of each tool that this conversation, its root or any sub-agent of that has tried."""
    root = root_of(transaction.subject.name)
    return {
        **transaction.state(root, _TRIED_BY_SUB_AGENTS),
        **transaction.state(root, state.TRIED),
        **state.latest_attempts(transaction),
    }


def tools_tried_in(view: View, subject: str) -> set[str]:
    """Name the tools that a conversation has tried and, if it is a root, those that its sub-agents have."""
    return {*view.state(subject, state.TRIED), *view.state(subject, _TRIED_BY_SUB_AGENTS)}


def send_to_root(transaction: Transaction, tool: str, attempt: Iri[records.Attempt]) -> None:
    """Add the command that notes a sub-agent's attempt on its root, if no sub-agent has tried the tool before."""
    root = root_of(transaction.subject.name)
    if root != transaction.subject.name and transaction.slot(tool, root, _TRIED_BY_SUB_AGENTS) is None:
        content = ShareAttemptContent(attempt=attempt, tool=tool)
        transaction.next.append(SHARE_ATTEMPT.command(root, content, receipt=received_at(transaction.received)))


def share_attempt(transaction: Transaction[ShareAttemptContent]) -> None:
    """Write, on a root conversation, that one of its sub-agents has tried a tool."""
    content = transaction.command.content
    attempt: Iri[records.Attempt] = Iri(content["attempt"])
    transaction.mint(records.Exposure(attempt=attempt, generated_at_time=transaction.received))
    transaction.set_state(content["tool"], attempt, _TRIED_BY_SUB_AGENTS)

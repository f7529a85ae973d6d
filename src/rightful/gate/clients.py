"""What a client has tried, over all of its conversations, so that `not-after` outlasts a restart.

A client is the program that holds an agent's context. It may keep an untrusted page long after the conversation in
which it was read has ended. Only a person's fresh start clears the record.

Each client is a subject. It knows tools and conversations by their digests alone, so that erasing a conversation leaves
no name there.
"""

from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.calls import Call
from rightful.gate.commands import EXPOSE, ExposeContent, StartAfreshContent
from rightful.gate.tool_names import covers, is_pattern
from rightful.ledger.command import received_at
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

_CLIENTS = "gate-client/"
_TRIED = "tried"
_ENDED = "ended"


def client_subject(client: str) -> str:
    """Name the subject of a client, given the digest by which a call knows it."""
    return _CLIENTS + client


def digest_of_name(view: View, name: str) -> str:
    """Give the digest by which a client's subject knows a tool or a conversation."""
    return view.subject(state.GATE).digest(name.encode())[:16].hex()


def is_first_try(transaction: Transaction, call: Call) -> bool:
    """Say whether a call has a client, which has not tried its tool since its last fresh start."""
    return call.client is not None and earlier_attempt_of(transaction, call.client, call.tool) is None


def send_exposure(transaction: Transaction, call: Call, attempt: Iri[records.Attempt]) -> None:
    """Add the command that notes an attempt on its client, so that the two commit together."""
    assert call.client
    content = ExposeContent(attempt=attempt, tool=digest_of_name(transaction.view, call.tool))
    command = EXPOSE.command(client_subject(call.client), content, receipt=received_at(transaction.received))
    transaction.next.append(command)


def expose(transaction: Transaction[ExposeContent]) -> None:
    """Write that a client has tried a tool."""
    content = transaction.command.content
    attempt: Iri[records.Attempt] = Iri(content["attempt"])
    transaction.mint(records.Exposure(attempt=attempt, generated_at_time=transaction.received))
    transaction.set_state(content["tool"], attempt, _TRIED)


def earlier_attempt_of(transaction: Transaction, client: str, tool: str) -> Iri | None:
    """Find a client's first attempt of exactly this tool."""
    return transaction.slot(digest_of_name(transaction.view, tool), client_subject(client), _TRIED)


def earlier_attempt_under(transaction: Transaction, client: str, name: str) -> Iri | None:
    """Find a client's attempt of a tool that a name or a pattern stands for. An erased one may have been of any."""
    if not is_pattern(name):
        return earlier_attempt_of(transaction, client, name)
    for iri in sorted(transaction.state(client_subject(client), _TRIED).values()):
        attempt = transaction.record(Iri[records.Attempt](iri))
        if attempt.erased or covers(name, transaction.record(attempt.intent).tool):
            return iri
    return None


def start_afresh(transaction: Transaction[StartAfreshContent]) -> None:
    """Write that a client no longer holds what it has read, and that one of its conversations has ended."""
    fresh_start = transaction.mint(records.FreshStart(generated_at_time=transaction.received))
    for tool in sorted(transaction.state(group=_TRIED)):
        transaction.set_state(tool, None, _TRIED)
    transaction.set_state(transaction.command.content["conversation"], fresh_start.iri, _ENDED)


def has_ended(view: View, client: str, conversation: str) -> bool:
    """Say whether a fresh start has ended one of a client's conversations."""
    return view.slot(digest_of_name(view, conversation), client_subject(client), _ENDED) is not None

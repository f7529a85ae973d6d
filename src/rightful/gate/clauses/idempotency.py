"""The keys `key` and `once`: an effect happens once under each idempotency key.

A call also has a key if its adapter gives one, or if it carries out an emitted action.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rightful.core.iris import Iri
from rightful.core.redaction import HIDDEN
from rightful.gate import records, state
from rightful.gate.calls import made_by, normalize_name, normalize_value
from rightful.gate.charges import Bill
from rightful.gate.clauses.check import Check, Inquiry, ToolKeys, declares_keys
from rightful.gate.clauses.emitted import EmittedKeys, find_emission
from rightful.gate.findings import Finding, confidential, found
from rightful.ledger.command import canonical

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@declares_keys
class IdempotencyKeys(ToolKeys):
    """What makes two calls of a tool the same effect."""

    key: str | None = None
    """The argument that gives the idempotency key."""
    once: bool = False
    """Whether the arguments as a whole are a key."""


class IdempotencyCheck(Check[IdempotencyKeys]):
    keys = IdempotencyKeys
    wording_order = 70

    def applies(self, tool: IdempotencyKeys) -> bool:
        # An adapter may give a key for any tool.
        return True

    def evaluate(self, tool: IdempotencyKeys, inquiry: Inquiry) -> Iterator[Finding]:
        call = inquiry.call
        earlier_attempts = [attempt for attempt in inquiry.once(_users_by_key).values() if attempt]
        if tool.key and HIDDEN in str(call.arguments.get(tool.key)):
            says = f"The argument {tool.key} was redacted as a credential, so it cannot be the idempotency key."
            yield found("unknown", says)
        elif tool.key and not call.name_in(tool.key):
            yield found("unknown", f"The argument {tool.key} must give the idempotency key.")
        elif earlier_attempts:
            yield _already_attempted(inquiry, earlier_attempts[0])

    def spend(self, tool: IdempotencyKeys, inquiry: Inquiry, bill: Bill) -> None:
        # In shadow a call runs though its key is used. The key stays with its first attempt, so no later one frees it.
        bill.keys += [key for key, attempt in inquiry.once(_users_by_key).items() if attempt is None]

    def describe(self, tool: IdempotencyKeys, policy: "Policy") -> Iterator[str]:
        if tool.key:
            yield f"Give {tool.key} as an idempotency key. The same key never runs twice."
        if tool.once:
            yield "The same arguments never run twice."


def named_key(tool: str, name: str) -> str:
    """Give the key for a name that an argument or an adapter gives."""
    return state.compound_name("key", tool, "named", normalize_name(name))


def action_key(action: Iri) -> str:
    """Give the key that lets an emitted action be carried out once."""
    return state.compound_name("key", action)


def has_own_keys(tool: ToolKeys) -> bool:
    """Say whether a tool's calls use up a key even if the adapter gives none."""
    keys = tool.keys_of(IdempotencyKeys)
    return bool(keys.key or keys.once or tool.keys_of(EmittedKeys).emitted)


def _keys_of_call(inquiry: Inquiry) -> Iterator[str]:
    call = inquiry.call
    tool = inquiry.tool.keys_of(IdempotencyKeys)
    for name in (call.key, call.name_in(tool.key)):
        if name:
            yield named_key(call.tool, name)
    if tool.once:
        sameness = call.sameness or canonical(normalize_value(call.arguments))
        yield state.compound_name("key", call.tool, "call", sameness)
    if tool.keys_of(EmittedKeys).emitted:
        action = inquiry.once(find_emission).action
        if action:
            yield action_key(action)


def _users_by_key(inquiry: Inquiry) -> dict[str, Iri[records.Attempt] | None]:
    """Give each of the call's keys, with the attempt that has used it up."""
    return {key: state.user_of_key(inquiry.transaction, key) for key in _keys_of_call(inquiry)}


def _already_attempted(inquiry: Inquiry, attempt: Iri[records.Attempt]) -> Finding:
    consequence = "is not run again unless reconciled as not done."
    finding = found("fail", f"It was attempted as {attempt.short}, and {consequence}", attempt)
    if made_by(inquiry.transaction.view, attempt, inquiry.call.principal):
        return finding
    return confidential(finding, f"Its idempotency key is taken, so it {consequence}")

"""The keys `key` and `once`: an effect happens once under each idempotency key.

A call also has a key if its adapter gives one, or if it carries out an emitted action. A key that differs from a
used one only in letter case or leading zeros may or may not be the same to a provider, so a person is asked.
"""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from rightful.core.display import as_it_looks
from rightful.core.iris import Iri
from rightful.core.redaction import HIDDEN
from rightful.gate import records, state
from rightful.gate.calls import made_by, name_in, normalize_name, normalize_value
from rightful.gate.charges import Bill
from rightful.gate.clauses.check import Check, Inquiry, NamedArgument, ToolKeys, declares_keys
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

    def arguments(self, tool: IdempotencyKeys) -> Iterator[NamedArgument]:
        if tool.key:
            yield NamedArgument(tool, "key", tool.key)

    def evaluate(self, tool: IdempotencyKeys, inquiry: Inquiry) -> Iterator[Finding]:
        call = inquiry.call
        users = inquiry.once(_users_of_keys)
        if tool.key and HIDDEN in str(call.arguments.get(tool.key)):
            says = f"The argument {tool.key} was redacted as a credential, so it cannot be the idempotency key."
            yield found("unknown", says)
        elif tool.key and not call.name_in(tool.key):
            yield found("unknown", f"The argument {tool.key} must give the idempotency key.")
        elif users.same:
            names_are_free = all(named_key(call.tool, name) in users.unused for name in _names_of_call(inquiry))
            key = "once" if tool.once and names_are_free else "key"
            yield _already_attempted(inquiry, users.same[0]).due_to(key)
        elif users.alike:
            says = "Its idempotency key differs from a used one only in letter case or leading zeros."
            yield found("ask", f"{says} A person must say that it is another.", users.alike[0])

    def spend(self, tool: IdempotencyKeys, inquiry: Inquiry, bill: Bill) -> None:
        # In shadow a call runs though its key is used. The key stays with its first attempt, so no later one frees it.
        bill.keys += inquiry.once(_users_of_keys).unused

    def describe(self, tool: IdempotencyKeys, policy: "Policy") -> Iterator[str]:
        if tool.key:
            yield f"Give {tool.key} as an idempotency key. The same key never runs twice."
        if tool.once:
            yield "The same arguments never run twice."


def named_key(tool: str, name: str) -> str:
    """Give the key for a name that an argument or an adapter gives."""
    return state.compound_name("key", tool, "spelt", as_it_looks(name))


def action_key(action: Iri) -> str:
    """Give the key that lets an emitted action be carried out once."""
    return state.compound_name("key", action)


def has_own_keys(tool: ToolKeys) -> bool:
    """Say whether a tool's calls use up a key even if the adapter gives none."""
    keys = tool.keys_of(IdempotencyKeys)
    return bool(keys.key or keys.once or tool.keys_of(EmittedKeys).emitted)


def _names_of_call(inquiry: Inquiry) -> list[str]:
    """List the names that the adapter and the argument give as keys."""
    names = (inquiry.call.key, inquiry.call.name_in(inquiry.tool.keys_of(IdempotencyKeys).key))
    return [name for name in dict.fromkeys(names) if name]


def _keys_of_call(inquiry: Inquiry) -> Iterator[str]:
    call = inquiry.call
    tool = inquiry.tool.keys_of(IdempotencyKeys)
    for name in _names_of_call(inquiry):
        yield named_key(call.tool, name)
    if tool.once:
        sameness = call.sameness or canonical(normalize_value(call.arguments))
        yield state.compound_name("key", call.tool, "call", sameness)
    if tool.keys_of(EmittedKeys).emitted:
        emission = inquiry.once(find_emission)
        if emission.action:
            yield from map(action_key, [emission.action, *emission.twins])


class _Users(NamedTuple):
    """Who has used a call's keys."""

    same: list[Iri[records.Attempt]]
    """The attempts that have used one of them up."""
    alike: list[Iri[records.Attempt]]
    """The attempts that have used one in another letter case, or with other leading zeros."""
    unused: list[str]
    """The keys that the call would take."""


def _users_of_keys(inquiry: Inquiry) -> _Users:
    users = _Users(same=[], alike=[], unused=[])

    def look_at(key: str, attempts: list[Iri[records.Attempt]]) -> None:
        if attempt := state.user_of_key(inquiry.transaction, key):
            attempts.append(attempt)
        elif key not in users.unused:
            users.unused.append(key)

    for key in _keys_of_call(inquiry):
        look_at(key, users.same)
    for name in _names_of_call(inquiry):
        look_at(state.compound_name("key", inquiry.call.tool, "alike", normalize_name(name)), users.alike)
        # Release 0.1.0 kept only this spelling of a key.
        first_revision_key = state.compound_name("key", inquiry.call.tool, "named", normalize_name(name))
        if attempt := state.user_of_key(inquiry.transaction, first_revision_key):
            attempts = users.alike if _spelt_otherwise(inquiry, attempt, name) else users.same
            attempts.append(attempt)
    return users


def _spelt_otherwise(inquiry: Inquiry, iri: Iri[records.Attempt], name: str) -> bool:
    """Say whether an attempt's own arguments show that it spelt a key in another way."""
    attempt = inquiry.transaction.record(iri)
    if attempt.erased:
        return False
    arguments = json.loads(inquiry.transaction.record(attempt.intent).arguments)
    earlier = name_in(arguments, inquiry.tool.keys_of(IdempotencyKeys).key)
    if earlier is None or normalize_name(earlier) != normalize_name(name):
        return False
    return as_it_looks(earlier) != as_it_looks(name)


def _already_attempted(inquiry: Inquiry, attempt: Iri[records.Attempt]) -> Finding:
    view = inquiry.transaction.view
    says = f"It was attempted as {attempt.short}, and is not run again"
    if state.is_unconfirmed(inquiry.transaction, view.subject_of(attempt), attempt):
        says += " unless reconciled as not done. It may have taken effect, so do not repeat it in another form."
    else:
        says += ". That attempt has ended."
    key = inquiry.tool.keys_of(IdempotencyKeys).key
    if key:
        says += f" Its idempotency key is the argument {key}."
    finding = found("fail", says, attempt)
    if made_by(view, attempt, inquiry.call.principal):
        return finding
    return confidential(finding, "Its idempotency key is taken, so it is not run again.")

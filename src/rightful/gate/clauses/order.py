"""The keys `after` and `not-after`: which tools must, or must not, have come earlier in the conversation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rightful.gate import state
from rightful.gate.clauses.check import Check, Inquiry, ToolKeys, declares_keys, require_declared
from rightful.gate.findings import Finding, found
from rightful.ledger.transaction import Transaction
from rightful.provenance.validity import Validity

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@declares_keys
class OrderKeys(ToolKeys):
    """What must, and what must not, come before a tool."""

    after: tuple[str, ...] = ()
    """The tools that must have succeeded."""
    not_after: tuple[str, ...] = ()
    """The tools that must not have been attempted."""


class OrderCheck(Check[OrderKeys]):
    keys = OrderKeys
    wording_order = 20

    def applies(self, tool: OrderKeys) -> bool:
        return bool(tool.after or tool.not_after)

    def validate(self, tool: OrderKeys, policy: "Policy") -> None:
        require_declared(tool, "after", tool.after, among=policy.tools)
        require_declared(tool, "not-after", tool.not_after, among=policy.tools)

    def evaluate(self, tool: OrderKeys, inquiry: Inquiry) -> Iterator[Finding]:
        for earlier in tool.after:
            yield _comes_after(inquiry.transaction, earlier)
        for earlier in tool.not_after:
            yield _does_not_come_after(inquiry.transaction, earlier)

    def describe(self, tool: OrderKeys, policy: "Policy") -> Iterator[str]:
        for earlier in tool.after:
            yield f"Call {earlier} first."
        for earlier in tool.not_after:
            yield f"It may not follow {earlier} in one conversation."


def _comes_after(transaction: Transaction, earlier: str) -> Finding:
    success = state.latest_success(transaction, earlier)
    if success:
        # Retracting the evidence that a success gave undoes the success.
        validity = Validity(transaction)
        if not any(validity.ending_of(fact) for fact in state.facts_learnt_from(transaction, success)):
            return found("pass", f"{earlier} came first.", success)
    return found("fail", f"Call {earlier} first.")


def _does_not_come_after(transaction: Transaction, earlier: str) -> Finding:
    attempt = state.latest_attempt(transaction, transaction.subject.name, earlier)
    if attempt:
        return found("fail", f"It may not follow {earlier} in one conversation.", attempt)
    return found("pass", f"It does not follow {earlier}.")

"""The keys `after` and `not-after`: which tools must, or must not, have come earlier in the conversation."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rightful.gate import clients, state
from rightful.gate.clauses.check import Check, Inquiry, ToolKeys, declares_keys
from rightful.gate.conversation_marks import mark_of, may_have_tried
from rightful.gate.delegation.attempts import attempts_of_family
from rightful.gate.delegation.lineage import ancestors, root_of
from rightful.gate.evidence.slots import facts_learnt_from
from rightful.gate.findings import Finding, found
from rightful.gate.tool_names import covers
from rightful.ledger.transaction import Transaction
from rightful.provenance.validity import Validity

if TYPE_CHECKING:
    from rightful.gate.policy import Policy

MAY_NOT_FOLLOW = "It may not follow"
"""How each denial by `not-after` begins."""


@declares_keys
class OrderKeys(ToolKeys):
    """What must, and what must not, come before a tool. A pattern stands for any one of its tools."""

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
        policy.require_tools(tool, "after", tool.after)
        policy.require_tools(tool, "not-after", tool.not_after)

    def needs_conversation(self, tool: OrderKeys, policy: "Policy") -> bool:
        return True

    def evaluate(self, tool: OrderKeys, inquiry: Inquiry) -> Iterator[Finding]:
        for earlier in tool.after:
            yield _comes_after(inquiry.transaction, earlier)
        for earlier in tool.not_after:
            yield _does_not_come_after(inquiry.transaction, earlier, inquiry.call.client).due_to("not-after")

    def describe(self, tool: OrderKeys, policy: "Policy") -> Iterator[str]:
        for earlier in tool.after:
            yield f"Call {earlier} first."
        for earlier in tool.not_after:
            yield f"It may not follow {earlier} in one conversation."


def _comes_after(transaction: Transaction, earlier: str) -> Finding:
    """A sub-agent comes after what its ancestors have done, too."""
    own = _comes_after_own(transaction, earlier)
    if own.state == "pass":
        return own
    for ancestor in ancestors(transaction, transaction.subject.name):
        inherited = _comes_after_own(transaction.reading(ancestor), earlier)
        if inherited.state == "pass":
            return inherited
    return own


def _comes_after_own(transaction: Transaction, earlier: str) -> Finding:
    validity = Validity(transaction)
    retracted = []
    for tool, success in sorted(state.latest_successes(transaction).items()):
        if not covers(earlier, tool):
            continue
        # Retracting the evidence that a success gave undoes the success, so the call rests on that too.
        facts = sorted(facts_learnt_from(transaction, success))
        ended = [fact for fact in facts if validity.ending_of(fact)]
        if not ended:
            return found("pass", f"{tool} came first.", success, *facts)
        retracted += ended
    if any(covers(earlier, tool) for tool in state.latest_attempts(transaction)):
        return found("fail", f"{earlier} was called, but no success of it stands. It must succeed first.", *retracted)
    return found("fail", f"Call {earlier} first. It must succeed.")


def _does_not_come_after(transaction: Transaction, earlier: str, client: str | None) -> Finding:
    for tool, attempt in sorted(attempts_of_family(transaction).items()):
        if covers(earlier, tool):
            return found("fail", f"{MAY_NOT_FOLLOW} {tool} in one conversation.", attempt)
    mark = mark_of(transaction, root_of(transaction.subject.name))
    if mark and may_have_tried(mark, [earlier]):
        says = f"{MAY_NOT_FOLLOW} {earlier}, which this conversation may have tried before it was erased."
        return found("fail", says, mark.iri)
    if client and (tried := clients.earlier_attempt_under(transaction, client, earlier)):
        return found("fail", f"{MAY_NOT_FOLLOW} {earlier}, whose result this client may hold from before.", tried)
    return found("pass", f"It does not follow {earlier}.")

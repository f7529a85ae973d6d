"""The clause `context`: the call carries out a decision of the memory, whose packet is still current.

The memory is imported late, since most policies do not use it and the hook must start quickly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from rightful.gate.calls import LATEST_DECISION, Call
from rightful.gate.clauses.check import Check, Inquiry, ToolKeys, declares_keys
from rightful.gate.findings import Finding, found
from rightful.ledger.declarations.table import Declaration

if TYPE_CHECKING:
    from rightful.gate.policy import Policy
    from rightful.memory.branches import Branch
    from rightful.memory.records import Reply

_HOW_TO_DECIDE = "With the memory's tools, `recall` or make the claim on that topic and scope, and `decide` on it."


@dataclass(frozen=True, kw_only=True)
class Context(Declaration):
    """Where the decision must have been made. In `topic` and `scope`, `{entity}` stands for the call's entity."""

    TYPE = "context"
    branch: str
    """The branch of memory on which the decision was made."""
    topic: str
    """The topic that the decision must be about."""
    scope: str
    """The scope of that topic."""


@declares_keys
class ContextKeys(ToolKeys):
    """The decision that a tool's calls must carry out, if any."""

    context: Context | None = None


class ContextCheck(Check[ContextKeys]):
    keys = ContextKeys
    wording_order = 100

    def applies(self, tool: ContextKeys) -> bool:
        return tool.context is not None

    def evaluate(self, tool: ContextKeys, inquiry: Inquiry) -> Iterator[Finding]:
        from rightful.memory.branches import Branch, full_name

        assert tool.context
        branch = Branch(inquiry.transaction, full_name(tool.context.branch))
        files = inquiry.call.files or {}
        branch.findings_of = lambda check: files.get(check.iri)
        topic = inquiry.with_entity(tool.context.topic)
        scope = inquiry.with_entity(tool.context.scope)
        reply = decision_named(branch, inquiry.call.decision, topic=topic, scope=scope)
        if reply is None:
            wanted = f"a decision of {branch.name} on {topic}, in the scope {scope}."
            if inquiry.call.decision == LATEST_DECISION:
                yield found("fail", f"First make {wanted} {_HOW_TO_DECIDE}")
            else:
                yield found("fail", f"Name {wanted}")
            return
        faults = [*_faults(branch, reply), *_faults_of_naming(inquiry.call, reply)]
        if faults:
            if inquiry.call.decision == LATEST_DECISION:
                faults.append(f"Review the claim on {topic}, in the scope {scope}, and decide again.")
            yield found("fail", " ".join(faults), reply.iri)
        else:
            yield found("pass", "The decision's packet is current.", reply.iri)

    def describe(self, tool: ContextKeys, policy: "Policy") -> Iterator[str]:
        assert tool.context
        yield f"It must carry out a current decision of {tool.context.branch} on {tool.context.topic}."


def decision_named(branch: "Branch", name: str | None, *, topic: str, scope: str) -> "Reply | None":
    """Find the decision that a call names, if there is one and it is on this topic and scope."""
    from rightful.memory.own_replies import latest_own_decision
    from rightful.memory.records import Reply

    if not name:
        return None
    if name == LATEST_DECISION:
        return latest_own_decision(branch, topic, scope)
    reply = branch.with_id(name)
    if isinstance(reply, Reply) and reply.topic == topic and reply.scope == scope:
        return reply
    return None


def _faults_of_naming(call: Call, reply: "Reply") -> Iterator[str]:
    """Give a sentence for each reason why a decision that the host did not pick out does not allow this call."""
    is_latest = call.decision == LATEST_DECISION
    if (is_latest or call.agent_names_decision) and reply.go_ahead is None:
        yield "It does not say to go ahead."
    if not is_latest:
        return
    if not call.in_conversation:
        yield f"The call is in no conversation, so the host must name one, or a decision in place of {LATEST_DECISION}."
    elif call.began is None or reply.generated_at_time < datetime.fromisoformat(call.began):
        yield "It was made before this conversation's first call."


def _faults(branch: "Branch", reply: "Reply") -> Iterator[str]:
    """Give a sentence for each reason why a decision may not be acted on now."""
    from rightful.memory.agreements import changes_since
    from rightful.memory.own_replies import is_overruled
    from rightful.memory.transitions import orientation_of
    from rightful.memory.validity import standing, with_staleness

    belief = branch.latest("mem:Belief", reply.topic, reply.scope)
    dissent = branch.latest("mem:Dissent", reply.topic, reply.scope)
    if reply.stance != "answer":
        yield f"Its stance is {reply.stance}."
    elif reply.go_ahead is False:
        yield "It says not to go ahead."
    if is_overruled(branch, reply):
        yield "The agent has decided since not to go ahead."
    if belief is None or belief.iri not in reply.grounds:
        yield "The claim has been revised since."
    elif belief.properties.get("mem:status") == "unknown":
        yield "The claim's status is unknown."
    elif belief.properties.get("mem:application") == "analysis-only":
        yield "The claim is kept for analysis only."
    if not standing(branch, reply).sound:
        yield with_staleness("Its grounds need review.", branch, reply)
    if orientation_of(branch).iri != reply.orientation:
        yield "The orientation has changed since."
    if dissent and branch.place(dissent) > branch.place(reply):
        yield "There has been dissent since."
    yield from changes_since(branch, reply)

"""What the changes to a conversation's tools mean for one tool.

- A revocation takes the tool away, until a grant of the same name or pattern, or of a narrower one, lifts it.
- A grant with a mode also sets that mode where the policy asks, or does not list the tool.
- The tools with which a conversation was opened only narrow what its policy gives.
- Whatever restricts a conversation restricts its sub-agents, and a grant gives them only what their ancestors have.
"""

from typing import TYPE_CHECKING

from rightful.core.iris import Iri
from rightful.gate import records
from rightful.gate.conversation_marks import mark_of
from rightful.gate.delegation.chain import principals_in
from rightful.gate.delegation.lineage import ancestors
from rightful.gate.findings import Finding, found
from rightful.gate.tool_names import ANY_TOOL, any_covers, covers
from rightful.gate.toolset import changes
from rightful.ledger import signing
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View

if TYPE_CHECKING:
    from rightful.gate.policy import Policy, ToolRule

_LOOSEST_FIRST = ("allow", None, "ask")


class _Changes:
    """The changes of one conversation that cover one tool."""

    def __init__(self, source: Transaction | View, subject: str, *, tool: str, callers: set[str], place: str) -> None:
        self._source = source
        self._subject = subject
        self._tool = tool
        self._callers = callers
        self._place = place
        self._grants = [grant for grant in changes.grants_in(source, subject) if covers(grant.tool, tool)]
        self._narrowings = changes.narrowings_in(source, subject)
        revocations = changes.revocations_in(source, subject)
        self._revocations = {name: mark for name, mark in revocations.items() if covers(name, tool)}

    def stands(self, grant: records.ToolGrant, role: str = changes.GRANTOR) -> bool:
        """Say whether a grant's signer still has their key and holds a role. Nobody grants a tool to themselves."""
        signer = self._source.record(grant.was_attributed_to)
        enrolled_now = signing.holder(self._source, signer.name, role)
        if enrolled_now is None or signer.name in self._callers:
            return False
        return enrolled_now.public_key == signer.public_key

    def _deciding_grant(self) -> records.ToolGrant | None:
        """Pick as a policy does: the exact name, or else the strictest pattern, with `*` alone as the default."""
        exact = [grant for grant in self._grants if grant.tool == self._tool]
        patterns = [grant for grant in self._grants if grant.tool != ANY_TOOL]
        candidates = exact or patterns or self._grants
        return max(candidates, key=lambda grant: _LOOSEST_FIRST.index(grant.mode), default=None)

    def giving_grant(self) -> records.ToolGrant | None:
        """Find the grant that gives the tool in a mode of its own, if there is one and it stands."""
        grant = self._deciding_grant()
        if grant is None or grant.mode is None or not self.stands(grant):
            return None
        return grant

    def findings(self) -> list[Finding]:
        """Say how this conversation restricts the tool, and which grants have lifted a restriction."""
        findings = [self._on_revocation(name, mark) for name, mark in self._revocations.items()]
        findings += [self._on_narrowing(narrowing) for narrowing in self._narrowings]
        grant = self._deciding_grant()
        # This one restricts, so it binds even if its signer has left.
        if grant and grant.mode == "ask":
            findings.append(found("ask", f"{self._tool} is granted in {self._place} if a person agrees.", grant.iri))
        elif mark := self._mark_that_asks():
            says = f"Before {self._place} was erased, {self._tool} may have been granted only if a person agrees."
            findings.append(found("ask", says, mark.iri))
        return findings

    def _mark_that_asks(self) -> records.ConversationMark | None:
        """Find the mark of an erased grant that asked, unless the tool has since been granted by its own name."""
        mark = mark_of(self._source, self._subject)
        if mark is None or not any_covers(mark.asked_tools, self._tool):
            return None
        if any(grant.tool == self._tool and self.stands(grant) for grant in self._grants):
            return None
        return mark

    def _on_revocation(self, name: str, mark: Iri[records.RevocationMark]) -> Finding:
        for grant in changes.grants_lifting(self._source, self._subject, name):
            if covers(grant.tool, self._tool) and self.stands(grant):
                return found("pass", f"{self._tool} was revoked in {self._place}, and granted again.", grant.iri)
        revocation = self._source.record(mark).revocation
        ground: Iri = mark if view_of(self._source).erased(revocation) else revocation
        return found("fail", f"{self._tool} was revoked in {self._place}. Only a person can grant it again.", ground)

    def _on_narrowing(self, narrowing: records.Narrowing | records.NarrowingMark) -> Finding:
        # The policy is made of the checks, one of which imports this file.
        from rightful.gate.policy import stored_policy

        rule = stored_policy(view_of(self._source), self._source.record(narrowing.policy)).rule_for(self._tool)
        if rule and rule.mode == "allow":
            return Finding("pass")
        place = self._place
        if isinstance(narrowing, records.NarrowingMark):
            place += ", as it was opened before it was erased"
        if rule and rule.mode == "deny":
            return found("fail", f"{self._tool} is denied in {place}.", narrowing.iri)
        if grant := self.giving_grant():
            return Finding("pass", grounds=(grant.iri,))
        if rule:
            return found("ask", f"A person is asked about {self._tool} in {place}.", narrowing.iri)
        return found("fail", f"The tool is not granted in {place}.", narrowing.iri)


class ToolAccess:
    """One principal's access to one tool in a conversation. Make it before anything is minted.

    Attributes:
        findings: How the conversation and its ancestors restrict the tool, and the grants that lift a restriction.
    """

    def __init__(self, source: Transaction | View, subject: str, *, tool: str, principal: str) -> None:
        self._tool = tool
        # What an agent cannot grant itself, it cannot grant its sub-agent.
        callers = {principal, *principals_in(source, subject)}
        self._lineage = [_Changes(source, subject, tool=tool, callers=callers, place="this conversation")]
        for ancestor in ancestors(source, subject):
            self._lineage.append(_Changes(source, ancestor, tool=tool, callers=callers, place="a parent conversation"))
        self.findings = [finding for conversation in self._lineage for finding in conversation.findings()]

    @property
    def grants(self) -> set[Iri]:
        """The grants that `findings` rest on. A yes that was asked for before one of them is void."""
        return {ground for finding in self.findings for ground in finding.grounds if ground.kind == "ToolGrant"}

    @property
    def is_revoked(self) -> bool:
        """Whether a revocation covers the tool, and no grant has lifted it."""
        failures = [finding for finding in self.findings if finding.state == "fail"]
        kinds = {ground.kind for failure in failures for ground in failure.grounds}
        return bool(kinds & {"ToolRevocation", "RevocationMark"})

    def usable_rule(self, policy: "Policy") -> "ToolRule | None":
        """Give the caller's terms for the tool, unless the conversation has taken it away."""
        if any(finding.state == "fail" for finding in self.findings):
            return None
        return self.rule_under(policy)

    def rule_under(self, policy: "Policy") -> "ToolRule | None":
        """Give the caller's terms for the tool. One that is granted, and that the policy lists nowhere, asks."""
        from rightful.gate.delegation.policies import NoTools
        from rightful.gate.policy import ToolRule

        rule = policy.rule_for(self._tool)
        # The tool may be another agent's, or under patterns that disagree. A grant must not drop those terms.
        is_listed = any(covers(entry.name, self._tool) for entry in policy.whole.every_rule)
        if rule is not None or is_listed or isinstance(policy, NoTools) or self._shares_conversation(policy):
            return rule
        if all(conversation.giving_grant() for conversation in self._lineage):
            return ToolRule(name=self._tool, mode="ask")
        return None

    def allowance(self, policy: "Policy", approver: str) -> Finding | None:
        """Give the grants that answer, for every call, the question which the tool's mode puts to an approver."""
        if self._shares_conversation(policy):
            return None
        grounds = []
        for conversation, its_policy in zip(self._lineage, policy.lineage, strict=True):
            rule = its_policy.rule_for(self._tool)
            if rule and rule.mode == "allow":
                continue  # This ancestor needs no grant.
            grant = conversation.giving_grant()
            if grant is None or grant.mode != "allow" or not conversation.stands(grant, approver):
                return None
            grounds.append(grant.iri)
        return found("pass", f"A person has granted {self._tool} in this conversation.", *grounds)

    def _shares_conversation(self, policy: "Policy") -> bool:
        """Say whether the caller is a sub-agent in its parent's conversation, whose grants were not meant for it."""
        return len(policy.lineage) != len(self._lineage)

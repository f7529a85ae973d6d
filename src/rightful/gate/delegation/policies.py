"""The policy as it is for one principal, or for one sub-agent.

Each is a `Policy` whose `tools` are just that caller's. It has the version of the whole, which alone is stored.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from rightful.core.errors import BadInput, suggest
from rightful.gate import records, state
from rightful.gate.budgets.bounds import Budget
from rightful.gate.calls import Call
from rightful.gate.clauses.patterns import may_ever_run
from rightful.gate.delegation.chain import delegations_to, principals_in
from rightful.gate.delegation.lineage import parent_of
from rightful.gate.delegation.narrowing import Conflict, narrowed
from rightful.gate.policy import AgentRules, Policy, ToolRule
from rightful.gate.tool_names import ANY_TOOL, any_covers
from rightful.ledger.command import canonical
from rightful.ledger.declarations.trees import tree_of
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

_MAX_REMEMBERED = 256
"""How many sub-agents' policies are kept ready under one parent's. Each may be given other tools."""

_DEFAULT_PRINCIPAL = "agent"
_LIKENESS_OF_A_MISSPELLING = 0.75
"""One wrong letter in four."""


@dataclass(frozen=True, kw_only=True, eq=False)
class _Part(Policy):
    """What the policies of all kinds of caller share."""

    part_of: Policy = field(compare=False, repr=False)

    @property
    def whole(self) -> Policy:
        return self.part_of

    @cached_property
    def version(self) -> str:
        return self.part_of.version


@dataclass(frozen=True, kw_only=True, eq=False)
class PrincipalPolicy(_Part):
    """The tools that everybody has, with one principal's own in their place or beside them."""

    principal: str | None = field(compare=False)
    """It is None for any principal that `agents` does not list."""

    @property
    def agent(self) -> AgentRules:
        if self.principal is None:
            return super().agent
        return self.agents[self.principal]

    def patterns_for(self, tool: str) -> list[ToolRule]:
        """List the patterns that cover a tool. One that everybody has does not reach another agent's own tool."""
        matching = super().patterns_for(tool)
        if not self._is_of_another(tool):
            return matching
        if any(rule.name in self.agent.tools for rule in matching):
            return matching
        return []

    def why_no_terms(self, tool: str) -> str:
        if self._is_of_another(tool) and not self.patterns_for(tool):
            return f"The policy gives {tool} only to other agents."
        return super().why_no_terms(tool)

    def _is_of_another(self, tool: str) -> bool:
        return any_covers(self._others_tools, tool)

    @cached_property
    def _others_tools(self) -> set[str]:
        """The names and patterns that other agents are given, and that are not among everybody's."""
        names: set[str] = set()
        for agent in self.agents.values():
            if agent.name != self.principal:
                names.update(rule.name for rule in agent.tools.values() if may_ever_run(rule))
        return names - {ANY_TOOL, *self.whole.tools}


@dataclass(frozen=True, kw_only=True, eq=False)
class SubAgentPolicy(_Part):
    """The tools that a sub-agent was given, that its parent has and that it has itself, on the terms of both."""

    principal: str = field(compare=False)
    parent: Policy = field(compare=False, repr=False)
    parent_principal: str = field(compare=False)
    own: Policy = field(compare=False, repr=False)
    given_tools: Sequence[str] = field(compare=False)
    given_budget: Budget | None = field(compare=False)

    def __post_init__(self) -> None:
        tools = {}
        for name in sorted({*self.parent.tools, *self.own.tools, *self.given_tools} - {ANY_TOOL}):
            tools[name] = self.rule_for(name) or self._denial_of(name)
        if default := self.rule_for(ANY_TOOL):
            tools[ANY_TOOL] = default
        # It is frozen, and these follow from its other fields.
        object.__setattr__(self, "tools", tools)

    def _denial_of(self, name: str) -> ToolRule:
        """Make the entry of a tool that it lacks. A limit `across` that tool still reads its `entity`."""
        entry = self.parent.tools.get(name) or self.own.tools.get(name)
        return ToolRule(name=name, mode="deny", entity=entry.entity if entry else None)

    @property
    def agent(self) -> AgentRules:
        return self.own.agent

    @property
    def lineage(self) -> list[Policy]:
        return [self, *self.parent.lineage]

    @property
    def budgets(self) -> list[Budget]:
        return [*super().budgets, *filter(None, [self.given_budget])]

    @cached_property
    def is_graded(self) -> bool:
        return self.parent.is_graded or self.given_budget is not None

    def acting_for(self, principal: str) -> str:
        return self.parent.acting_for(self.parent_principal)

    def rule_for(self, tool: str) -> ToolRule | None:
        entry = self.tools.get(tool)
        # One that denies may only stand in for a tool that it lacks.
        if entry is not None and entry.mode != "deny":
            return entry
        terms = self._terms_or_reason(tool)
        return None if isinstance(terms, str) else terms

    def why_no_terms(self, tool: str) -> str:
        return str(self._terms_or_reason(tool))

    def _terms_or_reason(self, tool: str) -> ToolRule | str:
        inherited = self.parent.rule_for(tool)
        if inherited is None or not may_ever_run(inherited):
            return f"{self.parent_principal} does not have {tool}, so its sub-agent {self.principal} does not."
        own = self.own.rule_for(tool)
        if own is None or not may_ever_run(own):
            return f"The policy does not give {tool} to {self.principal}."
        if not any_covers(self.given_tools, tool):
            return f"{self.parent_principal} did not give {tool} to this sub-agent."
        try:
            return narrowed(inherited, own, tool=tool)
        except Conflict as conflict:
            return (
                f"The policy's entries for {tool} under {self.parent_principal} and {self.principal} "
                f"differ in `{conflict.key}`, and both cannot apply. They must agree."
            )


@dataclass(frozen=True, kw_only=True, eq=False)
class NoTools(_Part):
    """The policy in a sub-agent's conversation that does not stand, or that is not the caller's."""

    reason: str = field(compare=False)

    def why_no_terms(self, tool: str) -> str:
        return self.reason


def _keys_of(whole: Policy, *, tools: Mapping[str, ToolRule]) -> dict[str, Any]:
    """Give the fields with which to make one caller's part of a policy."""
    keys = {declared.name: getattr(whole, declared.name) for declared in fields(Policy)}
    return keys | {"tools": tools, "part_of": whole}


def for_principal(policy: Policy, principal: str | None) -> Policy:
    """Give the policy for a principal's own conversations. With no `agents`, that is the whole."""
    whole = policy.whole
    if not whole.agents:
        return whole
    listed = principal if principal in whole.agents else None
    if listed not in whole.parts:
        own = whole.agents[listed].tools if listed else {}
        tools = dict(sorted({**whole.tools, **own}.items()))
        whole.parts[listed] = PrincipalPolicy(**_keys_of(whole, tools=tools), principal=listed)
    return whole.parts[listed]


def require_listed(policy: Policy, principal: str) -> None:
    """Raise BadInput if a policy has `agents`, and a principal is neither one of them nor the default."""
    if _is_unlisted(policy, principal):
        raise _unknown_principal(policy, principal)


def require_not_misspelt(policy: Policy, principal: str) -> None:
    """Raise BadInput for a principal that `agents` does not list, if it lists a name much like it.

    A misspelt agent would get the tools that everybody has, and so escape its own denials, budget and `max-level`.
    """
    if not _is_unlisted(policy, principal):
        return
    names = [name.casefold() for name in _listed_names(policy)]
    if suggest(principal.casefold(), names, least_likeness=_LIKENESS_OF_A_MISSPELLING):
        raise _unknown_principal(policy, principal)


def _listed_names(policy: Policy) -> list[str]:
    names = set(policy.agents)
    for agent in policy.agents.values():
        names.update(agent.delegates)
    return sorted(names)


def _is_unlisted(policy: Policy, principal: str) -> bool:
    if not policy.agents or principal == _DEFAULT_PRINCIPAL:
        return False
    return principal not in _listed_names(policy)


def _unknown_principal(policy: Policy, principal: str) -> BadInput:
    hint = suggest(principal, _listed_names(policy))
    advice = f"If it is another agent, which has only the shared tools, list it there as `{principal}: {{}}`."
    return BadInput("unknown-principal", f"The policy's `agents` has no {principal!r}.{hint} {advice}")


def for_each_principal(policy: Policy) -> list[Policy]:
    """Give the policy for a principal that `agents` does not list, and then for each that it does."""
    return [for_principal(policy, principal) for principal in (None, *policy.agents)]


def for_principal_and_delegates(policy: Policy, principal: str) -> list[Policy]:
    """Give the policy for a principal, and one for each agent that it can reach by delegating."""
    parts = [for_principal(policy, principal)]
    reached = {principal}
    # The list grows while it is read, which makes it a queue.
    for part in parts:
        by = caller_under(part, principal)
        for name in sorted(part.agent.delegates.keys() - reached):
            reached.add(name)
            parts.append(for_delegate(part, by=by, to=name))
    return parts


def for_delegate(
    parent: Policy, *, by: str, to: str, tools: Sequence[str] = (ANY_TOOL,), budget: Budget | None = None
) -> Policy:
    """Give the policy for a sub-agent of the principal `by`, whose own policy is `parent`."""
    whole = parent.whole
    if isinstance(parent, NoTools):
        return parent
    if to not in parent.agent.delegates:
        return _no_tools(whole, f"The policy does not list {to} under `agents.{by}.delegates`.")
    key = (by, to, tuple(tools), budget and canonical(tree_of(budget)))
    part = parent.parts.get(key)
    if part is None:
        if len(parent.parts) >= _MAX_REMEMBERED:
            parent.parts.clear()
        part = parent.parts[key] = SubAgentPolicy(
            **_keys_of(whole, tools={}),
            principal=to,
            parent=parent,
            parent_principal=by,
            own=for_principal(whole, to),
            given_tools=tuple(tools),
            given_budget=budget,
        )
    return part


def _budget_of(delegation: records.Delegation) -> Budget | None:
    if delegation.given_calls is None and delegation.given_tokens is None:
        return None
    return Budget(calls=delegation.given_calls, tokens=delegation.given_tokens)


def _no_tools(policy: Policy, reason: str) -> NoTools:
    return NoTools(**_keys_of(policy.whole, tools={}), reason=reason)


def for_conversation(source: Transaction | View, policy: Policy, *, principal: str, conversation: str) -> Policy:
    """Give the policy for a principal in a conversation. A sub-agent's is open to it and to those above it."""
    if parent_of(conversation) is None:
        return for_principal(policy, principal)
    subject = state.conversation_subject(conversation)
    if principal not in principals_in(source, subject):
        # To say which it is would tell a stranger what conversations there are.
        return _no_tools(
            policy, "No sub-agent was started under this name, or it was erased, or it is another agent's."
        )
    delegations = delegations_to(source, subject)
    part = for_principal(policy, delegations[0].delegator)
    for delegation in delegations:
        part = for_delegate(
            part,
            by=delegation.delegator,
            to=delegation.principal,
            tools=delegation.given_tools,
            budget=_budget_of(delegation),
        )
    return part


def entries_for(policy: Policy, tool: str) -> list[ToolRule]:
    """List the entries, as they are written, from which a caller's terms for a tool are joined."""
    owners = [part.own if isinstance(part, SubAgentPolicy) else part for part in policy.lineage]
    return [rule for owner in owners if (rule := owner.rule_for(tool))]


def caller_under(policy: Policy, principal: str) -> str:
    """Name who makes a gate's calls: its own principal, or the sub-agent whose policy this is."""
    if isinstance(policy, SubAgentPolicy):
        return policy.principal
    return principal


def require_standing(policy: Policy) -> None:
    """Raise BadInput for the policy of a sub-agent that was never started, is another's, or no longer stands."""
    if isinstance(policy, NoTools):
        raise BadInput("bad-delegation", policy.reason)


def for_subagent_type(policy: Policy, *, principal: str, subagent_type: str | None) -> Policy:
    """Narrow a policy for a subagent that shares its parent's conversation, if its type is among the delegates.

    It has no tools if the policy gives it terms that cannot be kept there.
    """
    if subagent_type is None or subagent_type not in policy.agent.delegates:
        return policy
    if problem := unenforceable_term(policy, principal=principal, subagent_type=subagent_type):
        return _no_tools(policy, problem)
    return for_delegate(policy, by=principal, to=subagent_type)


def unenforceable_term(policy: Policy, *, principal: str, subagent_type: str) -> str | None:
    """Say which of a delegate's terms cannot bind it as a coding agent's subagent, and how to mend the policy."""
    if policy.agent.delegates[subagent_type].returns is not None:
        return (
            f"The policy has `agents.{principal}.delegates.{subagent_type}.returns`, and a hook cannot keep a"
            " subagent's reply from its parent. Remove `returns`, or start the subagent by `gate.delegate`."
        )
    budget = for_principal(policy, subagent_type).agent.budget
    if budget and budget.is_bounded:
        return (
            f"The policy has `agents.{subagent_type}.budget`, and a coding agent's subagent has no conversation of its"
            f" own to count in. Move the budget to `agents.{principal}`, where it binds the whole session."
        )
    return None


def for_call(source: Transaction | View, policy: Policy, call: Call | records.Intent) -> Policy:
    """Give the policy that judges a call."""
    part = for_conversation(source, policy, principal=call.principal, conversation=call.conversation)
    return for_subagent_type(part, principal=call.principal, subagent_type=call.subagent_type)

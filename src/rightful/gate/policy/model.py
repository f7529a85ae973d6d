"""The gate's policy: what each tool needs. Its version is the digest of its content.

The keys at the top of the file are declared here. Those of a tool belong to the checks in `clauses/`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING

from rightful.core.errors import suggest
from rightful.gate.budgets.bounds import Budget, MaxLevel, owners_of_bounds
from rightful.gate.clauses import CHECKS
from rightful.gate.clauses.check import ToolKeys
from rightful.gate.clauses.contract import ContractKeys
from rightful.gate.clauses.grounded import GroundedKeys, kinds_that_ground
from rightful.gate.clauses.needs import NeedKeys, uses_up
from rightful.gate.clauses.order import OrderKeys
from rightful.gate.clauses.results import ResultKeys, has_rules_on_result
from rightful.gate.clauses.rules import Condition, RuleKeys, conditions_of
from rightful.gate.evidence.kinds import PRINCIPAL, Evidence
from rightful.gate.expressions import Expression, Template
from rightful.gate.tool_names import ANY_TOOL, any_covers, covers, is_pattern
from rightful.gate.writing_tools import writes
from rightful.harness import policy as starter
from rightful.ledger.command import canonical
from rightful.ledger.declarations.table import Declaration
from rightful.ledger.declarations.trees import tree_of
from rightful.sandbox.terms import SandboxTerms

LOOSEST_FIRST = ("allow", "ask", "deny")
_MAX_JOINED = 1024
"""How many sets of patterns a policy keeps an entry for."""

if TYPE_CHECKING:
    # mypy cannot follow a list of base classes, so code asks for a check's keys: `tool.keys_of(LimitKeys).limits`.
    ToolRule = ToolKeys
else:
    _KEY_CLASSES = dict.fromkeys(check.keys for check in CHECKS if check.keys is not ToolKeys)

    @dataclass(frozen=True, kw_only=True)
    class ToolRule(*_KEY_CLASSES):
        """All that a policy says of one tool: the keys of every check, side by side."""


@dataclass(frozen=True, kw_only=True)
class Bar(Declaration):
    """What a policy must reach in shadow before it is enforced.

    Attributes:
        recall: The least share of failures that it must flag.
        false_alarms: The greatest share of fine calls that it may flag.
        conversations: The least number of conversations in which a call must have been labelled.
    """

    TYPE = "bar"
    recall: float
    false_alarms: float
    conversations: int = 15


@dataclass(frozen=True, kw_only=True)
class AgentRules(starter.AgentRules):
    """What one principal has besides the tools that everybody has.

    Attributes:
        tools: Its own tools. An entry here takes the place of one of the same name under `tools`.
        budget: What each of its conversations may spend, within the policy's own `budget`.
        max_level: The highest level that its calls may have, within the policy's own `max-level`.
    """

    tools: Mapping[str, ToolRule] = field(default_factory=dict)
    budget: Budget | None = None
    max_level: MaxLevel | None = None


_NOT_LISTED = AgentRules()


@dataclass(frozen=True, kw_only=True)
class Policy(starter.Policy):
    """A policy file, as it was loaded.

    Attributes:
        tools: What each tool needs, by its name or a pattern. Any other tool is denied.
        agents: What each principal has besides `tools`, by its name.
        evidence: The kinds of evidence, by name.
        rules: The rules that tools share, by name.
        session: The names of the facts that the host gives for each conversation.
        sandboxes: The sandboxes in which tools run, by name.
        shadow: Whether calls are only judged, and none is stopped.
        bar: What `Calls.report` measures the policy against.
        budget: What each conversation may spend, together with its sub-agents.
        max_level: The highest level that a call may have.
    """

    tools: Mapping[str, ToolRule] = field(default_factory=dict)
    agents: Mapping[str, AgentRules] = field(default_factory=dict)
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    rules: Mapping[str, Condition] = field(default_factory=dict)
    session: tuple[str, ...] = ()
    shadow: bool = False
    bar: Bar | None = None
    budget: Budget | None = None
    max_level: MaxLevel | None = None

    @cached_property
    def version(self) -> str:
        """The digest by which denials, approvals and reports find this policy. It is the same in every release."""
        return version_of(canonical(tree_of(self)))

    @cached_property
    def is_graded(self) -> bool:
        """Whether conversations keep their totals, which is so if there is any budget, cap or level."""
        has_bounds = any(owner.budget or owner.max_level for owner in owners_of_bounds(self))
        return has_bounds or any(rule.level is not None for rule in self.every_rule)

    # Principals. `delegation/policies.py` makes the policy for one of them, which overrides some of these.

    @property
    def whole(self) -> "Policy":
        """The policy as it is written, of which this may be one principal's part."""
        return self

    @cached_property
    def parts(self) -> dict[object, "Policy"]:
        """The policies for principals and sub-agents that have been made from this one."""
        return {}

    @property
    def agent(self) -> AgentRules:
        """What `agents` says of this policy's principal."""
        return _NOT_LISTED

    @property
    def lineage(self) -> list["Policy"]:
        """This policy, and for a sub-agent that of its parent, its parent's parent and so on."""
        return [self]

    @property
    def budgets(self) -> list[Budget]:
        """The budgets of this principal's own conversation that can stop a call."""
        return [budget for budget in (self.budget, self.agent.budget) if budget and budget.is_bounded]

    def acting_for(self, principal: str) -> str:
        """Name whom rules, limits and grants take a caller for. A sub-agent counts as the agent at the top."""
        return principal

    @cached_property
    def every_rule(self) -> list[ToolRule]:
        """The entries of all principals."""
        own = [rule for agent in self.agents.values() for rule in agent.tools.values()]
        return [*self.whole.tools.values(), *own]

    # Finding a tool

    def rule_for(self, tool: str) -> ToolRule | None:
        """Give what the policy says of a tool. It is None if that is nothing, or if patterns say different things.

        An exact name wins. Among patterns the strictest mode does, with the terms of the one that has any.
        """
        if tool in self.tools:
            return self.tools[tool]
        matching = self.patterns_for(tool)
        if not matching:
            return None
        # An entry works out once which checks it uses, so the same patterns give the same entry.
        patterns = tuple([rule.name for rule in matching])
        known = self._joined_patterns
        if patterns in known:
            return known[patterns]
        rule = _joined(matching)
        if len(known) < _MAX_JOINED:
            known[patterns] = rule
        return rule

    @cached_property
    def _joined_patterns(self) -> dict[tuple[str, ...], ToolRule | None]:
        return {}

    def patterns_for(self, tool: str) -> list[ToolRule]:
        """List the patterns that cover a tool. `*` alone is a default, so it counts only if no other does."""
        matching = [rule for rule in self._patterns if covers(rule.name, tool)]
        return [rule for rule in matching if rule.name != ANY_TOOL] or matching

    @cached_property
    def _patterns(self) -> list[ToolRule]:
        return [rule for name, rule in self.tools.items() if is_pattern(name)]

    def sandbox_of(self, tool: str) -> SandboxTerms | None:
        """Give the sandbox in which a tool's calls must be made, if the policy names one."""
        rule = self.rule_for(tool)
        if rule is None or rule.sandbox is None:
            return None
        return self.sandboxes[rule.sandbox]

    def why_no_terms(self, tool: str) -> str:
        """Say why `rule_for` has nothing on a tool."""
        patterns = [rule.name for rule in self.patterns_for(tool)]
        if patterns:
            return f"{tool} has other terms under each of {' and '.join(patterns)}. The policy must name it exactly."
        return f"The policy does not name {tool}."

    def require_tools(self, owner: Declaration, key: str, names: Iterable[str]) -> None:
        """Refuse a key that names a tool, or a pattern, of which the policy says nothing."""
        entries = [rule.name for rule in self.every_rule]
        for name in names:
            if not any(covers(entry, name) or covers(name, entry) for entry in entries):
                raise owner.error(key, f"this policy does not declare {name!r}.{suggest(name, entries)}")

    # Evidence

    def kinds_from(self, tool: str) -> list[Evidence]:
        """List the kinds of evidence of which a tool is a source."""
        return [kind for kind in self.evidence.values() if kind.comes_from(tool)]

    @cached_property
    def keeps_words(self) -> bool:
        """Whether every message of the user's is kept, which is so if any tool has `grounded`."""
        return any(rule.keys_of(GroundedKeys).grounded for rule in self.every_rule)

    def argument_changed(self, kind: Evidence, tool: str) -> str | None:
        """Name the argument that gives the key of the item which a tool uses up, if it uses up one of a kind."""
        rule = self.rule_for(tool)
        if rule is None:
            return None
        keys = rule.keys_of(NeedKeys)
        if kind.name in keys.changes:
            return keys.changes[kind.name].argument
        if kind.name in keys.needs and uses_up(keys, kind):
            return keys.needs[kind.name].argument
        return None

    def reading_sources(self, kind: Evidence) -> list[str]:
        """List the sources of a kind that an agent may be advised to call: those that can run, and do not write."""
        verdicts = {name: False if name == PRINCIPAL else writes(name, self) for name in kind.tools}
        readers = [name for name, verdict in verdicts.items() if verdict is False]
        # A source of which nothing is known is named only if there is no other way to the evidence.
        return readers or [name for name, verdict in verdicts.items() if verdict is None]

    def may_write(self, tool: str) -> bool:
        """Say whether there is any sign that a tool writes."""
        return writes(tool, self) is True

    def reads_result_of(self, tool: str) -> bool:
        """Say whether the policy reads a tool's results. Only then is their content stored."""
        if self.kinds_from(tool):
            return True
        rule = self.rule_for(tool)
        return rule is not None and has_rules_on_result(rule)

    def definition_of(self, kind: Evidence, tool: str) -> str:
        """Digest all that makes a tool's result evidence of a kind. A change to that voids the evidence."""
        if self.whole is not self:
            # Evidence passes between principals, so all of them must mean the same by it.
            return self.whole.definition_of(kind, tool)
        if (kind.name, tool) not in self._definitions:
            parts: list[object] = [kind.tools, kind.key, kind.scope]
            for source in sorted({*kind.tools, tool}):
                for rule in self._rules_of_anybody_for(source):
                    if has_rules_on_result(rule):
                        keys = rule.keys_of(ResultKeys)
                        parts.append([source, keys.accept, keys.show, keys.not_done])
            self._definitions[kind.name, tool] = version_of(canonical(parts))[:16]
        return self._definitions[kind.name, tool]

    def _rules_of_anybody_for(self, tool: str) -> list[ToolRule]:
        shared = self.rule_for(tool)
        own = [rule for agent in self.agents.values() for rule in agent.tools.values() if covers(rule.name, tool)]
        return [shared, *own] if shared else own

    @cached_property
    def _definitions(self) -> dict[tuple[str, str], str]:
        return {}

    # What a tool's terms depend on

    def expressions_of(self, rule: ToolKeys) -> list[Expression | Template]:
        """List every expression that is worked out for a tool's calls or results."""
        return [found for check in rule.checks for found in check.expressions(rule, self)]

    def session_facts_of(self, rule: ToolKeys) -> frozenset[str]:
        """Name the session facts that a tool's terms may read."""
        if not self.session:
            return frozenset()
        return rule.worked_out(Policy._session_facts_read_by, self)

    def _session_facts_read_by(self, rule: ToolKeys) -> frozenset[str]:
        reading = [found for found in self.expressions_of(rule) if "session" in found.names]
        named = [found.members_of("session") or self.session for found in reading]
        return frozenset[str]().union(*named)

    @cached_property
    def required_facts(self) -> tuple[str, ...]:
        """The session facts without which no conversation starts: all but those that name its contract."""
        contracts = [rule.keys_of(ContractKeys).contract for rule in self.whole.every_rule]
        optional = {contract.session_fact for contract in contracts if contract}
        return tuple(name for name in self.session if name not in optional)

    def needs_conversation(self, tool: str, rule: ToolKeys) -> bool:
        """Say whether a tool may be called only in a conversation.

        That is so if its own terms depend on one, and also if another tool would be let through for not knowing of it.
        """
        if self.session_facts_of(rule) or any_covers(self._must_be_known, tool):
            return True
        return any(check.needs_conversation(rule, self) for check in rule.checks)

    @cached_property
    def _must_be_known(self) -> set[str]:
        """The tools under any `not-after`, and the sources of any kind under `sees`."""
        names: set[str] = set()
        for rule in self.every_rule:
            names.update(rule.keys_of(OrderKeys).not_after)
            for kind in rule.keys_of(RuleKeys).sees:
                names.update(self.evidence[kind].tools)
        return names

    def terms_of(self, tool: str) -> object:
        """Give all that the policy asks of a tool's calls. An edit that changes this voids their requests."""
        rule = self.rule_for(tool)
        if rule is None:
            return None
        kinds = (*rule.keys_of(NeedKeys).needs, *rule.keys_of(RuleKeys).sees, *kinds_that_ground(rule))
        return (rule, conditions_of(rule, self), [self.evidence[kind] for kind in kinds], self.sandbox_of(tool))


def _joined(matching: list[ToolRule]) -> ToolRule | None:
    """Give the one entry for a tool that some patterns cover, or None if several of them have terms."""
    strictest = max(matching, key=lambda rule: LOOSEST_FIRST.index(rule.mode))
    with_terms = [rule for rule in matching if rule != ToolRule(name=rule.name, mode=rule.mode)]
    if not with_terms or (strictest.mode == "deny" and strictest not in with_terms):
        return strictest
    if len(with_terms) > 1:
        return None
    return replace(with_terms[0], mode=strictest.mode)


def version_of(content: str) -> str:
    """Digest a policy's canonical text, or a part of it."""
    return sha256(content.encode()).hexdigest()

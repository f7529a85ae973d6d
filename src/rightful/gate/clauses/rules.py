"""The keys `rules` and `sees`: conditions on a call's arguments and its evidence.

A rule that cannot be worked out is unknown. While a need is unmet, no rule is tried.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rightful.core.redaction import hidden_in
from rightful.gate import records
from rightful.gate.clauses.check import (
    Check,
    Inquiry,
    Otherwise,
    ToolKeys,
    declares_keys,
    require_declared,
    state_when_broken,
    with_otherwise,
)
from rightful.gate.clauses.needs import NeedKeys, needed_facts
from rightful.gate.evidence import facts_of, why_not_standing
from rightful.gate.findings import Finding, found
from rightful.gate.frames import ARGUMENT, Frame
from rightful.graph.sparql.rules import Rule, variable_name
from rightful.ledger.declarations.table import Declaration

if TYPE_CHECKING:
    from rightful.gate.policy import Policy

_ALWAYS_BOUND = ("call", "now", "principal")


@dataclass(frozen=True, kw_only=True)
class Condition(Declaration):
    """One of a tool's rules. `says` is what the agent is told when it does not hold."""

    TYPE = "condition"
    SHORTHAND = ("require",)
    require: Rule
    says: str | None = None
    otherwise: Otherwise = "deny"

    @property
    def wording(self) -> str:
        """What the rule asks for, in words."""
        return self.says or f"It needs `{self.require}`."


@declares_keys
class RuleKeys(ToolKeys):
    """A tool's rules, by name, and what they may read."""

    rules: Mapping[str, Condition] = field(default_factory=dict)
    sees: tuple[str, ...] = ()
    """The kinds of evidence that the rules may read, though none of it need exist."""


class RulesCheck(Check[RuleKeys]):
    keys = RuleKeys
    wording_order = 40

    def applies(self, tool: RuleKeys) -> bool:
        return bool(tool.rules or tool.sees)

    def validate(self, tool: RuleKeys, policy: "Policy") -> None:
        require_declared(tool, "sees", tool.sees, among=policy.evidence)
        if not tool.rules:
            return
        variables = [*_ALWAYS_BOUND, *map(variable_name, tool.keys_of(NeedKeys).needs)]
        _require_distinct(tool, variables)
        for condition in tool.rules.values():
            validate_rule(condition, "require", condition.require, variables=variables)

    def evaluate(self, tool: RuleKeys, inquiry: Inquiry) -> Iterator[Finding]:
        if not tool.rules:
            return
        needed = needed_facts(inquiry)
        if needed is None:
            return
        seen = _standing_facts(tool.sees, inquiry)
        frame = _frame(tool, inquiry, seen=seen, needed=needed)
        # This says nothing, and puts what the rules could read into the call's cone.
        yield Finding("pass", grounds=tuple([fact.iri for fact in seen]))
        redacted_arguments = hidden_in(inquiry.call.arguments)
        for condition, holds in zip(tool.rules.values(), frame.results(), strict=True):
            yield _finding_on(condition, holds=holds, redacted_arguments=redacted_arguments)

    def describe(self, tool: RuleKeys, policy: "Policy") -> Iterator[str]:
        for kind in tool.sees:
            yield f"Its rules also read any evidence of {kind}, from {' or '.join(policy.evidence[kind].tools)}."
        for condition in tool.rules.values():
            yield with_otherwise(f"{condition.name}: {condition.wording}", condition.otherwise)


def validate_rule(owner: Declaration, key: str, rule: Rule, *, variables: Collection[str]) -> None:
    """Refuse a rule that does not parse, or that reads a variable which is neither an argument nor one of these."""
    try:
        rule.check()
    except ValueError as error:
        raise owner.error(key, str(error)) from None
    for name in sorted(rule.variables - rule.own_variables):
        if name not in variables and not name.startswith(ARGUMENT):
            raise owner.error(key, f"?{name} is not known here. An argument of that name is ?{ARGUMENT}{name}.")


def _require_distinct(tool: RuleKeys, variables: Sequence[str]) -> None:
    """Refuse evidence whose name would stand in for the call, an argument or other evidence."""
    for need in tool.keys_of(NeedKeys).needs.values():
        name = variable_name(need.name)
        if variables.count(name) > 1 or name.startswith(ARGUMENT):
            raise need.error("", f"?{name} already means something else in a rule. Give this evidence another name.")
    if "call" in tool.sees:
        raise tool.error("sees", 'in a rule, the kind "call" is the call itself. Give this evidence another name.')


def _standing_facts(kinds: Sequence[str], inquiry: Inquiry) -> list[records.Fact]:
    standing = []
    for name in kinds:
        kind = inquiry.policy.evidence[name]
        for fact in facts_of(inquiry.transaction, kind):
            if not why_not_standing(inquiry.transaction, kind, fact):
                standing.append(fact)
    return standing


def _frame(tool: RuleKeys, inquiry: Inquiry, *, seen: list[records.Fact], needed: list[records.Fact]) -> Frame:
    """Build the graph that the rules read. Each needed fact is also bound to the name of its kind."""
    frame = Frame(tuple([condition.require for condition in tool.rules.values()]), inquiry.call.arguments)
    needed_iris = {fact.iri for fact in needed}
    distinct_facts = {fact.iri: fact for fact in [*seen, *needed]}
    for fact in distinct_facts.values():
        about = {
            "gate:kind": fact.name,
            "gate:tool": fact.tool,
            "gate:sequence": fact.sequence,
            "gate:needed": fact.iri in needed_iris,
            "gate:arguments": frame.add(json.loads(fact.arguments), {}),
            "prov:generatedAtTime": fact.generated_at_time,
        }
        node = frame.add(json.loads(fact.content), about)
        if fact.iri in needed_iris:
            frame.bind(variable_name(fact.name), node)
    frame.bind("now", inquiry.transaction.received)
    frame.bind("principal", inquiry.call.principal)
    return frame


def _finding_on(condition: Condition, *, holds: bool | None, redacted_arguments: set[str]) -> Finding:
    name = condition.name
    if redacted_arguments:
        # A rule that read one of these would judge another call than the one that is to run.
        unseen = _arguments_read(condition.require, among=redacted_arguments)
        if unseen:
            problem = f"it reads {', '.join(unseen)}, from which a credential was taken"
            return found("unknown", f"{name}: {problem}. {condition.wording}")
    if holds is None:
        return found("unknown", f"{name}: it could not be worked out from these arguments. {condition.wording}")
    if holds:
        return found("pass", f"{name} holds.")
    return found(state_when_broken(condition.otherwise), f"{name}: {condition.wording}")


def _arguments_read(rule: Rule, *, among: set[str]) -> list[str]:
    """List which of some arguments a rule may read."""
    if "gate:entry" in rule and "call" in rule.variables:
        return sorted(among)
    return sorted(name for name in among if name in rule.fields or ARGUMENT + variable_name(name) in rule.variables)

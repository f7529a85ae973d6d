"""The parts of a policy that can stand in a call's way, by the names that tests give them."""

from dataclasses import dataclass

from rightful.gate.budgets.bounds import caps_on
from rightful.gate.clauses.limits import LimitKeys
from rightful.gate.clauses.needs import NeedKeys
from rightful.gate.clauses.results import ResultKeys
from rightful.gate.clauses.rules import RuleKeys, conditions_of
from rightful.gate.delegation.policies import entries_for
from rightful.gate.policy import Policy, ToolRule
from rightful.ledger.declarations.table import Declaration, table

_KEYS_THAT_STOP = ("definition", "commands", "paths", "after", "not-after", "key", "once", "show")
"""Those that are not the main key of a check, or that share a check with another."""
_NEVER_NAMED = ("needs", "rules", "limits", "accept", "budget")
"""The first three go by the names under them, `accept` stops no call, and a budget is no key of a tool."""


def causes_of(tool: str, policy: Policy, *, is_granted: bool = False) -> list[str]:
    """List the names that `because` may have for a call of a tool."""
    rule = policy.rule_for(tool)
    if rule is None and is_granted:
        rule = ToolRule(name=tool, mode="ask")
    if rule is None:
        return ["mode"]
    needs = rule.keys_of(NeedKeys)
    names = [condition.name for condition in conditions_of(rule, policy)]
    names += [*rule.keys_of(LimitKeys).limits, *needs.needs, *needs.changes]
    for check in rule.checks:
        if check.main_key not in (*_KEYS_THAT_STOP, *_NEVER_NAMED):
            names.append(check.main_key)
    if any(part.budgets for part in policy.lineage):
        names.append("budget")
    if caps_on(policy):
        names.append("max-level")
    columns = table(ToolRule)
    names += [key for key in _KEYS_THAT_STOP if getattr(rule, columns[key].attribute)]
    return list(dict.fromkeys([*names, "approver"]))


@dataclass(frozen=True)
class PolicyPart:
    """A rule, a limit, or a tool's rule on its result: something that a test should make fail.

    Attributes:
        tool: The tool or pattern that has it, or None for a shared rule.
        key: `rules`, `limits`, `show`, `accept` or `not-done`.
        name: The name of the rule or the limit, or else the key again.
        line: Where it is written.
    """

    tool: str | None
    key: str
    name: str
    line: int | None

    def __str__(self) -> str:
        if self.tool is None:
            return f"the shared rule {self.name}"
        if self.key in ("show", "accept", "not-done"):
            return f"{self.tool}'s `{self.key}`"
        return f"{self.tool}'s {self.key.removesuffix('s')} {self.name}"


def all_parts(policy: Policy) -> list[PolicyPart]:
    """List the parts that tests should make fail, in the order of the file."""
    parts = [_part(None, "rules", shared) for shared in policy.rules.values()]
    for tool in policy.every_rule:
        parts += _own_parts(tool)
    return sorted(parts, key=lambda part: part.line or 0)


def part_of(tool: str, policy: Policy, *, key: str, name: str) -> PolicyPart | None:
    """Find the part of a tool's terms that has a key and a name, if it is among `all_parts`."""
    rule = policy.rule_for(tool)
    if rule is None:
        return None
    if key == "rules" and name in rule.keys_of(RuleKeys).use:
        return _part(None, key, policy.rules[name])
    parts = [part for entry in entries_for(policy, tool) for part in _own_parts(entry)]
    return next((part for part in parts if part.key == key and part.name == name), None)


def _own_parts(tool: ToolRule) -> list[PolicyPart]:
    parts = [_part(tool.name, "rules", condition) for condition in tool.keys_of(RuleKeys).rules.values()]
    parts += [_part(tool.name, "limits", limit) for limit in tool.keys_of(LimitKeys).limits.values()]
    results = tool.keys_of(ResultKeys)
    for key, expression in (("accept", results.accept), ("show", results.show), ("not-done", results.not_done)):
        if expression is not None:
            line = tool.written_in.lines.get((*tool.written_at, key))
            parts.append(PolicyPart(tool=tool.name, key=key, name=key, line=line))
    return parts


def _part(tool: str | None, key: str, declared: Declaration) -> PolicyPart:
    return PolicyPart(tool=tool, key=key, name=declared.name, line=declared.written_in.lines.get(declared.written_at))

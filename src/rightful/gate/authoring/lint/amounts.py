"""The lint's checks on amounts: where they may come from, and how they add up."""

import ast
from collections.abc import Iterator

from rightful.gate.authoring.lint.findings import LintFinding, finding
from rightful.gate.authoring.lint.nodes import comparisons_in
from rightful.gate.authoring.lint.survey import Survey, Tool
from rightful.gate.clauses.grounded import GroundedKeys
from rightful.gate.clauses.limits import Limit, LimitKeys
from rightful.gate.clauses.needs import NeedKeys
from rightful.gate.clauses.rules import requirements_of
from rightful.gate.expressions import Expression
from rightful.gate.policy import Policy


def amounts_that_any_field_grounds(survey: Survey) -> Iterator[LintFinding]:
    """Find an amount under `grounded` that the agent could copy from its evidence, such as a whole balance."""
    for tool in survey.tools:
        needed = " or ".join(tool.rule.keys_of(NeedKeys).needs)
        if not needed:
            continue
        for name, grounding in tool.rule.keys_of(GroundedKeys).grounded.items():
            if grounding.only is None and name in _amounts_of(tool, survey.policy):
                problem = f"Any number in {needed} grounds {name}, though the user never said it."
                fix = f"Write `{name}: {{only: [principal]}}`. If evidence may give it too, add that kind to the list."
                yield finding("grounded-in-any-field", grounding, problem=problem, fix=fix)


def _amounts_of(tool: Tool, policy: Policy) -> set[str]:
    """Name the arguments that a limit adds up, or that a rule bounds."""
    amounts = {limit.sum for limit in tool.rule.keys_of(LimitKeys).limits.values() if limit.sum}
    for rule in requirements_of(tool.rule, policy):
        assert rule.tree is not None
        chains = [node for node in ast.walk(rule.tree) if isinstance(node, ast.Compare)]
        for left, sign, right in (link for chain in chains for link in comparisons_in(chain)):
            if isinstance(sign, ast.Lt | ast.LtE | ast.Gt | ast.GtE):
                for side in (left, right):
                    if isinstance(side, ast.Attribute | ast.Subscript):
                        amounts.update(Expression(ast.unparse(side)).members_of("args"))
    return amounts


def limits_that_look_shared(survey: Survey) -> Iterator[LintFinding]:
    """Find a limit that several tools have under one name and on the same terms, and that each counts by itself."""
    holders: dict[object, dict[str, Limit]] = {}
    for rule in survey.policy.tools.values():
        for limit in rule.keys_of(LimitKeys).limits.values():
            if not limit.across:
                holders.setdefault((limit.name, limit.terms), {})[rule.name] = limit
    for limits in holders.values():
        if len(limits) > 1:
            first = next(iter(limits.values()))
            problem = f"{' and '.join(limits)} can each spend the whole of {first.name}."
            fix = f"To count them together, add `across: [{', '.join(limits)}]`. Otherwise give each its own name."
            yield finding("separate-limits", first, problem=problem, fix=fix)

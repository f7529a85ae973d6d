"""Checking that a policy names only the arguments that its tools take.

A pattern stands for tools that take different arguments. So under a pattern, an argument that is only looked for, as in
`args.get("force")`, may be missing. One without which no call could be judged may not.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from rightful.core.errors import BadInput, suggest
from rightful.gate.clauses.check import NamedArgument, ToolKeys
from rightful.gate.clauses.patterns import may_ever_run
from rightful.gate.clauses.rules import RuleKeys, conditions_of
from rightful.gate.expressions import Expression, Template
from rightful.gate.policy import Policy
from rightful.gate.schemas.outlines import Outline
from rightful.gate.tool_names import is_pattern
from rightful.ledger.declarations.table import Declaration, table
from rightful.ledger.declarations.trees import children

if TYPE_CHECKING:
    from rightful.connectors.tool_definitions import Definition


class Written(NamedTuple):
    """An expression or a template, and the key at which it stands."""

    owner: Declaration
    key: str
    text: Expression | Template


def written_expressions(policy: Policy, rule: ToolKeys) -> list[Written]:
    """List the expressions in a tool's keys and in the shared rules that it uses, each with its place."""
    worked_out = policy.expressions_of(rule)
    owners = [rule, *(policy.rules[name] for name in rule.keys_of(RuleKeys).use)]
    return [written for owner in owners for written in _written_in(owner) if written.text in worked_out]


def _written_in(owner: Declaration) -> Iterator[Written]:
    for column in table(type(owner)).values():
        value = getattr(owner, column.attribute)
        if column.nested:
            for child in children(owner, column):
                yield from _written_in(child)
        elif isinstance(value, Expression | Template):
            yield Written(owner, column.key, value)


def named_arguments(policy: Policy, rule: ToolKeys) -> list[NamedArgument]:
    """List every argument that a tool's terms name, in a key or in an expression."""
    named = [argument for check in rule.checks for argument in check.arguments(rule)]
    if rule.entity:
        named.append(NamedArgument(rule, "entity", rule.entity))
    for condition in conditions_of(rule, policy):
        if condition.ask:
            named += [NamedArgument(condition, "ask", name) for name in condition.ask.arguments]
    for owner, key, text in written_expressions(policy, rule):
        for name in sorted(text.members_of("args")):
            is_optional = isinstance(text, Template) or name in text.members_sought_in("args")
            named.append(NamedArgument(owner, key, name, is_optional=is_optional))
    return named


def lacked_arguments(policy: Policy, tool: str, takes: Callable[[str], bool]) -> list[NamedArgument]:
    """List the arguments that a policy is wrong to name for a tool. `takes` says whether the tool has one."""
    rule = policy.rule_for(tool)
    if rule is None or not may_ever_run(rule):
        return []
    lacked = [argument for argument in rule.worked_out(named_arguments, policy) if not takes(argument.name)]
    if is_pattern(rule.name):
        return [argument for argument in lacked if not argument.is_optional]
    return lacked


def advice_on(argument: str, *, names: Collection[str], is_under_pattern: bool) -> str:
    """Say what to write in place of an argument that a tool lacks. `names` are those that it has."""
    advice = "It takes no arguments."
    if names:
        advice = f"{suggest(argument, names).strip()} It takes {', '.join(sorted(names))}."
    if is_under_pattern:
        advice += " If the pattern's terms are not meant for this tool, give it an entry of its own."
    return advice


def error_for(argument: NamedArgument, *, policy: Policy, tool: str, names: Collection[str]) -> BadInput:
    """Make the error for an argument that a tool lacks, with the file and the line that name it."""
    advice = advice_on(argument.name, names=names, is_under_pattern=tool not in policy.tools)
    return argument.owner.error(argument.key, f"{tool} has no argument {argument.name!r}. {advice}")


def require_schema_fit(policy: Policy, tool: str, schema: Mapping[str, Any]) -> None:
    """Raise BadInput if a policy names an argument that is not in a tool's JSON Schema."""
    names = Outline.of(schema).members
    if names is None:
        return
    for argument in lacked_arguments(policy, tool, names.__contains__):
        raise error_for(argument, policy=policy, tool=tool, names=names)


def require_fit(policy: Policy, definitions: Iterable["Definition"]) -> None:
    """Check a policy against a list of tools. It may name tools that the list lacks, and leave out some that it has.

    Args:
        policy: The policy.
        definitions: The tools, as `connectors.tool_definitions.parse_definition` reads them.

    Raises:
        BadInput: The policy names an argument that one of them lacks. The message gives the file and the line.
    """
    for definition in definitions:
        require_schema_fit(policy, definition.name, definition.schema)

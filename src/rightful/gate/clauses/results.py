"""The keys `accept`, `show` and `not-done`: rules on a tool's result.

A result that fails `accept` is no success and no evidence. One that fails `show` is no evidence, and is kept from the
agent. One that meets `not-done` is a failure that had no effect. They have no finding on the call: `outcomes.py` asks
them once the result is in.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rightful.gate.clauses.check import Check, ToolKeys, declares_keys
from rightful.gate.clauses.names import RESULT, known_names
from rightful.gate.expressions import Expression

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@declares_keys
class ResultKeys(ToolKeys):
    """The rules on a tool's result."""

    accept: Expression | None = None
    """It replaces the usual tests of whether a value is a failure."""
    show: Expression | None = None
    """A rule on the result. One that fails it is kept from the agent, and is no evidence."""
    not_done: Expression | None = None
    """A rule on the result. One that meets it had no effect, so its key and its charges are given back."""


class ResultsCheck(Check[ResultKeys]):
    keys = ResultKeys
    wording_order = 110

    def applies(self, tool: ResultKeys) -> bool:
        return has_rules_on_result(tool)

    def validate(self, tool: ResultKeys, policy: "Policy") -> None:
        names = [*known_names(tool), RESULT]
        if tool.accept is not None:
            tool.accept.check(tool, "accept", names=names)
        if tool.show is not None:
            tool.show.check(tool, "show", names=names)
        if tool.not_done is not None:
            tool.not_done.check(tool, "not-done", names=names)

    def expressions(self, tool: ResultKeys, policy: "Policy") -> Iterator[Expression]:
        yield from filter(None, (tool.accept, tool.show, tool.not_done))

    def describe(self, tool: ResultKeys, policy: "Policy") -> Iterator[str]:
        if tool.accept:
            yield f"Its result counts only if `{tool.accept}`."
        if tool.show:
            yield f"You are shown its result only if `{tool.show}`."


def has_rules_on_result(tool: ToolKeys) -> bool:
    """Say whether a tool has `accept`, `show` or `not-done`."""
    keys = tool.keys_of(ResultKeys)
    return any(rule is not None for rule in (keys.accept, keys.show, keys.not_done))

"""The key `accept`: a rule that a tool's result must meet to count as a success, and as evidence.

It has no finding on the call. `outcomes.py` asks it once the result is in.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rightful.gate.clauses.check import Check, ToolKeys, declares_keys
from rightful.gate.clauses.rules import validate_rule
from rightful.gate.frames import Frame
from rightful.graph.sparql.rules import Rule

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@declares_keys
class AcceptKeys(ToolKeys):
    """The rule on a tool's result."""

    accept: Rule | None = None


class AcceptCheck(Check[AcceptKeys]):
    keys = AcceptKeys
    wording_order = 110

    def applies(self, tool: AcceptKeys) -> bool:
        return bool(tool.accept)

    def validate(self, tool: AcceptKeys, policy: "Policy") -> None:
        assert tool.accept
        validate_rule(tool, "accept", tool.accept, variables=("call", "result"))

    def describe(self, tool: AcceptKeys, policy: "Policy") -> Iterator[str]:
        yield f"Its result counts only if `{tool.accept}`."


def accepts(tool: ToolKeys, *, arguments: Any, result: Any) -> bool:
    """Say whether a result meets the tool's rule. With no rule, any result does."""
    rule = tool.keys_of(AcceptKeys).accept
    if not rule:
        return True
    frame = Frame((rule,), arguments)
    frame.bind("result", frame.add(result, {"gate:kind": "result"}))
    return frame.results() == [True]

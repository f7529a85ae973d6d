"""A policy in words, for the agent that it governs: what each call needs, and how to get it.

Each check words its own keys. This file puts the sentences together.
"""

from rightful.gate.clauses import CHECKS
from rightful.gate.clauses.patterns import allows_some_calls, may_ever_run
from rightful.gate.policy import Policy, ToolRule
from rightful.gate.tool_names import ANY_TOOL


def terms_by_tool(policy: Policy) -> dict[str, list[str]]:
    """Give the sentences on each tool that is not denied."""
    return {name: _terms(tool, policy) for name, tool in policy.tools.items() if may_ever_run(tool)}


def _terms(tool: ToolRule, policy: Policy) -> list[str]:
    sentences: list[str] = []
    for check in sorted(CHECKS, key=lambda check: check.wording_order):
        if check.applies(tool):
            sentences += check.describe(tool, policy)
    return sentences


def describe_policy(policy: Policy) -> str:
    """Write the whole policy as text for an agent's prompt."""
    lines = ["Each tool call is checked before it runs. A denial says what is missing: get that, then call again."]
    if policy.shadow:
        lines.append("The gate is in shadow: it records its decisions and does not enforce them.")
    for name, sentences in terms_by_tool(policy).items():
        ending = ", on these terms:" if sentences else "."
        title = "Any other tool" if name == ANY_TOOL else name
        lines.append(f"{title}: {_mode_in_words(policy.tools[name])}{ending}")
        for sentence in sentences:
            on_one_line = " ".join(sentence.split())
            lines.append(f"- {on_one_line}")
    if ANY_TOOL not in policy.tools or not may_ever_run(policy.tools[ANY_TOOL]):
        lines.append("Any other tool is denied.")
    return "\n".join(lines)


def _mode_in_words(tool: ToolRule) -> str:
    if tool.mode == "ask" and not allows_some_calls(tool):
        return "a person must approve each call"
    return "allowed"

"""A policy in words, for the agent that it governs: what each call needs, and how to get it.

Each check words its own keys. This file puts the sentences together.
"""

from collections.abc import Mapping
from itertools import accumulate
from typing import Any

from rightful.gate.clauses.budget import bounds_in_words, is_above_cap
from rightful.gate.clauses.patterns import allows_some_calls, may_ever_run
from rightful.gate.contract_words import contracts_in_words
from rightful.gate.policy import Policy, ToolRule
from rightful.gate.tool_names import ANY_TOOL
from rightful.ledger.session import Session

MAX_BYTES = 2000
"""Claude Code cuts a server's instructions at 2 KB."""
_CONTRACT_CUT_SHORT = "The contract has more terms than fit here. Ask the user for the rest."
_SEE_DESCRIPTIONS = "Not every tool is named here. Each tool's terms are in its own description."


def terms_by_tool(policy: Policy) -> dict[str, list[str]]:
    """Give the sentences on each tool that is not denied."""
    return {name: _terms(tool, policy) for name, tool in policy.tools.items() if _may_run(name, policy)}


def _may_run(name: str, policy: Policy) -> bool:
    tool = policy.tools[name]
    return may_ever_run(tool) and not is_above_cap(name, tool, policy)


def _terms(tool: ToolRule, policy: Policy) -> list[str]:
    sentences: list[str] = []
    for check in sorted(tool.checks, key=lambda check: check.wording_order):
        sentences += check.describe(tool, policy)
    return sentences


def describe_policy(policy: Policy, session: Session | None = None, facts: Mapping[str, Any] | None = None) -> str:
    """Write the whole policy as text for an agent's prompt. Given a session, it has the terms of its contracts too."""
    contracts = contracts_in_words(policy, session, facts)
    return "\n".join([*_opening(policy), *contracts, *_paragraphs(policy), *_closing(policy)])


def describe_briefly(policy: Policy, session: Session | None = None, facts: Mapping[str, Any] | None = None) -> str:
    """Write as much of a policy as fits an MCP server's instructions. A tool's terms are there whole, or not at all."""
    whole = describe_policy(policy, session, facts)
    if len(whole.encode()) <= MAX_BYTES:
        return whole
    lines = _opening(policy)
    room = MAX_BYTES - len("\n".join([*lines, _SEE_DESCRIPTIONS]).encode())
    # Contracts come first, since no tool's description has them.
    for line in _as_many_as_fit(contracts_in_words(policy, session, facts), room):
        lines.append(line)
        room -= len(line.encode()) + 1
    # A paragraph of one line says little that the list of tools does not.
    for paragraph in sorted(_paragraphs(policy), key=lambda paragraph: "\n" not in paragraph):
        size = len(paragraph.encode()) + 1
        if size <= room:
            lines.append(paragraph)
            room -= size
    return "\n".join([*lines, _SEE_DESCRIPTIONS])


def _as_many_as_fit(lines: list[str], room: int) -> list[str]:
    """Keep the lines of the contracts that fit in so many bytes. If some do not, end by saying so."""
    sizes = [len(line.encode()) + 1 for line in lines]
    if sum(sizes) <= room:
        return lines
    room -= len(_CONTRACT_CUT_SHORT) + 1
    if room < 0:
        return []
    kept = [line for line, total in zip(lines, accumulate(sizes), strict=True) if total <= room]
    return [*kept, _CONTRACT_CUT_SHORT]


def describe_tool(policy: Policy, name: str) -> str | None:
    """Write one tool's terms for its description, or return None if it is simply allowed, or never is."""
    tool = policy.rule_for(name)
    if tool is None or not may_ever_run(tool):
        return None
    sentences = _terms(tool, policy)
    if tool.mode == "allow" and not sentences:
        return None
    return _paragraph("By the gate's policy", tool, sentences)


def _opening(policy: Policy) -> list[str]:
    lines = ["Each tool call is checked before it runs. A denial says what is missing: get that, then call again."]
    if policy.shadow:
        lines.append("The gate is in shadow: it records its decisions and does not enforce them.")
    lines += bounds_in_words(policy)
    return lines


def _paragraphs(policy: Policy) -> list[str]:
    paragraphs = []
    for name, sentences in terms_by_tool(policy).items():
        title = "Any other tool" if name == ANY_TOOL else name
        paragraphs.append(_paragraph(title, policy.tools[name], sentences))
    return paragraphs


def _paragraph(title: str, tool: ToolRule, sentences: list[str]) -> str:
    ending = ", on these terms:" if sentences else "."
    lines = [f"{title}: {_mode_in_words(tool)}{ending}"]
    for sentence in sentences:
        on_one_line = " ".join(sentence.split())
        lines.append(f"- {on_one_line}")
    return "\n".join(lines)


def _closing(policy: Policy) -> list[str]:
    if ANY_TOOL in policy.tools and _may_run(ANY_TOOL, policy):
        return []
    return ["Any other tool is denied."]


def _mode_in_words(tool: ToolRule) -> str:
    if tool.mode == "ask" and not allows_some_calls(tool):
        return "a person must approve each call"
    return "allowed"

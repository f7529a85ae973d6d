"""The keys `commands` and `paths`: patterns that allow or deny some of a tool's calls, whatever its mode.

The matching itself is in `gate/patterns/`.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from rightful.gate.clauses.check import Check, Inquiry, NamedArgument, ToolKeys, declares_keys
from rightful.gate.findings import Finding
from rightful.gate.patterns.combined import hint, matched
from rightful.gate.patterns.commands import Commands
from rightful.gate.patterns.paths import Paths

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@declares_keys
class PatternKeys(ToolKeys):
    """The patterns on a tool's calls."""

    commands: Commands | None = None
    paths: Paths | None = None


class PatternsCheck(Check[PatternKeys]):
    keys = PatternKeys
    wording_order = 10

    def applies(self, tool: PatternKeys) -> bool:
        return bool(tool.commands or tool.paths)

    def validate(self, tool: PatternKeys, policy: "Policy") -> None:
        for patterns in _patterns_of(tool):
            patterns.check()

    def arguments(self, tool: PatternKeys) -> Iterator[NamedArgument]:
        if tool.commands:
            yield NamedArgument(tool.commands, "argument", tool.commands.argument)
        # The default lists the names that tools commonly use, and no tool has them all.
        if tool.paths and tool.paths.arguments != Paths().arguments:
            for name in tool.paths.arguments:
                yield NamedArgument(tool.paths, "arguments", name, is_optional=True)

    def evaluate(self, tool: PatternKeys, inquiry: Inquiry) -> Iterator[Finding]:
        if inquiry.call.barred:
            # The adapter's reason is all that is said, and `mode.py` says it.
            return
        if finding := inquiry.once(pattern_finding):
            yield finding

    def describe(self, tool: PatternKeys, policy: "Policy") -> Iterator[str]:
        if tool.commands and tool.commands.deny:
            yield f"These commands are denied: {', '.join(tool.commands.deny)}."
        if tool.paths and tool.paths.deny:
            yield f"These paths are denied: {', '.join(tool.paths.deny)}."
        if tool.commands and tool.commands.ask:
            yield f"A person must approve these commands: {', '.join(tool.commands.ask)}."
        if tool.paths and tool.paths.ask:
            yield f"A person must approve a call on these paths: {', '.join(tool.paths.ask)}."
        if not allows_some_calls(tool):
            return
        allowed = allowed_in_words(tool).strip()
        if tool.mode == "ask":
            yield f"{allowed} A person must approve any other call."
        elif tool.mode == "deny":
            yield f"{allowed} Any other call is denied."


def pattern_finding(inquiry: Inquiry) -> Finding | None:
    """Give what the patterns say of a call, or None if they leave it to the tool's mode."""
    tool = inquiry.tool.keys_of(PatternKeys)
    if not (tool.commands or tool.paths):
        return None
    return matched(
        tool.commands,
        tool.paths,
        arguments=inquiry.call.arguments,
        places=inquiry.call.places,
        denies_the_rest=tool.mode == "deny",
    )


def _patterns_of(tool: ToolKeys) -> list[Commands | Paths]:
    keys = tool.keys_of(PatternKeys)
    return [patterns for patterns in (keys.commands, keys.paths) if patterns]


def allows_some_calls(tool: ToolKeys) -> bool:
    """Say whether a tool's patterns let some calls through, whatever its mode."""
    keys = tool.keys_of(PatternKeys)
    deciding = keys.commands or keys.paths
    return bool(deciding and deciding.allow)


def may_ever_run(tool: ToolKeys) -> bool:
    """Say whether the mode or the patterns let any call of a tool through."""
    return tool.mode != "deny" or allows_some_calls(tool) or any(patterns.ask for patterns in _patterns_of(tool))


def allowed_in_words(tool: ToolKeys) -> str:
    """Say what the patterns allow, in sentences that each start with a space."""
    keys = tool.keys_of(PatternKeys)
    return hint(keys.commands, keys.paths)

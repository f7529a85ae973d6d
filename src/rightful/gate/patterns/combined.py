"""What a tool's patterns on commands and on paths say together."""

from collections.abc import Mapping
from typing import Any

from rightful.gate.findings import Finding, combine
from rightful.gate.patterns.commands import Commands, match_command
from rightful.gate.patterns.paths import Paths, Places, match_paths


def matched(
    commands: Commands | None, paths: Paths | None, arguments: Mapping[str, Any], places: Places | None
) -> Finding | None:
    """Give a refusal by either rule, or a pass by all that there are. None leaves the call to the tool's mode."""
    answers = {}
    if commands:
        answers["commands"] = match_command(commands, arguments.get(commands.argument))
    if paths:
        answers["paths"] = match_paths(paths, places)
    finding = combine(answer.due_to(key) for key, answer in answers.items() if answer)
    if finding.state in ("fail", "unknown", "ask"):
        return finding
    if answers and all(answers.values()):
        return finding
    return None


def hint(commands: Commands | None, paths: Paths | None) -> str:
    """Say what the agent could do unasked, in sentences that each start with a space."""
    text = ""
    if commands and commands.allow:
        manner = "one at a time and with no pipe, redirection or substitution"
        text += f" It allows these commands, {manner}: {', '.join(commands.allow)}."
    if paths and paths.allow:
        text += f" It allows these paths: {', '.join(paths.allow)}."
    return text

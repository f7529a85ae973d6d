"""What a tool's patterns on commands and on paths say together."""

from collections.abc import Mapping
from typing import Any

from rightful.gate.findings import Finding, combine
from rightful.gate.patterns.commands import Commands, match_command
from rightful.gate.patterns.paths import Paths, Places, match_paths


def matched(
    commands: Commands | None,
    paths: Paths | None,
    arguments: Mapping[str, Any],
    places: Places | None,
    *,
    denies_the_rest: bool = False,
) -> Finding | None:
    """Give a refusal by either rule, or a pass by all that there are. None leaves the call to the tool's mode.

    `denies_the_rest` says that the mode is `deny`. Nobody is then asked about a command that no pattern covers.
    """
    answers = {}
    if commands:
        answers["commands"] = match_command(
            commands,
            arguments.get(commands.argument),
            denies_the_rest=denies_the_rest,
            paths_are_checked=bool(paths and places and "is_script" in places),
        )
    if paths:
        answers["paths"] = match_paths(paths, places)
    finding = combine(answer.due_to(key) for key, answer in answers.items() if answer)
    if finding.state == "ask" and denies_the_rest and commands and not answers["commands"]:
        return None
    if finding.state in ("fail", "unknown", "ask"):
        return finding
    if answers and all(answers.values()):
        return finding
    return None


def hint(commands: Commands | None, paths: Paths | None) -> str:
    """Say what the agent could do unasked, in sentences that each start with a space."""
    text = ""
    if commands and commands.allow:
        manner = "alone or joined, with no variables and no redirection to a file"
        text += f" It allows these commands, {manner}: {', '.join(commands.allow)}."
    if paths and paths.allow:
        text += f" It allows these paths: {', '.join(paths.allow)}."
    return text

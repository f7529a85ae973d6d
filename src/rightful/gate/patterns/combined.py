"""What a tool's patterns on commands and on paths say together."""

from collections.abc import Mapping
from typing import Any

from rightful.gate.findings import Finding, combine
from rightful.gate.patterns.commands import Commands, match_command
from rightful.gate.patterns.paths import Paths, Places, covers_all, match_paths


def matched(
    commands: Commands | None,
    paths: Paths | None,
    arguments: Mapping[str, Any],
    places: Places | None,
    *,
    denies_the_rest: bool = False,
) -> Finding | None:
    """Give a refusal or a question by either rule, or a pass by all that there are. None leaves it to the tool's mode.

    `denies_the_rest` says that the mode is `deny`. Nobody is then asked about a call that the patterns cover in part.
    """
    is_script = places is not None and "is_script" in places
    answers = {}
    if commands:
        answers["commands"] = match_command(
            commands,
            arguments.get(commands.argument),
            denies_the_rest=denies_the_rest,
            paths_are_checked=bool(is_script and paths and paths.allow),
        )
    if paths:
        answers["paths"] = match_paths(paths, places)
    if not any(answers.values()):
        return None
    finding = combine(answer.due_to(key) for key, answer in answers.items() if answer)
    if finding.state in ("fail", "unknown") or (finding.state == "ask" and not denies_the_rest):
        return finding
    # Paths say where a script may work, and not what it may run.
    if (commands or is_script) and not answers.get("commands"):
        return None
    # Beside `commands`, a rule on paths that has no `allow` only stops calls.
    if paths and places and (paths.allow or not commands) and not covers_all(paths, places):
        return None
    return finding


def hint(commands: Commands | None, paths: Paths | None) -> str:
    """Say what the agent could do unasked, in sentences that each start with a space."""
    text = ""
    if commands and commands.allow:
        manner = "alone or joined, with no variables and no redirection to a file"
        text += f" It allows these commands, {manner}: {', '.join(commands.allow)}."
    if paths and paths.allow:
        text += f" It allows these paths: {', '.join(paths.allow)}."
    return text

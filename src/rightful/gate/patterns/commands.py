"""The key `commands`: what its patterns say of a shell command, which `connectors/shell` reads.

`command_text` reads a pattern, `command_likeness` matches those under `deny` and `ask`, and `command_allowing` those
under `allow`. `command_exceptions` finds those under `allow` that narrow one under `ask`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rightful.connectors.shell import MAX_LENGTH, Command, Script, read_argument
from rightful.gate.findings import Finding, found
from rightful.gate.patterns.command_allowing import allowing_pattern, needs_no_pattern, opens_a_file
from rightful.gate.patterns.command_exceptions import without_exceptions
from rightful.gate.patterns.command_likeness import Likeness, likeness_in, likeness_of
from rightful.gate.patterns.command_text import CommandPattern, fault_in, readings_of
from rightful.ledger.declarations.table import Declaration


@dataclass(frozen=True, kw_only=True)
class Commands(Declaration):
    """Which shell commands a tool may run."""

    TYPE = "commands"
    allow: tuple[str, ...] = ()
    """Patterns of the shell commands that may run."""
    ask: tuple[str, ...] = ()
    """Patterns of those that are put to a person. They outrank `allow`."""
    deny: tuple[str, ...] = ()
    """Patterns of those that never run. They outrank `ask` and `allow`."""
    argument: str = "command"
    """The argument that holds the command."""

    def check(self) -> None:
        """Refuse a pattern that would not match what it seems to."""
        for key, patterns in (("allow", self.allow), ("ask", self.ask), ("deny", self.deny)):
            for pattern in patterns:
                if fault := fault_in(pattern, key=key):
                    raise self.error(key, fault)


def match_command(
    rule: Commands, command: Any, *, denies_the_rest: bool = False, paths_are_checked: bool = False
) -> Finding | None:
    """Deny a command, ask about it, or pass it, in that order. None leaves it to the tool's mode.

    Args:
        rule: The tool's patterns.
        command: The argument that holds the command.
        denies_the_rest: Whether the tool's mode is `deny`. A person is then asked only if patterns cover every part.
        paths_are_checked: Whether the call also needs the tool's `paths` to allow the files that it redirects to.
    """
    script = read_argument(command)
    if script is None:
        return found("unknown", f"The argument {rule.argument} must be a command, up to {MAX_LENGTH:,} characters.")
    denied = _likenesses(script, rule.deny)
    if Likeness.LIKE in denied:
        return found("fail", f"The policy denies commands like `{denied[Likeness.LIKE]}`.")
    if doubt := _doubt(script, rule, may_be_denied=denied.get(Likeness.MAY_BE)):
        return None if denies_the_rest else found("ask", doubt)

    asked = _likenesses(script, rule.ask, exceptions=rule.allow)
    if asking := asked.get(Likeness.LIKE) or asked.get(Likeness.MAY_BE):
        if denies_the_rest and not _covering(script, rule, paths_are_checked=paths_are_checked):
            return None
        return found("ask", f"The policy asks a person about commands like `{asking}`.")
    if covering := _covering(script, rule, paths_are_checked=paths_are_checked):
        return found("pass", f"The command matches {', '.join(f'`{text}`' for text in covering)}.")
    return None


def _read(texts: Iterable[str]) -> list[CommandPattern]:
    return [pattern for text in texts for pattern in readings_of(text)]


def _likenesses(script: Script, texts: Iterable[str], *, exceptions: Iterable[str] = ()) -> dict[Likeness, str]:
    """Give the first pattern that has each likeness to a script."""
    first: dict[Likeness, str] = {}
    allowing = _read(exceptions)
    for pattern in _read(texts):
        likeness = likeness_in(script, pattern)
        if likeness is not Likeness.UNLIKE and allowing:
            likeness = likeness_in(without_exceptions(script, pattern, allowing), pattern)
        first.setdefault(likeness, pattern.text)
    return first


def _doubt(script: Script, rule: Commands, *, may_be_denied: str | None) -> str | None:
    """Say why the patterns cannot be held against a script, if that is so."""
    if script.problem:
        return f"The command cannot be checked, since {script.problem}. Write it more plainly."
    if (rule.deny or rule.ask) and any(command.is_dynamic for command in script.commands):
        return "The command runs something that is only known at run time. Write out the program that it runs."
    if may_be_denied:
        return f"Once it is expanded, the command may be like `{may_be_denied}`, which is denied. Write out its words."
    return None


def _covering(script: Script, rule: Commands, *, paths_are_checked: bool) -> list[str]:
    """List the patterns under `allow` and `ask` that cover a script between them, or none if any part is left."""
    # A function may take the name of an allowed program.
    if script.functions or script.evaluates_variables:
        return []
    allowing = _read(rule.allow)
    asking = _read(rule.ask)
    covering = []
    for command in script.commands:
        pattern = allowing_pattern(command, allowing) or _asking_pattern(command, asking)
        if pattern is None and not needs_no_pattern(command):
            return []
        if opens_a_file(command, pattern) and not paths_are_checked:
            return []
        if pattern:
            covering.append(pattern.text)
    return list(dict.fromkeys(covering))


def _asking_pattern(command: Command | None, patterns: list[CommandPattern]) -> CommandPattern | None:
    """Find a pattern that asks about a command, or about a wrapper such as `sudo` that runs it."""
    while command:
        for pattern in patterns:
            if likeness_of(command, pattern) is Likeness.LIKE:
                return pattern
        command = command.wrapper
    return None

"""What the audit makes of a shell call. It trusts only known programs, whose words `connectors/shell` shows whole."""

import re
from collections.abc import Mapping

from rightful.connectors.shell import Command, Script, read_argument
from rightful.connectors.transcripts.items import Call

READERS = frozenset(
    {"cat", "df", "diff", "du", "echo", "grep", "head", "ls", "nl", "pwd", "stat", "tail", "wc", "which", "whoami"}
)
"""Programs with no option that writes a file or runs another program."""
_CHECKERS = frozenset({"eslint", "jest", "mypy", "pytest", "ruff", "tsc", "vitest"})
_SCRIPTS = ("test", "run test", "run build", "run lint")
_TASKS = {
    "git": ("add", "blame", "commit", "diff", "log", "show", "status"),
    "cargo": ("build", "check", "clippy", "fmt", "test"),
    "go": ("build", "fmt", "test", "vet"),
    "make": ("build", "check", "lint", "test"),
    **dict.fromkeys(("npm", "pnpm", "yarn"), _SCRIPTS),
}
_SHELL_TOOL = re.compile(r"(?:^|_)(?:bash|sh|shell|terminal|command|cmd)(?:_|$)", re.I)
_COMMAND = ("command", "cmd")
_HARMLESS = {*_COMMAND, "description", "justification", "timeout", "timeout_ms", "cwd", "workdir"}


def only_reads(call: Call) -> bool:
    """Say whether a call runs nothing but programs that read, and writes no file."""
    script = _script_of(call)
    commands = _own_commands(script)
    return bool(commands) and _is_plain(call, script) and all(_name_of(command) in READERS for command in commands)


def leading_words(call: Call, *, plain_only: bool = True) -> str | None:
    """Give the words that a rule would name, for the first of a call's commands that can have one.

    They come from fixed lists, so they hold no secret, and never name a program whose job is to run its arguments.
    With `plain_only`, one command must be all that there is to the call.
    """
    script = _script_of(call)
    commands = _own_commands(script)
    if not commands or (plain_only and (len(commands) > 1 or not _is_plain(call, script))):
        return None
    return next(filter(None, map(_rule_for, commands)), None)


def _rule_for(command: Command) -> str | None:
    program = _name_of(command)
    if program in READERS | _CHECKERS:
        return program
    words = [word.text for word in command.words[1:]]
    for task in _TASKS.get(program, ()):
        if words[: len(task.split())] == task.split():
            return f"{program} {task}"
    return None


def _name_of(command: Command) -> str:
    """Give a program as it is written, since `./ls` is not `ls`."""
    return command.words[0].text


def _arguments_of(call: Call) -> Mapping[str, object]:
    return call.arguments if isinstance(call.arguments, Mapping) else {"command": call.arguments}


def _script_of(call: Call) -> Script:
    """Read the command of a call to a shell. Any other call has an empty script."""
    given = _arguments_of(call)
    commands = [given[key] for key in _COMMAND if key in given]
    if len(commands) != 1 or not _SHELL_TOOL.search(call.tool):
        return Script()
    return read_argument(commands[0]) or Script()


def _own_commands(script: Script) -> list[Command]:
    """List the commands that do a script's work, without those such as `bash -c` that only pass it on."""
    commands = [command for command in script.commands if command.words]
    return [command for command in commands if command.role != "transparent" and not command.is_quotation]


def _is_plain(call: Call, script: Script) -> bool:
    """Say whether a call's programs and their words are all that there is to it."""
    if not script.is_whole or script.functions or script.evaluates_variables:
        return False
    for command in script.commands:
        if command.assignments or any(word.kind == "expansion" for word in command.words):
            return False
        if any(redirection.use != "text" for redirection in command.redirections):
            return False
    return all(key in _HARMLESS for key, value in _arguments_of(call).items() if value)

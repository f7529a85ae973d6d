"""A reading of a shell command by its syntax alone. What is not plainly one known program is not read at all."""

import re
import shlex
from collections.abc import Mapping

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
_SHELL = re.compile(r"(?:(?:/usr)?/bin/)?(?:ba|z)?sh")
_NOT_PLAIN = re.compile(r"[;&|<>$`(){}!\\\x00-\x1f]")
_COMMAND = ("command", "cmd")
_HARMLESS = {*_COMMAND, "description", "justification", "timeout", "timeout_ms", "cwd", "workdir"}


def _words(command: object) -> list[str]:
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError:
        return []
    return list(words) if isinstance(words, list) and all(isinstance(each, str) for each in words) else []


def _command(call: Call) -> tuple[list[str], bool]:
    """The words of a shell call, and whether they are all that there is to it."""
    given = call.arguments if isinstance(call.arguments, Mapping) else {"command": call.arguments}
    commands = [given[key] for key in _COMMAND if key in given]
    if len(commands) != 1 or not _SHELL_TOOL.search(call.tool):
        return [], False
    words = _words(commands[0])
    text = commands[0] if isinstance(commands[0], str) else " ".join(words)
    if len(words) == 3 and _SHELL.fullmatch(words[0]) and words[1] in ("-c", "-lc"):
        words = _words(words[2])
    return words, not _NOT_PLAIN.search(text.strip()) and all(key in _HARMLESS for key in given if given[key])


def only_reads(call: Call) -> bool:
    words, plain = _command(call)
    return plain and bool(words) and words[0] in READERS


def leading_words(call: Call, *, plain_only: bool = True) -> str | None:
    """The words that a rule for this command would name. They come from fixed lists, so they hold no secret, and
    never name a program whose job is to run its arguments."""
    words, plain = _command(call)
    if not words or (plain_only and not plain):
        return None
    if words[0] in READERS | _CHECKERS:
        return words[0]
    tasks = (task.split() for task in _TASKS.get(words[0], ()))
    return next((" ".join([words[0], *task]) for task in tasks if words[1 : len(task) + 1] == task), None)

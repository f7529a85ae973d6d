"""Patterns on a shell command and on paths. To allow, the match is exact; to deny, a likeness is enough.

Nothing here reads a disk: paths come resolved, so that a replay decides the same.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import Any, TypedDict

from rightful.gate.findings import Finding, combine, found
from rightful.ledger.declarations.table import Declaration

MAX_COMMAND = 100_000
_SIMPLE = re.compile(r"""(?:[^'"\\$`;&|<>(){}#!]++|'[^']*+'|"(?:[^"\\$`]++|\\["\\])*+"|\\.)*+""")
_ENCLOSED = re.compile(r"""\\.|'[^']*+'|"(?:[^"\\]++|\\.)*+"|\$\([^()]*+\)|`[^`]*+`""")
_SEPARATOR = re.compile(r"[;&|()`\r\n]")
_LETTERS = re.compile(r"-[A-Za-z]+")
_GIT_LOCAL = {"add", "branch", "checkout", "commit", "diff", "grep", "log", "show", "stash", "switch", "tag"}
"""Git's commands that take no other of its commands as a word: `git commit -m push` is no push."""


@dataclass(frozen=True, kw_only=True)
class Commands(Declaration):
    TYPE = "commands"
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    argument: str = "command"

    def check(self) -> None:
        for key, patterns in (("allow", self.allow), ("deny", self.deny)):
            for pattern in patterns:
                if not simple(pattern):
                    raise self.error(key, f"{pattern!r} is not one simple command. Give a program and its words.")


@dataclass(frozen=True, kw_only=True)
class Paths(Declaration):
    TYPE = "paths"
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ("destination", "file_path", "notebook_path", "path", "paths", "source")

    def check(self) -> None:
        for key, patterns in (("allow", self.allow), ("deny", self.deny)):
            for pattern in patterns:
                if not pattern or "\0" in pattern or ".." in stem_and_rest(pattern)[1]:
                    raise self.error(key, f"{pattern!r} can match no path.")


class Places(TypedDict):
    """A call's paths, `real` with links followed and `spelt` without, and each pattern's stem: as spelt, then real."""

    real: list[str]
    spelt: list[str]
    stems: dict[str, list[str]]


def simple(command: str) -> list[str] | None:
    """The words of one command that a shell runs as it is written, or None for anything more."""
    command = command.strip(" \t\n")
    if len(command) > MAX_COMMAND or not command.replace("\t", " ").isprintable() or not _SIMPLE.fullmatch(command):
        return None
    words = shlex.split(command)
    return words if words and "=" not in words[0] else None


def parts(command: str) -> Iterator[list[str]]:
    """The words of whatever may be a command. Quoted text is read both as an argument and as a script."""
    text = re.sub(r"[<>][&|]|&>|\$\{?IFS\}?", " ", command.replace("\\\n", ""))
    for reading in dict.fromkeys((text, _ENCLOSED.sub(lambda match: _SEPARATOR.sub(" ", match[0]), text))):
        for part in _SEPARATOR.split(re.sub(r"""\$?['"]|\\""", "", reading)):
            if words := re.sub("[<>]", " ", part).split():
                yield words


def _like(text: str, pattern: str) -> bool:
    """Only `*` is special."""
    return fnmatchcase(text, re.sub(r"[?\[]", r"[\g<0>]", pattern))


def _allows(pattern: str, words: list[str]) -> bool:
    wanted = shlex.split(pattern)
    if wanted[-1] == "*":
        wanted, words = wanted[:-1], words[: len(wanted) - 1]
    return len(words) == len(wanted) and all(
        word == want or (_like(word, want) and not _climbs(word)) for word, want in zip(words, wanted, strict=True)
    )


def _climbs(word: str) -> bool:
    """Some shells expand `.*` and `.?` to `..`."""
    return any(name.startswith(".") and fnmatchcase("..", name) for name in word.split("/"))


def _has_option(want: str, words: list[str]) -> bool:
    """`-rf` is also `-fr` and `-r -v -f`, and `--force` is also `--force=yes`."""
    letters = {letter for word in words if _LETTERS.fullmatch(word) for letter in word}
    spelt = any(_like(each, want) for word in words for each in (word, word.partition("=")[0]))
    return spelt or bool(_LETTERS.fullmatch(want) and set(want) <= letters)


def _denies(pattern: str, words: list[str]) -> bool:
    """The program, in any folder and behind any wrapper; then its options anywhere, and its other words in order."""
    program, *wanted = " ".join(shlex.split(pattern)).split() or ["*"]
    git_command = wanted[0] if program == "git" and wanted and wanted[0].isalpha() else None
    for n, word in enumerate(words):
        if git_command and _GIT_LOCAL.intersection(words[n + 1 : n + 2]) - {git_command}:
            continue
        if any(_like(name.lower(), program.lower()) for name in (word, re.split("[/={]", word)[-1])):
            rest, ordered = words[n + 1 :], iter(words[n + 1 :])
            return all(
                _has_option(want, rest) if want.startswith("-") else any(_like(each, want) for each in ordered)
                for want in wanted
                if want != "*"
            )
    return False


def _command(rule: Commands, command: Any) -> Finding | None:
    if not isinstance(command, str) or len(command) > MAX_COMMAND or "\0" in command:
        return found("unknown", f"The argument {rule.argument} must be a command, up to {MAX_COMMAND:,} characters.")
    every = list(parts(command))
    for pattern in rule.deny:
        if any(_denies(pattern, words) for words in every):
            return found("fail", f"The policy denies commands like `{pattern}`.")
    words = simple(command)
    allowing = next((pattern for pattern in rule.allow if words and _allows(pattern, words)), None)
    return found("pass", f"The command matches `{allowing}`.") if allowing else None


def stem_and_rest(pattern: str) -> tuple[str, tuple[str, ...]]:
    """Split a pattern into the folder or file that it starts from, and its names from the first `*` on."""
    names = PurePosixPath(pattern).parts
    for index, name in enumerate(names):
        if "*" in name:
            return str(PurePosixPath(*names[:index])), names[index:]
    return str(PurePosixPath(*names)), ()


def _covers(stem: str, rest: Sequence[str], path: str) -> bool:
    """Say whether a path matches a pattern. A stem alone covers all that is under it."""
    if not PurePosixPath(path).is_relative_to(stem):
        return False
    names = PurePosixPath(path).relative_to(stem).parts
    # How many of the path's names the pattern so far may have taken.
    reached = {0}
    for wanted in rest or ("**",):
        if not reached:
            return False
        if wanted == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {taken + 1 for taken in reached if taken < len(names) and _like(names[taken], wanted)}
    return len(names) in reached


def _denied_path(pattern: str, places: Places) -> str | None:
    """Find a path that a pattern under `deny` covers, in any letter case, with links followed or not."""
    stem, rest = stem_and_rest(pattern)
    starts = ["/"] if pattern.startswith("**") else places["stems"][stem]
    rest = (*(name.casefold() for name in rest), "**")
    for path in (*places["real"], *places["spelt"]):
        if any(_covers(start.casefold(), rest, path.casefold()) for start in starts):
            return path
    return None


def _is_allowed(path: str, rule: Paths, places: Places) -> bool:
    """Say whether a pattern under `allow` covers a real path."""
    for pattern in rule.allow:
        stem, rest = stem_and_rest(pattern)
        # A stem that is a link is not followed, since the agent may have made the link.
        if _covers(places["stems"][stem][0], rest, path):
            return True
    return False


def _paths(rule: Paths, places: Places | None) -> Finding | None:
    """Refuse a call if any of its paths is denied, and pass it if all are allowed."""
    if places is None:
        return found("unknown", "The policy has rules on paths, and the call's paths could not be resolved.")
    if rule.deny and not places["real"]:
        return found("unknown", f"The policy denies some paths, so give one in: {', '.join(rule.arguments)}.")
    for pattern in rule.deny:
        if path := _denied_path(pattern, places):
            return found("fail", f"The policy denies {path}, which matches `{pattern}`.")
    if places["real"] and all(_is_allowed(path, rule, places) for path in places["real"]):
        return found("pass", "Its paths are among those allowed.")
    return None


def matched(
    commands: Commands | None, paths: Paths | None, arguments: Mapping[str, Any], places: Places | None
) -> Finding | None:
    """Give a refusal by either rule, or a pass by all that there are. None leaves the call to the tool's mode."""
    answers = {}
    if commands:
        answers["commands"] = _command(commands, arguments.get(commands.argument))
    if paths:
        answers["paths"] = _paths(paths, places)
    finding = combine(answer.due_to(key) for key, answer in answers.items() if answer)
    if finding.state in ("fail", "unknown"):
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

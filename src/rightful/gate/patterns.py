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

from rightful.gate.calls import Finding, found, together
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
    """The folder or file that a pattern starts from, and its names from the first `*` on."""
    names = PurePosixPath(pattern).parts
    n = next((n for n, name in enumerate(names) if "*" in name), len(names))
    return str(PurePosixPath(*names[:n])), names[n:]


def _covers(stem: str, rest: Sequence[str], path: str) -> bool:
    if not PurePosixPath(path).is_relative_to(stem):
        return False
    names, reached = PurePosixPath(path).relative_to(stem).parts, {0}
    for want in rest or ("**",):
        if want == "**":
            reached = set(range(min(reached, default=len(names) + 1), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and _like(names[n], want)}
    return len(names) in reached


def _paths(rule: Paths, places: Places | None) -> Finding | None:
    """A stem that is a link widens a denial and never a permission, since the agent may have made the link."""
    if places is None:
        return found("unknown", "The policy has rules on paths, and the call's paths could not be resolved.")
    if rule.deny and not places["real"]:
        return found("unknown", f"The policy denies some paths, so give one in: {', '.join(rule.arguments)}.")
    for pattern in rule.deny:
        stem, rest = stem_and_rest(pattern)
        stems = ["/"] if pattern.startswith("**") else places["stems"][stem]
        rest = (*(name.casefold() for name in rest), "**")
        for path in (*places["real"], *places["spelt"]):
            if any(_covers(each.casefold(), rest, path.casefold()) for each in stems):
                return found("fail", f"The policy denies {path}, which matches `{pattern}`.")
    allowed = [(places["stems"][stem][0], rest) for stem, rest in map(stem_and_rest, rule.allow)]
    if places["real"] and all(any(_covers(*each, path) for each in allowed) for path in places["real"]):
        return found("pass", "Its paths are among those allowed.")
    return None


def matched(
    commands: Commands | None, paths: Paths | None, arguments: Mapping[str, Any], places: Places | None
) -> Finding | None:
    """A refusal by either rule, or a pass by all that there are. None leaves it to the tool's mode."""
    answers = [_command(commands, arguments.get(commands.argument))] if commands else []
    answers += [_paths(paths, places)] if paths else []
    finding = together(each for each in answers if each)
    return finding if finding.state in ("fail", "unknown") or (answers and all(answers)) else None


def hint(commands: Commands | None, paths: Paths | None) -> str:
    """What the agent could do unasked."""
    rules = (("commands, one at a time and with no pipe, redirection or substitution", commands), ("paths", paths))
    return "".join(f" It allows these {what}: {', '.join(rule.allow)}." for what, rule in rules if rule and rule.allow)

"""Patterns on a shell command."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from rightful.gate.findings import Finding, found
from rightful.gate.patterns.wildcards import is_like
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


def _allows(pattern: str, words: list[str]) -> bool:
    wanted = shlex.split(pattern)
    if wanted[-1] == "*":
        wanted, words = wanted[:-1], words[: len(wanted) - 1]
    return len(words) == len(wanted) and all(
        word == want or (is_like(word, want) and not _climbs(word)) for word, want in zip(words, wanted, strict=True)
    )


def _climbs(word: str) -> bool:
    """Some shells expand `.*` and `.?` to `..`."""
    return any(name.startswith(".") and fnmatchcase("..", name) for name in word.split("/"))


def _has_option(want: str, words: list[str]) -> bool:
    """`-rf` is also `-fr` and `-r -v -f`, and `--force` is also `--force=yes`."""
    letters = {letter for word in words if _LETTERS.fullmatch(word) for letter in word}
    spelt = any(is_like(each, want) for word in words for each in (word, word.partition("=")[0]))
    return spelt or bool(_LETTERS.fullmatch(want) and set(want) <= letters)


def _denies(pattern: str, words: list[str]) -> bool:
    """The program, in any folder and behind any wrapper; then its options anywhere, and its other words in order."""
    program, *wanted = " ".join(shlex.split(pattern)).split() or ["*"]
    git_command = wanted[0] if program == "git" and wanted and wanted[0].isalpha() else None
    for n, word in enumerate(words):
        if git_command and _GIT_LOCAL.intersection(words[n + 1 : n + 2]) - {git_command}:
            continue
        if any(is_like(name.lower(), program.lower()) for name in (word, re.split("[/={]", word)[-1])):
            rest, ordered = words[n + 1 :], iter(words[n + 1 :])
            return all(
                _has_option(want, rest) if want.startswith("-") else any(is_like(each, want) for each in ordered)
                for want in wanted
                if want != "*"
            )
    return False


def match_command(rule: Commands, command: Any) -> Finding | None:
    if not isinstance(command, str) or len(command) > MAX_COMMAND or "\0" in command:
        return found("unknown", f"The argument {rule.argument} must be a command, up to {MAX_COMMAND:,} characters.")
    every = list(parts(command))
    for pattern in rule.deny:
        if any(_denies(pattern, words) for words in every):
            return found("fail", f"The policy denies commands like `{pattern}`.")
    words = simple(command)
    allowing = next((pattern for pattern in rule.allow if words and _allows(pattern, words)), None)
    return found("pass", f"The command matches `{allowing}`.") if allowing else None

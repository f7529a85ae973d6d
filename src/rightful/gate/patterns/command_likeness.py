"""Whether a command is like a pattern under `deny` or `ask`.

It is if it has the pattern's program, in any folder; its options, anywhere and under any of their names; and its other
words, in order. Where that turns on a wildcard or an expansion, it only *may* be.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from fnmatch import fnmatchcase

from rightful.connectors.shell import Command, Script, Word, command_of
from rightful.connectors.shell.git import GIT_COMMANDS
from rightful.connectors.shell.guesses import is_only_named_after
from rightful.connectors.shell.operands import invocation_of
from rightful.connectors.shell.spellings import options_of
from rightful.gate.patterns.command_text import ANY_WORDS, CommandPattern
from rightful.gate.patterns.wildcards import is_like

MAX_TAILS = 16
"""How many places in one row of words are tried as the start of a command."""
_LETTERS = re.compile(r"-[A-Za-z]+")
_OPTION_LIKE = re.compile(r"[-A-Za-z\[\]!]*[*?][-A-Za-z\[\]!*?]*")
"""A glob that may match another spelling of an option, as `??` matches `-f`."""


class Likeness(IntEnum):
    UNLIKE = 0
    MAY_BE = 1
    LIKE = 2


def likeness_in(script: Script, pattern: CommandPattern) -> Likeness:
    """Give the closest likeness of any command that a script may run, even behind a program that is not known."""
    program, *wanted = _words_of(pattern)
    found = [likeness_of(command, pattern) for command in script.commands]
    rows = list(script.guesses)
    if program.startswith("*"):
        # `*.env*` is meant for any word.
        rows += [command.words for command in script.commands]
    for row in rows:
        starts = [index for index, word in enumerate(row) if _is_program(word.text, program)]
        starts = [index for index in starts if not is_only_named_after(row[index].text, program)]
        found += [_likeness_of_words(command_of(_tail(row, start)), wanted) for start in starts[:MAX_TAILS]]
        if len(starts) > MAX_TAILS and program != ANY_WORDS:
            found.append(Likeness.MAY_BE)
    return max(found, default=Likeness.UNLIKE)


def likeness_of(command: Command, pattern: CommandPattern) -> Likeness:
    """Compare one command with a pattern."""
    program, *wanted = _words_of(pattern)
    if command.program is None or command.is_quotation or not _is_program(command.words[0].text, program):
        return Likeness.UNLIKE
    return _likeness_of_words(command, wanted)


def _words_of(pattern: CommandPattern) -> list[str]:
    """Give a pattern's program, and the words that a command must have. A quoted phrase counts as its words."""
    program, *words = " ".join(pattern.words).split() or [ANY_WORDS]
    return [program, *(word for word in words if word != ANY_WORDS)]


def _is_program(word: str, program: str) -> bool:
    name = re.split(r"[/\\={]", word)[-1].lower()
    wanted = program.lower()
    if is_like(word.lower(), wanted) or is_like(name, wanted):
        return True
    # A pattern such as `scripts/*` is about a folder, and not about every program.
    wanted_name = wanted.rpartition("/")[2].removesuffix(".exe")
    return name.removesuffix(".exe") == wanted_name


def _tail(row: Sequence[Word], start: int) -> list[Word]:
    return [Word(row[start].text.rpartition("=")[2]), *row[start + 1 :]]


def _likeness_of_words(command: Command, wanted: list[str]) -> Likeness:
    options = [word for word in wanted if word.startswith("-") and word.strip("-")]
    others = [word for word in wanted if word not in options]
    values = {operand.word for operand in command.operands if operand.use == "text" and operand.is_option_value}
    words = [word for word in command.words[1:] if word not in values or word.may_split]
    if values:
        # The same word may be there twice, as in `git push -o main origin main`.
        words += [word for word in invocation_of(command).arguments.others if word in values]
    found = [_likeness_of_option(option, command, words) for option in options]
    if options:
        # The pattern may give an option's value, as `curl -X POST` does.
        words = list(_with_values(command))
    found.append(_likeness_of_others(others, command, words))
    return min(found)


def _with_values(command: Command) -> Iterator[Word]:
    """Yield a command's arguments, and after one such as `-XPOST` or `--request=POST` its value."""
    for word in command.words[1:]:
        yield word
        if word.text.startswith("--") and "=" in word.text:
            yield word.without_start(word.text.index("=") + 1)
        elif _LETTERS.match(word.text) and word.text[2:]:
            yield word.without_start(2)


def _likeness_of_option(option: str, command: Command, words: list[Word]) -> Likeness:
    names = options_of(command)
    if _LETTERS.fullmatch(option) and all(f"-{letter}" in names for letter in option[1:]):
        return Likeness.LIKE
    if any(is_like(name, option) for name in (*names, *(word.text for word in words))):
        return Likeness.LIKE
    if _removes_one_name(command):
        # If that word were an option, there would be nothing to remove.
        return Likeness.UNLIKE
    for word in words:
        if word.text == "--":
            break
        if _may_become(word, option) or (word.may_become_option and _OPTION_LIKE.fullmatch(word.pattern)):
            return Likeness.MAY_BE
    return Likeness.UNLIKE


def _removes_one_name(command: Command) -> bool:
    """Say whether a command is `rm` with one word that stays one, such as `"$file"`, and otherwise plain options."""
    unknown = [word for word in command.words[1:] if not (word.is_literal and word.text.startswith("-"))]
    if command.program != "rm" or len(unknown) != 1 or len(command.operands) != 1:
        return False
    return not unknown[0].may_split and not re.search(r"[*?\[]|\{\}", unknown[0].text)


def _likeness_of_others(wanted: list[str], command: Command, words: list[Word]) -> Likeness:
    if not wanted:
        return Likeness.LIKE
    subcommand = invocation_of(command).subcommand
    is_subcommand = wanted[0].isalpha()
    if is_subcommand and subcommand and subcommand.text in GIT_COMMANDS and subcommand.text != wanted[0]:
        # `git stash push` is no push, unless an expansion before `stash` holds one.
        before = command.words[: command.words.index(subcommand)]
        return Likeness.MAY_BE if any(word.may_split for word in before) else Likeness.UNLIKE

    remaining = iter([part for word in words for part in (word.text, *_parts_of(word.text))])
    if all(any(_is_same(text, want) for text in remaining) for want in wanted):
        return Likeness.LIKE
    if is_subcommand and _has_other_subcommand(command, wanted[0]):
        return Likeness.UNLIKE
    return Likeness.MAY_BE if _may_follow(wanted, words) else Likeness.UNLIKE


def _has_other_subcommand(command: Command, wanted: str) -> bool:
    """Say whether a command has chosen what to do before any expansion, as `npm test $X` has."""
    first = "".join(word.text for word in command.words[1:2])
    takes_files = any(operand.use not in ("unknown", "text") for operand in command.operands)
    return first.isalpha() and first != wanted and not takes_files


def _parts_of(text: str) -> list[str]:
    parts = text.split()
    return parts if len(parts) > 1 else []


def _is_same(text: str, wanted: str) -> bool:
    """Match a word, and a path however its slashes and dots are written."""
    if is_like(text, wanted):
        return True
    return bool(text) and posixpath.normpath(re.sub("^/+", "/", text)) == posixpath.normpath(wanted)


def _may_follow(wanted: list[str], words: list[Word]) -> bool:
    """Say whether some words may give the wanted ones, in order, once they are expanded."""
    missing = list(wanted)
    for word in words:
        while missing and (_is_same(word.text, missing[0]) or _may_become(word, missing[0])):
            missing.pop(0)
            if not word.may_split and word.kind != "glob":
                break
    return not missing


def _may_become(word: Word, wanted: str) -> bool:
    if word.is_literal:
        return False
    if word.may_split or fnmatchcase(wanted, word.pattern):
        return True
    if "*" not in wanted:
        return False
    # Both have wildcards, so they may meet wherever their fixed starts agree.
    start = re.split(r"[*?\[]", word.pattern)[0]
    wanted_start = wanted.partition("*")[0]
    return start.startswith(wanted_start) or wanted_start.startswith(start)

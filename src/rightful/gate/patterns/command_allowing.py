"""Whether the patterns under `allow` cover a command. The match is word for word, and nothing may ride on it."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from rightful.connectors.shell import Assignment, Command, Redirection, Word, read_script
from rightful.connectors.shell.spellings import has_only_harmless_options
from rightful.core.redaction.text import HIDDEN
from rightful.gate.patterns.command_text import ANY_WORDS, CommandPattern
from rightful.gate.patterns.wildcards import is_like

_OWN_VARIABLE = re.compile(r"[a-z][a-z0-9]*(?<!path)")
"""A name that means nothing to a shell or a program, as `PATH`, zsh's `path` and `http_proxy` do."""


def allowing_pattern(command: Command, patterns: Sequence[CommandPattern]) -> CommandPattern | None:
    """Find a pattern that matches a command, or that matches its wrapper and is meant for the command too."""
    for pattern in patterns:
        if _covers(pattern, command) and all(
            _may_set(assignment, command, pattern) for assignment in command.assignments
        ):
            return pattern
    return None


def needs_no_pattern(command: Command) -> bool:
    """Say whether a command does nothing of its own: it quotes a text, or passes on to a command that is judged."""
    if command.is_quotation:
        return not command.assignments
    if command.words and command.role != "transparent":
        return False
    return all(_may_set(assignment, command, None) for assignment in command.assignments)


def opens_a_file(command: Command, pattern: CommandPattern | None) -> bool:
    """Say whether a command's redirections reach a file that its pattern says nothing of."""
    takes_any_file = pattern is not None and pattern.words[-1] == ANY_WORDS
    return any(not _is_harmless(redirection, may_read=takes_any_file) for redirection in command.redirections)


def _is_harmless(redirection: Redirection, *, may_read: bool) -> bool:
    target = redirection.target
    if redirection.use == "read":
        # Bash takes `/dev/tcp/HOST/PORT` for a connection.
        return may_read and target.is_literal and not target.text.startswith("/dev/")
    return redirection.use == "text"


def _covers(pattern: CommandPattern, command: Command) -> bool:
    if not command.words or command.is_dynamic:
        return False
    if _matches(pattern, command):
        return True
    wrapper = command.wrapper
    if wrapper is None or not _covers(pattern, wrapper):
        return False
    # `sudo apt update` and `uv run *` are meant for what they run. `find *` and `xargs *` are not.
    named = {inner.program for inner in read_script(pattern.words).commands}
    return wrapper.role == "launcher" or (command.program in named and _are_safe(command.words[1:], command))


def _matches(pattern: CommandPattern, command: Command) -> bool:
    wanted = pattern.words
    words = command.words
    if wanted[-1] == ANY_WORDS:
        wanted = wanted[:-1]
        words = words[: len(wanted)]
    if len(words) != len(wanted) or not all(map(_word_matches, words, wanted)):
        return False
    assigned = [_written(assignment) for assignment in command.assignments]
    if not all(any(is_like(text, variable) for text in assigned) for variable in pattern.variables):
        return False
    return _are_safe(command.words[len(wanted) :], command)


def _word_matches(word: Word, wanted: str) -> bool:
    if word.kind == "expansion":
        return False
    return word.text == wanted or (is_like(word.text, wanted) and not _climbs(word.text))


def _climbs(word: str) -> bool:
    """Say whether a path may lead upwards. Some shells expand `.*` and `.?` to `..`."""
    return any(name.startswith(".") and fnmatchcase("..", name) for name in word.split("/"))


def _are_safe(words: Sequence[Word], command: Command) -> bool:
    """Say whether no wildcard or expansion among a command's last words can become an option that matters."""
    doubtful = []
    for word in words:
        if word.may_become_option and not _is_only_redacted(word):
            doubtful.append(word)
        elif word.text == "--" and command.program == "git":
            break
    if not doubtful or command.program == "echo":
        return True
    texts = _text_values(command)
    for word in doubtful:
        if word.kind == "glob" and has_only_harmless_options(command):
            continue
        if word.may_split or word.kind == "glob" or word.text not in texts:
            return False
    return True


def _is_only_redacted(word: Word) -> bool:
    """Say whether a word is a glob only by the brackets that stand for a secret, in a call as it is stored."""
    return word.kind == "glob" and not re.search(r"[*?\[]", word.text.replace(HIDDEN, ""))


def _text_values(command: Command) -> set[str]:
    """List the words that a command only has as the text of an option, as a commit's message."""
    texts = set()
    others = set()
    for operand in command.operands:
        if operand.use == "text" and operand.is_option_value:
            texts.add(operand.word.text)
        else:
            others.add(operand.word.text)
    return texts - others


def _may_set(assignment: Assignment, command: Command, pattern: CommandPattern | None) -> bool:
    """Say whether a variable is the script's own, or the pattern spells it out."""
    if command.program in (None, "read") and _OWN_VARIABLE.fullmatch(assignment.name):
        return True
    if pattern is None or not assignment.value.is_literal:
        return False
    spelt = [word for word in (*pattern.variables, *pattern.words) if word.startswith(f"{assignment.name}=")]
    return any(is_like(_written(assignment), word) for word in spelt)


def _written(assignment: Assignment) -> str:
    return f"{assignment.name}={assignment.value.text}"

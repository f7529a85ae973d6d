"""What may be a command among the words of a program that is not known, such as `ssh`, `docker exec` or `watch`.

Nothing says that such words are in the shell's language, so they are not parsed. They are cut at whatever may separate
commands, with their quotes dropped. A guess can deny a command, and never allows one.
"""

import re
from collections.abc import Iterator

from rightful.connectors.shell.model import Command, Word
from rightful.connectors.shell.programs import INSTALLED, INTERPRETERS, PROGRAMS, RUN_NO_WORDS, STARTS_A_PROCESS

_SEPARATOR = re.compile(r"[;&|()`\n]")
_HOLDS_A_COMMAND = re.compile(r"COMMAND|CMD|PAGER|EDITOR|VISUAL")
_SOURCE_FILE = re.compile(r"\.(?:py|[cm]?[jt]sx?|rb|go|rs|java|[ch]|cpp|md)$")
_DROPPED = re.compile(r"""\\\n|\$?['"]|\\""")
_BETWEEN_WORDS = re.compile(r"\$\{?IFS\}?|[\s<>,\[\]!]|(?<=\w)=(?=\S+\s)")


def guesses_in(command: Command, *, input_text: Word | None) -> Iterator[tuple[Word, ...]]:
    """Yield the rows of words in which a command may hold another. `input_text` is what it is fed."""
    for name, value in command.assignments:
        if _HOLDS_A_COMMAND.search(name):
            yield from rows_in(value.text)
    if _runs_no_words(command):
        return
    unknown = [operand.word for operand in command.operands if operand.use == "unknown"]
    is_interpreter = bool(INTERPRETERS.fullmatch(command.program or ""))
    if not unknown and (command.program in PROGRAMS or command.program == "git"):
        return
    texts = {operand.word for operand in command.operands if operand.use != "unknown"}
    if unknown:
        yield tuple(word for word in command.words[1:] if word not in texts)
    for word in (*unknown, *([input_text] if input_text else [])):
        if not is_interpreter or _may_run_command(command, word.text):
            yield from rows_in(word.text)


def _runs_no_words(command: Command) -> bool:
    first = "".join(word.text for word in command.words[1:2])
    if command.program == "command":
        return first in ("-v", "-V")
    return command.program in RUN_NO_WORDS or f"{command.program} {first}" in RUN_NO_WORDS


def is_only_named_after(word: str, program: str) -> bool:
    """Say whether a guessed word is a project's file or folder, with a name like that of an installed program."""
    if program.rstrip("*.") not in INSTALLED:
        return False
    folder = word.rpartition("=")[2].rpartition("/")[0]
    is_in_project = folder not in ("", ".") and not folder.startswith(("/", "~", "$")) and not folder.endswith("bin")
    return is_in_project or bool(_SOURCE_FILE.search(word))


def _may_run_command(interpreter: Command, code: str) -> bool:
    has_backquotes = interpreter.program in ("perl", "ruby", "php") and "`" in code
    return has_backquotes or bool(STARTS_A_PROCESS.search(code))


def rows_in(text: str) -> Iterator[tuple[Word, ...]]:
    """Cut a text that has several words into rows."""
    if not _BETWEEN_WORDS.search(text) and not _SEPARATOR.search(text):
        return
    for line in _SEPARATOR.split(_DROPPED.sub("", re.sub(r"[<>]&|&>", " ", text))):
        if row := tuple(Word(part) for part in _BETWEEN_WORDS.split(line) if part):
            yield row

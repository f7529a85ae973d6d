"""`read_script`, which checks a script's size and starts the walk."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NoReturn

from rightful.connectors.shell.listing import MAX_LENGTH, TOO_DEEP, Listing, Place
from rightful.connectors.shell.model import Command, Script, Unreadable, Word
from rightful.connectors.shell.scanner import Scanner
from rightful.connectors.shell.statements import Walk


def read_script(script: str | Sequence[str]) -> Script:
    """Read a command line as bash would, without running anything.

    Args:
        script: A text for a shell, or the words of one command that is started without a shell.

    Returns:
        The commands that it may run. If that is not certain, `problem` says why.
    """
    given = script if isinstance(script, str) else tuple(script)
    text = given if isinstance(given, str) else " ".join(given)
    if len(text) > MAX_LENGTH:
        return Script(problem=f"it is longer than {MAX_LENGTH:,} characters")
    if "\0" in text:
        return Script(problem="it holds a null character")
    return _read(given)


def read_argument(command: object) -> Script | None:
    """Read a tool's argument. Give None unless it is a text or a list of words, of a size that is read."""
    words = [command] if isinstance(command, str) else command
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) and "\0" not in word for word in words):
        return None
    if sum(len(word) for word in words) > MAX_LENGTH:
        return None
    return read_script(command if isinstance(command, str) else words)


def read_words(text: str) -> Command | None:
    """Read a text that is one command with no expansion or redirection, such as a pattern. Give None for any other."""
    try:
        command = Scanner(text, start=0, end=len(text), nested=_NoScripts()).command()
    except (Unreadable, RecursionError):
        return None
    words = [*command.words, *(assignment.value for assignment in command.assignments)]
    if command.redirections or not command.words or any(word.kind == "expansion" for word in words):
        return None
    return command


class _NoScripts:
    """Refuses every script within a word."""

    def substitution(self, start: int, *, end: int) -> NoReturn:
        raise Unreadable

    def here_document(self, operator: int) -> NoReturn:
        raise Unreadable

    def backquoted(self, script: str) -> NoReturn:
        raise Unreadable

    def evaluation(self) -> NoReturn:
        raise Unreadable


@lru_cache(maxsize=8)
def _read(script: str | tuple[str, ...]) -> Script:
    """Read a script. The protection, the patterns and the paths each ask about the same one."""
    listing = Listing()
    walk = Walk(listing)
    try:
        if isinstance(script, str):
            walk.script(script, Place())
        else:
            walk.run(Command(tuple(Word(word) for word in script)), Place(), input_text=None)
    except Unreadable as unreadable:
        listing.note(str(unreadable))
    except RecursionError:
        listing.note(TOO_DEEP)
    return listing.result()

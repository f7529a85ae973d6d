"""What a walk through a script has found so far, where the walk is, and the limits on it."""

import re
from typing import NamedTuple

from rightful.connectors.shell.builtins import ANY_FOLDER, Folders, changes_the_language, evaluates_variables, united
from rightful.connectors.shell.model import Command, Script, Unreadable, Word
from rightful.connectors.shell.syntax import TOO_LARGE, Source

MAX_LENGTH = 100_000
"""The most characters that a script may have."""
MAX_DEPTH = 20
"""How deeply statements, substitutions and wrappers may be nested."""
MAX_COMMANDS = 2_000
MAX_WORK = 4 * MAX_LENGTH
"""The most characters that are read for one script, counting again those that it gives to wrappers and other shells."""
TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"
_SUBSTITUTION = re.compile(r"\$\(|`")


class Place(NamedTuple):
    """Where in a script the walk is."""

    source: Source | None = None
    """None for a command that was given as a list of words."""
    scope: int = -1
    """Where the innermost substitution starts."""
    folders: Folders = (Word("."),)
    in_background: bool = False
    wrapper: Command | None = None
    depth: int = 0

    @property
    def parsed(self) -> Source:
        """The source, for whoever has a token of it."""
        assert self.source is not None
        return self.source

    def deeper(self) -> "Place":
        if self.depth >= MAX_DEPTH:
            raise Unreadable(TOO_DEEP)
        return self._replace(depth=self.depth + 1)


class Outcome(NamedTuple):
    """Where the shell may be after a statement, and what the statement printed if its text shows that."""

    on_success: Folders
    on_failure: Folders
    output: Word | None = None

    @property
    def folders(self) -> Folders:
        return united(self.on_success, self.on_failure)


class Listing:
    """The parts of a `Script`, while they are collected."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.functions: list[str] = []
        self.guesses: list[tuple[Word, ...]] = []
        self.visited: Folders = (Word("."),)
        """Every folder that the shell may have been in."""
        self.evaluates_variables = False
        self._problem: str | None = None
        self._work = 0

    def note(self, problem: str) -> None:
        """Say that the script cannot be read whole. The first reason is kept."""
        self._problem = self._problem or problem

    def charge(self, characters: int) -> None:
        """Count some text that is about to be read, and raise `Unreadable` past the limits."""
        self._work += characters
        if self._work > MAX_WORK or len(self.commands) >= MAX_COMMANDS:
            raise Unreadable(TOO_LARGE)

    def add(self, command: Command) -> None:
        """List a command."""
        self.charge(sum(len(word.text) + 1 for word in command.words))
        self.commands.append(command)
        self.evaluates_variables = self.evaluates_variables or evaluates_variables(command)
        if changes_the_language(command):
            self.note(f"`{command.program}` changes how bash reads the rest")

    def widen(self, first: int, folders: Folders) -> None:
        """Say that the commands from an index on may also run in some other folders."""
        for index, command in enumerate(self.commands[first:], start=first):
            self.commands[index] = command._replace(
                folders=united(command.folders, folders), shell_folders=united(command.shell_folders, folders)
            )

    def result(self) -> Script:
        """Make the checks that need the whole script, and give it."""
        names = {assignment.name for command in self.commands for assignment in command.assignments}
        programs = {command.program for command in self.commands}
        runs_out_of_order = bool(self.functions) or "trap" in programs
        if len(self.visited) > 1 and (runs_out_of_order or names & {"CDPATH", "HOME", "OLDPWD"}):
            self.widen(0, united(self.visited, [ANY_FOLDER]))
        if {"cat", "echo"} & set(self.functions):
            self.note("it redefines `cat` or `echo`")
        if self.evaluates_variables and any(self._holds_code(command) for command in self.commands):
            self.note("it has a quoted substitution that arithmetic may run")
        return Script(
            commands=tuple(self.commands),
            problem=self._problem,
            functions=tuple(self.functions),
            evaluates_variables=self.evaluates_variables,
            guesses=tuple(dict.fromkeys(self.guesses)),
        )

    @staticmethod
    def _holds_code(command: Command) -> bool:
        """Say whether a command has a text such as `a[$(b)]`, which runs `b` wherever it is taken for a number."""
        words = [*command.words, *(assignment.value for assignment in command.assignments)]
        words += [redirection.target for redirection in command.redirections]
        is_prompt = any(assignment.name == "PS4" for assignment in command.assignments)
        return any(_SUBSTITUTION.search(word.text if is_prompt else word.text.partition("[")[2]) for word in words)

"""What a command does with each of its words, by the tables in `programs` and `git`."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rightful.connectors.shell.git import GIT, GIT_COMMANDS
from rightful.connectors.shell.model import Command, Operand, Use, Word
from rightful.connectors.shell.options import Arguments, Option, is_among, sort_arguments
from rightful.connectors.shell.programs import PROGRAMS, Program
from rightful.connectors.shell.words import joined_path

FIND_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
_FIND_FILTERS = ("-name", "-iname", "-path", "-ipath", "-wholename")
_FIND_OUTPUTS = ("-fprint", "-fprint0", "-fprintf", "-fls")
_UNKNOWN = Program("unknown")


class Invocation(NamedTuple):
    """A command's arguments, sorted by its program's entry in the tables."""

    entry: Program
    arguments: Arguments
    subcommand: Word | None = None
    """For git, the command that follows its own options. It is not among the arguments."""
    leading: Arguments = Arguments([], [])
    """For git, those options."""


def invocation_of(command: Command) -> Invocation:
    """Find a command's entry, and sort its arguments."""
    if command.program != "git":
        entry = PROGRAMS.get(command.program or "", _UNKNOWN)
        return Invocation(entry, sort_arguments(command.words[1:], valued=_valued(entry)))
    leading = sort_arguments(command.words[1:], valued=_valued(GIT), stops_early=True)
    if not leading.others:
        return Invocation(_UNKNOWN, Arguments([], []), leading=leading)
    subcommand, *rest = leading.others
    entry = GIT_COMMANDS.get(subcommand.text, _UNKNOWN)
    return Invocation(entry, sort_arguments(rest, valued=_valued(entry)), subcommand, leading)


def _valued(entry: Program) -> set[str]:
    return set(" ".join([*entry.values.values(), entry.moves_to]).split())


def command_of(words: Sequence[Word]) -> Command:
    """Read some words as one command, with its operands. A command that it wraps is not looked for."""
    return with_operands(Command(tuple(words)))


def with_operands(command: Command) -> Command:
    """Add to a command what it does with its words, and the folder that its options move it to."""
    if command.program == "find":
        return command._replace(operands=tuple(_find_operands(command.words[1:])))
    entry, arguments, subcommand, leading = invocation_of(command)
    operands = [*_option_operands(GIT, leading), *_option_operands(entry, arguments)]
    if subcommand and subcommand.text not in GIT_COMMANDS:
        operands.append(Operand(subcommand, "unknown"))
    operands += _other_operands(entry, arguments)
    if entry.operands == "unknown":
        operands += _options_as_operands(command, known=operands)
    folders = command.folders
    for move in (*leading.values(GIT.moves_to), *arguments.values(entry.moves_to)):
        folders = tuple(joined_path(folder, move) for folder in folders)
    return command._replace(operands=tuple(operands), folders=folders)


def _option_operands(entry: Program, arguments: Arguments) -> Iterator[Operand]:
    for option in arguments.options:
        if option.value is None:
            continue
        use = _use_of_value(entry, option)
        if use == "text" and option.name in entry.no_first.split():
            use = _use_of_script(entry, option.value)
        yield Operand(option.value, use, is_option_value=True)


def _use_of_value(entry: Program, option: Option) -> Use:
    if is_among(option.name, entry.moves_to.split()):
        return "list"
    uses = [use for use, names in entry.values.items() if option.name in names.split()]
    uses = uses or [use for use, names in entry.values.items() if is_among(option.name, names.split())]
    if uses:
        return uses[-1]
    return "unknown" if entry.operands == "unknown" else "text"


def _use_of_script(entry: Program, script: Word) -> Use:
    if entry.plain_script is None or (script.is_literal and entry.plain_script.fullmatch(script.text)):
        return "text"
    return "unknown"


def _other_operands(entry: Program, arguments: Arguments) -> list[Operand]:
    use = entry.operands
    for switched, names in entry.switches.items():
        if arguments.has(names):
            use = switched
    # The `sed -i ''` of macOS has an empty word, which is no script and no file.
    words = [word for word in arguments.others if word.text or not entry.plain_script]
    operands = []
    if entry.first and words and not arguments.has(entry.no_first):
        first = words.pop(0)
        operands.append(Operand(first, _use_of_script(entry, first) if entry.first == "text" else entry.first))
        if entry.first == "text" and (first.kind == "glob" or first.may_split):
            # It may become several words, of which all but the first are files.
            words.insert(0, first)
    if not words and entry.default and use != "read":
        words = [Word(entry.default)]
    if entry.copies:
        return _copy_operands(words, arguments, use=use)
    return operands + [Operand(word, use) for word in words]


def _options_as_operands(command: Command, *, known: list[Operand]) -> Iterator[Operand]:
    """Yield the words such as `-oFILE`, in which an unknown program may find a file."""
    values = {operand.word.text for operand in known}
    for word in command.words[1:]:
        is_short = word.text.startswith("-") and not word.text.startswith("--")
        if is_short and word.text[2:] and word.text not in values and word.text[2:] not in values:
            yield Operand(word, "unknown")


def _copy_operands(words: list[Word], arguments: Arguments, *, use: Use) -> list[Operand]:
    """List what a copy or a move takes, where it goes, and what it replaces there if that is a folder."""
    targets = arguments.values("-t --target-directory")[-1:] if use != "unknown" else []
    operands = []
    if not targets and len(words) > 1:
        targets = [words.pop()]
        is_replaced = arguments.has("-T --no-target-directory --delete")
        operands.append(Operand(targets[0], "remove" if is_replaced else "write"))
    for source in words:
        name = source.without_start(source.text.rstrip("/").rfind("/") + 1)
        operands.append(Operand(source, use))
        for target in targets:
            operands.append(Operand(joined_path(target, name), "write" if use in ("read", "write") else "remove"))
    return operands


def find_starts(words: Sequence[Word]) -> list[Word]:
    """List the folders in which `find` starts, given its arguments."""
    starts = []
    for word in words:
        if word.text in ("-H", "-L", "-P", "-E", "-x", "--"):
            continue
        if word.text.startswith("-") or word.text in ("(", "!"):
            break
        starts.append(word)
    return starts or [Word(".")]


def _find_operands(words: Sequence[Word]) -> Iterator[Operand]:
    deletes = any(word.text == "-delete" for word in words)
    for start in find_starts(words):
        yield Operand(start, "remove" if deletes else "list")
    for option, value in pairwise(words):
        if option.text in _FIND_FILTERS:
            yield Operand(value, "filter", is_option_value=True)
        elif option.text in _FIND_OUTPUTS:
            yield Operand(value, "write", is_option_value=True)
        elif option.text == "-files0-from":
            yield Operand(value, "unknown", is_option_value=True)

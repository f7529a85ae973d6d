"""What the shell's own commands do to its folder and its variables."""

import re
from collections.abc import Iterable
from typing import TypeAlias

from rightful.connectors.shell.model import Assignment, Command, Word, unknown_word
from rightful.connectors.shell.options import sort_arguments
from rightful.connectors.shell.words import joined_path

Folders: TypeAlias = tuple[Word, ...]

MAX_FOLDERS = 16
ANY_FOLDER = unknown_word("$(pwd)")
_ANY_VALUE = unknown_word("$(cat)")
DECLARERS = ("declare", "export", "local", "readonly", "typeset")
_COMPARISONS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-v")
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


def united(*groups: Iterable[Word]) -> Folders:
    """Join sets of folders. Past `MAX_FOLDERS`, the rest are one that is not known."""
    folders = tuple(dict.fromkeys(folder for group in groups for folder in group))
    if len(folders) > MAX_FOLDERS:
        return united(folders[: MAX_FOLDERS - 1], [ANY_FOLDER])
    return folders


def moved(folders: Folders, path: Word) -> Folders:
    """Give the folders that a move by one path leads to. A very long one counts as not known."""
    targets = (joined_path(folder, path) for folder in folders)
    return united(target if len(target.text) < 4096 else ANY_FOLDER for target in targets)


def folders_after(command: Command, *, visited: Folders) -> Folders:
    """Give the folders that the shell may be in once a command has succeeded. `visited` is all it has been in."""
    if command.is_dynamic:
        return united(command.shell_folders, [ANY_FOLDER])
    if command.program not in ("cd", "pushd", "popd"):
        return command.shell_folders
    arguments = sort_arguments(command.words[1:], valued=())
    if command.program == "cd" and not arguments.others:
        return (Word("~", starts_at_home=True),)
    if not arguments.others or arguments.has("-n") or arguments.others[0].text.startswith(("-", "+")):
        # It goes back, perhaps to where the shell was before this script.
        return visited if len(visited) > 1 else united(visited, [ANY_FOLDER])
    targets = moved(command.shell_folders, arguments.others[0])
    if command.words[0].text != command.program:
        # `/usr/bin/cd` is a program, which moves no shell.
        return united(command.shell_folders, targets)
    return targets


def variables_set_by(command: Command) -> list[Assignment]:
    """List the variables that a builtin such as `read` or `printf -v` sets or removes."""
    words = command.words[1:]
    match command.program:
        case "printf" if words and words[0].may_become_option:
            names = [words[0]]
        case "printf":
            names = sort_arguments(words, valued=("-v",), stops_early=True).values("-v")
        case "wait":
            names = sort_arguments(words, valued=("-p",)).values("-p")
        case "read":
            arguments = sort_arguments(words, valued=("-a", "-d", "-i", "-n", "-N", "-p", "-t", "-u"))
            names = [*arguments.values("-a"), *arguments.others]
        case "mapfile" | "readarray" | "getopts" | "unset":
            names = sort_arguments(words, valued=()).others
        case program if program in DECLARERS:
            assigned = tuple(f"{assignment.name}=" for assignment in command.assignments)
            names = [word for word in sort_arguments(words, valued=()).others if not word.text.startswith(assigned)]
        case _:
            names = []
    return [Assignment(name.text.partition("=")[0], _ANY_VALUE) for name in names]


def evaluates_variables(command: Command) -> bool:
    """Say whether a builtin takes a word, or a variable's value, for arithmetic, in which a subscript can run code."""
    texts = [word.text for word in command.words[1:]]
    match command.program:
        case "let":
            return True
        case "[[":
            return any(text in _COMPARISONS for text in texts)
        case "test" | "[":
            return "-v" in texts or any(word.may_become_option for word in command.words[1:])
        case program if program in DECLARERS and any(re.match(r"-\w*[inaA]", text) for text in texts):
            return True
    names = [assignment.name for assignment in command.assignments]
    return any(not _NAME.fullmatch(name) or name in ("RANDOM", "SRANDOM", "OPTIND", "HISTCMD", "PS4") for name in names)


def changes_the_language(command: Command) -> bool:
    """Say whether a command turns on an option after which bash reads later lines in another way."""
    texts = " ".join(word.text for word in command.words[1:])
    if command.program == "set":
        return bool(re.search(r"(^| )-[a-zA-Z]*[kH]|keyword|histexpand", texts))
    return command.program == "shopt" and bool(re.search(r"cdable_vars|lastpipe|interactive_comments", texts))

"""The programs other than `find` that print the names of files, which a later command may then read or change."""

import re
from itertools import takewhile
from typing import NamedTuple

from rightful.connectors.shell import Command, Word
from rightful.connectors.shell.operands import invocation_of
from rightful.connectors.shell.options import sort_arguments
from rightful.gate.paths.globs import is_glob
from rightful.gate.paths.reach import reach_of
from rightful.gate.paths.searches import Filter, Reach

_HERE = Word(".")
_SEARCHERS = ("grep", "egrep", "fgrep", "rg", "git grep")
_MATCHING_NAMES = "-l --files-with-matches --name-only"
_OTHER_NAMES = "--files-without-match --files"
_PLAIN_PATTERN = re.compile(r"[\w ./:@-]+", re.ASCII)
_FD_RUNS = ("-x", "-X", "--exec", "--exec-batch")


class Names(NamedTuple):
    """The files whose names a command may print."""

    starts: list[Word]
    reach: Reach
    are_used: bool = False
    """Whether the command itself runs a program on them, as `fd -x` does."""


def names_printed_by(command: Command) -> Names | None:
    """Say which files a command may name, or return None if it is not known to list any."""
    _, arguments, subcommand, _ = invocation_of(command)
    program = f"git {subcommand.text}" if subcommand else command.program
    if program in _SEARCHERS:
        return _names_from_search(command)
    if program in ("fd", "fdfind"):
        return _names_from_fd(command)
    if program in ("git ls-files", "git ls-tree"):
        sees_ignored = arguments.has("-i --ignored") or (
            arguments.has("-o --others") and not arguments.has("--exclude-standard")
        )
        pathspecs = arguments.others[1:] if program == "git ls-tree" else arguments.others
        return _within_pathspecs(pathspecs, Reach(skips_ignored=not sees_ignored))
    if program == "ls" and all(word == _HERE for word in arguments.others):
        no_folders = () if arguments.has("-R --recursive") else (Filter("*", includes=False, on_files=False),)
        return Names([_HERE], Reach(filters=no_folders, skips_hidden=not arguments.has("-a -A --all --almost-all")))
    return None


def _names_from_search(command: Command) -> Names | None:
    arguments = invocation_of(command).arguments
    # For ripgrep, `-L` follows links.
    lists_others = arguments.has(_OTHER_NAMES) or (arguments.has("-L") and command.program != "rg")
    if not (lists_others or arguments.has(_MATCHING_NAMES)):
        return None
    reach = reach_of(command)
    if not lists_others and not arguments.has("-v --invert-match -e --regexp -f --file --pre -z --search-zip"):
        reach = reach._replace(holding=_sure_text(arguments.others[0]) if arguments.others else "")
    files = [operand for operand in command.operands if operand.use in ("list", "read", "search")]
    starts = [operand.word for operand in files if not operand.is_option_value]
    return _within_pathspecs(starts, reach) if command.program == "git" else Names(starts, reach)


def _sure_text(pattern: Word) -> str:
    """Give a text that is in every line which a pattern matches. It is empty unless the pattern is a plain one."""
    text = pattern.text.removeprefix(r"\b").removesuffix(r"\b")
    if not pattern.is_literal or not _PLAIN_PATTERN.fullmatch(text):
        return ""
    return max(text.split("."), key=len)


def _within_pathspecs(pathspecs: list[Word], reach: Reach) -> Names:
    """Narrow a listing by git's pathspecs, in which a `*` also takes slashes."""
    texts = [word.text for word in pathspecs]
    if not texts or any(text.startswith(":") for text in texts):
        return Names([_HERE], reach)
    if not any(map(is_glob, texts)):
        return Names(pathspecs, reach)
    endings = [re.split(r"[*?\]]", text)[-1] for text in texts]
    if not all(map(is_glob, texts)) or any("/" in ending or not ending for ending in endings):
        return Names([_HERE], reach)
    return Names([_HERE], reach._replace(filters=tuple(Filter(f"*{ending}") for ending in endings)))


def _names_from_fd(command: Command) -> Names:
    own = list(takewhile(lambda word: word.text not in _FD_RUNS, command.words[1:]))
    arguments = sort_arguments(
        own, valued=("-e", "--extension", "-t", "--type", "-d", "--max-depth", "-E", "--exclude")
    )
    extensions = [word.text if word.is_literal else "*" for word in arguments.values("-e --extension")]
    reach = Reach(
        filters=tuple(Filter(f"*.{extension.lstrip('.')}", on_folders=False) for extension in extensions),
        skips_ignored=not arguments.has("-I -u --no-ignore --no-ignore-vcs --unrestricted"),
        skips_hidden=not arguments.has("-H -u --hidden --unrestricted"),
        follows_links=arguments.has("-L --follow"),
    )
    return Names(arguments.others[1:] or [_HERE], reach, are_used=len(own) < len(command.words[1:]))

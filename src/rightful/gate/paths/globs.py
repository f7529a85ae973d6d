"""The globs of a shell and of a search, which have `*`, `?`, `[a-z]`, `{a,b}` and `**`."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from rightful.gate.paths.disk import Disk, TooManyFiles
from rightful.gate.patterns.path_names import ANY_FOLDERS, joined, names_of

_WILDCARD = re.compile(r"[*?]|\[[^/\]]+\]")
_NAMED_CLASS = re.compile(r"\[[^\[\]]*\[:\w+:\][^\[\]]*\]")
_ESCAPE = re.compile(r"\\(.)")
_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")
_MAX_CHOICES = 1000


def is_glob(text: str) -> bool:
    """Say whether a text has a wildcard."""
    return _WILDCARD.search(text) is not None


def without_wildcards(glob: str) -> str:
    """Give what a glob spells out: `.env` of `.env*`."""
    return _WILDCARD.sub("", glob)


def says_something(glob: str) -> bool:
    """Say whether the last name of a glob picks out some files, unlike `*` or `*.*`."""
    return any(character.isalnum() for character in without_wildcards(glob.rstrip("/").rpartition("/")[2]))


def fits(name: str, glob: str) -> bool:
    """Say whether one name matches one name of a glob. A class such as `[[:alpha:]]` takes any character."""
    if "[" in glob:
        glob = _NAMED_CLASS.sub("?", glob).replace("[^", "[!")
    if "\\" in glob:
        glob = _ESCAPE.sub(r"[\1]", glob).replace("[!]", "!")
    return fnmatchcase(name, glob)


def fits_in_any_case(name: str, glob: str) -> bool:
    """Say whether a name matches a glob, as it is or with letter case ignored."""
    return fits(name, glob) or fits(name.lower(), glob.lower())


def fits_in_shell(name: str, glob: str) -> bool:
    """Say whether a shell takes a name for a glob. Its `*` and `?` pass over a dot at the start."""
    if name.startswith(".") and glob.startswith(("*", "?")):
        return False
    return fits(name, glob)


def choices(glob: str) -> list[str]:
    """List the globs that one with braces stands for: `*.ts` and `*.tsx` for `*.{ts,tsx}`.

    Raises:
        TooManyFiles: They are too many.
    """
    finished: list[str] = []
    waiting = [glob]
    for _ in range(_MAX_CHOICES):
        if not waiting:
            return list(dict.fromkeys(finished))
        text = waiting.pop()
        if braces := _INNERMOST_BRACES.search(text):
            waiting += [text[: braces.start()] + choice + text[braces.end() :] for choice in braces[1].split(",")]
        else:
            finished.append(text)
    raise TooManyFiles


def folder_and_names(glob: str) -> tuple[str, list[str]]:
    """Split a glob into the folder that it spells out, and its names from the first wildcard on."""
    wildcard = _WILDCARD.search(glob)
    if wildcard is None:
        return glob, []
    end = glob.rfind("/", 0, wildcard.start()) + 1
    return glob[:end] or ".", names_of(glob[end:])


def expand(disk: Disk, folder: str, names: Sequence[str]) -> list[str]:
    """List the paths that a shell would put in the place of a glob. `**` spans folders, as it does in zsh."""
    paths = [folder]
    for glob in names:
        if glob == ANY_FOLDERS:
            paths = [below for path in paths for below in _all_under(disk, path)]
        elif is_glob(glob):
            entries = [(path, entry.name) for path in paths for entry in disk.entries(path)]
            paths = [joined(path, name) for path, name in entries if fits_in_shell(name, glob)]
        else:
            paths = [joined(path, glob) for path in paths if disk.exists(joined(path, glob))]
    return paths


def _all_under(disk: Disk, folder: str) -> Iterator[str]:
    yield folder
    waiting = [folder]
    while waiting:
        here = waiting.pop()
        for entry in disk.entries(here):
            if not entry.name.startswith("."):
                yield joined(here, entry.name)
                if entry.is_dir(follow_symlinks=False):
                    waiting.append(joined(here, entry.name))

"""The files that a search of a folder reads. Where a program's way is in doubt, a file counts as read."""

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rightful.gate.paths.disk import Disk
from rightful.gate.paths.globs import fits, fits_in_any_case
from rightful.gate.patterns.path_names import ANY_FOLDERS, is_within, joined, names_match, names_of, names_under
from rightful.gate.patterns.paths import GIT, Cover

_OWN_IGNORE_FILES = (".ignore", ".rgignore")
"""ripgrep's own, which win over git's at any depth."""


class Filter(NamedTuple):
    """A glob that takes files into a search, or leaves them out. Of those that match, the last one decides."""

    glob: str
    includes: bool = True
    on_files: bool = True
    on_folders: bool = True

    def matches(self, path: str, *, is_folder: bool) -> bool:
        """Say whether it matches the end of a path. Programs differ on where a glob with a slash starts."""
        if not (self.on_folders if is_folder else self.on_files):
            return False
        if "/" not in self.glob:
            return (fits_in_any_case if self.includes else fits)(path.rpartition("/")[2], self.glob)
        wanted = names_of(self.glob)
        if self.includes:
            return names_match(names_of(path), [ANY_FOLDERS, *wanted], fits_in_any_case)
        # So an exclusion counts only if it names one thing, at any depth.
        if wanted[:1] == [ANY_FOLDERS] and is_folder and wanted[2:] == [ANY_FOLDERS]:
            wanted = wanted[:2]
        elif len(wanted) == 1 and not self.glob.startswith(("/", "./")):
            wanted = [ANY_FOLDERS, *wanted]
        if wanted[:1] != [ANY_FOLDERS] or len(wanted) != 2 or (self.glob.endswith("/") and not is_folder):
            return False
        return fits(path.rpartition("/")[2], wanted[1])


class Reach(NamedTuple):
    """How a program goes through a folder. By default it reads every file, as `tar` does."""

    filters: tuple[Filter, ...] = ()
    skips_ignored: bool = False
    skips_hidden: bool = False
    skips_binary: bool = False
    follows_links: bool = False
    takes_folders: bool = False
    """Whether a folder that a filter takes in goes with all that is in it, as with `find -exec rm -r`."""
    holding: str = ""
    """A text that every file has in it, in some case, as with `grep -l`."""


class _IgnoreLine(NamedTuple):
    folder: str
    """That of its file."""
    names: Sequence[str]
    ignores: bool
    """False for a line that starts with `!`."""
    only_folders: bool
    is_gits: bool

    def matches(self, path: str, *, is_folder: bool) -> bool:
        if (self.only_folders and not is_folder) or not fits(path.rpartition("/")[2], self.names[-1]):
            return False
        return names_match(names_under(self.folder, path) or (), self.names, fits)


class _Ignored(NamedTuple):
    """The lines of the ignore files that bear on one folder, the weakest first."""

    lines: tuple[_IgnoreLine, ...] = ()
    is_in_repository: bool = False

    def entering(self, disk: Disk, folder: str) -> "_Ignored":
        """Add a folder's own files. git's count only within a repository, and not within another that it holds."""
        lines = list(self.lines)
        starts_repository = disk.exists(joined(folder, GIT))
        if starts_repository:
            lines = [line for line in lines if not line.is_gits]
            lines += _lines_in(disk, folder, f"{GIT}/info/exclude", is_gits=True)
        if starts_repository or self.is_in_repository:
            lines += _lines_in(disk, folder, ".gitignore", is_gits=True)
        for name in _OWN_IGNORE_FILES:
            lines += _lines_in(disk, folder, name, is_gits=False)
        lines.sort(key=lambda line: not line.is_gits)
        return _Ignored(tuple(lines), starts_repository or self.is_in_repository)

    def ignores(self, path: str, *, is_folder: bool) -> bool | None:
        """Say whether the last line that matches a path ignores it, or return None if none matches."""
        for line in reversed(self.lines):
            if line.matches(path, is_folder=is_folder):
                return line.ignores
        return None


def _lines_in(disk: Disk, folder: str, file: str, *, is_gits: bool) -> Iterator[_IgnoreLine]:
    """Read an ignore file, as gitignore(5) describes it."""
    for line in disk.text(joined(folder, file)).split("\n"):
        glob = line.removeprefix("!").rstrip(" ")
        names = names_of(glob)
        if not names or line.startswith("#") or "." in glob.split("/"):
            continue
        if "/" not in glob.rstrip("/"):
            names = [ANY_FOLDERS, *names]
        elif names[-1] == ANY_FOLDERS:
            # `a/**` is all that is in `a`, and not `a` itself.
            names.append("*")
        yield _IgnoreLine(
            folder=folder, names=names, ignores=line[0] != "!", only_folders=glob.endswith("/"), is_gits=is_gits
        )


class Sieve:
    """Picks out the paths that some patterns cover. It is quick to pass over the rest, of which a folder has many."""

    def __init__(self, covers: Sequence[Cover]) -> None:
        self._covers = [(_sure_part(cover), cover) for cover in covers]

    def has(self, path: str) -> bool:
        """Say whether any of the patterns covers a path."""
        folded = path.casefold()
        return any(part in folded and cover.covers(path) for part, cover in self._covers)

    def may_be_under(self, folder: str) -> bool:
        """Say whether any of the patterns may cover something in a folder."""
        for _, cover in self._covers:
            if not cover.starts or any(is_within(start, folder) or is_within(folder, start) for start in cover.starts):
                return True
        return False


def _sure_part(cover: Cover) -> str:
    """Give a text that is in every path which a pattern covers."""
    parts = [part for name in cover.rest for part in name.split("*")]
    if cover.starts:
        backwards = [start[::-1] for start in cover.starts]
        parts.append(posixpath.commonprefix(backwards)[::-1].rstrip("/"))
    return max(parts, key=len).casefold()


class Walk:
    """One search of a real folder."""

    def __init__(self, disk: Disk, folder: str, reach: Reach) -> None:
        self._disk = disk
        self._folder = folder
        self._reach = reach
        on_files = [found for found in reach.filters if found.on_files]
        self._takes_other_files = not (on_files and on_files[0].includes)

    def files(self, wanted: Sieve) -> Iterator[str]:
        """Yield those of the files that the search reads which are wanted.

        Raises:
            TooManyFiles: The folder holds too many.
        """
        seen = {self._folder}
        waiting = [(self._folder, self._ignored_above())]
        while waiting:
            folder, ignored = waiting.pop()
            if self._reach.skips_ignored:
                ignored = ignored.entering(self._disk, folder)
            for entry in self._disk.entries(folder):
                path = joined(folder, entry.name)
                if entry.is_symlink() and not self._reach.follows_links:
                    continue
                forms = self._disk.forms(path, folder) if entry.is_symlink() else [path]
                if not (self._disk.is_folder(path) if entry.is_symlink() else entry.is_dir()):
                    taken = (form for form in forms if wanted.has(form) and self._takes(path, ignored))
                    yield from filter(self._may_hold_the_text, taken)
                    continue
                real = forms[-1]
                if real in seen or not (self._reach.follows_links or wanted.may_be_under(real)):
                    continue
                seen.add(real)
                if self._reach.takes_folders and self._filter_on(path, is_folder=True):
                    yield from Walk(self._disk, real, Reach()).files(wanted)
                elif self._takes(path, ignored, is_folder=True):
                    waiting.append((real, ignored))

    def _may_hold_the_text(self, file: str) -> bool:
        if not self._reach.holding:
            return True
        text = self._disk.text(file)
        # A large file reads as empty, and one in UTF-16 has NULs.
        return not text or "\0" in text or self._reach.holding.casefold() in text.casefold()

    def _ignored_above(self) -> _Ignored:
        ignored = _Ignored()
        if self._reach.skips_ignored:
            for folder in reversed(folders_above(self._folder)):
                ignored = ignored.entering(self._disk, folder)
        return ignored

    def _filter_on(self, path: str, *, is_folder: bool) -> bool | None:
        """Say whether the last filter that matches a path takes it in, or return None if none matches."""
        for candidate in reversed(self._reach.filters):
            if candidate.matches(path, is_folder=is_folder):
                return candidate.includes
        return None

    def _takes(self, path: str, ignored: _Ignored, *, is_folder: bool = False) -> bool:
        """Say whether the search reads a file, or enters a folder. A glob wins over the ignore files."""
        is_included = self._filter_on(path, is_folder=is_folder)
        if is_included is not None:
            return is_included
        if not (is_folder or self._takes_other_files):
            return False
        is_ignored = ignored.ignores(path, is_folder=is_folder)
        if is_ignored is not None:
            return not is_ignored
        return not (self._reach.skips_hidden and path.rpartition("/")[2].startswith("."))


def folders_above(path: str) -> list[str]:
    """List the folders that hold an absolute path, the nearest first."""
    folders = []
    while (parent := posixpath.dirname(path)) not in (path, ""):
        folders.append(parent)
        path = parent
    return folders

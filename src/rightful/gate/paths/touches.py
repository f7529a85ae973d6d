"""The paths that a call touches, and how. Rules on paths and the hook's protection both start from these."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from rightful.gate.paths.disk import Disk, TooManyFiles, is_path
from rightful.gate.paths.globs import (
    choices,
    expand,
    fits_in_any_case,
    folder_and_names,
    says_something,
    without_wildcards,
)
from rightful.gate.paths.searches import Filter, Reach, Sieve, Walk
from rightful.gate.paths.site import Search
from rightful.gate.patterns.path_names import ANY_FOLDERS, is_within, joined, names_match, names_under
from rightful.gate.patterns.paths import Cover

MAX_PATHS = 10_000
TOO_MANY = "the call reaches too many files to check"
_ONE_OF_SEVERAL_GLOBS = re.compile(r"(?:\{[^{}]*\}|[^\s,])+")
"""Claude Code's Grep takes several globs, between spaces or commas."""


class Access(Enum):
    """What a call does with a path."""

    LISTS = auto()
    """It learns names, sizes or dates, and no content."""
    READS = auto()
    WRITES = auto()
    REMOVES = auto()
    UNKNOWN = auto()
    """The text may be no path at all. If it is one, the call may do anything with it."""


class Touch(NamedTuple):
    """One path that a call touches."""

    spelt: str
    """Absolute, with no link followed."""
    real: tuple[str, ...]
    """Where it may lead."""
    access: Access
    is_whole: bool = False
    """Whether all that is under it is changed too, as by `rm -r`."""
    reach: Reach | None = None
    """How the call goes through it, if it is a folder that is searched."""
    is_indirect: bool = False
    """Whether the call comes upon it, by a glob or in another command's output, and does not name it for this use."""

    @property
    def forms(self) -> tuple[str, ...]:
        """All of its spellings."""
        return tuple(dict.fromkeys((self.spelt, *self.real)))


class Aim(NamedTuple):
    """A glob, which may be meant for a file whether or not that exists."""

    folder: str
    names: tuple[str, ...]
    access: Access

    def targets(self, cover: Cover) -> Iterator[str]:
        """Yield the paths under a pattern that the glob spells out, as `.env*` does, or starts to, as `.e*` does.

        A wide glob such as `*.json` could match nearly any pattern, so only the files that it does match count.
        """
        last = self.names[-1]
        if not says_something(last):
            return
        spelt = [without_wildcards(name) or "_" for name in self.names if name != ANY_FOLDERS]
        if cover.covers(joined(self.folder, *spelt)):
            yield joined(self.folder, *spelt)
        example = [name.replace("*", "") or "_" for name in cover.rest if name != ANY_FOLDERS]
        if last.startswith("*") and example[-1:] != spelt[-1:]:
            return
        for start in cover.starts or [joined(self.folder, *spelt[:-1])]:
            path = joined(start, *example)
            names = names_under(self.folder, path)
            if names and names_match(names, self.names, fits_in_any_case) and cover.covers(path):
                yield path


class Touches:
    """All that one call touches. It is filled by `of_call.touches_of`.

    Attributes:
        paths: The paths that it names, or that its globs match.
        aims: Its globs.
        commands: The words of each command in its scripts.
        guessed_commands: Rows of words, of which any tail may be a command.
        is_open_ended: Whether it also touches paths that are known only once it runs.
        is_unparsed: Whether a script of its could not be parsed, so that every word in it stands for a path.
        is_too_large: Whether it reaches more than could be looked at, so that some paths are missing.
    """

    def __init__(self, disk: Disk) -> None:
        self.disk = disk
        self.paths: list[Touch] = []
        self.aims: list[Aim] = []
        self.commands: list[Sequence[str]] = []
        self.guessed_commands: list[Sequence[str]] = []
        self.is_open_ended = False
        self.is_unparsed = False
        self.is_too_large = False
        self._added: set[object] = set()

    def add(
        self,
        path: str,
        start: str,
        access: Access,
        *,
        is_whole: bool = False,
        reach: Reach | None = None,
        is_indirect: bool = False,
    ) -> None:
        """Add a path, which starts from the folder `start` if it is relative."""
        key = (path, start, access, is_whole, reach, is_indirect)
        if not is_path(path) or key in self._added:
            return
        if len(self.paths) >= MAX_PATHS:
            self.is_too_large = True
            return
        self._added.add(key)
        touch = Touch(
            spelt=self.disk.absolute(path, start),
            real=tuple(self.disk.real(path, start)),
            access=access,
            is_whole=is_whole,
            reach=reach,
            is_indirect=is_indirect,
        )
        self.paths.append(touch)

    def matches_of(self, glob: str, start: str, access: Access) -> list[str]:
        """List the paths that a shell's glob matches, and keep it as an aim."""
        if not is_path(glob):
            return []
        folder, names = folder_and_names(glob)
        self._aim_at(folder, start, names, access)
        try:
            # A folder before `..` may be made by the script itself.
            folders = dict.fromkeys([self.disk.join(start, folder), self.disk.absolute(folder, start)])
            return next(filter(None, (expand(self.disk, base, names) for base in folders)), [])
        except TooManyFiles:
            self.is_too_large = True
            return []

    def children_of(self, folder: str) -> list[str]:
        """List the paths of all that is directly in a folder."""
        try:
            return [joined(folder, entry.name) for entry in self.disk.entries(folder)]
        except TooManyFiles:
            self.is_too_large = True
            return []

    def _aim_at(self, folder: str, start: str, names: Sequence[str], access: Access) -> None:
        if names:
            self.aims += [Aim(form, tuple(names), access) for form in self.disk.forms(folder, start)]

    def add_folder(self, folder: str, start: str, access: Access, reach: Reach, *, is_indirect: bool = False) -> None:
        """Add a folder that is gone through. The globs that take files into the search are its aims."""
        try:
            filters = [found._replace(glob=glob) for found in reach.filters for glob in choices(found.glob)]
        except TooManyFiles:
            self.is_too_large = True
            filters = []
        self.add(folder, start, access, reach=reach._replace(filters=tuple(filters)), is_indirect=is_indirect)
        if not is_path(folder):
            return
        for found in filters:
            if found.includes:
                self._aim_at(folder, start, [ANY_FOLDERS, *filter(None, found.glob.split("/"))], access)

    def add_search(self, search: Search) -> None:
        """Add what a tool's own search touches."""
        try:
            if search.lists_only:
                for glob in choices(search.glob or "*"):
                    self._add_listing(search, glob.replace("\\", "/") if self.disk.is_windows else glob)
            else:
                self._add_reading(search)
        except TooManyFiles:
            self.is_too_large = True

    def _add_listing(self, search: Search, glob: str) -> None:
        """Add a search for names. Its glob may lead out of its folder."""
        start = self.disk.join(self.disk.cwd, search.folder)
        self.add(glob, start, Access.LISTS)
        folder, names = folder_and_names(glob)
        if names and says_something(glob):
            reach = Reach(filters=(Filter("/".join(names)),), skips_ignored=search.skips_ignored)
            # `allow` is asked about the glob and not its folder, so that `docs/*.md` allows `docs/*.md`.
            self.add_folder(folder, start, Access.LISTS, reach, is_indirect=True)

    def _add_reading(self, search: Search) -> None:
        """Add a search for content, which goes as ripgrep does with `--hidden`."""
        whole = search.glob or ""
        globs = _ONE_OF_SEVERAL_GLOBS.findall(whole)
        filters = [Filter(glob.removeprefix("!"), includes=not glob.startswith("!")) for glob in globs]
        if len(filters) > 1 and filters[0].includes:
            # Other clients take it as one glob.
            filters.append(Filter(whole))
        reach = Reach(filters=tuple(filters), skips_ignored=search.skips_ignored, skips_binary=True)
        self.add_folder(search.folder, self.disk.cwd, Access.READS, reach)
        start = self.disk.join(self.disk.cwd, search.folder)
        for glob in (glob for found in filters if found.includes for glob in choices(found.glob)):
            # Some tools let a glob lead out of their folder.
            folder, names = folder_and_names(glob)
            if not is_within(self.disk.absolute(folder, start), self.disk.absolute(".", start)):
                outside = reach._replace(filters=(Filter("/".join(names)),) if names else ())
                self.add_folder(folder, start, Access.READS, outside)
            elif folder != ".":
                self.add(glob, start, Access.READS)

    def aimed_at(self, covers: Iterable[Cover], aims: Iterable[Aim] | None = None) -> Iterator[str]:
        """Yield the paths that some patterns cover, and that the call's globs are meant for."""
        for cover in covers:
            for aim in self.aims if aims is None else aims:
                yield from aim.targets(cover)

    def reached(self, touch: Touch, covers: Sequence[Cover]) -> str | None:
        """Find something that the patterns cover, and that the call searches or changes through a folder.

        For a change, only the places that a pattern spells out count. Otherwise `**/*.pem` would keep a `.venv`.
        """
        for folder in touch.real:
            if touch.is_whole:
                for start in (start for cover in covers for start in cover.starts if is_within(start, folder)):
                    if path := self._changed_at(touch, start, covers):
                        return path
            if touch.reach and covers and (file := self._first_file(folder, touch.reach, Sieve(covers))):
                return file
        return None

    def _changed_at(self, touch: Touch, start: str, covers: Sequence[Cover]) -> str | None:
        """Find something that a pattern covers from one start, which lies in a folder that is changed whole."""
        own = [cover for cover in covers if start in cover.starts]
        if any(not cover.rest for cover in own):
            return start if self.disk.exists(start) else None
        return self._first_file(start, Reach(), Sieve(own))

    def _first_file(self, folder: str, reach: Reach, sieve: Sieve) -> str | None:
        try:
            return next(Walk(self.disk, folder, reach).files(sieve), None)
        except TooManyFiles:
            self.is_too_large = True
            return None

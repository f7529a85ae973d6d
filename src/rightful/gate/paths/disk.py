"""Making paths absolute, following their links and listing folders, on POSIX or on Windows.

Every path that comes out is in the spelling of `patterns/path_names.py`.
"""

# pathlib raises on an unknown ~user, cannot drop `..` without following links, and knows only this machine's flavour.
# ruff: noqa: PTH112, PTH113, PTH116, PTH121, PTH123

import ntpath
import os
import posixpath

from rightful.gate.paths.site import Site
from rightful.gate.patterns.path_names import from_windows

MAX_PATH = 4096
MAX_ENTRIES = 200_000
"""How many entries of folders are looked at for one call."""
_MAX_TEXT = 1 << 20


class TooManyFiles(Exception):
    """A call reaches more files than can be checked while it waits."""


def is_path(value: object) -> bool:
    """Say whether a value is a text that the system could take as a path."""
    return isinstance(value, str) and len(value) <= MAX_PATH and "\0" not in value


class Disk:
    """The files of the machine on which one call is made.

    Attributes:
        is_windows: Whether paths are spelt as on Windows.
        cwd: The real folder from which the call's paths start.
        root: The real folder from which the policy's paths start.
    """

    def __init__(self, site: Site) -> None:
        self.is_windows = os.name == "nt" if site.is_windows is None else site.is_windows
        self._flavour = ntpath if self.is_windows else posixpath
        self._entries_left = MAX_ENTRIES
        self._listings: dict[str, list[os.DirEntry[str]]] = {}
        cwd = self._normal(self._flavour.abspath(self._respelt(site.cwd)))
        root = self._normal(self._flavour.abspath(self._respelt(site.root)))
        self._own_shares = {self._share_of(cwd), self._share_of(root), None}
        self.cwd = self._followed(cwd)
        self.root = self._followed(root)
        self._own_shares |= {self._share_of(self.cwd), self._share_of(self.root)}

    def join(self, start: str, path: str) -> str:
        """Put a path after the folder from which it starts, unless it is absolute. Each `..` stays."""
        expanded = self._flavour.expanduser(self._respelt(path))
        return self._respelt(self._flavour.join(start, expanded))

    def absolute(self, path: str, start: str) -> str:
        """Make a path absolute, and drop each `..`, without following links."""
        return self._normal(self.join(start, path))

    def real(self, path: str, start: str) -> list[str]:
        """List where a path may lead. POSIX follows a link before `..`, but some tools drop `..` first."""
        whole = self.join(start, path)
        links_first = self._followed(whole)
        if ".." not in whole:
            return [links_first]
        return list(dict.fromkeys([links_first, self._followed(self._normal(whole))]))

    def forms(self, path: str, start: str) -> list[str]:
        """List a path as it is spelt, and then wherever else it may lead."""
        return list(dict.fromkeys([self.absolute(path, start), *self.real(path, start)]))

    def exists(self, path: str) -> bool:
        """Say whether anything is at a path, if only a broken link."""
        return self._is_near(path) and os.path.lexists(path)

    def is_folder(self, path: str) -> bool:
        """Say whether a path leads to a folder."""
        return self._is_near(path) and os.path.isdir(path)

    def has_other_names(self, path: str) -> bool:
        """Say whether a path leads to a file that has hard links."""
        try:
            return self._is_near(path) and os.path.isfile(path) and os.stat(path).st_nlink > 1
        except OSError:
            return False

    def is_same(self, one: str, other: str) -> bool:
        """Say whether two paths lead to one file."""
        try:
            return os.path.samefile(one, other)
        except OSError:
            return False

    def entries(self, folder: str, *, is_counted: bool = True) -> list[os.DirEntry[str]]:
        """List a folder, in order. One that cannot be read is empty.

        Raises:
            TooManyFiles: The call has had its share of entries. The gate's own few look-ups are not counted.
        """
        if not self._is_near(folder):
            return []
        if folder in self._listings:
            return self._listings[folder]
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except (OSError, ValueError):
            return []
        if is_counted and len(entries) > self._entries_left:
            raise TooManyFiles
        self._entries_left -= len(entries)
        self._listings[folder] = entries
        return entries

    def text(self, file: str) -> str:
        """Read a small file. Anything else is empty, such as a pipe, which would never end."""
        if not (self._is_near(file) and os.path.isfile(file)):
            return ""
        try:
            with open(file, encoding="utf-8", errors="replace") as opened:
                text = opened.read(_MAX_TEXT + 1)
        except OSError:
            return ""
        return text if len(text) <= _MAX_TEXT else ""

    def _respelt(self, path: str) -> str:
        return from_windows(path) if self.is_windows else path

    def _normal(self, path: str) -> str:
        normal: str = self._flavour.normpath(path)
        if self.is_windows:
            return from_windows(normal)
        # `normpath` keeps two slashes at the start.
        return "/" + normal.lstrip("/")

    def _followed(self, path: str) -> str:
        if not self._is_near(path):
            return self._normal(path)
        try:
            return self._normal(self._flavour.realpath(path))
        except (OSError, ValueError):  # No file can have this name.
            return self._normal(path)

    def _share_of(self, path: str) -> str | None:
        if self.is_windows and path.startswith("//"):
            return ntpath.splitdrive(path)[0].casefold()
        return None

    def _is_near(self, path: str) -> bool:
        """Say whether a path may be looked at. To look at another machine's share would send it the user's login."""
        return self._share_of(path) in self._own_shares

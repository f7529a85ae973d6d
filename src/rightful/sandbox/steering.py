"""Finding a workspace's steering files: those that git or a coding agent obeys outside the sandbox.

Linux can protect a file that exists, and cannot keep a name from being used. So the workspace is searched before a
sandbox starts, for what to make read-only, and again while it runs and once it has ended, for what to set aside.
"""

import errno
import hashlib
import os
import stat
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from rightful.core.client_files import STEERING_NAMES
from rightful.sandbox import git
from rightful.sandbox.mounts import exists

_SET_ASIDE = ".untrusted"
_MAX_HASHED_BYTES = 1 << 20
_MIN_SECONDS_BETWEEN_SWEEPS = 0.1
_MAX_SECONDS_BETWEEN_SWEEPS = 2.0
_REST_FOR_EACH_SECOND_OF_WORK = 20

PACKAGE_FOLDERS = frozenset({"node_modules", "site-packages"})
"""An installer must be free to add and remove what is in these, so they get no mounts and are checked at the end."""


class Survey(NamedTuple):
    """What a sandbox could write of a workspace's steering files, as it was before the sandbox started."""

    roots: list[str]
    """The folders that it can write."""
    skipped: list[str]
    """The paths in them that it cannot write, or that its terms give to it."""
    fingerprints: dict[str, str]
    """For each steering file that no mount protects, what it held."""


def listings(roots: Iterable[str], skipped: Collection[str] = ()) -> Iterator[tuple[str, dict[str, os.DirEntry[str]]]]:
    """Yield each folder under some roots, with its entries by name.

    No link is followed, and nor is an entry that the caller removes.
    """
    remaining = list(roots)
    while remaining:
        folder = remaining.pop()
        entries = _entries_of(folder)
        yield folder, entries
        remaining += [
            entry.path
            for entry in entries.values()
            if entry.is_dir(follow_symlinks=False) and entry.path not in skipped
        ]


def _entries_of(folder: str) -> dict[str, os.DirEntry[str]]:
    try:
        # A command could hide what it made in a folder that can be entered, and not listed.
        if os.access(folder, os.X_OK) and not os.access(folder, os.R_OK):
            _give_owner(Path(folder), stat.S_IRUSR)
        with os.scandir(folder) as entries:
            return {entry.name: entry for entry in entries}
    except OSError:
        return {}


def _give_owner(folder: Path, permission: int) -> None:
    with _opened(folder) as same_folder:
        same_folder.chmod(same_folder.stat().st_mode | permission)


@contextmanager
def _opened(folder: Path) -> Iterator[Path]:
    """Give a short path that stays on a folder, though a running command puts a link in the folder's place.

    Raises:
        OSError: A link leads to it already, so it may be outside the workspace.
    """
    descriptor = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        same_folder = Path(f"/proc/self/fd/{descriptor}")
        if same_folder.readlink() != folder:
            raise OSError(errno.ELOOP, "its folder has moved")
        yield same_folder
    finally:
        os.close(descriptor)


def steering_files(roots: Iterable[str], skipped: Collection[str], *, in_packages: bool = True) -> Iterator[Path]:
    """Yield the steering files and folders under some roots."""
    for folder, entries in listings(roots, skipped):
        if not in_packages:
            for name in PACKAGE_FOLDERS:
                entries.pop(name, None)
        names = entries.keys() & STEERING_NAMES
        if git.FOLDER in names and entries[git.FOLDER].is_dir(follow_symlinks=False):
            # Commits are written there. A file or a link of this name says where git's settings are.
            names.remove(git.FOLDER)
        if git.is_repository(folder, entries):
            names |= entries.keys() & git.STEERING
        for name in sorted(names):
            path = entries.pop(name).path
            if path not in skipped:
                yield Path(path)


def fingerprint(path: Path) -> str:
    """Sum up what a file, a link or a folder holds."""
    paths = [str(path)]
    if not path.is_symlink():
        paths += [entry.path for _, entries in listings([str(path)]) for entry in entries.values()]
    digest = hashlib.sha256()
    for inside in sorted(paths):
        with suppress(OSError):
            digest.update(repr((inside, _content_of(Path(inside)))).encode())
    return digest.hexdigest()


def _content_of(path: Path) -> object:
    status = path.lstat()
    if stat.S_ISLNK(status.st_mode):
        return os.path.realpath(path), exists(path)
    if stat.S_ISDIR(status.st_mode):
        return None
    if stat.S_ISREG(status.st_mode) and status.st_size <= _MAX_HASHED_BYTES:
        return status.st_mode, git.read_at_most(path, _MAX_HASHED_BYTES)
    return status.st_ctime_ns


class Sweeper:
    """Renames each steering file that is new or changed since a survey. Nothing is deleted."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._found: set[Path] = set()
        self._reports: list[str] = []
        self._next_sweep = time.monotonic() + _MIN_SECONDS_BETWEEN_SWEEPS

    def sweep_if_due(self) -> str | None:
        """Sweep while the sandbox runs. If a file has come back, give that as a reason to end the sandbox."""
        started = time.monotonic()
        if started < self._next_sweep:
            return None
        planted = self._sweep(in_packages=False)
        now = time.monotonic()
        rest = max((now - started) * _REST_FOR_EACH_SECOND_OF_WORK, _MIN_SECONDS_BETWEEN_SWEEPS)
        self._next_sweep = now + min(rest, _MAX_SECONDS_BETWEEN_SWEEPS)
        for path in planted:
            if path in self._found:
                return f"{str(path)!r} was made again after it was set aside. If you want it, make it outside first."
            self._found.add(path)
        return None

    def finish(self) -> str | None:
        """Sweep once the sandbox has ended, and say what all the sweeps have set aside."""
        self._sweep(in_packages=True)
        if not self._reports:
            return None
        problem = "While the sandbox ran, something was written that git or a coding agent would obey outside it"
        return f"{problem}: {'; '.join(self._reports)}. Read each before you give it its name back."

    def _sweep(self, *, in_packages: bool) -> list[Path]:
        found = steering_files(self._survey.roots, set(self._survey.skipped), in_packages=in_packages)
        planted = [path for path in found if self._is_planted(path)]
        for path in planted:
            try:
                self._reports.append(f"{str(path)!r} is now {_set_aside(path).name}")
            except OSError as error:
                self._reports.append(f"{str(path)!r} could not be renamed ({error.strerror})")
        return planted

    def _is_planted(self, path: Path) -> bool:
        if _is_empty_folder(path) or git.runs_nothing(path):
            return False
        earlier = self._survey.fingerprints.get(str(path))
        return earlier is None or earlier != fingerprint(path)


def set_aside_planted(survey: Survey) -> str | None:
    """Sweep a workspace once, after its sandbox has ended, and say what was set aside."""
    return Sweeper(survey).finish()


def _is_empty_folder(path: Path) -> bool:
    """Say whether a path is as another sandbox's placeholder is."""
    with suppress(OSError):
        return not path.is_symlink() and not any(path.iterdir())
    return False


def _set_aside(path: Path) -> Path:
    if not os.access(path.parent, os.W_OK):
        _give_owner(path.parent, stat.S_IWUSR)
    with _opened(path.parent) as folder:
        names = (f"{path.name}{_SET_ASIDE}{number or ''}" for number in count())
        unused = next(name for name in names if not os.path.lexists(folder / name))
        (folder / path.name).rename(folder / unused)
    return path.with_name(unused)

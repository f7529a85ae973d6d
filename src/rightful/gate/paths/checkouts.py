"""The project's folder in each other worktree of its git repository, from the files that gitrepository-layout(5) lists.

A worktree's `.git` file names its record in the repository, `worktrees/NAME`, whose file `gitdir` names that `.git`
file in turn. One who can write only one of the two must not gain by it, so `allow` needs both.
"""

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from rightful.gate.paths.disk import Disk, is_path
from rightful.gate.paths.searches import folders_above
from rightful.gate.patterns.path_names import is_within, joined, names_under
from rightful.gate.patterns.paths import GIT

_RECORDS = "worktrees"


class Checkout(NamedTuple):
    """The project's folder in another worktree."""

    root: str
    is_proven: bool
    """Whether the worktree and the repository each name the other."""


def other_checkouts(disk: Disk) -> list[Checkout]:
    """List the project's other checkouts. The project may itself be in any worktree, and need not be at its top."""
    tops = [folder for folder in (disk.root, *folders_above(disk.root)) if disk.exists(joined(folder, GIT))]
    if not tops:
        return []
    top = tops[0]
    repository, is_ours = _repository_of(disk, top)
    if repository is None:
        return []
    below = names_under(top, disk.root) or ()
    checkouts = []
    for worktree in _worktrees(disk, repository):
        # Only the main worktree holds others. Any other that held the project would widen `allow` to its neighbours.
        is_sound = worktree.root == posixpath.dirname(repository) or not is_within(top, worktree.root)
        if worktree.root != top:
            checkouts.append(Checkout(joined(worktree.root, *below), is_ours and is_sound and worktree.is_proven))
    return checkouts


def _repository_of(disk: Disk, top: str) -> tuple[str | None, bool]:
    """Find the repository of a worktree, and say whether the repository knows of that worktree."""
    marker = joined(top, GIT)
    if disk.is_folder(marker):
        real = disk.real(marker, top)[0]
        return real, real == marker
    record = _record_named_by(disk, top)
    if record is None or posixpath.basename(posixpath.dirname(record)) != _RECORDS:
        # A submodule's file names its repository, which has no record of the main worktree.
        return record, False
    # The record's file `commondir` could name any repository, so its place is taken instead.
    return posixpath.dirname(posixpath.dirname(record)), _worktree_named_by(disk, record) == top


def _worktrees(disk: Disk, repository: str) -> Iterator[Checkout]:
    """Yield the top folder of each of a repository's worktrees."""
    if posixpath.basename(repository) == GIT:
        yield Checkout(posixpath.dirname(repository), is_proven=True)
    for entry in disk.entries(joined(repository, _RECORDS), is_counted=False):
        record = joined(repository, _RECORDS, entry.name)
        if top := _worktree_named_by(disk, record):
            yield Checkout(top, is_proven=_record_named_by(disk, top) == record)


def _record_named_by(disk: Disk, top: str) -> str | None:
    label, _, record = disk.text(joined(top, GIT)).strip().partition(": ")
    if label != "gitdir" or not is_path(record):
        return None
    return disk.real(record, top)[0]


def _worktree_named_by(disk: Disk, record: str) -> str | None:
    marker = disk.text(joined(record, "gitdir")).strip()
    if not (marker and is_path(marker)):
        return None
    return disk.real(posixpath.dirname(disk.absolute(marker, record)), record)[0]

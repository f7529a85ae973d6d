"""Keeping a store out of git.

Each of the store's files is named, and there is no `*`, because the user may keep files of their own in the same
folder, now or later. A .gitignore that is there already is only ever added to.
"""

import glob
import os
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from rightful.core.resources import FORMS_FILE, JOURNAL_FILE, RESIDENT_FOLDER
from rightful.journal.files import writable
from rightful.ledger.keys.keyring import KEYS, MOVED_NOTE

DAMAGED = ".damaged-"
"""A folder with a damaged journal is named for its store, then this, then the time when it was set aside."""
_IGNORE_FILE = ".gitignore"
_HEADING = "# Rightful's store"
_PATTERNS = (
    f"/{JOURNAL_FILE}",
    f"/{JOURNAL_FILE}-*",
    f"/.{JOURNAL_FILE}.*",
    f"/{FORMS_FILE}",
    f"/{RESIDENT_FOLDER}/",
    "/open-items.notes.*",
    "/search.sqlite",
    "/search.sqlite-*",
    "/index/oxigraph/",
    "/index/partial/",
    "/index/cursor.json",
    "/index/.*.part",
    "/index/rebuilt",
    "/index.lock",
    "/index.turn",
    "/.copying/",
    "/.copying.lock",
    f"/{KEYS}/.*.pem.part",
    f"/{KEYS}/.*.pem.lock",
    f"/{MOVED_NOTE}",
)


def ignore_store(folder: Path, keys: Iterable[Path] = ()) -> None:
    """Have git ignore a store's files, and these keys in it. It writes only if a line is missing, and never raises."""
    patterns = [*_PATTERNS, *(f"/{KEYS}/{key.name}" for key in keys)]
    with suppress(OSError):
        if not _lacking(folder, patterns):
            return
        # These come first, so that a crash in between does not leave them out for good.
        real = folder.resolve()
        for aside in real.parent.glob(f"{glob.escape(real.name)}{DAMAGED}[0-9]*T[0-9]*"):
            with suppress(OSError):
                _add(aside, _PATTERNS)
        _add(folder, patterns)


def holds_only_a_store(folder: Path) -> bool:
    """Say whether all that is in a folder has a name that a store uses."""
    return all(_is_a_stores_name(path.name) for path in folder.iterdir())


def _is_a_stores_name(name: str) -> bool:
    top_level_patterns = (pattern.split("/")[1] for pattern in _PATTERNS)
    return name == _IGNORE_FILE or any(fnmatchcase(name, pattern) for pattern in top_level_patterns)


def _read(folder: Path) -> bytes:
    try:
        return (folder / _IGNORE_FILE).read_bytes()
    except FileNotFoundError:
        return b""


def _lacking(folder: Path, patterns: Iterable[str]) -> list[str]:
    """List the patterns that a folder's .gitignore lacks. One that the user has negated is not added again."""
    lines = {line.removeprefix(b"!") for line in _read(folder).splitlines()}
    return [pattern for pattern in patterns if pattern.encode() not in lines]


def _add(folder: Path, patterns: Iterable[str]) -> None:
    """Append to a folder's .gitignore the patterns that it lacks."""
    path = folder / _IGNORE_FILE
    lines = _lacking(folder, patterns)
    # Git does not read a .gitignore that is a link, and the file behind it may be shared with other projects.
    if not lines or path.is_symlink() or not writable(folder / JOURNAL_FILE):
        return
    text = _read(folder)
    # In a project's folder, the user will want to add to the file and commit it.
    if not text and holds_only_a_store(folder) and not folder.samefile("."):
        lines.append(f"/{_IGNORE_FILE}")
    ending = "\r\n" if b"\r\n" in text else "\n"
    block = ending.join([_HEADING, *lines, ""])
    if text:
        block = ending + block
    # The folder's owner must be able to read what another user, such as root, writes there.
    mine = os.name != "posix" or folder.stat().st_uid == os.geteuid()
    path.touch(mode=0o600 if mine else 0o644)
    # One appending write, so that processes that race can only repeat lines.
    with path.open("ab") as stream:
        stream.write(block.encode())

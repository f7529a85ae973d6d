"""Hashing the files of a check, when it is recorded and again later. No file outside the root folder is read."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.ledger.session import Session
from rightful.memory import records
from rightful.memory.branches import Branch
from rightful.memory.checks import digests_by_path
from rightful.memory.results import FileRecheck, FileState
from rightful.memory.service.beliefs import record_with_id
from rightful.memory.validity import ending_on


@contextmanager
def using_file(file: File) -> Iterator[None]:
    """Turn a failure to read or write a user's file into an error that names it."""
    try:
        yield
    except OSError as error:
        raise BadInput("bad-file", f"{file} cannot be used: {error.strerror or error}.") from None


def digest_lines(files: Iterable[File], root: File) -> list[str]:
    """Hash some files, and return their lines as `sha256sum` writes them, by path. One file may be given alone."""
    if isinstance(files, str | os.PathLike):
        files = [files]
    folder = Path(root).resolve()
    digests = {}
    for file in files:
        with using_file(file):
            path = Path(os.path.relpath(folder / file, folder)).as_posix()
            digests[path] = _digest_file(folder, path)
    return [f"{digests[path]}  {path}" for path in sorted(digests)]


def recheck(session: Session, branch_name: str, *, id: str, root: File) -> FileRecheck:
    """Compare the files of a check with what it recorded."""
    check = record_with_id(session, branch_name, id)
    if not (isinstance(check, records.Observation) and check.file_digest):
        raise BadInput("not-a-check", f"{id!r} names no files. Record a check with `rightful memory check`.")
    folder = Path(root).resolve()
    states = {}
    for path, digest in digests_by_path(check.file_digest).items():
        states[path] = _state_of_file(folder, path, recorded_digest=digest)
    ending = ending_on(Branch(session.view(), branch_name), check.iri)
    return FileRecheck(id=id, files=states, withdrawn=ending.reason if ending else None)


def _state_of_file(folder: Path, path: str, *, recorded_digest: str) -> FileState:
    try:
        digest = _digest_file(folder, path)
    except FileNotFoundError:
        return "missing"
    except OSError:
        return "unreadable"
    return "unchanged" if digest == recorded_digest else "changed"


def _digest_file(folder: Path, path: str) -> str:
    # A link may lead outside the folder, and a pipe or a device may never end.
    target = Path(os.path.realpath(folder / path, strict=True))
    if not (target.is_relative_to(folder) and target.is_file()):
        raise OSError(f"it is not a regular file inside {folder}")
    with target.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

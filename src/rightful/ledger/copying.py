"""Copying a store, which also backs it up and restores it. Until a copy is whole, there is no store where it goes."""

import dataclasses
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rightful.core.errors import BadInput, StorageFailure
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.resources import JOURNAL_FILE
from rightful.journal.files import create_once
from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.journal.opening import open_journal
from rightful.journal.sqlite import SqliteJournal
from rightful.ledger.gitignore import DAMAGED, ignore_store
from rightful.ledger.integrity import verification
from rightful.ledger.integrity.audit import Audit
from rightful.ledger.keys.keyring import KEYS, Keyring
from rightful.ledger.keys.migration import keys_in_store
from rightful.ledger.session import Session, system_clock

STAGING = ".copying"
"""The folder, inside the target, in which a copy is made."""
_LOG_FILE = f"{JOURNAL_FILE}-wal"
_JOURNAL_FILES = (JOURNAL_FILE, _LOG_FILE, f"{JOURNAL_FILE}-shm")


def copy(session: Session, target: File, progress: Progress | None = None, *, replace: bool = False) -> Audit:
    """Write a copy of the store, as it is now, to a new folder or database. Others may write meanwhile.

    Each entry is verified on its way, and the copy once it is complete. The copy holds no private keys: it finds this
    user's where the store does.

    `Ledger.copy` describes the arguments.
    """
    source = session.journal()
    destination = Location.of(target)
    try:
        if destination.url:
            with closing(open_journal(destination, copying=True)) as journal:
                audit = _fill(journal, source=source, destination=destination, progress=progress)
        else:
            audit = _copy_to_folder(source, destination=destination, progress=progress, replace=replace)
    except OSError as error:
        raise StorageFailure("unwritable", f"Cannot copy to {destination.name}: {error}") from error
    return _with_notes(audit, _notes_on_keys(session))


def _with_notes(audit: Audit, notes: Iterable[str]) -> Audit:
    return dataclasses.replace(audit, unproved=[*audit.unproved, *notes])


def _notes_on_keys(session: Session) -> Iterator[str]:
    """Say where the keys are that a backup of this store needs beside it."""
    journal = session.journal()
    folder = Keyring(session.folder, journal.identity).folder
    if folder and os.access(folder, os.F_OK):
        yield f"The copy holds no private keys. Yours are in {folder}: back that folder up too."
    if keys_in_store(session.folder, journal):
        yield f"The private keys that are still in {session.folder / KEYS} were not copied."


def _fill(journal: Journal, *, source: Journal, destination: Location, progress: Progress | None) -> Audit:
    """Write all of the source to an empty journal in one transaction, and then verify what was written."""
    with source.reading(), journal.writing():
        journal.adopt(source.identity, source.last_position())
        source_audit = verification.rebuild(source, target=journal, progress=progress)
        _require_sound(source_audit, f"{source.location.name}, so nothing was copied")
    audit = verification.verify(journal, progress)
    _require_sound(audit, f"the copy in {destination.name}")
    return audit


def _require_sound(audit: Audit, where: str) -> None:
    if not audit.ok:
        raise StorageFailure("damaged-store", f"Something is wrong in {where}. {audit.findings[0]}")


def _copy_to_folder(source: Journal, *, destination: Location, progress: Progress | None, replace: bool) -> Audit:
    """Make the copy in a staging folder, and move it into place once it has verified."""
    folder = destination.folder
    is_taken = bool(_journal_files(folder))
    if is_taken:
        _require_replaceable(destination, replace)

    with _staging(folder) as staging:
        ignore_store(folder, keys_in_store(folder, source))
        with closing(SqliteJournal(staging, create=True)) as journal:
            audit = _fill(journal, source=source, destination=destination, progress=progress)
        if (staging / _LOG_FILE).exists():  # Closing folds the log in, and fails in silence.
            raise StorageFailure("unwritable", f"Cannot finish the copy in {destination.name}. The disk may be full.")
        if is_taken:
            aside = _set_aside(folder)
            audit = _with_notes(audit, [f"The damaged journal is kept in {aside}, where no erasure reaches it."])
        staged = staging / JOURNAL_FILE
        create_once(folder / JOURNAL_FILE, fill=staged.replace)
        if staged.exists():
            raise BadInput("not-empty", f"A store was made in {destination.name} meanwhile. Name a new one.")
    return audit


def _require_replaceable(destination: Location, replace: bool) -> None:
    """Refuse to set aside the journal that is in the way, unless that was asked for and it is empty or damaged."""
    if not replace:
        advice = "Name a new one, or if it is damaged, add --replace."
        raise BadInput("not-empty", f"The store in {destination.name} exists already. {advice}")
    if _has_sound_entries(destination):
        message = f"The store in {destination.name} verifies, so it is not replaced. Move it away first."
        raise BadInput("not-empty", message)


def _has_sound_entries(location: Location) -> bool:
    try:
        with closing(open_journal(location)) as journal:
            return bool(journal.last_position()) and verification.verify(journal).ok
    except BadInput:
        return False
    except StorageFailure as error:
        # This release cannot tell whether such a store is sound.
        if error.code == "newer-format":
            raise
        return False


def _journal_files(folder: Path) -> list[Path]:
    return [folder / name for name in _JOURNAL_FILES if (folder / name).exists()]


def _set_aside(folder: Path) -> Path:
    """Move a damaged journal to a new folder beside its own, and return that folder."""
    real_folder = folder.resolve()
    # The time only keeps the name unique, which a session's clock may not.
    aside = real_folder.with_name(f"{real_folder.name}{DAMAGED}{system_clock():%Y%m%dT%H%M%S.%f}")
    aside.mkdir(mode=0o700)
    ignore_store(aside)
    # The journal goes first. After a crash its log alone is a damaged store still, not a sound one that lacks entries.
    for path in _journal_files(folder):
        shutil.move(path, aside)
    return aside


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """Hold a place for a new folder on the same disk. It first clears what a copy that was killed has left there."""
    from filelock import FileLock

    staging = folder / STAGING
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder / f"{STAGING}.lock", mode=0o600):
        shutil.rmtree(staging, ignore_errors=True)
        try:
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)

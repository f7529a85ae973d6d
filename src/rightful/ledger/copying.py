"""Copying a store, which also backs it up and restores it. Until a copy is whole, there is no store where it goes."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace as changed
from datetime import UTC, datetime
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
from rightful.ledger.session import Session

STAGING = ".copying"


def copy(session: Session, target: File, progress: Progress | None = None, *, replace: bool = False) -> Audit:
    """Copy the store as it is now to a new folder or database. Others may write meanwhile.

    Each entry is verified on its way, and the copy once it is complete. With `replace`, the folder may hold a
    damaged store, whose journal is kept in a new folder beside it. A sound store is never replaced.

    The copy holds no private keys. It finds this user's where the store does, and `unproved` names that folder.
    """
    session.journal()
    place = Location.of(target)
    try:
        if place.url:
            with closing(open_journal(place, copying=True)) as copy:
                checked = _fill(session, copy, place, progress)
        else:
            checked = _to_folder(session, place, progress, replace)
    except OSError as error:
        raise StorageFailure("unwritable", f"Cannot copy to {place.name}: {error}") from error
    return changed(checked, unproved=[*checked.unproved, *_notes_on_keys(session)])


def _notes_on_keys(session: Session) -> Iterator[str]:
    """Say where the keys are that a backup of this store needs beside it."""
    journal = session.journal()
    folder = Keyring(session.folder, journal.identity).folder
    if folder and os.access(folder, os.F_OK):
        yield f"The copy holds no private keys. Yours are in {folder}: back that folder up too."
    if keys_in_store(session.folder, journal):
        yield f"The private keys that are still in {session.folder / KEYS} were not copied."


def _fill(session: Session, copy: Journal, place: Location, progress: Progress | None) -> Audit:
    source = session.journal()
    with source.reading(), copy.writing():
        copy.adopt(source.identity, source.last_position())
        _require(verification.rebuild(source, copy, progress), f"{session.location.name}, so nothing was copied")
    return _require(verification.verify(copy, progress), f"the copy in {place.name}")


def _to_folder(session: Session, place: Location, progress: Progress | None, replace: bool) -> Audit:
    damaged = _is_damaged(place, replace)
    with _staging(place.folder) as staging:
        ignore_store(place.folder, keys_in_store(place.folder, session.journal()))
        with closing(SqliteJournal(staging, create=True)) as copy:
            checked = _fill(session, copy, place, progress)
        if (staging / f"{JOURNAL_FILE}-wal").exists():  # Closing folds the log in, and fails in silence.
            raise StorageFailure("unwritable", f"Cannot finish the copy in {place.name}. The disk may be full.")
        if damaged:
            kept = f"The damaged journal is kept in {_set_aside(place.folder)}, where no erasure reaches it."
            checked = changed(checked, unproved=[*checked.unproved, kept])
        create_once(place.folder / JOURNAL_FILE, (staging / JOURNAL_FILE).replace)
        if (staging / JOURNAL_FILE).exists():
            raise BadInput("not-empty", f"A store was made in {place.name} meanwhile. Name a new one.")
    return checked


def _is_damaged(place: Location, replace: bool) -> bool:
    """Whether a journal is in the way that may be set aside. Any other that is in the way is refused."""
    if not any(_journal_files(place.folder)):
        return False
    if not replace:
        advice = "Name a new one, or if it is damaged, add --replace."
        raise BadInput("not-empty", f"The store in {place.name} exists already. {advice}")
    try:
        with closing(open_journal(place)) as journal:
            sound = journal.last_position() and verification.verify(journal).ok
    except BadInput:
        return True
    except StorageFailure as error:
        if error.code == "newer-format":
            raise
        return True
    if sound:
        raise BadInput("not-empty", f"The store in {place.name} verifies, so it is not replaced. Move it away first.")
    return True


def _journal_files(folder: Path) -> list[Path]:
    return [path for suffix in ("", "-wal", "-shm") if (path := folder / f"{JOURNAL_FILE}{suffix}").exists()]


def _set_aside(folder: Path) -> Path:
    """The journal goes first. Its log alone is then a damaged store still, and not a sound one that lacks entries."""
    aside = folder.resolve().with_name(f"{folder.resolve().name}{DAMAGED}{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
    aside.mkdir(mode=0o700)
    ignore_store(aside)
    for path in _journal_files(folder):
        shutil.move(path, aside)
    return aside


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """An empty folder on the same disk. What a copy that was killed has left there is cleared by the next."""
    from filelock import FileLock

    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder / f"{STAGING}.lock", mode=0o600):
        shutil.rmtree(folder / STAGING, ignore_errors=True)
        try:
            yield folder / STAGING
        finally:
            shutil.rmtree(folder / STAGING, ignore_errors=True)


def _require(checked: Audit, where: str) -> Audit:
    if not checked.ok:
        raise StorageFailure("damaged-store", f"Something is wrong in {where}. {checked.findings[0]}")
    return checked

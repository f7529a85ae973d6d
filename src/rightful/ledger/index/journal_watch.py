"""The worker's connection to the journal. It is kept between queries only while nothing at all has changed."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rightful.core.errors import StorageFailure
from rightful.core.resources import JOURNAL_FILE
from rightful.journal.entries import Cut
from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.journal.opening import open_journal


class _FileStamp(NamedTuple):
    inode: int
    size: int
    modified_ns: int


class JournalWatch:
    """Opens a journal, and tells whether it has changed since.

    A commit or an erasure moves the journal's cut. A backup that was put in its place shows only in its files.
    """

    def __init__(self, location: Location) -> None:
        self._location = location
        self._files: list[Path] = []
        if not location.url:
            self._files = [location.folder / JOURNAL_FILE, location.folder / f"{JOURNAL_FILE}-wal"]
        self._journal: Journal | None = None
        self._stamps_when_opened: list[_FileStamp] = []
        self._cut_when_opened: Cut | None = None

    def open(self) -> Journal:
        """Return a new connection. The old one might be to a file that has since been replaced."""
        self.close()
        stamps = self._stamps()
        self._journal = open_journal(self._location)
        self._cut_when_opened = self._journal.cut()
        self._stamps_when_opened = stamps
        return self._journal

    def unchanged(self) -> bool:
        """Tell whether the journal is open, and is just as it was when it was opened."""
        if self._journal is None or self._stamps() != self._stamps_when_opened:
            return False
        try:
            return self._journal.cut() == self._cut_when_opened
        except StorageFailure:
            return False

    def close(self) -> None:
        """Close the connection, if there is one."""
        journal = self._journal
        self._journal = None
        if journal:
            journal.close()

    def _stamps(self) -> list[_FileStamp]:
        stamps = []
        for path in self._files:
            with suppress(OSError):
                status = path.stat()
                stamps.append(_FileStamp(inode=status.st_ino, size=status.st_size, modified_ns=status.st_mtime_ns))
        return stamps

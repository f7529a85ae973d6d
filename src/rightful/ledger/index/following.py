"""The worker's connection to the journal. It is kept between queries only while nothing at all has changed."""

from contextlib import suppress

from rightful.core.errors import StorageFailure
from rightful.core.resources import JOURNAL_FILE
from rightful.journal.entries import Cut
from rightful.journal.journal import Journal
from rightful.journal.location import Location
from rightful.journal.opening import open_journal


class Followed:
    """A commit or an erasure moves the cut. A backup put in the journal's place shows only in its files."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._files = [] if location.url else [location.folder / f"{JOURNAL_FILE}{end}" for end in ("", "-wal")]
        self._journal: Journal | None = None
        self._seen: tuple[object, Cut] | None = None

    def open(self) -> Journal:
        """A new connection, which cannot be to a file that has since been replaced."""
        self.close()
        stamps = self._stamps()
        self._journal = open_journal(self._location)
        self._seen = stamps, self._journal.cut()
        return self._journal

    def unchanged(self) -> bool:
        """Whether the journal is just as it was when opened."""
        with suppress(StorageFailure):
            return self._journal is not None and self._seen == (self._stamps(), self._journal.cut())
        return False

    def close(self) -> None:
        journal, self._journal = self._journal, None
        if journal:
            journal.close()

    def _stamps(self) -> list[tuple[int, int, int]]:
        found = []
        for path in self._files:
            with suppress(OSError):
                file = path.stat()
                found.append((file.st_ino, file.st_size, file.st_mtime_ns))
        return found

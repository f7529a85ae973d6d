"""The job that ingests a growing file.

It keeps no offset. After a restart it reads the file from its start, and the store skips the rows that it has.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from rightful.algebra import service as algebra
from rightful.algebra.ingestion.summary import Fate
from rightful.algebra.purposes.model import Purpose
from rightful.connectors.chunks import unreadable_file
from rightful.connectors.growing_files import GrowingFile
from rightful.core.errors import BadInput
from rightful.ledger.session import Session
from rightful.runtime.repeating import LOG, POLL_SECONDS, ErrorLog

_SECONDS_BETWEEN_TRIES = 1.0


class _Stopping(Exception):
    """Breaks an ingestion off. The end of the input would make a row of whatever is half written."""


class FollowJob:
    """Takes one file's rows through a purpose, as they are written.

    Attributes:
        heard_until: The time up to which all that was written is in the store. It is None until the first end is met.
        refusal: Why the file could not be read at the start, if it could not.
    """

    def __init__(
        self,
        session: Session,
        purpose: Purpose,
        path: Path,
        *,
        entity: str | None,
        rows_at: str | None,
        on_pause: Callable[[], None],
        stopping: threading.Event,
    ) -> None:
        self.heard_until: datetime | None = None
        self.refusal: BadInput | None = None
        self.path = path
        self._session = session
        self._purpose = purpose
        self._entity = entity
        self._rows_at = rows_at
        self._on_pause = on_pause
        self._stopping = stopping
        self._file: GrowingFile | None = None
        self._header = b""
        self._read_at = session.now()
        self._has_new_rows = False
        self._errors = ErrorLog()
        self._settled = threading.Event()

    def wait_for_first_end(self, seconds: float) -> bool:
        """Wait until the file has been read to its end, or found missing or unreadable. Say whether it has."""
        return self._settled.wait(seconds)

    def step(self) -> float:
        """Ingest the file until it is replaced or truncated, and return the seconds after which to open it again."""
        self._read_at = self._session.now()
        try:
            with suppress(_Stopping):
                self._ingest()
        except FileNotFoundError:
            if self.heard_until is None:
                LOG.warning("There is no file %s yet. It is read once it is there.", self.path)
            self._note_end()
            return POLL_SECONDS
        except BadInput as error:
            if self.heard_until is None:
                self.refusal = error
                self._settled.set()
            else:
                self._errors.report(f"{self.path} cannot be followed, and will be tried again.", error)
                # No row can come from it, so its sensors are silent.
                self._note_end()
            return _SECONDS_BETWEEN_TRIES
        return 0

    def _ingest(self) -> None:
        with self._open() as file:
            try:
                algebra.run(
                    self._session,
                    self._purpose,
                    file,
                    entity=self._entity,
                    rows_at=self._rows_at,
                    on_row=self._note_row,
                )
            except BadInput:
                # A file that is replaced while it is empty is no mistake.
                if file.has_begun or not file.has_ended:
                    raise
            self._header = file.header
        LOG.info("%s was replaced or truncated, and is read from its start.", self.path)

    def _open(self) -> GrowingFile:
        if self.path.exists() and not self.path.is_file():
            raise unreadable_file(str(self.path), "cannot be followed, since it is not a regular file.")
        try:
            return GrowingFile(self.path, before_read=self._before_read, header=self._header)
        except PermissionError as error:
            raise unreadable_file(str(self.path), f"cannot be read: {error.strerror}.") from None

    def _before_read(self, has_paused: bool) -> None:
        if has_paused:
            # The ingestion commits at a pause, before it asks for more.
            self._note_end()
            self._stopping.wait(POLL_SECONDS)
        if self._stopping.is_set():
            raise _Stopping
        self._read_at = self._session.now()

    def _note_end(self) -> None:
        self.heard_until = self._read_at
        self._settled.set()
        if self._has_new_rows:
            self._has_new_rows = False
            self._on_pause()

    def _note_row(self, fate: Fate) -> None:
        if fate.conclusion is None:
            return
        self._has_new_rows = True
        if fate.problem:
            LOG.warning("%s, %s", fate.file, fate.problem)

"""The lock on an embedded index, which only one process may have open.

It is two files. Whoever waits for the first holds the second, the turn. That tells the holder to let go, and keeps the
holder from taking the lock straight back.
"""

from pathlib import Path

from filelock import FileLock, Timeout

from rightful.core.subprocess_runner import Deadline
from rightful.ledger.index.embedded import FOLDER
from rightful.ledger.index.messages import busy

POLL_SECONDS = 0.02
"""How often a waiter tries the lock, and how often its holder should look for a waiter."""


class IndexLock:
    """One worker's hold on the index in a folder."""

    def __init__(self, folder: Path) -> None:
        self._lock = FileLock(folder / f"{FOLDER}.lock", mode=0o600)
        self._turn = FileLock(folder / f"{FOLDER}.turn", mode=0o600)

    @property
    def held(self) -> bool:
        """Whether this worker has the lock."""
        return self._lock.is_locked

    def acquire(self, deadline: Deadline) -> None:
        """Wait for the lock. Raise `StorageFailure` if the deadline passes first."""
        try:
            with self._turn.acquire(deadline.remaining(), POLL_SECONDS):
                self._lock.acquire(deadline.remaining(), POLL_SECONDS)
        except Timeout:
            raise busy() from None

    def release(self) -> None:
        """Let go of the lock. The index must have been closed."""
        self._lock.release()

    def is_awaited(self) -> bool:
        """Tell whether another worker waits for the lock. When that cannot be told, assume so."""
        try:
            with self._turn.acquire(blocking=False):
                return False
        except (Timeout, OSError):
            return True

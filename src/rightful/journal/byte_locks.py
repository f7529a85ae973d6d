"""Locks on ranges of a file's bytes that only their owner can release.

An ordinary POSIX lock belongs to the process, which loses it when any of its code closes any descriptor of the file.
These are open file description locks: they belong to one descriptor. They conflict with ordinary locks, even those of
the same process. Linux and macOS have them. Windows ties every lock to its handle already, so there they do nothing.
"""

import os
import struct
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Span(NamedTuple):
    """A range of bytes. It may lie beyond the end of the file."""

    start: int
    length: int = 1


class Conflict(NamedTuple):
    """Somebody else's lock. The system gives a `pid` only for an ordinary POSIX lock, and otherwise -1."""

    span: Span
    pid: int


if sys.platform == "win32":

    class ByteLocks:
        """Locks that are always granted."""

        def __init__(self, path: Path, *, writable: bool) -> None: ...

        def try_lock(self, span: Span, *, exclusive: bool = False) -> bool:
            return True

        def unlock(self, span: Span) -> None: ...

        def conflict(self, span: Span, *, exclusive: bool = False) -> Conflict | None:
            return None

        def close(self) -> None: ...

else:
    import fcntl

    # The two systems order the members of `struct flock` differently.
    if sys.platform == "darwin":
        _MEMBERS = ("start", "length", "pid", "type", "whence")
        _FLOCK = struct.Struct("qqihh")
        # From <sys/fcntl.h>. Python has these names only if it was built with a recent SDK.
        _SET = 90
        _GET = 92
    else:
        _MEMBERS = ("type", "whence", "start", "length", "pid")
        _FLOCK = struct.Struct("hhqqi0q")
        _SET = fcntl.F_OFD_SETLK
        _GET = fcntl.F_OFD_GETLK

    @cache
    def _request(kind: int, span: Span) -> bytes:
        values = {"type": kind, "whence": os.SEEK_SET, "start": span.start, "length": span.length, "pid": 0}
        return _FLOCK.pack(*(values[name] for name in _MEMBERS))

    def _lock_request(span: Span, *, exclusive: bool) -> bytes:
        return _request(fcntl.F_WRLCK if exclusive else fcntl.F_RDLCK, span)

    class ByteLocks:
        """One descriptor of a file, and its locks. An exclusive lock needs a `writable` one."""

        def __init__(self, path: Path, *, writable: bool) -> None:
            self._file = path.open("r+b" if writable else "rb", buffering=0)

        def try_lock(self, span: Span, *, exclusive: bool = False) -> bool:
            """Take a lock if nobody else's is in the way, and say whether it was taken."""
            try:
                fcntl.fcntl(self._file, _SET, _lock_request(span, exclusive=exclusive))
            except (BlockingIOError, PermissionError):  # POSIX allows either for a conflict.
                return False
            return True

        def unlock(self, span: Span) -> None:
            """Release whatever is held within a range. A length of 0 reaches to the end."""
            if not self._file.closed:
                fcntl.fcntl(self._file, _SET, _request(fcntl.F_UNLCK, span))

        def conflict(self, span: Span, *, exclusive: bool = False) -> Conflict | None:
            """Return a lock that would be in the way of taking this one."""
            answer = fcntl.fcntl(self._file, _GET, _lock_request(span, exclusive=exclusive))
            found = dict(zip(_MEMBERS, _FLOCK.unpack(answer), strict=True))
            if found["type"] == fcntl.F_UNLCK:
                return None
            return Conflict(Span(found["start"], found["length"]), found["pid"])

        def close(self) -> None:
            """Close the descriptor. Its locks last until every process that shares it has closed it too."""
            self._file.close()

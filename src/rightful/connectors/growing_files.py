"""Reads a file that another program is still writing, as `tail -F` does, but from its first line.

One stream reads one file. It ends when another file has taken the name, or the content is no longer what was read.
"""

import io
import os
import re
from collections.abc import Callable
from pathlib import Path

from rightful.connectors.chunks import CHUNK_BYTES, unreadable_file
from rightful.connectors.json_rows import is_document
from rightful.connectors.lines import MAX_LINE_BYTES

_REMEMBERED_BYTES = 256
_PACKED = re.compile(rb"\x1f\x8b|PK\x03\x04|\xd0\xcf\x11\xe0|PAR1\x15")
_SEPARATOR = re.compile(rb'[\s",;|]+')
_LINE_END = re.compile(rb"[\r\n]")


class GrowingFile(io.BufferedIOBase):
    """The whole lines of a file. At its present end, `read1` gives None, which `chunks.py` takes for a pause.

    Args:
        path: The file.
        before_read: Is called before each read, and told whether the last one was a pause. It may wait, or raise.
        header: The first line of the file that had this name before. A table that has no header is given that one.

    Attributes:
        header: What to give the stream of the next file.
        has_begun: Whether any line has been read.
        has_ended: Whether the file has been replaced or truncated.

    Raises:
        OSError: The file cannot be opened.
    """

    def __init__(self, path: Path, *, before_read: Callable[[bool], None], header: bytes = b"") -> None:
        self.name = os.fsencode(path.name).decode(errors="backslashreplace")
        self.header = header
        self._path = path
        self._before_read = before_read
        self._position = 0
        self._last_read = b""
        self._unfinished = b""
        self.has_begun = False
        self._has_paused = False
        self.has_ended = False
        self._file = path.open("rb", buffering=0)

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()

    def read1(self, size: int = -1, /) -> bytes | None:  # type: ignore[override]
        """Give the next lines, None if there are none yet, or no bytes if there will never be any."""
        while not self.has_ended:
            self._before_read(self._has_paused)
            self._has_paused = False
            # This is asked first, so that the read takes all that was written before the change.
            was_replaced = self._was_replaced()
            data = self._read_on()
            if data is None:
                self.has_ended = True
            elif data:
                if lines := self._whole_lines(data):
                    return self._with_header(lines)
            elif was_replaced:
                self.has_ended = True
                return self._with_header(self._unfinished)
            else:
                self._has_paused = True
                return None
        return b""

    def _was_replaced(self) -> bool:
        """Say whether the name now belongs to another file. While that is empty, the writer may still have this one."""
        try:
            named = self._path.stat()
        except FileNotFoundError:
            return False
        return named.st_size > 0 and not os.path.samestat(named, os.fstat(self._file.fileno()))

    def _read_on(self) -> bytes | None:
        """Read what follows the last read. Return None if the file was truncated, even if it has grown again."""
        known = len(self._last_read)
        self._file.seek(self._position - known)
        data = self._file.read(known + CHUNK_BYTES)
        if not data.startswith(self._last_read):
            return None
        self._position += len(data) - known
        self._last_read = data[-_REMEMBERED_BYTES:]
        return data[known:]

    def _whole_lines(self, data: bytes) -> bytes:
        data = self._unfinished + data
        if not self.has_begun:
            # A writer that goes on at its old offset after a truncation leaves zeros before it.
            data = data.lstrip(b"\0")
            if _PACKED.match(data) or is_document(data):
                raise unreadable_file(self.name, "cannot be followed, since it is neither CSV nor JSON Lines.")
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if len(data) - end > MAX_LINE_BYTES:
            end = len(data)
        self._unfinished = data[end:]
        return data[:end]

    def _with_header(self, lines: bytes) -> bytes:
        """Put the earlier file's header before the first lines, if they have none."""
        if self.has_begun or not lines.strip():
            return lines
        self.has_begun = True
        first = _LINE_END.split(lines.lstrip(), maxsplit=1)[0]
        if self.header and not first.startswith(b"{") and not _words(first) & _words(self.header):
            return self.header + b"\n" + lines
        self.header = b"" if first.startswith(b"{") else first
        return lines


def _words(line: bytes) -> set[bytes]:
    return set(_SEPARATOR.split(line)) - {b""}

"""Reads a file or a pipe as chunks of bytes, in bounded memory.

Every stream here, and in the readers built on it, yields None just before it would block. That lets whoever is at the
end commit what it has before the wait.
"""

import codecs
import io
import os
import select
import stat
import zlib
from collections.abc import Callable, Generator, Iterator
from itertools import chain
from typing import IO, TypeAlias, cast

from rightful.core.errors import BadInput
from rightful.graph.files import EXPANSION_FLOOR, MAX_EXPANSION

CHUNK_BYTES = 1 << 16

_GZIP_SIGNATURE = b"\x1f\x8b"
_GZIP_WBITS = 16 + zlib.MAX_WBITS  # Adding 16 makes zlib expect gzip's header and trailer.

Chunks: TypeAlias = Iterator[bytes | None]


class Input:
    """An open binary stream, and how far it has been read.

    Attributes:
        name: What to call the stream in rows and in errors.
        position: How many bytes have been read, before any unpacking.
        size: The file's size in bytes, or None if the stream is not a regular file.
    """

    def __init__(self, name: str, stream: io.BufferedIOBase) -> None:
        self.name = name
        self.position = 0
        self.size: int | None = None
        self._stream = stream
        self._may_block = False
        self._is_packed = False
        try:
            status = os.fstat(stream.fileno())
        except io.UnsupportedOperation:
            return  # The stream is in memory.
        if stat.S_ISREG(status.st_mode):
            self.size = status.st_size
        else:
            self._may_block = True

    def chunks(self) -> Chunks:
        """Yield the content, unpacked if it is gzip."""
        chunks = self._read()
        head = yield from read_head(chunks, lambda head: len(head) >= len(_GZIP_SIGNATURE))
        chunks = chain([head], chunks)
        if head.startswith(_GZIP_SIGNATURE):
            self._is_packed = True
            chunks = self._unpack(chunks)
        yield from chunks

    def as_file(self) -> IO[bytes] | None:
        """Return the stream, if it is the content and nothing else, and can be read in any order."""
        if self._is_packed or not self._stream.seekable() or self._stream.tell() != self.position:
            return None
        return cast(IO[bytes], self._stream)

    def _read(self) -> Chunks:
        while True:
            if self._may_block and not self._is_ready():
                yield None
            try:
                chunk: bytes | None = self._stream.read1(CHUNK_BYTES)
            except OSError as error:
                raise unreadable_file(self.name, f"cannot be read: {error.strerror}.") from None
            if chunk is None:  # A growing file has nothing more for now.
                yield None
                continue
            if not chunk:
                return
            self.position += len(chunk)
            yield chunk

    def _is_ready(self) -> bool:
        """Tell whether a read would return at once."""
        try:
            readable, _, _ = select.select([self._stream], [], [], 0)
        except (OSError, ValueError):
            # Windows cannot poll a pipe. A needless pause costs only a commit.
            return False
        return bool(readable)

    def _unpack(self, chunks: Chunks) -> Chunks:
        """Unpack gzip, which may be several members with zeros between them."""
        # `gzip.GzipFile` would block inside a read, with no chance to announce it.
        member = zlib.decompressobj(_GZIP_WBITS)
        unpacked_size = 0
        for packed in chunks:
            if packed is None:
                yield None
                continue
            while True:
                if member.eof:
                    packed = packed.lstrip(b"\0")
                    if not packed:
                        break
                    member = zlib.decompressobj(_GZIP_WBITS)
                try:
                    unpacked = member.decompress(packed, CHUNK_BYTES)
                except zlib.error:
                    raise unreadable_file(self.name, "is a damaged gzip file. Copy or compress it again.") from None
                unpacked_size += len(unpacked)
                self._check_expansion(unpacked_size)
                packed = member.unused_data if member.eof else member.unconsumed_tail
                if not unpacked and not packed:
                    break
                yield unpacked
        if not member.eof:
            raise unreadable_file(self.name, "is a gzip file that was cut short. Copy or compress it again.")

    def _check_expansion(self, unpacked_size: int) -> None:
        """Refuse a small file that unpacks to a huge one."""
        if unpacked_size > max(EXPANSION_FLOOR, MAX_EXPANSION * self.position):
            message = f"{self.name} unpacks to over {MAX_EXPANSION} times its size. Unpack it first."
            raise BadInput("too-large", message, file=self.name)


def narrowed(name: str, chunks: Chunks) -> Chunks:
    """Rewrite UTF-16 as UTF-8, so that a line end or a bracket is one byte. Pass any other content on as it is."""
    head = yield from read_head(chunks, lambda head: len(head) >= len(codecs.BOM_UTF16))
    chunks = chain([head], chunks)
    if not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder("utf_16")()
    try:
        for chunk in chunks:
            if chunk is None:
                yield None
            else:
                yield decoder.decode(chunk).encode()
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        raise unreadable_file(name, "is UTF-16 text that is damaged or cut short. Save it again.") from None


def checked_for_utf8(chunks: Chunks, on_other_encoding: Callable[[], None]) -> Chunks:
    """Pass the chunks on unchanged, and call `on_other_encoding` once if they turn out not to be UTF-8."""
    # It is incremental, because one character can be split between two chunks.
    decoder = codecs.getincrementaldecoder("utf_8")()
    for chunk in chunks:
        try:
            decoder.decode(chunk or b"")
        except UnicodeDecodeError:
            on_other_encoding()
            yield chunk
            yield from chunks
            return
        yield chunk


def read_head(
    chunks: Chunks, is_enough: Callable[[bytes], bool], limit: int = CHUNK_BYTES
) -> Generator[None, None, bytes]:
    """Take chunks until they are enough to decide something, or pass a limit, or the input ends.

    Call it with `yield from`, which passes on each wait and gives the bytes taken.
    """
    head = b""
    for chunk in chunks:
        if chunk is None:
            yield None
            continue
        head += chunk
        if len(head) > limit or is_enough(head):
            break
    return head


def read_whole(chunks: Chunks, limit: int) -> Generator[None, None, bytes | None]:
    """Take every chunk, as `read_head` takes some. Give None if they pass the limit."""
    data = bytearray()
    for chunk in chunks:
        if chunk is None:
            yield None
            continue
        data += chunk
        if len(data) > limit:
            return None
    return bytes(data)


def unreadable_file(name: str, problem: str) -> BadInput:
    """Make the error for a file that cannot be read at all. `problem` continues a sentence that starts with `name`."""
    return BadInput("unreadable-file", f"{name} {problem}", file=name)

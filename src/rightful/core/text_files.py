"""Turns the bytes of a file that somebody typed or saved into text.

Every such file is read alike: as UTF-16 if it starts with that byte-order mark, as UTF-8 if it is valid UTF-8, and
otherwise as Windows-1252. What the text says plays no part, so a name is read the same in a short file and a long one.
"""

import io
import math
from pathlib import Path

from rightful.core.errors import BadInput

MAX_BYTES = 4 * 2**20

NOT_TEXT = "is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark. Save it as UTF-8."
"""Ends a sentence that starts with what could not be decoded."""

_START = 8
_BYTE_ORDER_MARK = "\ufeff"


def decode(data: bytes) -> str | None:
    """Return the text of some bytes, with no byte-order mark, or None if they are in none of the three encodings."""
    try:
        return data.decode().removeprefix(_BYTE_ORDER_MARK)
    except UnicodeDecodeError:
        return _decode_other(data)


def _decode_other(data: bytes) -> str | None:
    """Decode bytes that are not UTF-8."""
    from charset_normalizer import from_bytes

    # The last four arguments turn off the library's judgement of how natural a text looks. With it, a short file in
    # Windows-1252 can come out as no text at all.
    best = from_bytes(
        data,
        cp_isolation=["utf_16", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
    ).best()
    if best is None:
        return None
    return str(best)


def text_of_file(data: bytes, name: str) -> str:
    """Return the text of a whole file, with no byte-order mark and with LF for every line end.

    Raises:
        BadInput: It is not text.
    """
    decoded = decode(data)
    # No typed file holds a NUL, but UTF-16 with no byte-order mark is full of them.
    if decoded is None or "\0" in decoded[:_START]:
        raise BadInput("unreadable-file", f"{name} {NOT_TEXT}", file=name)
    return io.StringIO(decoded, newline=None).read()


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    """Read a text file, as `text_of_file` gives it.

    Raises:
        BadInput: It cannot be read, is not text, or has more than `limit` bytes.
    """
    try:
        with path.open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise BadInput("unreadable-file", f"Cannot read {path}: {error.strerror}.", file=str(path)) from None
    if len(data) > limit:
        raise BadInput("too-large", f"{path} is larger than the limit of {limit >> 20} MiB.")
    return text_of_file(data, str(path))


def write_new_file(path: Path, text: str) -> None:
    """Write a text to a file that does not exist yet, in UTF-8.

    Raises:
        BadInput: The file exists, or cannot be written.
    """
    try:
        with path.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except FileExistsError:
        raise BadInput("exists", f"{path} exists already. Remove it first, or name another.") from None
    except OSError as error:
        raise BadInput("unwritable", f"Cannot write {path}: {error.strerror}.") from None

"""Reads the JSON values in a log: one document, JSON Lines or server-sent events, gzipped or not.

Every value that comes out can be stored. A number that is not finite, or half a surrogate pair, becomes text.
"""

import gzip
import json
import math
import re
import zlib
from pathlib import Path
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.strict_json import RepeatedKey, cause, refuse_repeated_keys, without_comments
from rightful.core.text_files import text_of_file

MAX_BYTES = 128 * 2**20
"""The limit on a log's size, after it is unpacked."""

_GZIP_SIGNATURE = b"\x1f\x8b"
# What may lie between two values: white space, and the framing of server-sent events.
_GAP = re.compile(r"(?:\s+|^data:|^(?:event|id|retry)?:.*)*+", re.MULTILINE)
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def _float_or_text(text: str) -> float | str:
    number = float(text)
    return number if math.isfinite(number) else text


_DECODER = json.JSONDecoder(object_pairs_hook=refuse_repeated_keys, parse_constant=str, parse_float=_float_or_text)


def read_values(path: Path) -> list[tuple[int, Any]]:
    """Return each value in a file, after the number of the line on which it starts.

    Raises:
        BadInput: The file cannot be read, is too large, or is not JSON.
    """
    text = _read_text(path)
    if text.lstrip().startswith(("{", "[", "/")):
        # The framing of server-sent events is not JSON, so what looks like a comment there is none.
        text = without_comments(text)
    values = []
    start = _skip_gap(text, 0)
    line = 1 + text.count("\n", 0, start)
    while start < len(text):
        try:
            value, end = _decode_at(text, start)
        except (RecursionError, ValueError) as error:
            raise _decoding_error(error, path=path, line=line) from None
        values.append((line, value))
        next_start = _skip_gap(text, end)
        line += text.count("\n", start, next_start)
        start = next_start
    return values


def decode_if_json(value: Any) -> Any:
    """Return the JSON object or list that a text spells. Return any other value as it is."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if not text.startswith(("{", "[")):
        return value
    try:
        decoded, end = _decode_at(text, 0)
    except (RecursionError, ValueError):
        return value
    return decoded if end == len(text) else value


def _decode_at(text: str, start: int) -> tuple[Any, int]:
    """Return the value that begins at `start`, and where it ends."""
    value, end = _DECODER.raw_decode(text, start)
    if _SURROGATE_ESCAPE.search(text, start, end):
        value = _spell_out_lone_surrogates(value)
    return value, end


def _spell_out_lone_surrogates(value: Any) -> Any:
    """Replace each half of a surrogate pair with the six characters of its escape.

    Output that was cut inside a character leaves such a half, which can be neither stored nor printed. Spelt out, it
    shows, and two ids that differ only in it stay two.
    """
    text = json.dumps(value, ensure_ascii=False)
    escaped = _LONE_SURROGATE.sub(lambda half: rf"\\u{ord(half[0]):04x}", text)
    return _DECODER.decode(escaped)


def _decoding_error(error: RecursionError | ValueError, *, path: Path, line: int) -> BadInput:
    if isinstance(error, json.JSONDecodeError):
        message = f"{path}, line {error.lineno}: this is neither JSON nor JSON Lines: {cause(error)}."
        return BadInput("bad-json", message, file=str(path), line=error.lineno)
    if isinstance(error, RepeatedKey):
        return BadInput("bad-json", f"{path}, line {line}: {error}.", file=str(path), line=line)
    message = f"{path}, line {line}: this is nested too deeply, or holds too long a number."
    return BadInput("too-large", message, file=str(path), line=line)


def _skip_gap(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def _read_text(path: Path) -> str:
    try:
        return text_of_file(_read_bytes(path), str(path))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        message = f"{path} is a gzip file that is damaged or cut short."
    except OSError as error:
        message = f"Cannot read {path}: {error.strerror}."
    raise BadInput("unreadable-file", message, file=str(path))


def _read_bytes(path: Path) -> bytes:
    with path.open("rb") as stream:
        if stream.peek(len(_GZIP_SIGNATURE)).startswith(_GZIP_SIGNATURE):
            data = gzip.GzipFile(fileobj=stream).read(MAX_BYTES + 1)
        else:
            data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        message = f"{path} holds more than the limit of {MAX_BYTES >> 20} MiB. Split it by run."
        raise BadInput("too-large", message, file=str(path))
    return data

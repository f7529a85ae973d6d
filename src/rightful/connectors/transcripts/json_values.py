"""The JSON values in a file: one document, JSON Lines or server-sent events, gzipped or not."""

import gzip
import json
import math
import re
import zlib
from pathlib import Path
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.strict_json import RepeatedKey, cause, unique

MAX_BYTES = 128 * 2**20
"""After decompression."""
_GAP = re.compile(r"(?:\s+|^data:|^(?:event|id|retry)?:.*)*+", re.MULTILINE)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_HALF = re.compile("[\ud800-\udfff]")
_DECODER = json.JSONDecoder(
    object_pairs_hook=unique,
    parse_constant=str,
    parse_float=lambda text: n if math.isfinite(n := float(text)) else text,
)


def read_values(path: Path) -> list[tuple[int, Any]]:
    """Each value with the line on which it starts."""
    text, values = _text(path), []
    line, counted, end = 1, 0, 0
    while (start := _skip(text, end)) < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = _decode(text, start)
        except json.JSONDecodeError as error:
            message = f"{path}, line {error.lineno}: this is neither JSON nor JSON Lines: {cause(error)}."
            raise BadInput("bad-json", message, file=str(path), line=error.lineno) from None
        except RepeatedKey as error:
            raise BadInput("bad-json", f"{path}, line {line}: {error}.", file=str(path), line=line) from None
        except (RecursionError, ValueError):
            message = f"{path}, line {line}: this is nested too deeply, or holds too long a number."
            raise BadInput("too-large", message, file=str(path), line=line) from None
        values.append((line, value))
    return values


def decode_if_json(value: Any) -> Any:
    """What a text holds, if that is a JSON object or list. Anything else stays as it is."""
    if isinstance(value, str) and (text := value.strip()).startswith(("{", "[")):
        try:
            found, end = _decode(text, 0)
        except (RecursionError, ValueError):
            return value
        return found if end == len(text) else value
    return value


def _decode(text: str, start: int) -> tuple[Any, int]:
    value, end = _DECODER.raw_decode(text, start)
    if _SURROGATE.search(text, start, end):
        # Output that was cut inside a character leaves half a surrogate pair, which can be neither stored nor printed.
        # It becomes the six characters of its escape, so that it shows, and two such ids stay two.
        spelt = _HALF.sub(lambda half: rf"\\u{ord(half[0]):04x}", json.dumps(value, ensure_ascii=False))
        value = _DECODER.decode(spelt)
    return value, end


def _skip(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def _text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = (gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream).read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            message = f"{path} holds more than the limit of {MAX_BYTES >> 20} MiB. Split it by run."
            raise BadInput("too-large", message, file=str(path))
        return data.decode("utf-8-sig")
    except (gzip.BadGzipFile, EOFError, zlib.error):
        message = f"{path} is a gzip file that is damaged or cut short."
    except OSError as error:
        message = f"Cannot read {path}: {error.strerror}."
    except UnicodeDecodeError:
        message = f"{path} is not UTF-8 text. Save it as JSON in UTF-8."
    raise BadInput("unreadable-file", message, file=str(path))

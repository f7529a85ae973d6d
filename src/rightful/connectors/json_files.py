"""Reads a file that holds one JSON document, such as a list of tools or an agent's settings.

It may have comments and trailing commas. It may not have what readers take in different ways: a repeated key, or a
number that is not finite.
"""

import gzip
import json
import math
import zlib
from pathlib import Path
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.strict_json import RepeatedKey, cause, depth, refuse_repeated_keys, without_comments
from rightful.core.text_files import read_text, text_of_file

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 200


def read_json(path: Path) -> Any:
    """Read the document in a file, which is unpacked first if its name ends in `.gz`.

    Raises:
        BadInput: The file cannot be read, is too large, or is not such JSON.
    """

    def parse_finite(text: str) -> float:
        number = float(text)
        if not math.isfinite(number):
            raise BadInput("bad-json", f"{path}: {text[:40]} is not a finite JSON number.", file=str(path))
        return number

    try:
        text = without_comments(_read_text(path))
        document = json.loads(
            text, object_pairs_hook=refuse_repeated_keys, parse_float=parse_finite, parse_constant=parse_finite
        )
    except json.JSONDecodeError as error:
        message = f"{path}, line {error.lineno}: this is not JSON: {cause(error)}."
        raise BadInput("bad-json", message, file=str(path), line=error.lineno) from None
    except RepeatedKey as error:
        raise BadInput("bad-json", f"{path}: {error}.", file=str(path)) from None
    except (RecursionError, ValueError):
        raise BadInput("too-large", f"{path} is nested too deeply, or holds too long a number.") from None
    if depth(document) > MAX_DEPTH:
        raise BadInput("too-large", f"{path} is nested too deeply: the limit is {MAX_DEPTH} levels.")
    return document


def _read_text(path: Path) -> str:
    if path.suffix.lower() != ".gz":
        return read_text(path, MAX_BYTES)
    try:
        with gzip.open(path) as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise BadInput("too-large", f"{path} unpacks to more than the limit of {MAX_BYTES >> 20} MiB.")
        return text_of_file(content, str(path))
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or "it is not gzipped, or is damaged"
        raise BadInput("unreadable-file", f"Cannot read {path}: {reason}.", file=str(path)) from None

"""The JSON that the gate takes: arguments and results, copied, and within bounds on their size and depth."""

import json
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.strict_json import refuse_repeated_keys

MAX_BYTES = 4 * 2**20
MAX_DEPTH = 32
# Making these takes longer than most values do.
_ENCODER = json.JSONEncoder(allow_nan=False, ensure_ascii=False)
_DECODER = json.JSONDecoder(object_pairs_hook=refuse_repeated_keys)


def checked_json(value: Any, what: str) -> Any:
    """Copy a value as plain JSON, so that its owner cannot change what was judged. `what` names it in an error."""
    try:
        text = _ENCODER.encode(value)
        size = len(text.encode())
        copy = _DECODER.decode(text)
    except (TypeError, ValueError, RecursionError):
        message = f"The {what} must be JSON values, with distinct keys, finite numbers and whole characters."
        raise BadInput("not-json", message) from None
    # Each level needs a bracket, so most values need no walk.
    may_be_deep = text.count("[") + text.count("{") >= MAX_DEPTH
    if size > MAX_BYTES or (may_be_deep and _is_too_deep(copy)):
        raise BadInput("too-large", f"The {what} may take {MAX_BYTES >> 20} MiB and {MAX_DEPTH} levels at most.")
    return copy


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        below: list[Any] = []
        for member in level:
            if isinstance(member, dict):
                below += member.values()
            elif isinstance(member, list):
                below += member
        level = below
    return bool(level)


def parse_if_json(result: Any) -> Any:
    """Parse a text that is a JSON object or array, and return anything else as it is.

    Raises:
        ValueError: It is JSON with a repeated key, or with a number that is too long.
        RecursionError: It is nested too deeply to be parsed.
    """
    if not isinstance(result, str):
        return result
    text = result.removeprefix("\ufeff").lstrip()
    if not text.startswith(("{", "[")):
        return result
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError:
        return result

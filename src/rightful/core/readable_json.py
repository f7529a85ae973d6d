"""Shows stored JSON with its letters, where the store has escapes. What comes out is JSON of the same value."""

import json
import re

# An escaped backslash is matched too, so that the `u` after it is not taken for the start of an escape.
_ESCAPE = re.compile(r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u[0-9a-f]{4}", re.IGNORECASE)
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
"""The fillers and variation selectors, which count as printable though they draw nothing."""


def show_json(value: object, indent: int | None = None) -> str:
    """Write a value, such as a call's arguments, as JSON for a person. Only what cannot be seen is escaped."""
    return readable_json(json.dumps(value, indent=indent, default=str))


def readable_json(text: str) -> str:
    """Put each character that can be seen in the place of its escape. A text that is not JSON stays as it is.

    Somebody may be about to sign what they read, so a character that cannot be seen keeps its escape.
    """
    if "\\u" not in text:
        return text
    try:
        json.loads(text, parse_int=str)
    except (ValueError, RecursionError):
        return text
    return _ESCAPE.sub(_character_or_escape, text)


def _character_or_escape(escape: re.Match[str]) -> str:
    character: str = json.loads(f'"{escape[0]}"')
    if character.isascii() or not character.isprintable() or _BLANK.match(character):
        return escape[0]
    return character

"""Making a server's JSON readable, so that one odd character costs that character, and not the whole message.

The gate and the client both get the mended message, so they never read different things.
"""

import re

from pydantic_core import from_json

MAX_DEPTH = 100
"""The SDK's parser refuses a message that is nested 200 deep. The rest is room for the client's own envelopes."""
TOO_DEEP = '"(left out: nested too deeply)"'

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]|[^"\[\]{}]++', re.DOTALL)
_PAIR = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}"
_SURROGATE = r"\\u[dD][89a-fA-F][0-9a-fA-F]{2}"
# Whole escapes are matched and kept, so that the text `\\ud800` is not taken for one.
_IN_STRING = re.compile(rf"{_PAIR}|(?P<lone>{_SURROGATE})|\\.|(?P<control>[\x00-\x1f])")


def mended(message: bytes) -> bytes:
    """Replace invalid UTF-8, lone surrogates and values that are nested too deeply, and escape control characters.

    A message that can be read as it is stays as it is.
    """
    try:
        from_json(message)
    except ValueError:
        return _mended_text(message.decode("utf-8-sig", errors="replace")).encode()
    return message


def _mended_text(text: str) -> str:
    kept = []
    depth = 0
    for token in _TOKEN.findall(text):
        if token in ("[", "{"):
            depth += 1
            if depth == MAX_DEPTH + 1:
                kept.append(TOO_DEEP)
        if depth <= MAX_DEPTH:
            kept.append(_mended_token(token))
        if token in ("]", "}"):
            depth -= 1
    return "".join(kept)


def _mended_token(token: str) -> str:
    if not token.startswith('"'):
        return token
    return _IN_STRING.sub(_mended_character, token)


def _mended_character(match: re.Match[str]) -> str:
    if match["lone"]:
        return "\N{REPLACEMENT CHARACTER}"
    if match["control"]:
        return f"\\u{ord(match['control']):04x}"
    return match[0]

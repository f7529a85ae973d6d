"""Says whether a value cannot be a credential, for the names that only might mean one, such as `token`.

A service issues no token that is a short word, a currency's symbol or a public address. In doubt, the answer is no.
"""

from collections.abc import Mapping

from rightful.core.redaction.patterns import compiled

_STATES = (
    r"(?i)(?:un|not[ _-])?(?:accepted|approved|authori[sz]ed|required|valid|verified)"
    r"|active|declined|denied|expired|failed|granted|invalid|missing|pending|rejected|revoked"
    r"|include|omit|same-origin"
)
_SYMBOL = r"\$?(?:[a-z]{0,3}|\d)[A-Z]{1,6}\d?(?:\.[a-z]{1,2})?|[a-z]{2,5}"
_ADDRESS = r"0x[\da-fA-F]{40}"
_WORD = r"(?:[A-Z]?[a-z]{1,11}|[A-Z]{2,12})"
_WORDS = rf"{_WORD}(?:[ _-]{_WORD})?"
_UNPRONOUNCEABLE = r"(?i)[b-df-hj-np-tv-xz]{5}"
# A scheme of HTTP comes before a credential, and people make a weak one out of these words.
_SUSPECT = r"(?i)^(?:basic|bearer|digest|bot) |token|secret|pass|key|admin|root|change.?me|letmein|qwerty"
_MAX_LENGTH = 42
_MAX_SMALL_NUMBER = 999
_MAX_DEPTH = 3


def is_a_state(value: object) -> bool:
    """Say whether a value is one of the words that tell how a credential fared, such as `expired`."""
    return isinstance(value, str) and bool(compiled(_STATES).fullmatch(value))


def is_harmless(value: object, depth: int = 0) -> bool:
    """Say whether a value is a word or two, a symbol or an address, or holds nothing else but small numbers."""
    if isinstance(value, str):
        return _is_harmless_text(value)
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return depth < _MAX_DEPTH and all(is_harmless(item, depth + 1) for item in value)
    # By itself, a number may be a code that is used once.
    return depth > 0 and (value is None or (isinstance(value, int | float) and abs(value) <= _MAX_SMALL_NUMBER))


def _is_harmless_text(text: str) -> bool:
    if len(text) > _MAX_LENGTH or compiled(_SUSPECT).search(text):
        return False
    if compiled(f"{_SYMBOL}|{_ADDRESS}").fullmatch(text):
        return True
    return bool(compiled(_WORDS).fullmatch(text)) and not compiled(_UNPRONOUNCEABLE).search(text)

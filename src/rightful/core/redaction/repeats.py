"""Takes values that are known to be secret out of whatever repeats them."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from rightful.core.redaction.text import HIDDEN
from rightful.core.redaction.values import redacted_text

_TOO_LONG_FOR_CHANCE = 8
"""A shorter secret is hidden only where it is not part of a longer number or word."""


class Repeats:
    """Some secrets, as they are and as JSON or a URL would spell them."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        spellings = set()
        for secret in filter(None, map(str.strip, secrets)):
            spellings |= {secret, json.dumps(secret)[1:-1], quote(secret, safe=""), quote_plus(secret)}
            # This is what is left of it where a part was recognised as a credential.
            spellings.add(redacted_text(secret))
        spellings.discard(HIDDEN)
        self._longest_first = sorted(spellings, key=lambda spelling: (-len(spelling), spelling))

    def hide(self, value: Any) -> Any:
        """Copy a JSON value with `[redacted]` in the place of each secret, in its texts, numbers and keys."""
        if not self._longest_first or value is None or isinstance(value, bool):
            return value
        if isinstance(value, Mapping):
            return self._hide_in_members(value)
        if isinstance(value, list):
            return [self.hide(item) for item in value]
        if isinstance(value, str):
            return self._hide_in_text(value)
        digits = str(value).removesuffix(".0")
        return HIDDEN if digits in self._longest_first else value

    def _hide_in_members(self, members: Mapping[str, Any]) -> dict[str, Any]:
        shown = {}
        for position, (key, member) in enumerate(members.items()):
            shown_key = self._hide_in_text(key)
            if shown_key != key:
                # Two keys that are both secret must not become one.
                shown_key += f" {position}"
            shown[shown_key] = self.hide(member)
        return shown

    def _hide_in_text(self, text: str) -> str:
        for secret in self._longest_first:
            if len(secret) >= _TOO_LONG_FOR_CHANCE:
                text = text.replace(secret, HIDDEN)
            elif secret in text:
                text = re.sub(f"(?<!{_like(secret[0])}){re.escape(secret)}(?!{_like(secret[-1])})", HIDDEN, text)
        return text


def _like(character: str) -> str:
    """Give the pattern of the characters that would make one number or word with this one."""
    if character.isdigit():
        return r"\d"
    if character.isalpha():
        return r"[^\W\d_]"
    return "(?!)"

"""The whole fields of a JSON value, and which fields of a result only repeat what its lookup was asked."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

from rightful.core.display import as_it_looks
from rightful.core.redaction import HIDDEN
from rightful.gate.calls import normalize_name

_LETTERS_AND_DIGITS = re.compile(r"[^\W_]++")
_POSITION = re.compile(r"\[\d+\]")
_SIGN_OF_AN_ID = re.compile(r"[\d@]")
_SIGN_OF_DATA = re.compile(r"@|://|\d{4}")
"""An address or an account has one of these. The name of a field, such as `address2`, has none."""
_TOO_LONG_FOR_CHANCE = 6
"""From this many letters and digits on, a field that lies anywhere within the arguments is taken to come from them."""


def leaves(value: Any, path: str = "", *, with_ids: bool = False) -> Iterator[tuple[str, Any]]:
    """Yield the path and the value of all that has no parts, which includes an empty list or object.

    With `with_ids`, a key is yielded too if it is the id of an object: it leads to one, and holds a digit or an `@`.
    """
    if isinstance(value, Mapping) and value:
        # This is the order in which it is stored, and so that of a replay.
        for key, member in sorted(value.items()):
            member_path = f"{path}.{key}" if path else key
            if with_ids and isinstance(member, Mapping) and _SIGN_OF_AN_ID.search(key):
                yield member_path, key
            yield from leaves(member, member_path, with_ids=with_ids)
    elif isinstance(value, list) and value:
        for position, item in enumerate(value):
            yield from leaves(item, f"{path}[{position}]", with_ids=with_ids)
    else:
        yield path, value


def keys_that_are_data(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Yield a path and the text of each key that is itself a value, as the address is in `{"bob@example.org": 40}`."""
    if isinstance(value, Mapping):
        for key, member in sorted(value.items()):
            if _SIGN_OF_DATA.search(key):
                yield f"{path}.{key} (the key)", key
            yield from keys_that_are_data(member, f"{path}.{key}")
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from keys_that_are_data(item, f"{path}[{position}]")


def among(fields: Sequence[str], found: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Yield the leaves that lie in some dotted paths, which go through lists. With no paths, yield all."""
    for path, value in found:
        dotted = _POSITION.sub("", path).removeprefix(".") if fields else path
        if not fields or any(f"{dotted}.".startswith(f"{field}.") for field in fields):
            yield path, value


def spellings(value: Any) -> list[str]:
    """List the texts that stand for a value, the plainest first. A number has several: 40, 40.0 and 40.00.

    There are none for what can never be grounded: all but texts and numbers, a blank text, and a redacted one.
    """
    if isinstance(value, str):
        return [value] if value.strip() and HIDDEN not in value else []
    # This leaves out booleans, which are instances of `int`.
    if type(value) not in (int, float):
        return []
    whole, _, fraction = format(Decimal(repr(value)), "f").partition(".")
    fraction = fraction.rstrip("0")
    # Three places are not added, since many people write a thousand as 1.000.
    lengths = range(len(fraction), max(len(fraction), 2) + 1)
    return [f"{whole}.{fraction.ljust(length, '0')}".removesuffix(".") for length in lengths]


class Echoes:
    """All that the agent put into one lookup, as a tool might give it back: cut up, joined, or spelt another way."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        import html  # Only `grounded` needs its table of entities, and the hook must start quickly.

        self._parts: set[str | None] = set()
        joined = []
        for text in _texts_in(list(arguments.values())):
            for spelling in dict.fromkeys([text, html.unescape(unquote(text))]):
                parts = _parts_of(spelling)
                joined.append("".join(parts))
                self._parts.update(map(normalize_name, [*parts, joined[-1]]))
        self._joined = " ".join(joined)

    def repeat(self, value: Any) -> bool:
        """Say whether a field of the result holds nothing that the arguments did not."""
        return any(map(self._repeat_text, spellings(value)))

    def _repeat_text(self, text: str) -> bool:
        parts = _parts_of(text)
        joined = "".join(parts)
        if normalize_name(joined) in self._parts or self._parts.issuperset(map(normalize_name, parts)):
            return True
        return len(joined) >= _TOO_LONG_FOR_CHANCE and joined in self._joined


def _parts_of(text: str) -> list[str]:
    return _LETTERS_AND_DIGITS.findall(as_it_looks(text).casefold())


def _texts_in(value: Any) -> Iterator[str]:
    """Yield every text and number in a value, and every key, since the agent chooses those too."""
    if isinstance(value, Mapping):
        yield from value
        yield from _texts_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _texts_in(item)
    else:
        yield from spellings(value)[:1]

"""Replaces the credentials in a JSON value: members by their names, and texts by what they say."""

import json
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import Any

from rightful.core.redaction.names import MAX_NAME, is_credential, may_name_a_secret
from rightful.core.redaction.patterns import Span, compiled
from rightful.core.redaction.text import HIDDEN, argument_spans, hide, without_credentials
from rightful.core.strict_json import refuse_repeated_keys

_MAX_DEPTH = 100
"""What lies deeper is hidden unread, so that no value can exhaust the stack."""
_JSON_IN_TEXT = 20
"""How many levels it counts for when a text is itself JSON. Each one reads the text again."""
_PAIR_NAMES = frozenset(("name", "key", "field", "Name", "Key", "ParameterKey"))
_PAIR_VALUES = frozenset(("value", "Value", "ParameterValue"))


def redacted(value: Any) -> Any:
    """Copy a JSON value without its credentials.

    Args:
        value: A text, a number, or mappings and lists of them.

    Returns:
        An equal value if it holds no credential. Otherwise each is `[redacted]`, whatever its type was.
    """
    return _redacted(value, 0)


def redacted_text(text: str) -> str:
    """Copy a text without its credentials. A text that is JSON stays JSON."""
    return _text(text, 0)


def _redacted(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return _text(value, depth)
    if not isinstance(value, (dict, list, tuple, Mapping)):
        return value
    if depth > _MAX_DEPTH:
        return HIDDEN
    if isinstance(value, (list, tuple)):
        return _items(value, depth + 1)
    return _members(value, depth + 1)


def _members(members: Mapping[Any, Any], depth: int) -> dict[Any, Any]:
    shown = {}
    for position, (key, value) in enumerate(members.items()):
        if isinstance(key, str) and len(key) <= MAX_NAME:
            shown_key, is_telling = _read_short_key(key)
        else:
            shown_key, is_telling = _read_key(key)
        if shown_key != key:
            # Two keys that are both credentials must not become one.
            shown_key = without_credentials(f"{shown_key} {position}")
        if (is_telling and is_credential(str(key), value)) or (key in _PAIR_VALUES and _is_secret_pair(members, value)):
            shown[shown_key] = HIDDEN
        else:
            shown[shown_key] = _redacted(value, depth)
    return shown


def _is_secret_pair(members: Mapping[Any, Any], value: Any) -> bool:
    """Say whether an object such as `{"name": "DB_PASS", "value": "abc"}` names its value as a credential."""
    for label in _PAIR_NAMES.intersection(members):
        name = members[label]
        if isinstance(name, str) and is_credential(name, value):
            return True
    return False


def _read_key(key: Any) -> tuple[Any, bool]:
    """Return a key without its credentials, and whether some value under it would be one."""
    shown = without_credentials(key) if isinstance(key, str) else key
    return shown, may_name_a_secret(str(key))


_read_short_key = lru_cache(maxsize=4096)(_read_key)
"""The same keys come in every row and every call, so the short ones are remembered."""


def _items(items: Sequence[Any], depth: int) -> list[Any]:
    if all(isinstance(item, str) for item in items) and any(item.startswith("-") for item in items):
        items = _as_command(items)
    shown = []
    for position, item in enumerate(items):
        shown.append(HIDDEN if _is_announced(items, position) else _redacted(item, depth))
    return shown


def _as_command(arguments: Sequence[str]) -> list[str]:
    """Hide the passwords in a list that may be a program and its arguments."""
    line = " ".join(compiled(r"""[\s"'`;&|<>]""").sub("_", argument) for argument in arguments)
    starts = [0, *accumulate(len(argument) + 1 for argument in arguments)]
    spans: list[list[Span]] = [[] for _ in arguments]
    for start, end in argument_spans(line):
        position = bisect_right(starts, start) - 1
        spans[position].append((start - starts[position], end - starts[position]))
    return list(map(hide, arguments, spans))


def _is_announced(items: Sequence[Any], position: int) -> bool:
    """Say whether an item follows a flag such as `--password`, or is the value of a header that is given as a pair."""
    name = items[position - 1] if position else None
    value = items[position]
    if not (isinstance(name, str) and may_name_a_secret(name) and compiled(r"[\w-]++").fullmatch(name)):
        return False
    if name.startswith("-"):
        return not str(value).startswith("--") and is_credential(name, value)
    # Two names, as in ["password", "email"], are a list of fields.
    is_field = isinstance(value, str) and name.islower() and compiled("[a-z_]++").fullmatch(value)
    return len(items) == 2 and not is_field and is_credential(name, value)


def _text(text: str, depth: int) -> str:
    if text.lstrip().startswith(("{", "[")) and depth + _JSON_IN_TEXT <= _MAX_DEPTH:
        with suppress(ValueError, RecursionError):
            held = json.loads(text, object_pairs_hook=refuse_repeated_keys)
            shown = _redacted(held, depth + _JSON_IN_TEXT)
            return text if shown == held else json.dumps(shown)
    return without_credentials(text)


def blanked(value: Any) -> Any:
    """Copy a JSON value with every text hidden and every number zero, for a reader that checks types."""
    if isinstance(value, Mapping):
        return {key: blanked(member) for key, member in value.items()}
    if isinstance(value, list):
        return [blanked(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    return HIDDEN if isinstance(value, str) else 0


def is_partly_hidden(value: Any) -> bool:
    """Say whether anything was taken from a JSON value, at any depth, or from one of its keys."""
    if isinstance(value, Mapping):
        return any(map(is_partly_hidden, [*value, *value.values()]))
    if isinstance(value, list | tuple):
        return any(map(is_partly_hidden, value))
    return isinstance(value, str) and HIDDEN in value


def hidden_members(members: Mapping[str, Any]) -> list[str]:
    """Name the members of an object from which anything was taken."""
    return [name for name, value in members.items() if is_partly_hidden([name, value])]

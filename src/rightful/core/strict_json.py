"""Helps to read other people's JSON: blanks comments, refuses repeated keys, measures nesting, and explains errors."""

import re
from collections import Counter
from json import JSONDecodeError
from typing import Any

_STRING = r'"(?:[^"\\\r\n]++|\\.)*+"?'
_COMMENT = r"//[^\r\n]*+|/\*(?s:.*?)\*/"
_UNCLOSED_COMMENT = r"/\*(?s:.*)"
_TRAILING_COMMA = rf",(?=(?:\s|{_COMMENT})*+[\]}}])"
_TO_BLANK = rf"{_COMMENT}|{_TRAILING_COMMA}"
_KEPT_THEN_BLANKED = rf'((?:[^"/,]++|{_STRING}|(?!{_TO_BLANK})(?:{_UNCLOSED_COMMENT}|[/,]))*+)({_TO_BLANK}|)'


class RepeatedKey(ValueError):
    """An object has a key twice. `json` would keep the last value, and another program may keep the first.

    Attributes:
        owner: The object, as a message names it.
        key: The key.
    """

    def __init__(self, owner: str, key: str) -> None:
        super().__init__(owner, key)
        self.owner = owner
        self.key = key

    def __str__(self) -> str:
        return f"{self.owner} repeats the JSON key {self.key[:80]!r}, so one value would hide another. Keep one"


def refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Make an object from its members, or raise RepeatedKey. Give this to `json.loads` as `object_pairs_hook`."""
    members = dict(pairs)
    if len(members) == len(pairs):
        return members
    counts = Counter(key for key, _ in pairs)
    most_repeated, _ = counts.most_common(1)[0]
    name = members.get("name")
    if isinstance(name, str):
        raise RepeatedKey(f"the object named {name[:80]!r}", most_repeated)
    raise RepeatedKey("an object", most_repeated)


def without_comments(text: str) -> str:
    """Put spaces in place of the comments and trailing commas in JSON.

    All else keeps its line and column, so a strict parser can read the result and point into the file.
    """
    return re.sub(_KEPT_THEN_BLANKED, lambda match: match[1] + re.sub(r"[^\r\n]", " ", match[2]), text)


def cause(error: JSONDecodeError) -> str:
    """Say what is wrong, in the terms of somebody who has edited the file."""
    before = error.doc[: error.pos].rstrip()
    after = error.doc[error.pos :].lstrip()
    if not after or error.msg.startswith("Unterminated"):
        return "it is cut short" if before else "it is empty"
    if after.startswith("/*") and "*/" not in after:
        return "this comment is never closed"
    if after.startswith("#"):
        return "# does not start a comment in JSON. Remove this one"
    if after.startswith(("//", "/*")):
        return "JSON has no comments. Remove this one"
    if after.startswith("```"):
        return "remove the Markdown fence around it"
    # Newer versions of Python name a trailing comma themselves, and point at it rather than after it.
    if (before.endswith(",") and after.startswith(("]", "}"))) or "trailing comma" in error.msg:
        return "remove the comma before the closing bracket"
    return f"{error.msg.removesuffix(' at')} at column {error.colno}"


def depth(document: Any) -> int:
    """Count how many objects and lists lie within each other. This does not recurse, so any depth is safe."""
    levels = 0
    values = [document]
    while True:
        containers = [value for value in values if isinstance(value, dict | list)]
        if not containers:
            return levels
        levels += 1
        values = []
        for container in containers:
            values.extend(container.values() if isinstance(container, dict) else container)

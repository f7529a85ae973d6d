"""Names of tools in a policy. In a pattern, `*` stands for any characters, and nothing else is special."""

import re
from collections.abc import Iterable

from rightful.core.redaction import redacted_text

ANY_TOOL = "*"
_PLAIN_NAME = r"[\w./-]{1,128}(:[\w.-]{1,128})?"


def is_pattern(name: str) -> bool:
    """Say whether a name stands for several tools."""
    return "*" in name


def covers(name: str, tool: str) -> bool:
    """Say whether a name or a pattern stands for a tool."""
    if not is_pattern(name):
        return name == tool
    from fnmatch import fnmatchcase

    return fnmatchcase(tool, name.replace("[", "[[]").replace("?", "[?]"))


def public_name(tool: str) -> str:
    """Name a tool for a span or a notification. Of a name that may hold data, as a resource's does, give its start."""
    name = redacted_text(tool)
    if re.fullmatch(_PLAIN_NAME, name):
        return name
    first_word = re.split(r"[^\w.-]", name[:64], maxsplit=1)[0]
    return f"{first_word}…"


def may_overlap(name: str, other: str) -> bool:
    """Say whether some tool could be covered by both of two names or patterns."""
    if not (is_pattern(name) and is_pattern(other)):
        return covers(name, other) or covers(other, name)
    # Each one's stars can take all that the other has in its middle, so only their ends must agree.
    start, *_, end = name.split("*")
    other_start, *_, other_end = other.split("*")
    starts_agree = start.startswith(other_start) or other_start.startswith(start)
    ends_agree = end.endswith(other_end) or other_end.endswith(end)
    return starts_agree and ends_agree


def any_covers(names: Iterable[str], tool: str) -> bool:
    """Say whether any of some names and patterns stands for a tool."""
    return any(covers(name, tool) for name in names)

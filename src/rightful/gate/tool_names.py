"""Names of tools in a policy. In a pattern, `*` stands for any characters, and nothing else is special."""

from collections.abc import Iterable

ANY_TOOL = "*"


def is_pattern(name: str) -> bool:
    """Say whether a name stands for several tools."""
    return "*" in name


def covers(name: str, tool: str) -> bool:
    """Say whether a name or a pattern stands for a tool."""
    if not is_pattern(name):
        return name == tool
    from fnmatch import fnmatchcase

    return fnmatchcase(tool, name.replace("[", "[[]").replace("?", "[?]"))


def any_covers(names: Iterable[str], tool: str) -> bool:
    """Say whether any of some names and patterns stands for a tool."""
    return any(covers(name, tool) for name in names)

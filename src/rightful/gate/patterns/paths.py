"""Patterns on the paths that a call touches."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TypedDict

from rightful.gate.findings import Finding, found
from rightful.gate.patterns.wildcards import is_like
from rightful.ledger.declarations.table import Declaration


@dataclass(frozen=True, kw_only=True)
class Paths(Declaration):
    TYPE = "paths"
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    arguments: tuple[str, ...] = ("destination", "file_path", "notebook_path", "path", "paths", "source")

    def check(self) -> None:
        for key, patterns in (("allow", self.allow), ("ask", self.ask), ("deny", self.deny)):
            for pattern in patterns:
                if not pattern or "\0" in pattern or ".." in stem_and_rest(pattern)[1]:
                    raise self.error(key, f"{pattern!r} can match no path.")


class Places(TypedDict):
    """A call's paths, `real` with links followed and `spelt` without, and each pattern's stem: as spelt, then real."""

    real: list[str]
    spelt: list[str]
    stems: dict[str, list[str]]


def stem_and_rest(pattern: str) -> tuple[str, tuple[str, ...]]:
    """Split a pattern into the folder or file that it starts from, and its names from the first `*` on."""
    names = PurePosixPath(pattern).parts
    for index, name in enumerate(names):
        if "*" in name:
            return str(PurePosixPath(*names[:index])), names[index:]
    return str(PurePosixPath(*names)), ()


def _covers(stem: str, rest: Sequence[str], path: str) -> bool:
    """Say whether a path matches a pattern. A stem alone covers all that is under it."""
    if not PurePosixPath(path).is_relative_to(stem):
        return False
    names = PurePosixPath(path).relative_to(stem).parts
    # How many of the path's names the pattern so far may have taken.
    reached = {0}
    for wanted in rest or ("**",):
        if not reached:
            return False
        if wanted == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {taken + 1 for taken in reached if taken < len(names) and is_like(names[taken], wanted)}
    return len(names) in reached


def _denied_path(pattern: str, places: Places) -> str | None:
    """Find a path that a pattern under `deny` covers, in any letter case, with links followed or not."""
    stem, rest = stem_and_rest(pattern)
    starts = ["/"] if pattern.startswith("**") else places["stems"][stem]
    rest = (*(name.casefold() for name in rest), "**")
    for path in (*places["real"], *places["spelt"]):
        if any(_covers(start.casefold(), rest, path.casefold()) for start in starts):
            return path
    return None


def _is_allowed(path: str, rule: Paths, places: Places) -> bool:
    """Say whether a pattern under `allow` covers a real path."""
    for pattern in rule.allow:
        stem, rest = stem_and_rest(pattern)
        # A stem that is a link is not followed, since the agent may have made the link.
        if _covers(places["stems"][stem][0], rest, path):
            return True
    return False


def match_paths(rule: Paths, places: Places | None) -> Finding | None:
    """Refuse a call if any of its paths is denied, and pass it if all are allowed."""
    if places is None:
        return found("unknown", "The policy has rules on paths, and the call's paths could not be resolved.")
    if (rule.deny or rule.ask) and not places["real"]:
        return found("unknown", f"The policy denies some paths, so give one in: {', '.join(rule.arguments)}.")
    for pattern in rule.deny:
        if path := _denied_path(pattern, places):
            return found("fail", f"The policy denies {path}, which matches `{pattern}`.")
    for pattern in rule.ask:
        if path := _denied_path(pattern, places):
            return found("ask", f"The policy asks a person about {path}, which matches `{pattern}`.")
    if places["real"] and all(_is_allowed(path, rule, places) for path in places["real"]):
        return found("pass", "Its paths are among those allowed.")
    return None

"""Patterns on the paths that a call touches. `gate/paths/` has resolved them, so nothing here reads a disk."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple, NotRequired, TypedDict

from rightful.gate.findings import Finding, found
from rightful.gate.patterns.path_names import ANY_FOLDERS, from_windows, names_match, names_of, names_under
from rightful.gate.patterns.wildcards import is_like
from rightful.ledger.declarations.table import Declaration

GIT = ".git"


@dataclass(frozen=True, kw_only=True)
class Paths(Declaration):
    """Which files and folders a tool may touch."""

    TYPE = "paths"
    allow: tuple[str, ...] = ()
    """Patterns of the paths that a call may touch."""
    ask: tuple[str, ...] = ()
    """Patterns of those that are put to a person. They outrank `allow`."""
    deny: tuple[str, ...] = ()
    """Patterns of those that a call may never touch. They outrank `ask` and `allow`."""
    arguments: tuple[str, ...] = ("destination", "file_path", "notebook_path", "path", "paths", "source")
    """The arguments that hold paths."""
    optional: bool = False
    """Whether a call need not name a path. That suits a pattern for tools of which only some take one."""

    def check(self) -> None:
        """Refuse a pattern that no path can match."""
        for key, patterns in (("allow", self.allow), ("ask", self.ask), ("deny", self.deny)):
            for pattern in patterns:
                if not pattern or "\0" in pattern or ".." in stem_and_rest(pattern)[1]:
                    raise self.error(key, f"{pattern!r} can match no path.")


class Places(TypedDict):
    """What is stored of the paths that a call touches. The members that are not required are left out when empty."""

    real: list[str]
    """Its paths, with links followed. `allow` must cover them all."""
    spelt: list[str]
    """Its paths with no link followed, and whatever else it may touch. Only `deny` and `ask` look at these."""
    stems: dict[str, list[str]]
    """Where each pattern's stem is in the project, as spelt. Then come all other places where it may be denied."""
    worktree_stems: NotRequired[dict[str, list[str]]]
    """Where a stem is in the project's other checkouts, for `allow`."""
    reached: NotRequired[list[str]]
    """The files that it does not name, but would reach through a folder, and that `deny` or `ask` covers."""
    is_windows: NotRequired[bool]
    is_script: NotRequired[bool]
    """Whether the call runs a shell script, which need not touch any path."""
    is_open_ended: NotRequired[bool]
    """Whether it also touches paths that are known only once it runs, so that `allow` cannot cover it."""
    is_partial: NotRequired[bool]
    """Whether only the paths that decide under the rule of the time were kept."""
    unchecked: NotRequired[str]
    """Why `deny` and `ask` could not be held against all of it."""


@lru_cache(maxsize=4096)
def stem_and_rest(pattern: str, *, is_windows: bool = False) -> tuple[str, tuple[str, ...]]:
    """Split a pattern into the folder or file that it starts from, and its names from the first `*` on."""
    names = PurePosixPath(from_windows(pattern) if is_windows else pattern).parts
    wild = next((index for index, name in enumerate(names) if "*" in name), len(names))
    stem = str(PurePosixPath(*names[:wild]))
    if is_windows and stem.endswith(":"):
        # Without a slash, it would be the drive's current folder.
        stem += "/"
    return stem, names[wild:]


class Cover(NamedTuple):
    """A pattern that stops calls, and where it starts. It covers what it matches, in any case, and all under that."""

    pattern: str
    starts: Sequence[str]
    """It has none if it matches anywhere."""
    rest: tuple[str, ...]

    def covers(self, path: str) -> bool:
        """Say whether it covers an absolute path."""
        path = path.casefold()
        wanted = [*(name.casefold() for name in self.rest), ANY_FOLDERS]
        if not self.starts:
            return names_match(names_of(path), wanted, is_like)
        return any(_matches_from(start.casefold(), wanted, path) for start in self.starts)


def covers_of(patterns: Iterable[str], places: Places) -> list[Cover]:
    """Give patterns under `deny` or `ask` the places from which they start."""
    covers = []
    for pattern in patterns:
        stem, rest = stem_and_rest(pattern, is_windows=places.get("is_windows", False))
        starts = () if pattern.startswith(ANY_FOLDERS) else places["stems"][stem]
        covers.append(Cover(pattern=pattern, starts=starts, rest=rest))
    return covers


def _matches_from(start: str, rest: Sequence[str], path: str) -> bool:
    names = names_under(start, path)
    return names is not None and names_match(names, rest, is_like)


def allows(pattern: str, path: str, places: Places) -> bool:
    """Say whether a pattern under `allow` covers a real path. A stem alone covers all that is under it."""
    is_windows = places.get("is_windows", False)
    if makes_a_checkout(path) and GIT not in pattern.replace("\\", "/").split("/"):
        return False
    stem, rest = stem_and_rest(pattern, is_windows=is_windows)
    # A stem that is a link is not followed, since the agent may have made the link.
    starts = [places["stems"][stem][0], *places.get("worktree_stems", {}).get(stem, ())]
    if is_windows:
        # `casefold` would also take `ß` for `ss`, and Windows does not.
        starts = [start.lower() for start in starts]
        rest = tuple(name.lower() for name in rest)
        path = path.lower()
    return any(_matches_from(start, rest or (ANY_FOLDERS,), path) for start in starts)


def makes_a_checkout(path: str) -> bool:
    """Say whether a path is one of those that tie a worktree to a repository, and so say where `allow` applies."""
    folded = path.casefold()
    return folded.endswith(f"/{GIT}") or f"/{GIT}/worktrees/" in f"{folded}/"


def match_paths(rule: Paths, places: Places | None) -> Finding | None:
    """Refuse a call if any of its paths is denied, ask if any is under `ask`, and pass it if all are allowed."""
    if places is None:
        return found("unknown", "The policy has rules on paths, and the call's paths could not be resolved.")
    can_stop = bool(rule.deny or rule.ask)
    has_subject = bool(places["real"]) or places.get("is_script", False)
    if can_stop and not has_subject and not rule.optional:
        return found("unknown", f"The policy denies some paths, so give one in: {', '.join(rule.arguments)}.")
    if covered := _first_covered(rule.deny, places):
        return found("fail", f"The policy denies {covered}")
    if covered := _first_covered(rule.ask, places):
        return found("ask", f"The policy asks a person about {covered}")
    if can_stop and "unchecked" in places:
        return found("ask", f"The policy has rules on paths, and {places['unchecked']}.")
    if rule.allow and covers_all(rule, places):
        return found("pass", "Its paths are among those allowed.")
    return None


def covers_all(rule: Paths, places: Places) -> bool:
    """Say whether a rule leaves none of a call's paths to the tool's mode."""
    if places.get("is_open_ended") or not (places["real"] or places.get("is_script")):
        return False
    return all(is_covered(rule, path, places) for path in places["real"])


def is_covered(rule: Paths, path: str, places: Places) -> bool:
    """Say whether a real path is under `allow` or `ask`."""
    if any(allows(pattern, path, places) for pattern in rule.allow):
        return True
    return any(cover.covers(path) for cover in covers_of(rule.ask, places))


def _first_covered(patterns: Iterable[str], places: Places) -> str | None:
    """Say which of a call's paths a pattern covers, with links followed or not, in words that end a sentence."""
    covers = covers_of(patterns, places)
    for cover in covers:
        for path in filter(cover.covers, (*places["real"], *places["spelt"])):
            return f"{path}, which matches `{cover.pattern}`."
    for cover in covers:
        for path in filter(cover.covers, places.get("reached", ())):
            fix = "Give a narrower folder or glob, or exclude it."
            return f"{path}, which matches `{cover.pattern}`, and this call would reach it. {fix}"
    return None

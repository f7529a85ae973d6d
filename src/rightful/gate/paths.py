"""Resolving a call's paths on this machine, so that the decision need not read a disk."""

# pathlib raises on an unknown ~user, and cannot drop `..` without following links.
# ruff: noqa: PTH100, PTH111, PTH118

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from rightful.core.redaction import Repeats, redacted
from rightful.gate.calls import Call
from rightful.gate.clauses.check import ToolKeys
from rightful.gate.clauses.patterns import PatternKeys
from rightful.gate.patterns.combined import matched
from rightful.gate.patterns.paths import Paths, Places, stem_and_rest
from rightful.gate.records import ClauseState

MAX_PATH = 4096
HIDDEN_PART = "Something like a credential hides a part that the policy matches on. Leave it out."


class Search(NamedTuple):
    """A tool's search of a folder and of all that is under it.

    Attributes:
        folder: Where it starts. This may also be one file.
        glob: The files that it is limited to, as ripgrep's `--glob` takes them.
        lists_only: Whether it gives the names of files, and nothing of their content.
    """

    folder: str = "."
    glob: str | None = None
    lists_only: bool = False


class Script(NamedTuple):
    """A script that a tool gives to a shell.

    Attributes:
        text: The script. A command that comes as a list of words is given as `shlex.join` writes it.
        folder: Where it runs.
        is_bash: False for another language, such as PowerShell's, which is taken as a script that cannot be parsed.
    """

    text: str
    folder: str = "."
    is_bash: bool = True


class Site(NamedTuple):
    """What an adapter knows of a call: where it is made, and what it touches.

    Attributes:
        cwd: The folder from which the call's paths start.
        root: The folder from which the policy's paths start.
        reads: The paths that the tool reads.
        barred: A reason to deny the call whatever the policy says.
        asks: A reason to ask a person about the call even if the policy allows it.
        writes: The paths that the tool makes, changes or removes.
        searches: The folders that it searches.
        scripts: The shell scripts that it runs.
    """

    cwd: str = "."
    root: str = "."
    reads: tuple[str, ...] = ()
    barred: str | None = None
    asks: str | None = None
    writes: tuple[str, ...] = ()
    searches: tuple[Search, ...] = ()
    scripts: tuple[Script, ...] = ()


def is_path(value: object) -> bool:
    """Say whether a value is a text that the system could take as a path."""
    return isinstance(value, str) and len(value) <= MAX_PATH and "\0" not in value


def absolute_path(path: str, start: str) -> str:
    """Make a path absolute, and drop each `..`, without following links."""
    absolute = os.path.abspath(os.path.join(start, os.path.expanduser(path)))
    # `abspath` keeps two slashes at the start.
    return "/" + absolute.lstrip("/")


def real_paths(path: str, start: str) -> list[str]:
    """List where a path may lead. The system follows a link before `..`, but some tools drop `..` first."""
    links_first = os.path.realpath(os.path.join(start, os.path.expanduser(path)))
    dots_first = os.path.realpath(absolute_path(path, start))
    if links_first == dots_first:
        return [links_first]
    return [links_first, dots_first]


def paths_given(rule: Paths, arguments: Mapping[str, Any]) -> list[Any]:
    """List the values of the arguments that a rule takes for paths. They need not be texts."""
    given: list[Any] = []
    for name in rule.arguments:
        value = arguments.get(name)
        if isinstance(value, list):
            given += value
        elif value is not None:
            given.append(value)
    return given


def with_resolved_paths(
    call: Call, tool: ToolKeys | None, *, exact: Mapping[str, Any], site: Site, secrets: Repeats
) -> Call:
    """Add to a call where its paths lead, and any reason to bar it. `exact` is its arguments before redaction."""
    call = call._replace(asks=secrets.hide(site.asks))
    keys = tool.keys_of(PatternKeys) if tool else None
    if keys is None or not (keys.commands or keys.paths):
        return call._replace(barred=site.barred)
    places = _resolve(keys.paths, exact, site) if keys.paths else None
    stored_places = None
    if places:
        real = secrets.hide(redacted(places["real"]))
        spelt = secrets.hide(redacted(places["spelt"]))
        stored_places = Places(real=real, spelt=spelt, stems=places["stems"])
    barred = site.barred
    # Patterns are matched on what is stored, so redaction must not change their answer.
    if _answer(keys, exact, places) != _answer(keys, call.arguments, stored_places):
        barred = barred or HIDDEN_PART
    return call._replace(places=stored_places, barred=barred or None)


def _answer(keys: PatternKeys, arguments: Mapping[str, Any], places: Places | None) -> ClauseState | None:
    finding = matched(keys.commands, keys.paths, arguments=arguments, places=places)
    return finding.state if finding else None


def _resolve(rule: Paths, arguments: Mapping[str, Any], site: Site) -> Places | None:
    """Resolve a call's paths and the rule's stems, or return None if an argument is no path."""
    paths = [*site.reads, *site.writes, *paths_given(rule, arguments)]
    for search in site.searches:
        paths.append(os.path.join(search.folder, search.glob or ""))
    if not all(is_path(path) for path in paths):
        return None
    real: list[str] = []
    for path in paths:
        real += real_paths(path, site.cwd)
    spelt = [absolute_path(path, os.path.realpath(site.cwd)) for path in paths]
    return Places(real=real, spelt=spelt, stems=_resolve_stems(rule, os.path.realpath(site.root)))


def _resolve_stems(rule: Paths, root: str) -> dict[str, list[str]]:
    stems = {}
    for pattern in (*rule.allow, *rule.ask, *rule.deny):
        stem, _ = stem_and_rest(pattern)
        start = _with_real_home(stem)
        stems[stem] = [absolute_path(start, root), *real_paths(start, root)]
    return stems


def _with_real_home(stem: str) -> str:
    """Replace a leading `~` with the home folder, whose links are followed as the root's are."""
    first, slash, rest = stem.partition("/")
    if not first.startswith("~"):
        return stem
    return os.path.realpath(os.path.expanduser(first)) + slash + rest

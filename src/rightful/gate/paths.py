"""Resolving a call's paths on this machine, so that the decision need not read a disk."""

# pathlib raises on an unknown ~user, and cannot drop `..` without following links.
# ruff: noqa: PTH100, PTH111, PTH118

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from rightful.core.redaction import redacted
from rightful.gate.calls import Call
from rightful.gate.patterns import Paths, Places, matched, stem_and_rest
from rightful.gate.policy import ToolRule

MAX_PATH = 4096


@dataclass(frozen=True)
class Site:
    """What an adapter knows of where a call is made.

    The call's paths start from `cwd`, and the policy's from `root`. `implied` are paths that the tool reads though no
    argument gives them. `barred` is a reason to deny the call whatever the policy says.
    """

    cwd: str = "."
    root: str = "."
    implied: tuple[str, ...] = ()
    barred: str | None = None


def is_path(value: object) -> bool:
    return isinstance(value, str) and len(value) <= MAX_PATH and "\0" not in value


def absolute_path(path: str, start: str) -> str:
    return "/" + os.path.abspath(os.path.join(start, os.path.expanduser(path))).lstrip("/")


def real_paths(path: str, start: str) -> list[str]:
    """The system follows a link before `..`, and some tools drop `..` first, so a path may lead to two places."""
    readings = os.path.join(start, os.path.expanduser(path)), absolute_path(path, start)
    return list(dict.fromkeys(map(os.path.realpath, readings)))


def _places(rule: Paths, arguments: Mapping[str, Any], site: Site) -> Places | None:
    given = [arguments[name] for name in rule.arguments if arguments.get(name) is not None]
    paths = [*site.implied, *(path for each in given for path in (each if isinstance(each, list) else [each]))]
    if not all(map(is_path, paths)):
        return None
    root, stems = os.path.realpath(site.root), {}
    for stem, _ in map(stem_and_rest, (*rule.allow, *rule.deny)):
        first, slash, rest = stem.partition("/")
        start = os.path.realpath(os.path.expanduser(first)) + slash + rest if first.startswith("~") else stem
        stems[stem] = [absolute_path(start, root), *real_paths(start, root)]
    return {
        "real": [each for path in paths for each in real_paths(path, site.cwd)],
        "spelt": [absolute_path(path, os.path.realpath(site.cwd)) for path in paths],
        "stems": stems,
    }


def situated(call: Call, tool: ToolRule | None, exact: Mapping[str, Any], site: Site | None) -> Call:
    """Patterns are matched on what is stored, so a call is barred if redaction would change their answer."""
    site = site or Site()
    if not (tool and (tool.commands or tool.paths)):
        return replace(call, barred=site.barred)
    places = _places(tool.paths, exact, site) if tool.paths else None
    kept = places and Places(real=redacted(places["real"]), spelt=redacted(places["spelt"]), stems=places["stems"])
    answers = (matched(tool.commands, tool.paths, *each) for each in ((exact, places), (call.arguments, kept)))
    hides = len({each.state if each else None for each in answers}) > 1
    hidden = "Something like a credential hides a part that the policy matches on. Leave it out." if hides else None
    return replace(call, places=kept, barred=site.barred or hidden)

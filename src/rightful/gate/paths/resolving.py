"""Storing with a call the little that a rule on paths needs, so that the decision need not read a disk."""

import posixpath
from collections.abc import Iterable, Mapping
from typing import Any

from rightful.core.redaction import Repeats, redacted, redacted_text
from rightful.gate.calls import Call
from rightful.gate.clauses.check import ToolKeys
from rightful.gate.clauses.patterns import PatternKeys
from rightful.gate.paths.checkouts import other_checkouts
from rightful.gate.paths.disk import Disk, is_path
from rightful.gate.paths.of_call import touches_of
from rightful.gate.paths.searches import Sieve
from rightful.gate.paths.site import Script, Site
from rightful.gate.paths.touches import TOO_MANY, Access, Touch, Touches
from rightful.gate.patterns.combined import matched
from rightful.gate.patterns.commands import Commands
from rightful.gate.patterns.path_names import is_within
from rightful.gate.patterns.paths import Paths, Places, covers_of, is_covered, stem_and_rest
from rightful.gate.records import ClauseState

HIDDEN_PART = "Something like a credential hides a part that the policy matches on. Leave it out."
MAX_STORED = 16
"""Of a call with more paths than this, only those that decide are stored."""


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
    asks = secrets.hide(redacted_text(_storable(site.asks))) if site.asks else None
    call = call._replace(barred=site.barred or None, asks=asks)
    keys = tool.keys_of(PatternKeys) if tool else None
    if keys is None or not (keys.commands or keys.paths):
        return call
    places = places_of(keys.paths, keys.commands, arguments=exact, site=site) if keys.paths else None
    stored = _without_secrets(places, secrets) if places else None
    # Patterns are matched on what is stored, so redaction must not change their answer.
    if not call.barred and not _may_stand_for(_answer(keys, call.arguments, stored), _answer(keys, exact, places)):
        call = call._replace(barred=HIDDEN_PART)
    return call._replace(places=stored)


def _may_stand_for(stored: ClauseState | None, exact: ClauseState | None) -> bool:
    """Say whether the answer on a redacted call is that on the real one, or only asks a person where that did not."""
    return stored == exact or (stored == "ask" and exact in (None, "pass"))


def _without_secrets(places: Places, secrets: Repeats) -> Places:
    stored = places.copy()
    for key in ("real", "spelt", "reached"):
        if key in places:
            stored[key] = secrets.hide(redacted([_storable(path) for path in places[key]]))
    return stored


def _storable(text: str) -> str:
    """Replace the bytes in a file's name that are no UTF-8."""
    return text.encode(errors="replace").decode()


def _answer(keys: PatternKeys, arguments: Mapping[str, Any], places: Places | None) -> ClauseState | None:
    finding = matched(keys.commands, keys.paths, arguments=arguments, places=places)
    return finding.state if finding else None


def places_of(rule: Paths, commands: Commands | None, *, arguments: Mapping[str, Any], site: Site) -> Places | None:
    """Resolve a call's paths and the rule's stems, or return None if an argument is no path."""
    named = [*site.reads, *paths_given(rule, arguments)]
    folders = [search.folder for search in site.searches]
    if not all(is_path(path) for path in (*named, *site.writes, *folders)):
        return None
    script = arguments.get((commands or Commands()).argument)
    is_script = bool(site.scripts)
    if isinstance(script, str) and not site.scripts and (commands or not site.lists_anything):
        # An editor may have a `command` too, such as `view`. Beside other texts, it takes `commands` to mark a shell.
        is_script = bool(commands) or sum(isinstance(value, str) for value in arguments.values()) == 1
        site = site._replace(scripts=(Script(script),))
    if site.searches:
        # The search says what becomes of its own folder.
        named = [path for path in named if path not in folders]
    touches = touches_of(site._replace(reads=tuple(named)))
    places = resolved_stems(rule, touches.disk)
    _add_paths(places, rule, touches)
    if is_script:
        places["is_script"] = True
    if touches.is_open_ended or touches.is_too_large:
        places["is_open_ended"] = True
    if touches.is_too_large:
        places["unchecked"] = TOO_MANY
    elif touches.is_unparsed and is_script:
        places["unchecked"] = "the command cannot be parsed, so its paths are not known"
    _drop_unused_stems(places)
    return places


def resolved_stems(rule: Paths, disk: Disk) -> Places:
    """Find where a rule's patterns start, in each checkout of the project. The result has no paths yet."""
    places = Places(real=[], spelt=[], stems={})
    if disk.is_windows:
        places["is_windows"] = True
    checkouts = other_checkouts(disk)
    for stem in _stems_of((*rule.allow, *rule.ask, *rule.deny), disk):
        start = _with_real_home(stem, disk)
        in_project = disk.forms(start, disk.root)
        elsewhere = [form for checkout in checkouts for form in disk.forms(start, checkout.root)]
        places["stems"][stem] = list(dict.fromkeys([*in_project, *elsewhere]))
    for stem in _stems_of(rule.allow, disk):
        # What lies beside a worktree is no part of the project.
        if ".." in stem.split("/"):
            continue
        starts = [disk.absolute(stem, checkout.root) for checkout in checkouts if checkout.is_proven]
        if starts and not stem.startswith("~"):
            places.setdefault("worktree_stems", {})[stem] = starts
    return places


def _stems_of(patterns: Iterable[str], disk: Disk) -> list[str]:
    return list(dict.fromkeys(stem_and_rest(pattern, is_windows=disk.is_windows)[0] for pattern in patterns))


def _with_real_home(stem: str, disk: Disk) -> str:
    """Replace a leading `~` with the home folder, whose links are followed as the root's are."""
    first, _, rest = stem.partition("/")
    if not first.startswith("~"):
        return stem
    return posixpath.join(disk.real(first, disk.root)[0], rest)


def _add_paths(places: Places, rule: Paths, touches: Touches) -> None:
    """Put in a call's paths. Of many, and of those that it only may touch, keep those that decide."""
    real = _unique(path for touch in touches.paths if _needs_allowing(touch, touches.disk) for path in touch.real)
    named = _unique(form for touch in touches.paths for form in touch.forms)
    # A script's other words are in its text already.
    is_partial = len(named) > MAX_STORED or bool(touches.commands) or touches.is_unparsed
    spelt = [] if is_partial else named.copy()
    if len(real) > MAX_STORED:
        refused = (path for path in real if not is_covered(rule, path, places))
        real = [next(refused, real[0])] if real else []
    reached = []
    for patterns in (rule.deny, rule.ask):
        covers = covers_of(patterns, places)
        covered = filter(Sieve(covers).has, named)
        if path := next(covered, None) or next(touches.aimed_at(covers), None):
            spelt.append(path)
            break
        if path := next(filter(None, (touches.reached(touch, covers) for touch in touches.paths)), None):
            reached.append(path)
            break
    places["real"] = real
    places["spelt"] = [path for path in _unique(spelt) if path not in real]
    if reached:
        places["reached"] = reached
    if is_partial or touches.aims or any(touch.reach for touch in touches.paths):
        places["is_partial"] = True


def _needs_allowing(touch: Touch, disk: Disk) -> bool:
    """Say whether `allow` must cover a touch. `test` in `npm test` counts only if there is such a file."""
    if touch.access is Access.LISTS and touch.is_indirect and touch.reach:
        return False
    if touch.access is not Access.UNKNOWN:
        return True
    return posixpath.dirname(touch.spelt) != disk.cwd or disk.exists(touch.spelt)


def _drop_unused_stems(places: Places) -> None:
    """Leave out the stems in other checkouts under which no stored path lies. A project may have many checkouts."""
    paths = [*places["real"], *places["spelt"], *places.get("reached", ())]

    def used(starts: list[str]) -> list[str]:
        return [start for start in starts if any(is_within(path, start) for path in paths)]

    for stem, (in_project, *others) in places["stems"].items():
        places["stems"][stem] = [in_project, *used(others)]
    worktree_stems = {stem: used(starts) for stem, starts in places.pop("worktree_stems", {}).items()}
    if any(worktree_stems.values()):
        places["worktree_stems"] = {stem: starts for stem, starts in worktree_stems.items() if starts}


def _unique(paths: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(paths))

"""Holding what a call touches against what is protected."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from rightful.gate.clauses.check import ToolKeys
from rightful.gate.clauses.needs import NeedKeys
from rightful.gate.clauses.patterns import PatternKeys
from rightful.gate.paths import Site
from rightful.gate.paths.of_call import touches_of
from rightful.gate.paths.resolving import resolved_stems
from rightful.gate.paths.searches import Filter, Sieve
from rightful.gate.paths.touches import TOO_MANY, Access, Touch, Touches
from rightful.gate.patterns.paths import Cover, Paths, Places, allows, makes_a_checkout
from rightful.integrations.coding_agents.protection import programs
from rightful.integrations.coding_agents.protection.arguments import paths_and_scripts
from rightful.integrations.coding_agents.protection.files import SETTINGS, ProtectedFiles

_CHANGES = (Access.WRITES, Access.REMOVES, Access.UNKNOWN)
_CACHES = Filter("__pycache__", includes=False, on_files=False)
"""Python makes these again, so that `find . -name '*.pyc' -delete` does Rightful no harm."""


def protected(site: Site, *, store: Path, policy: Path, rule: ToolKeys | None, arguments: Mapping[str, Any]) -> Site:
    """Add to a call's site any reason to deny it (`barred`), or else to ask a person about it (`asks`).

    Args:
        site: Where the call is made, and what it reads, writes, searches and runs.
        store: The folder of the gate's store.
        policy: The gate's policy file.
        rule: What the policy says of the tool. It may name a file of instructions, and so decide on it.
        arguments: The call's arguments. They are read only if the site lists nothing, as for an MCP tool. Any text in
            them may then be a path. Give none for a tool that is known to touch no file.
    """
    touches = _touches(site, rule, arguments)
    files = ProtectedFiles(touches.disk, store=store, policy=policy)
    review = _Review(touches, files, rule.keys_of(PatternKeys).paths if rule else None)
    if objection := next(review.objections(), None):
        return site._replace(barred=f"A guarded agent may not {objection}")
    if question := next(review.questions(), None):
        return site._replace(asks=site.asks or question)
    return site


def _touches(site: Site, rule: ToolKeys | None, arguments: Mapping[str, Any]) -> Touches:
    if site.lists_anything:
        return touches_of(site)
    paths, scripts = paths_and_scripts(arguments)
    site = site._replace(scripts=tuple(scripts))
    if rule and rule.keys_of(NeedKeys).writes is False:
        return touches_of(site._replace(reads=tuple(paths)))
    return touches_of(site, guesses=paths)


class _Review:
    """One call. `rule` is its tool's rule on paths."""

    def __init__(self, touches: Touches, files: ProtectedFiles, rule: Paths | None) -> None:
        self._touches = touches
        self._files = files
        self._rule = rule or Paths()
        self._changes = [touch for touch in touches.paths if touch.access in _CHANGES]

    def objections(self) -> Iterator[str]:
        """Yield the reasons to deny the call, each as the end of a sentence and what to do about it."""
        if programs.runs_barred_command(self._touches):
            yield _use_of("Rightful's commands that approve or write")
        if programs.changes_hooks(self._touches):
            yield _use_of(SETTINGS)
        yield from self._on_secrets()
        for touch in self._changes:
            if not _is_doubtful(touch):
                yield from (f"change {what}. Ask the person to do it." for what in self._fixed_at(touch))
        if self._touches.is_unparsed and self._touches.is_too_large:
            yield "run a script that can be neither parsed nor checked word by word. Make it shorter."

    def questions(self) -> Iterator[str]:
        """Yield the reasons to ask a person about a call to which there is no objection."""
        for touch in self._changes:
            if _is_doubtful(touch):
                yield from (f"The call may change {what}." for what in self._fixed_at(touch))
            verb = "may change" if touch.access is Access.UNKNOWN else "changes"
            for path in self._instructions_at(touch):
                yield f"The call {verb} {path}, which holds the agent's instructions, skills or MCP settings."
            # A program such as `tar --exclude .git` names a repository's folder, and makes no checkout of it.
            ties = [path for path in touch.real if makes_a_checkout(path) and not self._touches.disk.is_folder(path)]
            if ties and touch.access is not Access.UNKNOWN:
                yield f"The call changes {ties[0]}, which says where the project's checkouts are."
        if command := programs.changing_tools(self._touches):
            yield f"The call runs `{command}`, which changes the agent's skills, plugins or MCP settings."
        if self._touches.is_too_large:
            yield f"Some files are protected, and {TOO_MANY}."

    def _on_secrets(self) -> Iterator[str]:
        """Object to any use of the store or the keys, but for a listing that happens to include their folders."""
        if not self._touches.paths:
            return
        files = self._files
        secrets = [*files.keys, files.store, *files.keys_elsewhere]
        sieve = Sieve(secrets)
        for touch in self._touches.paths:
            if touch.access is Access.LISTS and touch.is_indirect:
                continue
            for form in filter(sieve.has, touch.forms):
                yield _use_of(_name_of(form, secrets))
            # The store is binary, so that most searches print nothing of it.
            is_unprinted = touch.access is Access.READS and touch.reach is not None and touch.reach.skips_binary
            covers = files.keys if is_unprinted else [*files.keys, files.store]
            if path := self._touches.reached(touch, covers):
                yield f"use {_name_of(path, covers)}, which this call would reach. Give a narrower folder."
        reading = [aim for aim in self._touches.aims if aim.access is not Access.LISTS]
        for path in self._touches.aimed_at(files.keys[-1:], reading):
            yield _use_of(_name_of(path, secrets))

    @cached_property
    def _fixed(self) -> Sieve:
        return Sieve(self._files.fixed)

    @cached_property
    def _instructions(self) -> Sieve:
        return Sieve(self._files.instructions)

    def _fixed_at(self, touch: Touch) -> Iterator[str]:
        """Name what a change would do away with, of the files that may only be read."""
        files = self._files
        for form in filter(self._fixed.has, touch.forms):
            yield _name_of(form, files.fixed)
        if self._touches.disk.has_other_names(touch.real[0]):
            yield from (what for file, what in files.single_files if self._touches.disk.is_same(touch.real[0], file))
        client = files.client_with_folder(touch.forms) if self._may_replace(touch) else None
        if client and client.settings:
            yield SETTINGS
        if touch.reach:
            touch = touch._replace(reach=touch.reach._replace(filters=(*touch.reach.filters, _CACHES)))
        if path := self._touches.reached(touch, files.fixed):
            yield _name_of(path, files.fixed)

    def _may_replace(self, touch: Touch) -> bool:
        """Say whether a change may put another folder at a path. A copy to a folder that is there goes into it."""
        if touch.reach:
            return False
        is_plain_folder = touch.forms == (touch.spelt,) and self._touches.disk.is_folder(touch.spelt)
        return touch.access is not Access.WRITES or not is_plain_folder

    def _instructions_at(self, touch: Touch) -> Iterator[str]:
        """Yield the files of instructions that a change reaches, and that the policy does not allow by name."""
        covers = self._files.instructions
        paths = list(filter(self._instructions.has, touch.forms))
        if paths and not self._is_allowed_by_name(touch):
            yield paths[0]
        if not paths and touch.spelt.casefold().endswith("/.agents") and self._may_replace(touch):
            yield touch.spelt
        if not paths and (path := self._touches.reached(touch, covers)):
            yield path

    def _is_allowed_by_name(self, touch: Touch) -> bool:
        """Say whether a pattern under `allow` covers a path, and spells out what makes it a file of instructions."""
        patterns = self._naming_patterns
        return all(any(allows(pattern, path, self._places) for pattern in patterns) for path in touch.real)

    @cached_property
    def _places(self) -> Places:
        return resolved_stems(self._rule, self._touches.disk)

    @cached_property
    def _naming_patterns(self) -> list[str]:
        disk = self._touches.disk
        return [pattern for pattern in self._rule.allow if self._instructions.has(disk.absolute(pattern, disk.root))]


def _is_doubtful(touch: Touch) -> bool:
    """Say whether an unknown program only comes upon a path, as `ruff check *` does upon the policy."""
    return touch.access is Access.UNKNOWN and touch.is_indirect


def _name_of(path: str, covers: Sequence[Cover]) -> str:
    return next(cover.pattern for cover in covers if cover.covers(path))


def _use_of(what: str) -> str:
    return f"use {what}. Ask the person to do it."

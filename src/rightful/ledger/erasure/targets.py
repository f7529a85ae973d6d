"""What can be erased, and by which names.

The ledger knows no module's subjects. A module that has something to erase gives `ERASABLE` in a part `erasure` of
its package. A subject that no module claims is shared by other decisions, and stays.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import datetime
from typing import NamedTuple, Protocol

from rightful.core.errors import BadInput, suggest
from rightful.core.modules import MODULES
from rightful.journal.entries import Subject
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.erasure.partial import Part
from rightful.ledger.erasure.redaction import Redaction
from rightful.ledger.rdf.selection import names_of
from rightful.ledger.view import View


class Target(NamedTuple):
    """One thing that can be erased."""

    title: str
    """Its full name, such as `entity/press-1`."""
    subjects: list[Subject]
    """The subjects that go whole."""


class Mentions(NamedTuple):
    """How a target may be mentioned in what stays."""

    own_names: Collection[str] = ()
    """What it is called, apart from its title and its subjects."""
    shared_names: Collection[str] = ()
    """What both it and something else have been called. Nothing is erased for having such a name."""
    loads: Collection[str] = ()
    """The versions of the loads that mention it, as NAME@VERSION."""


class Targets:
    """The things in a store that can be erased."""

    def __init__(self) -> None:
        self.subjects_by_title: defaultdict[str, list[Subject]] = defaultdict(list)
        self.titles_by_name: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, title: str, *, names: Collection[str], subjects: Collection[Subject] = ()) -> None:
        """Add a target, or add further names and subjects to it."""
        self.subjects_by_title[title].extend(subjects)
        for name in names:
            if name:
                self.titles_by_name[name].add(title)

    def __contains__(self, name: str) -> bool:
        return name in self.subjects_by_title or name in self.titles_by_name


class Erasable(Protocol):
    """What can be erased of one module. A module overrides only what it has."""

    def targets_of(self, view: View, subject: str) -> Mapping[str, Collection[str]]:
        """Return the title of each target that takes this subject with it, and the target's other names."""
        return {}

    def add_target_without_subject(self, journal: Journal, name: str, targets: Targets) -> None:
        """Add what this name means, if no subject says so. The store may have only parts of it."""
        return

    def titles_by_alias(self, journal: Journal, name: str) -> set[str]:
        """Search for what a name may mean. This is asked only if no target is known by that name."""
        return set()

    def parts_of(self, journal: Journal, target: Target) -> list[Part]:
        """Return the entries that go with a target from subjects that stay."""
        return []

    def redaction_of(self, journal: Journal, target: Target) -> Redaction | None:
        """Return what changes in entries that stay, if the target is some values of theirs."""
        return None

    def mentions_of(self, journal: Journal, target: Target) -> Mentions:
        """Return a target's further names, and the loads that mention it."""
        return Mentions()

    def unconfirmed_among(self, journal: Journal, target: Target, parts: Collection[Part]) -> list[str]:
        """Return the attempts that would be erased while nobody knows whether they took effect."""
        return []

    def outlasting(self, view: View, subjects: Collection[Subject], now: datetime) -> list[Command]:
        """Return the commands that keep whatever must go on binding once these subjects are erased."""
        return []


def erasable_modules() -> list[Erasable]:
    """Import the `erasure.py` of each module that has one, and return what they give."""
    parts = [module.optional_part("erasure") for module in MODULES]
    return [part.ERASABLE for part in parts if part]


def find_target(journal: Journal, stored: list[Subject], name: str) -> Target:
    """Return the one thing that a name means. Raise BadInput if it means several, or none that can be erased."""
    modules = erasable_modules()
    targets = _stored_targets(View(journal), stored, modules)
    for module in modules:
        module.add_target_without_subject(journal, name, targets)
    titles = _titles_meant(journal, name, targets=targets, modules=modules)
    if len(titles) == 1:
        return Target(titles[0], targets.subjects_by_title[titles[0]])
    if titles:
        message = f"{name!r} names several things. Give one of: {', '.join(titles)}."
        raise BadInput("ambiguous-subject", message, choices=titles)
    if any(name == subject.name or name in names_of(subject.name) for subject in stored):
        erasable = "an entity, an actor, its branch or a record on that, a conversation, a run, a load or a proposal"
        raise BadInput("shared-subject", f"Other decisions depend on {name!r}, so it stays. Name {erasable}.")
    hint = suggest(name, targets.titles_by_name)
    raise BadInput("unknown-subject", f"The store has nothing named {name!r}. It may have been erased.{hint}")


def _stored_targets(view: View, stored: list[Subject], modules: list[Erasable]) -> Targets:
    targets = Targets()
    for subject in stored:
        for module in modules:
            for title, names in module.targets_of(view, subject.name).items():
                targets.add(title, names=names, subjects=[subject])
    return targets


def _titles_meant(journal: Journal, name: str, *, targets: Targets, modules: list[Erasable]) -> list[str]:
    if name in targets.subjects_by_title:
        return [name]
    if name in targets.titles_by_name:
        return sorted(targets.titles_by_name[name])
    titles: set[str] = set()
    for module in modules:
        titles |= module.titles_by_alias(journal, name)
    return sorted(titles & targets.subjects_by_title.keys())

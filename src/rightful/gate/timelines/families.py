"""Finding conversations, each with its sub-agents', in the order of their last activity.

This costs one lookup for each conversation of the store, and reads hardly any entry.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from rightful.core.spelling import has_surrogate
from rightful.gate import state
from rightful.gate.delegation.lineage import child_of, parent_of
from rightful.gate.dialogue.entries import subjects_of
from rightful.gate.timelines.places import PREFIXES, name_of
from rightful.harness import state as turns
from rightful.harness.conversation.erasure import RESUME
from rightful.journal.entries import ERASED, Entry
from rightful.journal.journal import Journal
from rightful.journal.subject_positions import Place, last_places
from rightful.ledger.checked_entries import checked_entry, missing
from rightful.ledger.command import SUBMITTED, Command
from rightful.ledger.erasure.by_name import erasures_by_name
from rightful.ledger.view import View

_AFTER_AN_ERASURE = ("erasure-notice", RESUME.name)
"""The kinds of command that an erasure leaves in a conversation which stays. They are not its activity."""
_HEADERS_SEARCHED = 16


@dataclass
class Family:
    """A conversation and its sub-agents'.

    Attributes:
        name: The conversation's name.
        subjects: By the name of each of its own subjects, the entry that was its last activity. A conversation that
            has only started sub-agents has none.
        children: Its own sub-agents.
    """

    name: str
    subjects: dict[str, Place] = field(default_factory=dict)
    children: list["Family"] = field(default_factory=list)

    def members(self) -> Iterator["Family"]:
        """Yield this conversation, and then all that descend from it."""
        yield self
        for child in self.children:
            yield from child.members()

    def all_subjects(self) -> dict[str, Place]:
        """Give the subjects of all the members."""
        return {subject: place for member in self.members() for subject, place in member.subjects.items()}

    @property
    def position(self) -> int:
        """The position of the last activity of any member."""
        return max(place.position for place in self.all_subjects().values())

    @property
    def erased(self) -> bool:
        """Whether nothing is left of it but its entries' headers."""
        return self.name.startswith(ERASED) and list(self.all_subjects()) == [self.name]


def all_families(view: View) -> list[Family]:
    """List the conversations that have no parent, the last active first.

    Every erased subject is among them, since telling which were conversations takes `was_conversation`.
    """
    assert view.journal
    subjects: dict[str, Place] = {}
    for prefix in (*PREFIXES, ERASED):
        subjects |= last_places(view.journal, prefix)
    roots = [family for family in _families(view, subjects).values() if parent_of(family.name) is None]
    return sorted(roots, key=lambda family: family.position, reverse=True)


def family_named(view: View, name: str) -> Family | None:
    """Find one conversation, with its sub-agents'. No other conversation is looked at."""
    assert view.journal
    if has_surrogate(name) or "\0" in name:
        return None  # No name has such a character, and a database may refuse to look for one.
    if turns.is_transcript(name):
        name = _whole_name(view, name)
    own = subjects_of(name)
    if turns.is_transcript(name) or name.startswith(ERASED):
        own.append(name)
    subjects = last_places(view.journal, child_of(state.conversation_subject(name), ""))
    for subject in map(view.subject, own):
        if subject.version:
            last = entry_at(view.journal, subject.key, subject.version)
            subjects[subject.name] = Place(last.position, subject.key, subject.version)
    family = _families(view, subjects).get(name)
    if family and family.erased and not was_conversation(view, family):
        return None
    return family


def _whole_name(view: View, start: str) -> str:
    """Give the name of the one transcript that starts so, since that ends in a long digest. Any other name stays."""
    assert view.journal
    if view.subject(state.conversation_subject(start)).version:
        return start
    names = list(last_places(view.journal, start))
    return names[0] if len(names) == 1 else start


def _families(view: View, subjects: dict[str, Place]) -> dict[str, Family]:
    """Group subjects into conversations, and put each under its parent."""
    assert view.journal
    families: dict[str, Family] = {}

    def family_of(name: str) -> Family:
        if name not in families:
            families[name] = Family(name)
            parent = parent_of(name)
            if parent is not None:
                family_of(parent).children.append(families[name])
        return families[name]

    partly_erased = _partly_erased(view)
    for subject, place in subjects.items():
        if subject.startswith(ERASED):
            family_of(subject).subjects[subject] = place
        elif (name := name_of(subject)) is not None:
            last = _last_activity(view.journal, place) if place.subject in partly_erased else place
            family_of(name).subjects[subject] = last
    return families


def _partly_erased(view: View) -> set[int]:
    """Give the keys of the subjects from which single entries were erased. Retention takes conversations whole."""
    contents = (Command.stored_in(erasure.body).content for erasure in erasures_by_name(view))
    return {key for content in contents for key, _version in content.get("entries", ())}


def _last_activity(journal: Journal, last: Place) -> Place:
    """Go back past what an erasure took or left. If nothing else is there, stay at the last entry."""
    for version in range(last.version, 0, -1):
        entry = entry_at(journal, last.subject, version)
        if not entry.erased and Command.stored_in(entry.body).kind not in _AFTER_AN_ERASURE:
            return Place(entry.position, last.subject, version)
    return last


def was_conversation(view: View, erased: Family) -> bool:
    """Say whether an erased subject was a conversation. Its name is gone, but only those read the gate's policies."""
    assert view.journal
    policies = view.subject(state.GATE).key
    last = erased.subjects[erased.name]
    for version in range(1, min(last.version, _HEADERS_SEARCHED) + 1):
        if policies in dict(entry_at(view.journal, last.subject, version).header.reads):
            return True
    return False


def entry_at(journal: Journal, subject: int, version: int) -> Entry:
    """Read an entry that a subject must have. It is not checked against its digests."""
    entry = journal.entry_by_version(subject, version)
    if entry is None:
        raise missing(f"Entry {version} of a conversation")
    return entry


def checked_entry_at(journal: Journal, subject: int, version: int) -> Entry:
    """Read such an entry, and check it."""
    return checked_entry(journal, entry_at(journal, subject, version).header.transaction)


def time_of(entry: Entry) -> datetime | None:
    """Say when an entry's command arrived. An erased entry has no time, and nor have some of release 0.1.0."""
    receipt = json.loads(entry.body.receipt)
    received = receipt.get("received") or receipt.get(SUBMITTED)
    return datetime.fromisoformat(received) if received else None


def first_time(journal: Journal, family: Family) -> datetime | None:
    """Say when the first of a family's members began."""
    places = family.all_subjects().values()
    times = [_first_time_among(journal, place.subject, range(1, place.version + 1)) for place in places]
    return min(filter(None, times), default=None)


def last_time(journal: Journal, family: Family) -> datetime | None:
    """Say when any of a family's members was last active. This reads one entry of each."""
    places = family.all_subjects().values()
    times = [_first_time_among(journal, place.subject, range(place.version, 0, -1)) for place in places]
    return max(filter(None, times), default=None)


def _first_time_among(journal: Journal, subject: int, versions: Iterable[int]) -> datetime | None:
    times = (time_of(checked_entry_at(journal, subject, version)) for version in versions)
    return next(filter(None, times), None)

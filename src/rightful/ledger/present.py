"""The present state: which records are current now. Queries and whole exports see it, and no decision reads it.

Unlike all else in the graph, these statements are taken back again. They are divided into small **sections**, such as
the claims on one entity. Each module's `present.py` has a class `Present`, which says what sections an entry touches,
and works one out by asking the code that decides. An index works out again only the sections that

- a new entry touches,
- **watch** a topic that a new entry signals, or
- have set an **alarm** on a clock that has reached it.

No two sections may make the same statement.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple, TypeAlias

from rightful.core.errors import Damaged
from rightful.core.iris import SCHEME, Iri
from rightful.core.modules import MODULE_BY_PREFIX
from rightful.core.vocabulary import XSD, expand
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.checked_entries import checked_entry
from rightful.ledger.clock import not_before
from rightful.ledger.view import AnyRecord, View

Section: TypeAlias = tuple[str, ...]
"""The prefix of a module, a word for the kind of section, and whatever tells those of that kind apart."""
Topic: TypeAlias = tuple[str, ...]

CLOCK = "clock"
"""The kind of section that names a clock. Between two entries, every clock runs at the pace of the time of day."""
TIME_OF_DAY: Section = ("core", CLOCK)
_IS_CURRENT = f'<{expand("core:current")}> "true"^^<{XSD}boolean> .\n'
_RETRY = timedelta(minutes=1)
_SUBJECTS_CACHED = 4096


class Standing(NamedTuple):
    """What one section says now, and what would change that."""

    lines: Sequence[str] = ()
    """Its statements, as lines of N-Triples."""
    watches: Collection[Topic] = ()
    alarms: Mapping[Section, datetime] = MappingProxyType({})
    """For some clocks, the time by each at which it must be worked out again."""


class Changes:
    """What some entries may have changed.

    Attributes:
        sections: The sections that they touch, each with its new members.
        topics: The topics that they signal.
        clocks: The clocks that they may have set.
        withdrawn: The records that they withdraw.
        revisited: The earlier records whose entries count as new again.
    """

    def __init__(self) -> None:
        self.sections: dict[Section, set[str]] = {}
        self.topics: set[Topic] = set()
        self.clocks: set[Section] = set()
        self.withdrawn: set[Iri] = set()
        self.revisited: set[Iri] = set()

    def touch(self, section: Section, *members: str) -> None:
        """Note that a section must be worked out. It keeps its members, which are lines of text, for good."""
        self.sections.setdefault(section, set()).update(members)


class ModulePresent:
    """One module's part in the present state, as one view sees it at one time. No method writes."""

    falls_with_grounds: Collection[str] = ()
    """The names of the classes whose records stop being current when anything in their cones is withdrawn."""

    def __init__(self, view: View, now: datetime) -> None:
        assert view.journal
        self.journal = view.journal
        self.view = view
        self.now = now

    def notice(self, entry: Entry, subject: str, changes: Changes) -> None:
        """Add to `changes` what an entry that has a record of this module may have changed."""
        raise NotImplementedError

    def standing_of(self, section: Section, members: Sequence[str]) -> Standing:
        """Work out one of this module's sections. Its members are sorted."""
        raise NotImplementedError

    def reading_of(self, clock: Section) -> datetime:
        """Read one of this module's clocks."""
        raise NotImplementedError

    def position_of(self, iri: Iri) -> int:
        """Return the position of a record's entry, which orders it among others."""
        return self.view.cache.get(
            (Entry, iri.transaction), lambda _: checked_entry(self.journal, iri.transaction).position
        )


def current(*iris: str) -> list[str]:
    """State that some records are current."""
    return [f"<{iri}> {_IS_CURRENT}" for iri in iris]


def minted(entry: Entry, record_class: type[AnyRecord]) -> list[Iri[AnyRecord]]:
    """List the records of one class that an entry has."""
    class_name = record_class.__name__
    if f"<{class_name}1> a " not in entry.body.turtle:
        return []
    base = f"{SCHEME}{entry.header.transaction}/"
    iris: list[Iri[AnyRecord]] = [Iri(base + name) for name in sorted(turtle.minted_names(entry.body.turtle))]
    return [iri for iri in iris if iri.kind == class_name]


def present_time(journal: Journal, now: datetime) -> datetime:
    """Return the time that the services go by, given the clock's reading. A damaged store can still be queried."""
    try:
        return not_before(journal, now)
    except Damaged:
        return now


class PresentState:
    """All the modules' parts. Make and use it while the journal is `reading`."""

    def __init__(self, journal: Journal, now: datetime) -> None:
        self.now = now
        self._journal = journal
        self._view = View(journal)
        self._parts: dict[str, ModulePresent | None] = {}
        self._name_of = lru_cache(maxsize=_SUBJECTS_CACHED)(self._look_up_name)

    def _part(self, prefix: str) -> ModulePresent | None:
        if prefix not in self._parts:
            file = MODULE_BY_PREFIX[prefix].optional_part("present")
            self._parts[prefix] = file.Present(self._view, self.now) if file else None
        return self._parts[prefix]

    def _parts_in(self, body: str) -> Iterator[ModulePresent]:
        """Yield the parts of the modules that have a record in an entry. No other module is imported."""
        for prefix in MODULE_BY_PREFIX:
            if turtle.mints_with_prefix(body, prefix) and (part := self._part(prefix)):
                yield part

    def _look_up_name(self, key: int) -> str:
        subject = self._journal.subject_by_key(key)
        return subject.name if subject else ""

    def notice(self, entry: Entry, changes: Changes) -> None:
        """Add to `changes` what an entry may have changed. One that is damaged makes nothing current."""
        try:
            for part in self._parts_in(entry.body.turtle):
                part.notice(entry, self._name_of(entry.header.subject), changes)
        except Damaged:
            return
        except (ValueError, LookupError, TypeError):
            if self._is_intact(entry):
                raise

    def _is_intact(self, entry: Entry) -> bool:
        try:
            checked_entry(self._journal, entry.header.transaction)
        except Damaged:
            return False
        return True

    def falls_with_grounds(self, iri: Iri, body: str) -> bool:
        """Say whether a record, whose entry has this Turtle, is current only while its whole cone stands."""
        return any(iri.kind in part.falls_with_grounds for part in self._parts_in(body))

    def standing_of(self, section: Section, members: Sequence[str]) -> Standing:
        """Work out a section. One that needs a damaged entry says nothing, until that has been restored."""
        part = self._part(section[0])
        assert part, "only a module that has a part names a section"
        try:
            return part.standing_of(section, members)
        except Damaged:
            return Standing(alarms={TIME_OF_DAY: self.now + _RETRY})

    def reading_of(self, clock: Section) -> datetime:
        """Read a module's clock. If that needs a damaged entry, give the time of day."""
        part = self._part(clock[0])
        assert part, "only a module that has a part names a clock"
        try:
            return part.reading_of(clock)
        except Damaged:
            return self.now

"""What a batch of commands sees: the journal at one moment, and the batch's own earlier runs.

Only records, which never change, are kept between batches, and only until an erasure. Live state is read anew for
each, so that what another process committed binds the next decision. An entry is checked against its digests
whenever it is read, so a damaged record is never believed.
"""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from rightful.core.errors import Damaged, Erased, StorageFailure
from rightful.core.iris import Iri
from rightful.core.records import ErasedRecord, Record
from rightful.core.times import show_time
from rightful.graph import turtle
from rightful.journal.entries import ERASED, ERASURES, Entry, Subject
from rightful.journal.journal import Journal
from rightful.ledger.command import Command

T = TypeVar("T")
R = TypeVar("R", bound=Record)
LIVE = "live"
COVERED = "covered"
"""Among the erasures: the key of each erased subject, and the name of each entry that was erased alone."""
_CACHED = 4096
_RECENT = 64
_INTACT_RECORDS = 500_000
RESTORE = "Run `rightful verify`, and restore a backup with `rightful copy --replace`."


@dataclass
class Intact:
    """What earlier checks found of one subject's cones. `cones.require_intact` keeps it, and says when it holds."""

    records: set[str] = field(default_factory=set)
    """The records whose whole cones were intact."""
    fingerprints: dict[int, int] = field(default_factory=dict)
    """Those of the entries that hold them, by position."""
    uncommitted: set[str] = field(default_factory=set)
    """The runs that hold the others, and were not yet in the journal."""
    first_size: int = 0
    """How many records the first check found."""


class Cache:
    """Records, and values that are functions of records alone. The least recently used go first."""

    def __init__(self) -> None:
        self._values: OrderedDict[object, Any] = OrderedDict()
        self._erasures = 0
        self._intact: OrderedDict[str, Intact] = OrderedDict()
        self._intact_records = 0
        self.recent: OrderedDict[str, tuple[str, Sequence[Record]]] = OrderedDict()
        """The last few runs that this writer committed, each with its subject and its records."""

    def follow(self, erasures: int) -> None:
        """Forget everything if there has been an erasure."""
        if erasures != self._erasures:
            self._values.clear()
            self.recent.clear()
            self._erasures = erasures

    def committed(self, run: str, subject: str, records: Sequence[Record]) -> None:
        """The next command is often about the last, as an outcome is about its attempt."""
        self.recent[run] = subject, records
        if len(self.recent) > _RECENT:
            self.recent.popitem(last=False)

    def take_intact(self, subject: str) -> Intact:
        """Take out what is known of a subject's cones, to be brought up to date and put back."""
        known = self._intact.pop(subject, None) or Intact()
        self._intact_records -= len(known.records)
        return known

    def put_intact(self, subject: str, known: Intact) -> None:
        while self._intact and self._intact_records + len(known.records) > _INTACT_RECORDS:
            self.take_intact(next(iter(self._intact)))
        if known.records:
            self._intact[subject] = known
            self._intact_records += len(known.records)

    def get(self, key: object, make: Callable[[Any], T]) -> T:
        value: T | None = self._values.get(key)
        if value is None:
            return self.put(key, make(key))
        self._values.move_to_end(key)
        return value

    def put(self, key: object, value: T) -> T:
        self._values[key] = value
        if len(self._values) > _CACHED:
            self._values.popitem(last=False)
        return value


def entry_name(key: int, version: int) -> str:
    """Name one entry by its subject's key and its version, as an erasure does."""
    return f"{key}#{version}"


def erased(what: str, erasure: Record) -> Erased:
    when, why = show_time(erasure["prov:generatedAtTime"]), erasure["core:description"]
    message = f"{what} was erased by {erasure['core:by']}, {when}: {why}  [{erasure.iri.short}]"
    return Erased("erased", message, erasure=erasure.iri)


def missing(id: str) -> Damaged:
    return Damaged("missing-record", f"{id} is cited but is not in the store. {RESTORE}", record=id)


def _damaged(code: str, *, position: object, run: str, how: str) -> Damaged:
    return Damaged(code, f"Entry {position} ({run[:10]}) is damaged: {how}. {RESTORE}", position=position, run=run)


def _uncovered(run: str) -> StorageFailure:
    """This is not `Damaged`, on which a run may decide: a replay meets erased entries before their erasure."""
    message = f"The content of the entry {run[:10]} is gone, and no erasure covers it. Run `rightful verify`."
    return StorageFailure("missing-record", message, run=run)


def checked_entry(journal: Journal, run: str) -> Entry:
    """Read an entry that is as it was written, or that was erased.

    Raises:
        Damaged: The entry is missing, unreadable or blank, or does not match its digests.
    """
    try:
        found = journal.entry_and_secret(run)
    except StorageFailure as error:
        if error.code != "damaged-entry":
            raise
        raise _damaged(error.code, position=error.fields["position"], run=run, how="it cannot be read") from error
    if found is None:
        raise missing(f"The entry {run[:10]}")
    entry, secret = found
    header = entry.header
    if entry.erased:
        # An erasure of a whole subject takes its secret together with its bodies.
        if secret != b"" and not _erased_alone(journal, entry):
            how = "its content is gone, and no erasure covers it"
            raise _damaged("missing-record", position=entry.position, run=run, how=how)
        return entry
    written = header.command_digest, header.result_digest
    if not isinstance(secret, bytes) or entry.body.digests(Subject("", header.subject, secret)) != written:
        raise _damaged("damaged-entry", position=entry.position, run=run, how="it does not match its digests")
    return entry


def _erased_alone(journal: Journal, entry: Entry) -> bool:
    erasures = journal.subject(ERASURES)
    name = entry_name(entry.header.subject, entry.header.version)
    return erasures is not None and journal.slot(erasures.key, COVERED, name) is not None


class View:
    """Subjects, their live slots, and records by IRI. With no journal, it starts empty and stays in memory."""

    def __init__(self, journal: Journal | None = None, cache: Cache | None = None) -> None:
        self.journal = journal
        self.cache = cache or Cache()
        self.as_read: dict[str, Subject] = {}
        self._current: dict[str, Subject] = {}
        self._new: set[str] = set()
        """The subjects that the journal lacks. Any other may have slots, even if all its entries have gone missing."""
        self._groups: dict[tuple[str, str], dict[str, Iri]] = {}
        self._slots: dict[tuple[str, str], dict[str, Iri | None]] = {}
        self._minted: dict[str, Record] = {}
        self._runs: dict[str, str] = {}
        self._distrusts_cache = False
        self._forgot_pages = False
        self.confirmed: dict[str, Entry] = {}
        """The entries that have been read, and found intact, since `distrust_cache`."""
        self.cones_checked: set[str] = set()
        """The subjects whose `Intact` has been compared with the journal, as this view sees it."""
        self.erasures = journal.erasures() if journal else 0
        self.cache.follow(self.erasures)

    def subject(self, name: str) -> Subject:
        subject = self._current.get(name)
        if subject is None:
            subject = self.journal.subject(name) if self.journal else None
            if subject is None:
                subject = Subject.new(name)
                self._new.add(name)
            self._current[name] = self.as_read[name] = subject
        return subject

    def state(self, name: str, group: str = LIVE) -> dict[str, Iri]:
        """One whole group of a subject's slots. Read a group that grows with `slot`."""
        slots = self._groups.get((name, group))
        if slots is None:
            key = self.subject(name).key
            stored = self.journal.state(key, group) if self.journal and name not in self._new else {}
            known = stored | self._slots.pop((name, group), {})
            slots = self._groups[name, group] = {slot: iri for slot, iri in known.items() if iri}
        return slots

    def slot(self, slot: str, name: str, group: str = LIVE) -> Iri | None:
        if group == LIVE or (name, group) in self._groups:
            return self.state(name, group).get(slot)
        known = self._slots.setdefault((name, group), {})
        if slot not in known:
            key = self.subject(name).key
            known[slot] = self.journal.slot(key, group, slot) if self.journal and name not in self._new else None
        return known[slot]

    def fill(self, slot: str, name: str, group: str, iri: Iri | None) -> bool:
        """Put a record in a slot, or empty it, and say whether that changed it."""
        if self.slot(slot, name, group) == iri:
            return False
        if (slots := self._groups.get((name, group))) is None:
            self._slots[name, group][slot] = iri
        elif iri:
            slots[slot] = iri
        else:
            del slots[slot]
        return True

    def record(self, iri: Iri[R]) -> R:
        """For one that was erased, a stand-in with no properties."""
        record = self.cache.get(iri, self._fetch)
        if self._distrusts_cache and not self.is_uncommitted(iri):
            self._entry(iri.transaction)
        return cast(R, record)

    def distrust_cache(self) -> None:
        """From now on, give a record only if its entry is still intact in the journal. Each is read once."""
        self.read_from_files()
        self._distrusts_cache = True

    def read_from_files(self) -> None:
        """Make sure that what this view goes on to read was not in the engine's memory before it began."""
        if self.journal and not self._forgot_pages:
            self.journal.forget_pages()
            self._forgot_pages = True

    def is_uncommitted(self, iri: Iri) -> bool:
        """Say whether a record is of this view's own batch, and so need not be in the journal."""
        return iri in self._minted or iri.transaction in self._runs

    def is_erased_later(self, iri: Iri) -> bool:
        """Say whether a record is of this view's own batch and has no content, which happens only in a replay."""
        return self._runs.get(iri.transaction, "").startswith(ERASED)

    def _entry(self, run: str) -> Entry:
        if self.journal is None:
            raise missing(f"The entry {run[:10]}")
        entry = self.confirmed.get(run) or checked_entry(self.journal, run)
        if self._distrusts_cache:
            self.confirmed[run] = entry
        return entry

    def _fetch(self, iri: Iri) -> Record:
        record = self._minted.get(iri)
        if record is None and (recent := self.cache.recent.get(iri.transaction)):
            record = next((turtle.as_read(each) for each in recent[1] if each.iri == iri), None)
        if record is None:
            if self.is_erased_later(iri):
                raise _uncovered(iri.transaction)
            entry = self._entry(iri.transaction)
            if entry.erased:
                return ErasedRecord(iri, erased(f"This needs {iri.short}, which", self.erasure_of(entry)))
            record = turtle.find(iri, entry.body.turtle)
        if record is None:
            raise missing(iri.short)
        return record

    def erased(self, iri: Iri) -> bool:
        return bool(self.erasures) and self.record(iri).erased

    def erasure_of(self, entry: Entry) -> Record:
        """The erasure that took an entry's body."""
        for name in (entry_name(entry.header.subject, entry.header.version), str(entry.header.subject)):
            if iri := self.slot(name, ERASURES, COVERED):
                return self.record(iri)
        raise _uncovered(entry.header.transaction)

    def subject_of(self, iri: Iri) -> str:
        """The subject on which a record was minted."""
        return self._runs.get(iri.transaction) or self.cache.get(iri.transaction, self._owner)

    def _owner(self, run: str) -> str:
        if recent := self.cache.recent.get(run):
            return recent[0]
        entry = self._entry(run)
        if not entry.erased:
            return Command.stored_in(entry.body).subject
        self.erasure_of(entry)  # This fails if no erasure covers it.
        subject = self.journal.subject_by_key(entry.header.subject) if self.journal else None
        assert subject
        return subject.name

    def records(self, iris: Iterable[Iri[R]]) -> list[R]:
        return [self.record(iri) for iri in iris]

    def add(self, record: Record) -> None:
        self._minted[record.iri] = record

    def advance(self, subject: Subject, run: str) -> None:
        self._runs[run] = subject.name
        self.erasures += subject.name == ERASURES
        self._current[subject.name] = Subject(subject.name, subject.key, subject.secret, subject.version + 1, run)

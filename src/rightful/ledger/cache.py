"""What a writer keeps from one batch to the next.

It keeps only records, which never change, and values that follow from records alone. An erasure makes it forget them.
State is never kept, so that what another process has committed binds the next decision.
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.journal.entries import Entry

Cached = TypeVar("Cached")

_MAX_VALUES = 4096
_MAX_RECENT = 256
"""Enough for a server to have each running call's entry at hand when its outcome comes."""
_MAX_LIVE_RECORDS = 16_384
_MAX_ENTRIES = 16
_MAX_INTACT_RECORDS = 500_000


class Committed(NamedTuple):
    """A transaction that this writer has committed."""

    subject: str
    records: Sequence[Record]


class Intact:
    """What earlier checks found of one subject's cones. `cones.require_intact` keeps it, and says when it holds."""

    def __init__(self) -> None:
        self.records: set[str] = set()
        """The records whose whole cones were intact."""
        self.fingerprints: dict[int, int] = {}
        """The fingerprints of the entries that hold them, by position."""
        self.uncommitted: set[str] = set()
        """The transactions that hold the others, and were not yet in the journal."""
        self.first_size = 0
        """How many records the first check found."""


class Cache:
    """Records, and values that are functions of records alone. The least recently used are dropped first."""

    def __init__(self) -> None:
        self.recent: OrderedDict[str, Committed] = OrderedDict()
        """The last few transactions that this writer committed, by their digests."""
        self.live: dict[str, Record] = {}
        """By IRI, the records that this writer last left in subjects' live slots. The slots may since have changed."""
        self._live_by_subject: OrderedDict[str, list[str]] = OrderedDict()
        self._entries: OrderedDict[str, tuple[Sequence[Any], Entry]] = OrderedDict()
        """The last few entries that matched their digests, each after its row as the journal had it."""
        self._values: OrderedDict[object, Any] = OrderedDict()
        self.erasures = 0
        """How many erasures there had been when it was last emptied."""
        self._intact: OrderedDict[str, Intact] = OrderedDict()
        self._intact_records = 0

    def get(self, key: object, make: Callable[[Any], Cached]) -> Cached:
        """Return the value of a key. If there is none, make it from the key, and keep it."""
        value: Cached | None = self._values.get(key)
        if value is None:
            return self.put(key, make(key))
        self._values.move_to_end(key)
        return value

    def put(self, key: object, value: Cached) -> Cached:
        """Keep a value, and return it."""
        self._values[key] = value
        if len(self._values) > _MAX_VALUES:
            self._values.popitem(last=False)
        return value

    def follow_erasures(self, erasures: int) -> None:
        """Forget every record and value if the journal's number of erasures has changed."""
        if erasures != self.erasures:
            self._values.clear()
            self.recent.clear()
            self.live.clear()
            self._live_by_subject.clear()
            self._entries.clear()
            self.erasures = erasures

    def remember(self, transaction: str, committed: Committed) -> None:
        """Keep a transaction at hand. The next command is often about the last, as an outcome is about its attempt."""
        self.recent[transaction] = committed
        if len(self.recent) > _MAX_RECENT:
            self.recent.popitem(last=False)

    def keep_live(self, subject: str, records: Sequence[Record]) -> None:
        """Keep what a subject's next command will read, in the place of what its last one did.

        So the room that this takes grows with the number of subjects, and not with their history.
        """
        self._drop_live(subject)
        if records:
            self._live_by_subject[subject] = [record.iri for record in records]
            self.live.update({record.iri: record for record in records})
        while len(self.live) > _MAX_LIVE_RECORDS:
            self._drop_live(next(iter(self._live_by_subject)))

    def _drop_live(self, subject: str) -> None:
        for iri in self._live_by_subject.pop(subject, ()):
            self.live.pop(iri, None)

    def keep_entry(self, row: Sequence[Any], entry: Entry) -> None:
        """Keep an entry that matches its digests, with the row from which it was unpacked."""
        self._entries[entry.header.transaction] = (row, entry)
        if len(self._entries) > _MAX_ENTRIES:
            self._entries.popitem(last=False)

    def entry_stored_as(self, transaction: str, row: Sequence[Any]) -> Entry | None:
        """Return a kept entry, provided that every column of its row is still the same."""
        kept_row, entry = self._entries.get(transaction, (None, None))
        if kept_row != row:
            return None
        self._entries.move_to_end(transaction)
        return entry

    def recent_records(self, iri: Iri) -> Sequence[Record]:
        """Return all that was minted together with a record, or nothing if its transaction is not at hand."""
        committed = self.recent.get(iri.transaction)
        if committed is None or all(record.iri != iri for record in committed.records):
            return ()
        return committed.records

    def take_intact(self, subject: str) -> Intact:
        """Take out what is known of a subject's cones, to be brought up to date and put back."""
        known = self._intact.pop(subject, None) or Intact()
        self._intact_records -= len(known.records)
        return known

    def put_intact(self, subject: str, known: Intact) -> None:
        """Put back what is known of a subject's cones, dropping that of the longest unused subjects to make room."""
        while self._intact and self._intact_records + len(known.records) > _MAX_INTACT_RECORDS:
            oldest = next(iter(self._intact))
            self.take_intact(oldest)
        if known.records:
            self._intact[subject] = known
            self._intact_records += len(known.records)

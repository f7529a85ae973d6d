"""What a batch of commands sees: the journal at one moment, and the batch's own earlier transactions.

A view reads state anew, and takes records from its writer's cache or from entries that match their digests. It never
writes to the journal.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from rightful.core.iris import Iri
from rightful.core.records import ErasedRecord, Record
from rightful.graph import turtle
from rightful.journal.entries import COVERED, ERASED, ERASURES, Body, Draft, Entry, Subject, entry_name
from rightful.journal.journal import Journal
from rightful.ledger import implied
from rightful.ledger.cache import Cache
from rightful.ledger.checked_entries import checked_entry, erased, missing, missing_entry, uncovered
from rightful.ledger.command import Command

if TYPE_CHECKING:
    from rightful.ledger.records import Erasure

AnyRecord = TypeVar("AnyRecord", bound=Record)

LIVE = "live"
"""The group that a slot is in unless another is named. It is small, and is always read whole."""
_ENTRIES_AT_HAND = 32


class View:
    """Subjects, their slots, and records by IRI. With no journal, it starts empty and stays in memory."""

    def __init__(self, journal: Journal | None = None, cache: Cache | None = None) -> None:
        self.journal = journal
        self.cache = cache or Cache()
        self.erasures = journal.erasures() if journal else 0
        """How many erasures there have been."""
        self.cache.follow_erasures(self.erasures)

        self.as_read: dict[str, Subject] = {}
        """Each subject as the journal had it. The batch commits only if the journal still does."""
        self._subjects: dict[str, Subject] = {}
        """Each subject after the batch's transactions so far."""
        self._new_subjects: set[str] = set()
        """The subjects that the journal lacks. Any other may have slots, even if all its entries have gone missing."""
        self._whole_groups: dict[tuple[str, str], dict[str, Iri]] = {}
        """By subject and group, the groups that have been read whole."""
        self._single_slots: dict[tuple[str, str], dict[str, Iri | None]] = {}
        """For the other groups, the slots that have been read or set."""

        self.minted: dict[str, Record] = {}
        """The records that the batch has minted, by IRI."""
        self._subject_by_transaction: dict[str, str] = {}
        """The batch's transactions that have ended."""
        self._body_by_transaction: dict[str, Body] = {}
        """The bodies of those that have one."""
        self._turtle_by_transaction: dict[str, str] = {}
        """The records of those that `take_as_stored` was given."""

        self._at_hand: dict[str, Entry] = {}
        """The last few entries that were read and checked. A record's subject and its neighbours are often next."""
        self._distrusts_cache = False
        self._forgot_pages = False
        self.confirmed: dict[str, Entry] = {}
        """The entries that have been read, and found intact, since `distrust_cache`."""
        self.cones_checked: set[str] = set()
        """The subjects whose `Intact` has been compared with the journal, as this view sees it."""

    # Subjects and their state

    def subject(self, name: str) -> Subject:
        """Return a subject as it is now. One that the journal lacks is new, at version 0."""
        subject = self._subjects.get(name)
        if subject is not None:
            return subject
        if self.journal:
            subject = self.journal.subject(name)
        if subject is None:
            subject = Subject.new(name)
            self._new_subjects.add(name)
        self._subjects[name] = subject
        self.as_read[name] = subject
        return subject

    def state(self, name: str, group: str = LIVE) -> dict[str, Iri]:
        """Read one whole group of a subject's slots. Read a group that grows with `slot` instead."""
        slots = self._whole_groups.get((name, group))
        if slots is not None:
            return slots
        key = self.subject(name).key
        stored: dict[str, Iri] = {}
        if self.journal and name not in self._new_subjects:
            stored = self.journal.state(key, group)
        current = stored | self._single_slots.pop((name, group), {})
        slots = {slot: iri for slot, iri in current.items() if iri}
        self._whole_groups[name, group] = slots
        return slots

    def slot(self, slot: str, name: str, group: str = LIVE) -> Iri | None:
        """Read one slot of the subject that has a name."""
        whole_group = self._whole_groups.get((name, group))
        if whole_group is not None:
            return whole_group.get(slot)
        if group == LIVE:
            return self.state(name, group).get(slot)
        known = self._single_slots.setdefault((name, group), {})
        if slot not in known:
            key = self.subject(name).key
            if self.journal and name not in self._new_subjects:
                known[slot] = self.journal.slot(key, group, slot)
            else:
                known[slot] = None
        return known[slot]

    # Records

    def record(self, iri: Iri[AnyRecord]) -> AnyRecord:
        """Return the record that has an IRI. For one that was erased, return an `ErasedRecord`.

        Raises:
            Damaged: Its entry is missing, or is not as it was written.
        """
        record: Any = self.minted.get(iri) or self.cache.live.get(iri)
        if record is None or record.type in implied.TYPES:
            record = self.cache.get(iri, self._fetch)
        if self._distrusts_cache and not self.is_uncommitted(iri):
            self._entry(iri.transaction)
        typed: AnyRecord = record
        return typed

    def records(self, iris: Iterable[Iri[AnyRecord]]) -> list[AnyRecord]:
        return [self.record(iri) for iri in iris]

    def grounds_of(self, iri: Iri) -> Sequence[Iri]:
        """List a record's grounds. Those of one that is stored whole are read from its line, which is far quicker."""
        return self.cache.get(("grounds", iri), lambda _: self._read_grounds(iri))

    def _read_grounds(self, iri: Iri) -> Sequence[Iri]:
        if self.journal and not (implied.may_be_left_out(iri) or self.is_uncommitted(iri) or self.is_erased_later(iri)):
            line = turtle.line_of(iri, self._entry(iri.transaction).body.turtle)
            if line:
                return [Iri(ground) for ground in turtle.grounds(iri.transaction, line)]
        return self.record(iri).grounds

    def _fetch(self, iri: Iri) -> Record:
        record = implied.read(iri, self._find_stored)
        if record is None:
            raise missing(iri.short)
        return record

    def _find_stored(self, iri: Iri) -> Record | None:
        return self._find_in_batch(iri) or self._find_in_recent(iri) or self._find_in_journal(iri)

    def _find_in_batch(self, iri: Iri) -> Record | None:
        if self._turtle_by_transaction:
            text = self._turtle_by_transaction.get(iri.transaction)
            if text:
                return turtle.find(iri, text)
        return self.minted.get(iri)

    def _find_in_recent(self, iri: Iri) -> Record | None:
        committed = self.cache.recent.get(iri.transaction)
        if committed is None:
            return None
        for record in committed.records:
            if record.iri == iri:
                return turtle.as_read(record)
        return None

    def _find_in_journal(self, iri: Iri) -> Record | None:
        if self.is_erased_later(iri):
            raise uncovered(iri.transaction)
        own_body = self._body_by_transaction.get(iri.transaction)
        if own_body and own_body.turtle:
            return None  # The batch has its entry, and the journal may not yet.
        entry = self._entry(iri.transaction)
        if entry.erased:
            return ErasedRecord(iri, erased(f"This needs {iri.short}, which", self.erasure_of(entry)))
        return turtle.find(iri, entry.body.turtle)

    def _entry(self, transaction: str) -> Entry:
        if self.journal is None:
            raise missing_entry(transaction)
        known = self.confirmed if self._distrusts_cache else self._at_hand
        entry = known.get(transaction)
        if entry is None:
            if len(self._at_hand) >= _ENTRIES_AT_HAND:
                del self._at_hand[next(iter(self._at_hand))]
            entry = checked_entry(self.journal, transaction, self.cache)
            known[transaction] = entry
        return entry

    def subject_of(self, iri: Iri) -> str:
        """Return the name of the subject on which a record was minted."""
        transaction = iri.transaction
        return self._subject_by_transaction.get(transaction) or self.cache.get(transaction, self._stored_subject)

    def _stored_subject(self, transaction: str) -> str:
        committed = self.cache.recent.get(transaction)
        if committed is not None:
            return committed.subject
        entry = self._entry(transaction)
        if not entry.erased:
            return Command.stored_in(entry.body).subject
        self.erasure_of(entry)  # This fails if no erasure covers it.
        assert self.journal
        subject = self.journal.subject_by_key(entry.header.subject)
        assert subject
        return subject.name

    def command_of(self, iri: Iri) -> Command:
        """Return the command that minted a record. It is read and checked anew each time.

        Raises:
            Damaged: Its entry is missing, or is not as it was written.
            Erased: It was erased.
        """
        body = self._body_by_transaction.get(iri.transaction)
        if body is None:
            entry = self._entry(iri.transaction)
            if entry.erased:
                raise erased(f"This needs {iri.short}, which", self.erasure_of(entry))
            body = entry.body
        return Command.stored_in(body)

    def is_uncommitted(self, iri: Iri) -> bool:
        """Say whether a record is of this view's own batch, and so need not be in the journal."""
        return iri in self.minted or iri.transaction in self._subject_by_transaction

    # Erasure

    def erased(self, iri: Iri) -> bool:
        """Say whether a record was erased. In a store with no erasure, this reads nothing."""
        return bool(self.erasures) and self.record(iri).erased

    def is_erased_later(self, iri: Iri) -> bool:
        """Say whether a record is of this view's own batch and has no content, which happens only in a replay."""
        return self._subject_by_transaction.get(iri.transaction, "").startswith(ERASED)

    def erasure_of(self, entry: Entry) -> "Erasure":
        """Return the erasure that took an entry's body, alone or with its whole subject."""
        header = entry.header
        for slot in (entry_name(header.subject, header.version), str(header.subject)):
            iri: Iri[Any] | None = self.slot(slot, ERASURES, COVERED)
            if iri:
                erasure: Erasure = self.record(iri)
                return erasure
        raise uncovered(header.transaction)

    # Noticing damage that has happened since a record was cached

    def distrust_cache(self) -> None:
        """From now on, give a record only if its entry is still intact in the journal. Each is read once."""
        self.read_from_files()
        self._distrusts_cache = True

    def read_from_files(self) -> None:
        """Make sure that what this view goes on to read was not in the engine's memory before it began."""
        if self.journal and not self._forgot_pages:
            self.journal.forget_pages()
            self._forgot_pages = True

    # What the batch's transactions do

    def fill(self, slot: str, name: str, group: str, iri: Iri | None) -> Iri | None:
        """Put a record in a slot, or empty it. Return what the slot held."""
        held = self.slot(slot, name, group)
        if held == iri:
            return held
        whole_group = self._whole_groups.get((name, group))
        if whole_group is None:
            self._single_slots[name, group][slot] = iri
        elif iri:
            whole_group[slot] = iri
        else:
            del whole_group[slot]
        return held

    def advance(self, subject: Subject, transaction: str, body: Body | None = None) -> None:
        """Move a subject to its next version, since a transaction on it has ended."""
        if body is not None:
            self._body_by_transaction[transaction] = body
        self._subject_by_transaction[transaction] = subject.name
        if subject.name == ERASURES:
            self.erasures += 1
        self._subjects[subject.name] = Subject(
            name=subject.name, key=subject.key, secret=subject.secret, version=subject.version + 1, head=transaction
        )

    def keep_live_records(self) -> None:
        """Hand the cache the records that the batch has left in live slots. Do so only once the batch is committed."""
        if self.erasures != self.cache.erasures:
            return
        for name in dict.fromkeys(self._subject_by_transaction.values()):
            slots = self._whole_groups.get((name, LIVE), {})
            kept = []
            for iri in dict.fromkeys(slots.values()):
                if iri in self.minted:
                    kept.append(turtle.as_read(self.minted[iri]))
                elif iri in self.cache.live:
                    kept.append(self.cache.live[iri])
            self.cache.keep_live(name, kept)

    def take_as_stored(self, name: str, draft: Draft) -> None:
        """Take in all that a stored entry did to a subject, without deciding its command. Only a replay does this."""
        for group, changes in draft.effects.live.items():
            for slot, record in changes.items():
                iri: Iri | None = Iri(record) if record else None
                self.fill(slot=slot, name=name, group=group, iri=iri)
        self.advance(self.subject(name), draft.header.transaction, draft.body)
        self._turtle_by_transaction[draft.header.transaction] = draft.body.turtle

"""A throwaway journal that follows a store, entry by entry, and in which the gate's entries may come out otherwise.

Each entry keeps its transaction's digest, so an attempt or a judgement has the same IRI in both journals, and later
commands find it. At any point the journal has the contracts, grants, actions and memory that the store had then.
"""

from collections.abc import Sequence
from itertools import count

from rightful.core.records import Record
from rightful.gate import state
from rightful.graph import turtle
from rightful.journal.entries import ERASURES, Body, Entry, Header, Subject
from rightful.journal.journal import Journal
from rightful.ledger.checked_entries import checked_entry, missing_entry
from rightful.ledger.command import Command, Content
from rightful.ledger.integrity.mirror import Mirror
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View


class StandIn(Transaction[Content]):
    """A transaction that takes the place of a stored one, and has its digest."""

    def __init__(self, view: View, command: Command[Content], *, entry: Entry) -> None:
        super().__init__(view, command, content=entry.body.content, receipt=entry.body.receipt)
        self.entry = entry

    @property
    def id(self) -> str:
        return self.entry.header.transaction


class Scratch:
    """Writes to the throwaway journal. Only one batch of entries is in memory.

    Attributes:
        view: The journal as it is now, with what has not been written out yet.
        cover: What the store's erasures cover.
    """

    def __init__(self, store: Journal, journal: Journal) -> None:
        self._store = store
        self._journal = journal
        self._mirror = Mirror(store, journal)
        self._positions = count(1)
        self.cover = self._mirror.cover
        # The new policy may write to these before the store did. Their secrets key the digests of marks and accounts.
        with journal.writing():
            journal.introduce([store.subject(name) or Subject.new(name) for name in (state.GATE, state.SPENDING)])
        self.view = View(journal)

    def begin_batch(self, entries: Sequence[Entry]) -> None:
        """Write out all that is in memory, and make the subjects of the next entries known."""
        self._mirror.introduce(entries)
        self._write_out()

    def _write_out(self) -> None:
        self._mirror.flush()
        self.view = View(self._journal, self.view.cache)

    def subject_of(self, entry: Entry) -> str:
        """Name the subject of one of the store's entries.

        Raises:
            Damaged: The entry is not as it was written.
        """
        header = entry.header
        subject = self._mirror.subject(header.subject)
        if subject is None:
            raise missing_entry(header.transaction)
        if entry.erased or entry.body.digests(subject) != (header.command_digest, header.result_digest):
            checked_entry(self._store, header.transaction)
        return subject.name

    def take_as_stored(self, entry: Entry, subject: str) -> None:
        """Add one of the store's entries as it is."""
        header = entry.header._replace(version=self.view.subject(subject).version + 1)
        self.view.take_as_stored(subject, self._mirror.add(self._placed(header, entry.body)))
        if subject == ERASURES:
            # From here on, what the erasure covers is looked up in the journal.
            self._write_out()

    def commit(self, transaction: Transaction) -> None:
        """Add the entry of a transaction on `view`."""
        draft = transaction.draft(None)
        self._mirror.add(self._placed(draft.header, draft.body))

    def _placed(self, header: Header, body: Body) -> Entry:
        """Give an entry the next position. Nobody verifies this journal, so it has no chain."""
        position = next(self._positions)
        return Entry(position=position, stream=0, sequence=position, hash=b"", header=header, body=body)

    def records_of(self, transaction: str) -> list[Record]:
        """List the records of an entry as it came out here. This replaces `view`."""
        self._write_out()
        return turtle.read(transaction, checked_entry(self._journal, transaction).body.turtle)

"""The list of everything that was decided. It follows the journal, so a visit reads only what is new."""

import threading
from operator import attrgetter

from rightful.journal.entries import Cut, Entry
from rightful.journal.journal import Journal
from rightful.ledger.session import Session
from rightful.web.browsing.decided import Decided, answer_in, decided_in
from rightful.web.browsing.search import words_of

ORDER = attrgetter("time", "id")
MAX_KEPT_TEXT = 2000
"""A longer row, such as that of a call which writes a file, is read again for a search, so that memory stays small."""


class Decisions:
    """What one server has read of the decisions. Any thread may use it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self._known: list[Decided] = []
        self._answer_by_request: dict[str, str] = {}
        self._read_up_to = Cut()
        self._edition = ""

    def matching(self, search: str) -> list[Decided]:
        """List the decisions whose rows, with their answers, hold every word of a search. The newest is first."""
        journal = self._session.journal()
        words = words_of(search)
        # The lock is taken first, so that no thread reads an older state of the journal than the last one did.
        with self._lock, journal.reading():
            self._catch_up(journal)
            if not words:
                return self._known
            found = []
            for decided in self._known:
                text = decided.text or _read_text_again(journal, decided)
                answer = self._answer_by_request.get(decided.request, "")
                if all(word in text or word in answer for word in words):
                    found.append(decided)
            return found

    def forget_erased(self) -> None:
        """Drop all that was read, if something has been erased since."""
        # A thread that holds the lock has just done this, or is about to. A later call sees what that one missed.
        if self._known and self._lock.acquire(blocking=False):
            try:
                self._forget_if_gone(self._session.journal())
            finally:
                self._lock.release()

    def _forget_if_gone(self, journal: Journal) -> None:
        """Start afresh after an erasure, or if the store was replaced."""
        edition = journal.edition()
        if edition != self._edition or not journal.holds(self._read_up_to):
            self._known = []
            self._answer_by_request = {}
            self._read_up_to = Cut()
            self._edition = edition

    def _catch_up(self, journal: Journal) -> None:
        self._forget_if_gone(journal)
        present = journal.cut()
        subject_by_key: dict[int, str] = {}
        new = []
        for entry in journal.between(self._read_up_to, present):
            if entry.header.subject not in subject_by_key:
                subject_by_key[entry.header.subject] = _subject_of(journal, entry)
            for decided in decided_in(entry, subject_by_key[entry.header.subject]):
                is_long = len(decided.text or "") > MAX_KEPT_TEXT
                new.append(decided._replace(text=None) if is_long else decided)
            if answer := answer_in(entry):
                request, words = answer
                self._answer_by_request[request] = words
        if new:
            # The list is replaced and never changed, as other threads may still be reading the old one.
            self._known = sorted(new[::-1] + self._known, key=ORDER, reverse=True)
        self._read_up_to = present


def _subject_of(journal: Journal, entry: Entry) -> str:
    subject = journal.subject_by_key(entry.header.subject)
    return subject.name if subject else ""


def _read_text_again(journal: Journal, decided: Decided) -> str:
    entry = journal.entry(decided.id.transaction)
    assert entry
    (again,) = [other for other in decided_in(entry, _subject_of(journal, entry)) if other.id == decided.id]
    return again.text or ""

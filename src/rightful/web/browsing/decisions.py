"""The list of everything that was decided. It follows the journal, so a visit reads only what is new."""

from operator import attrgetter
from typing import get_args

from rightful.journal.entries import Cut, Entry
from rightful.journal.journal import Journal
from rightful.ledger.following import Follower
from rightful.ledger.session import Session
from rightful.provenance.approvals.fates import FateState, fate_of
from rightful.web.browsing.decided import Decided, answer_in, decided_in
from rightful.web.browsing.search import words_of

ORDER = attrgetter("time", "id")
MAX_KEPT_TEXT = 2000
"""A longer row, such as that of a call which writes a file, is read again for a search, so that memory stays small."""
_ASKING = ("ask", "queued", "proposed", "held")
_FATE_STATES = get_args(FateState)


class Decisions:
    """What one server has read of the decisions. Any thread may use it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._follower = Follower(session, start=_Rows, catch_up=_Rows.catch_up)

    def matching(self, search: str) -> list[Decided]:
        """List the decisions whose rows, with their answers and fates, hold every word of a search, newest first."""
        journal = self._session.journal()
        words = words_of(search)
        with self._follower.reading() as rows:
            if not words:
                return rows.newest_first
            candidates = []
            for decided in rows.newest_first:
                text = decided.text or _read_text_again(journal, decided)
                answer = rows.answer_by_request.get(decided.request, "")
                missing = [word for word in words if word not in text and word not in answer]
                if not missing or decided.outcome in _ASKING:
                    candidates.append((decided, missing))
        return [decided for decided, missing in candidates if not missing or self._fate_holds(decided, missing)]

    def _fate_holds(self, decided: Decided, words: list[str]) -> bool:
        """Say whether the name of what came of a request holds some words. It changes with time, so is not kept."""
        fitting = [state for state in _FATE_STATES if all(word in state for word in words)]
        if not fitting:
            return False
        fate = fate_of(self._session, self._session.view().record(decided.id))
        return fate is not None and fate.state in fitting


class _Rows:
    """The decisions that have been read, and the words of the answers to them."""

    def __init__(self) -> None:
        self.newest_first: list[Decided] = []
        self.answer_by_request: dict[str, str] = {}

    def catch_up(self, session: Session, done: Cut, present: Cut) -> None:
        journal = session.journal()
        subject_by_key: dict[int, str] = {}
        new = []
        for entry in journal.between(done, present):
            if entry.header.subject not in subject_by_key:
                subject_by_key[entry.header.subject] = _subject_of(journal, entry)
            for decided in decided_in(entry, subject_by_key[entry.header.subject]):
                is_long = len(decided.text or "") > MAX_KEPT_TEXT
                new.append(decided._replace(text=None) if is_long else decided)
            if answer := answer_in(entry):
                request, words = answer
                self.answer_by_request[request] = words
        if new:
            # The list is replaced and never changed, as other threads may still be reading the old one.
            self.newest_first = sorted(new[::-1] + self.newest_first, key=ORDER, reverse=True)


def _subject_of(journal: Journal, entry: Entry) -> str:
    subject = journal.subject_by_key(entry.header.subject)
    return subject.name if subject else ""


def _read_text_again(journal: Journal, decided: Decided) -> str:
    entry = journal.entry(decided.id.transaction)
    assert entry
    (again,) = [other for other in decided_in(entry, _subject_of(journal, entry)) if other.id == decided.id]
    return again.text or ""

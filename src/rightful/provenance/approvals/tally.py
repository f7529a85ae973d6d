"""Counts the open requests again and again, at a cost that follows what has changed and not how many there are."""

import threading
from bisect import bisect_right
from datetime import datetime, timedelta
from itertools import chain
from typing import Any, NamedTuple

from rightful.core.iris import Iri
from rightful.journal.entries import Cut
from rightful.journal.journal import Journal
from rightful.ledger.clock import not_before
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.provenance.approvals import life_cycle
from rightful.provenance.approvals.kinds import all_kinds

_FAR_OFF = timedelta(days=36_500)
"""A deadline is put no further off than this, so that a datetime can hold it."""


class _Deadline(NamedTuple):
    time: datetime
    request: Iri[Any]


class WaitingTally:
    """The length of `Approvals.list`, for a process that asks for it every second. Any thread may use it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self._read_up_to = Cut()
        self._edition = ""
        self._deadlines_by_subject: dict[str, list[_Deadline]] = {}
        """The time of day at which each request in a subject's slots expires, unless that subject moves first."""
        self._deadlines: list[_Deadline] = []
        """All of those, earliest first."""

    def count(self) -> int:
        """Count the requests that are open now."""
        return len(self.requests())

    def requests(self, *, or_expired_within: timedelta = timedelta()) -> list[Iri[Any]]:
        """List the requests that are open now, those that expire first at the start."""
        journal = self._session.journal()
        with self._lock, journal.reading():
            now = not_before(journal, self._session.now())
            self._catch_up(journal, now)
            first = bisect_right(self._deadlines, now - or_expired_within, key=lambda deadline: deadline.time)
            return [deadline.request for deadline in self._deadlines[first:]]

    def _catch_up(self, journal: Journal, now: datetime) -> None:
        present = journal.cut()
        if present == self._read_up_to:
            return
        edition = journal.edition()
        if edition == self._edition and journal.holds(self._read_up_to):
            moved = journal.subjects_between(self._read_up_to, present)
        else:
            # This is the first count, or something was erased, or the store was replaced.
            self._deadlines_by_subject = {}
            moved = list({name for kind in all_kinds() for name, _ in journal.state_everywhere(kind.open_group)})

        view = self._session.view()
        for subject in moved:
            deadlines = _deadlines_of(view, subject, now)
            if deadlines:
                self._deadlines_by_subject[subject] = deadlines
            else:
                self._deadlines_by_subject.pop(subject, None)
        self._deadlines = sorted(chain.from_iterable(self._deadlines_by_subject.values()))
        self._read_up_to = present
        self._edition = edition


def _deadlines_of(view: View, subject: str, now: datetime) -> list[_Deadline]:
    """List the times of day at which a subject's open requests will expire. Its clock runs at the same pace."""
    deadlines = []
    for kind in all_kinds():
        for iri in view.state(subject, kind.open_group).values():
            request = life_cycle.read_request(view, kind, iri)
            time_left = kind.expiry(request) - kind.clock(view, subject, now)
            deadlines.append(_Deadline(now + min(time_left, _FAR_OFF), iri))
    return deadlines

"""Follows which requests are open, at a cost that depends on what has changed and not on how many there are."""

from bisect import bisect_right
from datetime import datetime, timedelta
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

from rightful.core.iris import Iri
from rightful.journal.entries import Cut
from rightful.ledger.clock import not_before
from rightful.ledger.following import Follower
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.provenance.approvals import life_cycle
from rightful.provenance.approvals.kinds import all_kinds

_FAR_OFF = timedelta(days=36_500)
"""A deadline is put no further off than this, so that a datetime can hold it."""
_DEADLINE = attrgetter("deadline")


class Waiting(NamedTuple):
    """Just enough of an unanswered request to count it and to sort it."""

    id: Iri[Any]
    time: datetime
    expires: datetime
    """By its subject's clock, as `time` is."""
    deadline: datetime
    """The time of day at which it expires, unless its subject moves first."""


class WaitingTally:
    """The requests of `Approvals.list`, for a process that asks for them every second. Any thread may use it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._follower = Follower(session, start=_Unanswered, catch_up=_Unanswered.catch_up)

    def count(self) -> int:
        """Count the requests that are open now."""
        return len(self.listed())

    def requests(self, *, or_expired_within: timedelta = timedelta()) -> list[Iri[Any]]:
        """Give the ids of what `listed` gives."""
        return [request.id for request in self.listed(or_expired_within=or_expired_within)]

    def listed(self, *, or_expired_within: timedelta = timedelta()) -> list[Waiting]:
        """List the requests that are open now, those that expire first at the start."""
        with self._follower.reading() as unanswered:
            now = not_before(self._session.journal(), self._session.now())
            first = bisect_right(unanswered.by_deadline, now - or_expired_within, key=_DEADLINE)
            return unanswered.by_deadline[first:]


class _Unanswered:
    """The requests in the subjects' slots, even those that have expired there."""

    def __init__(self) -> None:
        self._by_subject: dict[str, list[Waiting]] = {}
        self.by_deadline: list[Waiting] = []

    def catch_up(self, session: Session, done: Cut, present: Cut) -> None:
        journal = session.journal()
        if done:
            moved = journal.subjects_between(done, present)
        else:
            moved = list({name for kind in all_kinds() for name, _ in journal.state_everywhere(kind.open_group)})

        view = session.view()
        now = not_before(journal, session.now())
        for subject in moved:
            unanswered = _read_slots(view, subject, known=self._by_subject.pop(subject, []), now=now)
            if unanswered:
                self._by_subject[subject] = unanswered
        self.by_deadline = sorted(chain.from_iterable(self._by_subject.values()), key=attrgetter("deadline", "id"))


def _read_slots(view: View, subject: str, *, known: list[Waiting], now: datetime) -> list[Waiting]:
    """List the requests in a subject's slots. Only the records of those that are not `known` are read."""
    times_by_id = {request.id: (request.time, request.expires) for request in known}
    unanswered = []
    for kind in all_kinds():
        ids = view.state(subject, kind.open_group).values()
        if not ids:
            continue
        clock = kind.clock(view, subject, now)  # From now on, it keeps pace with the time of day.
        for id in ids:
            if id not in times_by_id:
                record = life_cycle.read_request(view, kind, id)
                times_by_id[id] = (record.generated_at_time, kind.expiry(record))
            time, expires = times_by_id[id]
            deadline = now + max(-_FAR_OFF, min(expires - clock, _FAR_OFF))
            unanswered.append(Waiting(id=id, time=time, expires=expires, deadline=deadline))
    return unanswered

"""The list of all the requests that were ever made, and of their answers.

No table holds them, so the list follows the journal: the first reading takes every entry, and a later one only those
that are new. It keeps ids and times, and nothing that anybody wrote.
"""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import Cut, Entry
from rightful.ledger.following import Follower
from rightful.ledger.records import Approval
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.provenance.approvals.fates import Fate, fate_of, request_behind
from rightful.provenance.approvals.requests import Request, described

_ANSWER = "<Approval1> "
_ROLE = ":role "
"""Every request names a role, so only the lines that hold this need be parsed."""


@dataclass(frozen=True)
class PastRequest:
    """A request that no longer waits.

    Attributes:
        request: What was asked, as it was listed while it waited.
        fate: Who answered it, and what came of that.
    """

    request: Request
    fate: Fate


class Listed(NamedTuple):
    """A request's place in the history."""

    time: datetime
    """When it was answered, by the time of day. Without an answer, when it was made."""
    id: Iri


class History:
    """Every request of a store. Threads may share it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._follower = Follower(session, start=_Lists, catch_up=_Lists.catch_up)

    def answered(self) -> list[Listed]:
        """List the requests that have had an answer, the latest answer first."""
        with self._follower.reading() as lists:
            return _newest_first(lists.answered)

    def unanswered(self, waiting: Collection[str]) -> list[Listed]:
        """List the requests that ended with no answer, newest first, given the ids of those that still wait."""
        with self._follower.reading() as lists:
            return _newest_first([listed for listed in lists.unanswered.values() if listed.id not in waiting])

    def answers_to_same_call(self, request: Request) -> list[Listed]:
        """List the other answered requests for the same tool or action and arguments, the latest answer first."""
        with self._follower.reading() as lists:
            same = lists.answered_by_call.get(_call_of(request), [])
            return _newest_first([listed for listed in same if listed.id != request.id])

    def read(self, listed: Listed) -> PastRequest:
        """Read a request of one of these lists, and what became of it."""
        view = self._session.view()
        record = view.record(listed.id)
        request = described(view, record)
        fate = fate_of(self._session, record)
        assert fate, "only requests are listed"
        return PastRequest(request=request, fate=fate)


class _Lists:
    """The requests that have been read, in the order of their commits."""

    def __init__(self) -> None:
        self.unanswered: dict[Iri, Listed] = {}
        self.answered: list[Listed] = []
        self.answered_by_call: defaultdict[int, list[Listed]] = defaultdict(list)

    def catch_up(self, session: Session, done: Cut, present: Cut) -> None:
        view = session.view()
        for entry in session.journal().between(done, present):
            self._note(view, entry)

    def _note(self, view: View, entry: Entry) -> None:
        body = entry.body.turtle
        if _ROLE not in body and not body.startswith(_ANSWER):
            return
        for line in body.split("\n"):
            if not (line.startswith(_ANSWER) or _ROLE in line):
                continue
            record = turtle.read_line(entry.header.transaction, line)
            if isinstance(record, Approval):
                self._note_answer(view, record)
            elif _is_first_ask(view, record):
                (time,) = record.values_of("prov:generatedAtTime")
                assert isinstance(time, datetime)
                self.unanswered[record.iri] = Listed(time=time, id=record.iri)

    def _note_answer(self, view: View, answer: Approval) -> None:
        if answer.answers not in self.unanswered:
            return  # Its request was erased.
        call = _call_of(described(view, view.record(answer.answers)))
        listed = Listed(time=answer.generated_at_time, id=answer.answers)
        del self.unanswered[listed.id]
        self.answered.append(listed)
        self.answered_by_call[call].append(listed)


def _is_first_ask(view: View, record: Record) -> bool:
    request = request_behind(view, record)
    return request is not None and request.iri == record.iri


def _call_of(request: Request) -> int:
    """Hash who asks for what, in any conversation and under any version. The hash means nothing to another process."""
    arguments = json.dumps(request.arguments, sort_keys=True, default=str)
    return hash((request.entity, request.purpose.partition("@")[0], request.action, arguments))


def _newest_first(in_order_of_commit: list[Listed]) -> list[Listed]:
    """Sort by time. Of two with the same time, the one that was committed later comes first."""
    return sorted(in_order_of_commit, key=lambda listed: listed.time)[::-1]

"""The list of all the requests that were ever made, and of their answers.

No table holds them, so the list follows the journal: the first reading takes every entry, and a later one only those
that are new. It keeps ids and times, and nothing that anybody wrote.
"""

import json
import threading
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import Cut, Entry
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
        self._lock = threading.Lock()
        self._start_again(edition="")

    def _start_again(self, edition: str) -> None:
        self._edition = edition
        self._read_up_to = Cut()
        self._unanswered: dict[Iri, Listed] = {}
        self._answered: list[Listed] = []
        self._answered_by_call: defaultdict[int, list[Listed]] = defaultdict(list)

    def answered(self) -> list[Listed]:
        """List the requests that have had an answer, the latest answer first."""
        with self._lock:
            self._catch_up()
            return _newest_first(self._answered)

    def unanswered(self, waiting: Collection[str]) -> list[Listed]:
        """List the requests that ended with no answer, newest first, given the ids of those that still wait."""
        with self._lock:
            self._catch_up()
            return _newest_first([listed for listed in self._unanswered.values() if listed.id not in waiting])

    def answers_to_same_call(self, request: Request) -> list[Listed]:
        """List the other answered requests for the same tool or action and arguments, the latest answer first."""
        with self._lock:
            self._catch_up()
            same = self._answered_by_call.get(_call_of(request), [])
            return _newest_first([listed for listed in same if listed.id != request.id])

    def read(self, listed: Listed) -> PastRequest:
        """Read a request of one of these lists, and what became of it."""
        view = self._session.view()
        record = view.record(listed.id)
        request = described(view, record)
        fate = fate_of(self._session, record)
        assert fate, "only requests are listed"
        return PastRequest(request=request, fate=fate)

    def _catch_up(self) -> None:
        journal = self._session.journal()
        with journal.reading():
            present = journal.cut()
            edition = journal.edition()
            if edition != self._edition or not journal.holds(self._read_up_to):
                # Something was erased, or the store was replaced.
                self._start_again(edition)
            view = self._session.view()
            for entry in journal.between(self._read_up_to, present):
                self._note(view, entry)
                self._read_up_to = self._read_up_to.including([entry])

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
                self._unanswered[record.iri] = Listed(time=time, id=record.iri)

    def _note_answer(self, view: View, answer: Approval) -> None:
        if answer.answers not in self._unanswered:
            return  # Its request was erased.
        call = _call_of(described(view, view.record(answer.answers)))
        listed = Listed(time=answer.generated_at_time, id=answer.answers)
        del self._unanswered[listed.id]
        self._answered.append(listed)
        self._answered_by_call[call].append(listed)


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

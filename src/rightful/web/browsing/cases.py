"""Reads the history of each of an entity's cases: its signals, its aggregates, and what was done about them."""

from dataclasses import dataclass
from datetime import datetime
from typing import TypeAlias

from rightful.algebra import records
from rightful.algebra.outcomes import OUTCOMES
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.registry import case_subject, declared, purpose_keys
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.web.browsing.minted import minted

Reading: TypeAlias = records.Signal | records.AggregatedMeaning
"""A record that has a value on each axis, and a confidence."""

_KINDS = ("Signal", "AggregatedMeaning", "Action", "QueueEntry", "Proposal")
_STORED_CONFLICT = ";alg:conflictOn "
"""Holds are many, and only those whose stored line has this are worth parsing."""


@dataclass(frozen=True)
class Mark:
    """Something that was done in a case, or a conflict that was found in it."""

    record: Iri
    time: datetime
    outcome: str
    """`emitted`, `queued`, `proposed` or `conflict`."""
    name: str
    """The action, or the axes in conflict."""
    note: str


@dataclass(frozen=True)
class CaseHistory:
    """What happened to one entity under one purpose. Each list is in order of time."""

    purpose: Purpose
    signals: list[records.Signal]
    aggregates: list[records.AggregatedMeaning]
    marks: list[Mark]

    @property
    def readings(self) -> list[Reading]:
        """The signals, and then the aggregates."""
        return [*self.signals, *self.aggregates]

    def times(self) -> list[datetime]:
        """List the times of all that it holds, in no order."""
        return [time_of(reading) for reading in self.readings] + [mark.time for mark in self.marks]

    def within(self, since: datetime, until: datetime) -> "CaseHistory":
        """Return the part that lies in a period, which includes both its ends."""
        return CaseHistory(
            purpose=self.purpose,
            signals=[signal for signal in self.signals if since <= time_of(signal) <= until],
            aggregates=[aggregate for aggregate in self.aggregates if since <= time_of(aggregate) <= until],
            marks=[mark for mark in self.marks if since <= mark.time <= until],
        )


def time_of(reading: Reading) -> datetime:
    """Return the time at which a reading is plotted. A late signal belongs at its event's time."""
    if isinstance(reading, records.Signal):
        return reading.emitted_at
    return reading.generated_at_time


def case_histories(session: Session, entity_name: str) -> list[CaseHistory]:
    """Read one history for each purpose that has a case on an entity."""
    histories = []
    with session.journal().reading():
        view = session.view()
        for purpose_key in purpose_keys(session.journal()):
            subject = case_subject(purpose_key, entity_name)
            if view.subject(subject).version:
                histories.append(_read_history(view, subject, declared(view, purpose_key)))
    return histories


def _read_history(view: View, subject: str, purpose: Purpose) -> CaseHistory:
    signals = []
    aggregates = []
    marks = []
    for record in minted(view, subject, *_KINDS, having=_STORED_CONFLICT):
        if isinstance(record, records.Signal):
            signals.append(record)
        elif isinstance(record, records.AggregatedMeaning):
            aggregates.append(record)
        mark = _mark_of(record)
        if mark:
            marks.append(mark)
    return CaseHistory(
        purpose=purpose,
        signals=sorted(signals, key=time_of),
        aggregates=sorted(aggregates, key=time_of),
        marks=sorted(marks, key=lambda mark: mark.time),
    )


def _mark_of(record: Record) -> Mark | None:
    match record:
        case records.Hold() if record.conflict_on:
            return _conflict_mark(record, note="Signals point both ways, so it was held.")
        case records.AggregatedMeaning() if record.conflict_on:
            return _conflict_mark(record, note="Signals point both ways, so it was marked.")
        case records.Action():
            return _action_mark(record, note=record.approval_state)
        case records.Request():
            return _action_mark(record, note=record.description)
    return None


def _conflict_mark(record: records.Hold | records.AggregatedMeaning, *, note: str) -> Mark:
    axes = ", ".join(record.conflict_on)
    return Mark(record=record.iri, time=record.generated_at_time, outcome="conflict", name=axes, note=note)


def _action_mark(record: records.Action | records.Request, *, note: str) -> Mark:
    outcome = OUTCOMES[record.type]
    return Mark(record=record.iri, time=record.generated_at_time, outcome=outcome, name=record.name, note=note)

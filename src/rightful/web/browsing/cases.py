"""Reads the history of each of an entity's cases: its raw values, signals and aggregates, and what was done."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, TypeAlias

from rightful.algebra import records
from rightful.algebra.outcomes import OUTCOMES
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.registry import case_subject, declared, purpose_keys
from rightful.core.iris import SCHEME, Iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.provenance.approvals.fates import Fate, fate_of
from rightful.web.browsing.minted import entries_of, lines_of, minted_in

Reading: TypeAlias = records.Signal | records.AggregatedMeaning
"""A record that has a value on each axis, and a confidence."""

_KINDS = ("Signal", "AggregatedMeaning", "Action", "QueueEntry", "Proposal")
_STORED_CONFLICT = ";alg:conflictOn "
"""Holds are many, and only those whose stored line has this are worth parsing."""


class RawValue(NamedTuple):
    """A number in a row that was admitted as evidence, at the time of its event."""

    time: datetime
    value: float
    record: Iri


@dataclass(frozen=True)
class Mark:
    """Something that was done in a case, or a conflict that was found in it."""

    record: Iri
    time: datetime
    outcome: str
    """`emitted` or `conflict`; or for a request, the state of its fate."""
    name: str
    """The action, or the axes in conflict."""
    note: str
    fate: Fate | None = None
    """What became of it, if it is a request."""


@dataclass(frozen=True)
class CaseHistory:
    """What happened to one entity under one purpose. Each list is in order of time."""

    purpose: Purpose
    raw_values: dict[str, list[RawValue]]
    """The values of each field that holds numbers."""
    signals: list[records.Signal]
    aggregates: list[records.AggregatedMeaning]
    marks: list[Mark]

    @property
    def readings(self) -> list[Reading]:
        """The signals, and then the aggregates."""
        return [*self.signals, *self.aggregates]

    def times(self) -> list[datetime]:
        """List the times of all that it holds, in no order."""
        times = [time_of(reading) for reading in self.readings] + [mark.time for mark in self.marks]
        for values in self.raw_values.values():
            times += [raw.time for raw in values]
        return times

    def within(self, since: datetime, until: datetime) -> "CaseHistory":
        """Return the part that lies in a period, which includes both its ends."""
        raw_values = {}
        for field, values in self.raw_values.items():
            if in_period := [raw for raw in values if since <= raw.time <= until]:
                raw_values[field] = in_period
        return CaseHistory(
            purpose=self.purpose,
            raw_values=raw_values,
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
                histories.append(_read_history(session, view, subject, declared(view, purpose_key)))
    return histories


def _read_history(session: Session, view: View, subject: str, purpose: Purpose) -> CaseHistory:
    raw_values: defaultdict[str, list[RawValue]] = defaultdict(list)
    found: list[Record] = []
    for entry in entries_of(view, subject):
        for field, raw in _raw_values_in(entry):
            raw_values[field].append(raw)
        found += minted_in([entry], *_KINDS, having=_STORED_CONFLICT)

    signals = [record for record in found if isinstance(record, records.Signal)]
    aggregates = [record for record in found if isinstance(record, records.AggregatedMeaning)]
    marks = [mark for record in found if (mark := _mark_of(session, record))]
    return CaseHistory(
        purpose=purpose,
        raw_values={field: sorted(values) for field, values in sorted(raw_values.items())},
        signals=sorted(signals, key=time_of),
        aggregates=sorted(aggregates, key=time_of),
        marks=sorted(marks, key=lambda mark: mark.time),
    )


def _raw_values_in(entry: Entry) -> Iterator[tuple[str, RawValue]]:
    """Yield each field's number in an entry's evidence. Several kinds of evidence may hold one, and it comes once."""
    seen = set()
    for line in lines_of(entry, "Evidence"):
        time = turtle.time_on(line, "alg:time")
        assert time, "the shapes demand it"
        record: Iri = Iri(f"{SCHEME}{entry.header.transaction}/{turtle.name_on(line)}")
        for field, value in turtle.numbers_on(line, "field").items():
            if math.isfinite(value) and (field, time, value) not in seen:
                seen.add((field, time, value))
                yield field, RawValue(time, value, record)


def _mark_of(session: Session, record: Record) -> Mark | None:
    match record:
        case records.Hold() if record.conflict_on:
            return _conflict_mark(record, note="Signals point both ways, so it was held.")
        case records.AggregatedMeaning() if record.conflict_on:
            return _conflict_mark(record, note="Signals point both ways, so it was marked.")
        case records.Action():
            return _action_mark(record, note=record.approval_state)
        case records.Request():
            mark = _action_mark(record, note=record.description)
            fate = fate_of(session, record)
            return replace(mark, outcome=fate.state, fate=fate) if fate else mark
    return None


def _conflict_mark(record: records.Hold | records.AggregatedMeaning, *, note: str) -> Mark:
    axes = ", ".join(record.conflict_on)
    return Mark(record=record.iri, time=record.generated_at_time, outcome="conflict", name=axes, note=note)


def _action_mark(record: records.Action | records.Request, *, note: str) -> Mark:
    outcome = OUTCOMES[record.type]
    return Mark(record=record.iri, time=record.generated_at_time, outcome=outcome, name=record.name, note=note)

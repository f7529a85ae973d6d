"""What came of a row. Its transaction has many results, and this picks the one that a person would ask about."""

from collections.abc import Sequence
from enum import IntEnum, auto
from typing import TypeAlias

from rightful.algebra import records
from rightful.core.records import Record
from rightful.provenance.approvals.kinds import ResultWord

Outcome: TypeAlias = (
    records.Action | records.ActionControl | records.Hold | records.NoSignal | records.NoReading | records.Rejection
)
"""A result at which a chain of operators ends."""

OUTCOMES: dict[str, ResultWord] = {
    "alg:Action": "emitted",
    "alg:QueueEntry": "queued",
    "alg:Proposal": "proposed",
    "alg:Block": "blocked",
    "alg:Deferral": "deferred",
    "alg:Hold": "held",
    "alg:NoSignal": "no-signal",
    "alg:NoReading": "no-reading",
    "alg:Rejection": "rejected",
}
"""The word that users see for each type of outcome."""

_PRODUCTS = {
    "Admit": "evidence",
    "FormClaim": "claim",
    "ComputeFeature": "feature",
    "Interpret": "meaning",
    "Transport": "transport",
    "Signalize": "signal",
    "Aggregate": "aggregate",
    "SelectAction": "action",
}
"""What each operator makes."""
_ROUTINE_REASONS = ("empty-window", "too-few-signals", "no-direction", "nothing-to-retract", "passed-over")
_SIDE_OPERATORS = ("Admit", "FormClaim", "ComputeFeature")
"""A row can still give a signal when one of these rejects it."""


class _Rank(IntEnum):
    """Outcomes, from the one that matters most to a person to the one that matters least."""

    ACTION = auto()
    REQUEST = auto()
    STOPPED = auto()
    REJECTED = auto()
    SIGNAL_REJECTED = auto()
    NO_SIGNAL = auto()
    NO_READING = auto()
    ROUTINE = auto()
    SIDE_REJECTED = auto()


def step(result: Record) -> str:
    """Name what the operator that gave this outcome was asked to make, such as `signal`."""
    assert isinstance(result, Outcome)
    return _PRODUCTS[result.was_generated_by.kind]


def outcomes_among(entry_records: Sequence[Record]) -> list[Record]:
    """List the results at which a chain of operators ended."""
    return [record for record in entry_records if record.type in OUTCOMES]


def main_result(entry_records: Sequence[Record]) -> Record:
    """Pick the main outcome among the records of one entry, or else its last record."""
    return min(outcomes_among(entry_records), key=_rank, default=entry_records[-1])


def _rank(outcome: Record) -> _Rank:
    match outcome:
        case records.Action():
            return _Rank.ACTION
        case records.Rejection():
            return _rank_rejection(outcome)
        case records.Absence() if outcome.reason in _ROUTINE_REASONS:
            return _Rank.ROUTINE
        case records.Request():
            return _Rank.REQUEST
        case records.NoSignal():
            return _Rank.NO_SIGNAL
        case records.NoReading():
            return _Rank.NO_READING
    return _Rank.STOPPED


def _rank_rejection(rejection: records.Rejection) -> _Rank:
    operator = rejection.was_generated_by.kind
    if operator in _SIDE_OPERATORS:
        return _Rank.SIDE_REJECTED
    if operator == "Signalize":
        return _Rank.SIGNAL_REJECTED
    return _Rank.REJECTED

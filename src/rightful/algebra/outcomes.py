"""What a run came to. A run has many results; this picks the one that a person would ask about."""

from collections.abc import Sequence

from rightful.core.records import Record

OUTCOMES = {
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
STEPS = {
    "Admit": "evidence",
    "FormClaim": "claim",
    "ComputeFeature": "feature",
    "Interpret": "meaning",
    "Transport": "transport",
    "Signalize": "signal",
    "Aggregate": "aggregate",
    "SelectAction": "action",
}
_QUIET = ("empty-window", "too-few-signals", "no-direction", "nothing-to-retract")
_SIDE_BRANCHES = ("Admit", "FormClaim", "ComputeFeature")


def step(result: Record) -> str:
    """What the operator that gave this result was asked to make."""
    return STEPS[result["prov:wasGeneratedBy"].kind]


def _rank(record: Record) -> int:
    if record.type == "alg:Rejection":
        operator = record["prov:wasGeneratedBy"].kind
        return 9 if operator in _SIDE_BRANCHES else 5 if operator == "Signalize" else 4
    if record.get("alg:reason") in _QUIET:
        return 8
    return {"alg:Action": 0, "alg:QueueEntry": 1, "alg:Proposal": 1, "alg:NoSignal": 6, "alg:NoReading": 7}.get(
        record.type, 2
    )


def principal(records: Sequence[Record]) -> Record:
    """The main result among the records of one run."""
    return min((record for record in records if record.type in OUTCOMES), key=_rank, default=records[-1])

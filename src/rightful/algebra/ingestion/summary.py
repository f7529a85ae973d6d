"""What became of the rows of one ingestion. A summary's size does not grow with their number."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from rightful.algebra import commands, records
from rightful.algebra.outcomes import OUTCOMES, main_result, step
from rightful.core.records import Record
from rightful.ledger.command import Command
from rightful.ledger.writer import Receipt


@dataclass
class RejectionCount:
    """All the rejections of one step for one reason, with the first as an example.

    Attributes:
        step: What could not be made, such as `evidence` or `signal`.
        reason: The code of the reason, such as `bad-row`.
        count: How many there were.
        id: The IRI of the first.
        file: The input from which the first came.
        line: Its line in that input.
        message: Why the first was rejected, in words.
    """

    step: str
    reason: str
    count: int
    id: str
    file: str | None
    line: int | None
    message: str


class Fate(NamedTuple):
    """What a summary needs to know of one new row. It is small, because a worker sends one back for each row."""

    refused: bool
    outcome: str
    result: str
    """The IRI of its main result."""
    actions: list[tuple[str, str]]
    """The name and the IRI of each action that it led to."""
    rejections: list[RejectionCount]


def fate_of(receipt: Receipt, purpose: str) -> Fate | None:
    """Say what became of a row that was fed to a purpose. Return None if the store had the row already."""
    if receipt.status != "committed":
        return None

    own_records: list[Record] = []
    actions: list[tuple[str, str]] = []
    rejections = []
    for committed in (receipt, *receipt.followed_by):
        # A follow-up may be another purpose's, if that observes this one or an arrow leads to it.
        deciding_purpose = committed.command.content["purpose"]
        if deciding_purpose == purpose:
            own_records += committed.records
        for record in committed.records:
            if isinstance(record, records.Action):
                name = record.name
                if deciding_purpose != purpose:
                    name += f" ({deciding_purpose})"
                actions.append((name, record.iri))
            elif isinstance(record, records.Rejection) and _is_worth_telling(record):
                rejections.append(_count_one(record, receipt.command))

    result = main_result(own_records)
    return Fate(
        refused=commands.REFUSE.matches(receipt.command),
        outcome=OUTCOMES.get(result.type, "noted"),
        result=result.iri,
        actions=actions,
        rejections=rejections,
    )


def _is_worth_telling(rejection: records.Rejection) -> bool:
    """Leave out an unsupported claim, which is the ordinary case, and a rejection that only repeats another."""
    if rejection.reason == "too-little-support":
        return False
    return not any(ground.kind == "Rejection" for ground in rejection.grounds)


def _count_one(rejection: records.Rejection, row: Command) -> RejectionCount:
    return RejectionCount(
        step=step(rejection),
        reason=rejection.reason,
        count=1,
        id=rejection.iri,
        file=row.receipt.get("file"),
        line=row.receipt.get("line"),
        message=rejection.description,
    )


@dataclass
class IngestionSummary:
    """What became of the rows that were given to `run`.

    Attributes:
        purpose: The purpose, as NAME@VERSION.
        rows: How many rows were read.
        new: How many of them the store did not have yet.
        duplicates: How many it had already.
        refused: How many new rows were kept, but could not be evaluated.
        outcomes: Each new row, counted once by its main result, such as `emitted` or `no-signal`.
        actions: The actions that were emitted, counted by name. Another purpose's has that purpose after its name.
        latest_action: The IRI of the last action that was emitted, if any was.
        latest_result: The IRI of the main result of the last new row, if there was one.
        rejections: The rejections, counted by step and reason.
        outdated: How many of the duplicates were decided on a load that has since been retracted or erased. They are
            not evaluated again, unless the purpose is given a new version.
    """

    purpose: str
    rows: int = 0
    new: int = 0
    duplicates: int = 0
    refused: int = 0
    outcomes: Counter[str] = field(default_factory=Counter)
    actions: Counter[str] = field(default_factory=Counter)
    latest_action: str | None = None
    latest_result: str | None = None
    rejections: list[RejectionCount] = field(default_factory=list)
    outdated: int = 0

    def count(self, fate: Fate | None) -> None:
        """Count one more row, as an ingestion does.

        Args:
            fate: What became of the row, or None for a duplicate.
        """
        self.rows += 1
        if fate is None:
            self.duplicates += 1
            return
        self.new += 1
        if fate.refused:
            self.refused += 1
        self.outcomes[fate.outcome] += 1
        self.latest_result = fate.result
        for name, iri in fate.actions:
            self.actions[name] += 1
            self.latest_action = iri
        for rejection in fate.rejections:
            self._count_rejection(rejection)

    def _count_rejection(self, rejection: RejectionCount) -> None:
        for known in self.rejections:
            if known.step == rejection.step and known.reason == rejection.reason:
                known.count += 1
                return
        self.rejections.append(rejection)

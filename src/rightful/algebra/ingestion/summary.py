"""What became of the rows of one ingestion. A summary's size does not grow with their number."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from rightful.algebra import commands, records
from rightful.algebra.entity_iris import UNREGISTERED
from rightful.algebra.ingestion.waiting import WAITED
from rightful.algebra.outcomes import OUTCOMES, main_result, outcomes_among, step
from rightful.algebra.perception import UNKNOWN_EVENT, has_declared_id
from rightful.algebra.row_identity import entity_of
from rightful.core.defaults import MAX_UNREADABLE
from rightful.core.records import Record
from rightful.journal.journal import Journal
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


@dataclass
class FileCount:
    """What became of the rows of the inputs that have one name.

    Attributes:
        rows: How many rows they have.
        unreadable: How many of those were lost, as `IngestionSummary.unreadable` counts them.
        first_problem: The line of the first of those, and why it was lost.
        repeats: How many rows were skipped because another input had them first, by that input's name.
    """

    rows: int = 0
    unreadable: int = 0
    first_problem: str | None = None
    repeats: Counter[str] = field(default_factory=Counter)


class Conclusion(NamedTuple):
    """What came of a new row."""

    outcome: str
    result: str
    """The IRI of its main result."""
    actions: list[tuple[str, str]]
    """The name and the IRI of each action that it led to."""
    rejections: list[RejectionCount]
    lateness: timedelta
    """How far its time was behind its entity's clock."""


class Firing(NamedTuple):
    """What came of a timer."""

    name: str
    """Its type of event, or `look-again`."""
    conclusion: Conclusion


class Fate(NamedTuple):
    """What a summary needs to know of one row. It is small, because a worker sends one back for each row."""

    file: str
    refusal: str | None = None
    """The code of the reason for which it cannot be evaluated."""
    problem: str | None = None
    """Its line, and that reason in words."""
    conclusion: Conclusion | None = None
    """None if the store had the row already."""
    first_seen: tuple[str, datetime] | None = None
    """For a row that was known by what it holds, the input that the store has it from, and when."""
    awaits: str | None = None
    """For a row that waits, or did until now, the name of its entity, if the row is this purpose's."""
    waited: tuple["Fate", ...] = ()
    """The fates of the rows that waited for the entity which this one registered."""
    firings: tuple[Firing, ...] = ()
    """The timers that were due before it."""


def firings_among(receipts: Iterable[Receipt]) -> tuple[Firing, ...]:
    """Say what came of the commands of some timers."""
    firings = []
    for receipt in receipts:
        if commands.CARRY_OVER.matches(receipt.command):
            continue
        # A timer that was only dropped or put off, after a merge, has run no operator.
        if any(isinstance(record, records.Operator) for record in receipt.records):
            content = receipt.command.content
            name = content.get("event", commands.LOOK_AGAIN.name)
            firings.append(Firing(name, _conclusion_of(receipt, content["purpose"])))
    return tuple(firings)


def fate_of(receipt: Receipt, purpose: str, journal: Journal) -> Fate:
    """Say what became of a row that was fed to a purpose."""
    row = receipt.command
    refusal = None
    problem = None
    awaits = None
    if row.content["purpose"] == purpose:
        awaits = row.receipt.get(WAITED)
    if commands.REFUSE.matches(row):
        refusal = row.content["reason"]
        problem = f"line {row.receipt['line']}: {row.receipt['message']}"
        if refusal == UNREGISTERED:
            awaits = entity_of(row)

    conclusion = None
    first_seen = None
    if receipt.status == "committed":
        conclusion = _conclusion_of(receipt, purpose)
    elif not refusal:
        first_seen = _first_seen(receipt, journal)
    waited = [fate_of(later, purpose, journal) for later in receipt.followed_by if WAITED in later.command.receipt]
    return Fate(
        file=row.receipt["file"],
        refusal=refusal,
        problem=problem,
        conclusion=conclusion,
        first_seen=first_seen,
        awaits=awaits,
        waited=tuple(waited),
        firings=firings_among(receipt.preceded_by),
    )


def _first_seen(duplicate: Receipt, journal: Journal) -> tuple[str, datetime] | None:
    """Return the input that the store has a row from, and when, if the row is known by what it holds."""
    if has_declared_id(duplicate.command) or not duplicate.run:
        return None
    entry = journal.entry(duplicate.run)
    if entry is None or entry.erased:
        return None
    first = Command.stored_in(entry.body).receipt
    return first["file"], datetime.fromisoformat(first["received"])


def _conclusion_of(receipt: Receipt, purpose: str) -> Conclusion:
    own_records: list[Record] = []
    actions: list[tuple[str, str]] = []
    rejections = []
    together = [receipt, *receipt.followed_by]
    if receipt.preceded_by and commands.CARRY_OVER.matches(receipt.preceded_by[-1].command):
        together = [receipt.preceded_by[-1], *together]
    for committed in together:
        if committed is not receipt and WAITED in committed.command.receipt:
            continue
        # A follow-up may be another purpose's, if that observes this one or an arrow leads to it.
        deciding_purpose = committed.command.content["purpose"]
        if deciding_purpose == purpose:
            own_records += committed.records
        for record in outcomes_among(committed.records):
            if isinstance(record, records.Action):
                name = record.name
                if deciding_purpose != purpose:
                    name += f" ({deciding_purpose})"
                actions.append((name, record.iri))
            elif isinstance(record, records.Rejection) and _is_worth_telling(record):
                rejections.append(_count_one(record, receipt.command))

    result = main_result(own_records or receipt.records)
    return Conclusion(
        outcome=OUTCOMES.get(result.type, "noted"),
        result=result.iri,
        actions=actions,
        rejections=rejections,
        lateness=_lateness_of(receipt),
    )


def _lateness_of(receipt: Receipt) -> timedelta:
    if not commands.OBSERVE.matches(receipt.command):
        return timedelta(0)
    time = datetime.fromisoformat(receipt.command.content["time"])
    clocks = [record.generated_at_time for record in receipt.records if isinstance(record, records.Context)]
    return max([time, *clocks]) - time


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
    """What became of the rows that were given to `run`, or of the timers that `tick` fired.

    Attributes:
        purpose: The purpose, as NAME@VERSION. For `tick`, all those that were looked at, with commas between.
        rows: How many rows were read.
        new: How many of them the store did not have yet.
        duplicates: How many it had already.
        refused: How many new rows were kept, but could not be evaluated.
        fired: The timers that fired, counted by their type of event, or as `look-again`.
        outcomes: Each new row and each of those timers, counted once by its main result, such as `emitted`.
        actions: The actions that were emitted, counted by name. Another purpose's has that purpose after its name.
        latest_action: The IRI of the last action that was emitted, if any was.
        latest_result: The IRI of the main result of the last new row or timer, if there was one.
        rejections: The rejections, counted by step and reason.
        outdated: How many of the duplicates were decided on a load that has since been retracted or erased. They are
            not evaluated again, unless the purpose is given a new version.
        unreadable: How many rows, new or not, were lost: to a bad cell, an unregistered entity, a future time, another
            row's id or a loaded shape. Running the same input again gives the same count.
        unmatched: How many rows, new or not, match no type of event. They are not counted as unreadable.
        retracted: How many rows, new or not, were not evaluated because they had been retracted before.
        waited: How many stored rows, of any purpose, were evaluated because this run registered their entity. Their
            actions and rejections are counted.
        passed_over: In a run over stored rows, how many are of another kind: they match no type of event, or lack its
            time or a field. They are not among the `rows`.
        late: How many new rows came after a newer row of their entity, and so were evaluated at that row's time.
        too_late: How many of those came too late to count: they were outside the aggregate's window, or stale.
        notices: What may be a mistake though it refused no row, such as an optional field that has no column.
        max_unreadable: The share of rows that may be unreadable.
        files: The counts of each input, by its name.
        failure: Why the ingestion is not `ok`, in words.
        ok: False if more than that share is unreadable, or a whole file is, or no row could be evaluated. With a share
            of 1, it is always true.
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
    unreadable: int = 0
    unmatched: int = 0
    retracted: int = 0
    waited: int = 0
    passed_over: int = 0
    late: int = 0
    too_late: int = 0
    notices: list[str] = field(default_factory=list)
    max_unreadable: float = MAX_UNREADABLE
    files: dict[str, FileCount] = field(default_factory=dict)
    failure: str | None = None
    ok: bool = True
    fired: Counter[str] = field(default_factory=Counter)


class Tally:
    """Counts the fates of an ingestion's rows in its summary."""

    def __init__(
        self,
        summary: IngestionSummary,
        *,
        started: datetime,
        window: timedelta,
        on_row: Callable[[Fate], None] | None = None,
    ) -> None:
        self._on_row = on_row
        self.summary = summary
        self._started = started
        self._window = window
        self._waiting: Counter[tuple[str, str, bool]] = Counter()
        """How many of the rows wait, by their input, their entity and whether they are new."""
        self._first_lost: dict[tuple[str, str | None], Fate] = {}
        """The first lost row of each input that waits for each entity, and the first that waits for none."""

    def count(self, fate: Fate) -> None:
        """Count one more row."""
        for waited in fate.waited:
            self.count_waited(waited)
        if fate.awaits:
            self._waiting[fate.file, fate.awaits, fate.conclusion is not None] += 1
        if self._on_row:
            self._on_row(fate)
        self.count_firings(fate.firings)
        summary = self.summary
        if fate.file not in summary.files:
            summary.files[fate.file] = FileCount()
        file = summary.files[fate.file]
        summary.rows += 1
        file.rows += 1
        if fate.refusal == UNKNOWN_EVENT:
            summary.unmatched += 1
        elif fate.refusal == "withdrawn":
            summary.retracted += 1
        elif fate.refusal:
            summary.unreadable += 1
            file.unreadable += 1
            file.first_problem = file.first_problem or fate.problem
            self._first_lost.setdefault((fate.file, fate.awaits), fate)

        if fate.first_seen:
            other_file, received = fate.first_seen
            # Files in two folders may have one name. No input repeats its own rows, so in this run it was another.
            if other_file != fate.file or received > self._started:
                file.repeats[other_file] += 1
        if fate.conclusion is None:
            summary.duplicates += 1
            return
        summary.new += 1
        if fate.refusal:
            summary.refused += 1
        self._count_conclusion(fate.conclusion)

    def count_firings(self, firings: Iterable[Firing]) -> None:
        """Count some more timers."""
        for firing in firings:
            self.summary.fired[firing.name] += 1
            self._count_conclusion(firing.conclusion)

    def count_waited(self, fate: Fate) -> None:
        """Count a stored row that was evaluated now that its entity is registered."""
        assert fate.conclusion
        summary = self.summary
        summary.waited += 1
        self.count_firings(fate.firings)
        self._count_results(fate.conclusion)
        for is_new in (True, False):
            place = (fate.file, fate.awaits or "", is_new)
            if self._waiting[place] and not fate.refusal:
                self._waiting[place] -= 1
                self._first_lost.pop((fate.file, fate.awaits), None)
                self._take_back_refusal(fate.file, fate.conclusion if is_new else None)
                return

    def _take_back_refusal(self, file: str, instead: Conclusion | None) -> None:
        """Stop counting as lost a row of this run that waited. If it was new, count what came of it `instead`."""
        summary = self.summary
        summary.unreadable -= 1
        summary.files[file].unreadable -= 1
        problems = (lost.problem for lost in self._first_lost.values() if lost.file == file)
        summary.files[file].first_problem = next(problems, None)
        if instead is None:
            return
        summary.refused -= 1
        summary.outcomes[instead.outcome] += 1
        summary.outcomes -= Counter(["rejected"])
        # The example of the rejections must be a row that still waits.
        examples = (
            lost.conclusion.rejections[0] for lost in self._first_lost.values() if lost.awaits and lost.conclusion
        )
        for position, rejection in enumerate(summary.rejections):
            if rejection.reason == UNREGISTERED:
                summary.rejections[position] = replace(next(examples, rejection), count=rejection.count - 1)
        summary.rejections = [rejection for rejection in summary.rejections if rejection.count]

    def conclude(self) -> IngestionSummary:
        """Return the summary, which now says whether too many rows were lost."""
        self.summary.failure = _failure_of(self.summary)
        self.summary.ok = self.summary.failure is None
        return self.summary

    def _count_conclusion(self, conclusion: Conclusion) -> None:
        self.summary.outcomes[conclusion.outcome] += 1
        self._count_results(conclusion)

    def _count_results(self, conclusion: Conclusion) -> None:
        summary = self.summary
        summary.latest_result = conclusion.result
        for name, iri in conclusion.actions:
            summary.actions[name] += 1
            summary.latest_action = iri
        for rejection in conclusion.rejections:
            self._count_rejection(rejection)
        if conclusion.lateness:
            summary.late += 1
            is_stale = any(rejection.reason == "stale" for rejection in conclusion.rejections)
            if is_stale or conclusion.lateness >= self._window:
                summary.too_late += 1

    def _count_rejection(self, rejection: RejectionCount) -> None:
        for known in self.summary.rejections:
            if known.step == rejection.step and known.reason == rejection.reason:
                known.count += 1
                return
        self.summary.rejections.append(rejection)


def _failure_of(summary: IngestionSummary) -> str | None:
    if not summary.rows or summary.max_unreadable == 1:
        return None
    if summary.unreadable / summary.rows > summary.max_unreadable:
        limit = f"{summary.max_unreadable * 100:g}%"
        return f"{summary.unreadable:,} of {summary.rows:,} rows could not be read, which is more than {limit}."
    if summary.unreadable + summary.unmatched == summary.rows:
        return "No row could be evaluated."
    for name, file in summary.files.items():
        if file.unreadable == file.rows:
            return f"No row of {name} could be read."
    return None

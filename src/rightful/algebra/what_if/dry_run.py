"""Running a history in a scratch session, by the ordinary write path. Memory holds one batch of rows."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import apsw

from rightful.algebra import approvals, commands, registry, state
from rightful.algebra.ingestion.batches import BATCH_BYTES
from rightful.algebra.ingestion.intake import Addressed, Intake, commit
from rightful.algebra.ingestion.repeated_hours import RepeatedHours
from rightful.algebra.perception import Arrival, Perceiver
from rightful.algebra.timers import due
from rightful.algebra.timers.pending import DueCase
from rightful.algebra.what_if.actions import ComparedAction, emitted_actions
from rightful.algebra.what_if.counterparts import call_of, places
from rightful.algebra.what_if.loads import Loader
from rightful.algebra.what_if.steps import AnswerStep, RetractStep, RowStep, Step, TickStep
from rightful.core.defaults import BATCH_ROWS
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.rows import Row
from rightful.core.time_zones import HAPPENED_TWICE
from rightful.journal.journal import Journal
from rightful.ledger import signing, withdrawals
from rightful.ledger.command import Command
from rightful.ledger.dry_run import scratch_session
from rightful.ledger.session import Session
from rightful.ledger.writer import Receipt, command_key
from rightful.provenance.approvals import answers

_WHY_NOT_ANSWERED = {"expired-request": "the request has expired", "not-approver": "it needs another role"}
"""The errors that an answer may meet because the purpose is another version, by their codes."""


@dataclass(frozen=True)
class UnappliedStep:
    """A part of the history that could not run again.

    Attributes:
        kind: A `retraction` or an `answer` that found nothing to apply to, or an `erasure`.
        record: The short id, in the real store, of what it was about.
        reason: Why it could not run, or what the erasure removed.
    """

    kind: Literal["retraction", "answer", "erasure"]
    record: str
    reason: str


@dataclass(frozen=True)
class DryRunResult:
    """What came of a history. Of all the `rows`, those `refused` could not be evaluated."""

    rows: int
    refused: int
    actions: list[ComparedAction]
    unapplied: list[UnappliedStep]


@contextmanager
def dry_run(history: Iterable[Step]) -> Iterator[tuple[DryRunResult, Journal]]:
    """Run a history, and yield what came of it with its journal, which is then thrown away."""
    with scratch_session() as session, closing(apsw.Connection("")) as database, TemporaryDirectory() as folder:
        runner = _Runner(session, _Transactions(database), Loader(session, Path(folder)))
        with closing(runner):
            for step in history:
                runner.take(step)
            runner.flush()
        actions = list(emitted_actions(session.journal()))
        result = DryRunResult(rows=runner.rows, refused=runner.refused, actions=actions, unapplied=runner.unapplied)
        yield result, session.journal()


class _Transactions:
    """The transaction that each step became, in a temporary database that spills to disk."""

    def __init__(self, database: apsw.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE became (position INTEGER PRIMARY KEY, digest); BEGIN")

    def remember(self, steps: Sequence[Step], receipts: Sequence[Receipt]) -> None:
        pairs = [(step["position"], receipt.run) for step, receipt in zip(steps, receipts, strict=True)]
        self._database.executemany("INSERT INTO became VALUES (?, ?)", pairs)

    def of_step_at(self, position: int) -> str | None:
        digest: str | None = self._database.execute("SELECT digest FROM became WHERE position = ?", (position,)).get
        return digest


class _Runner:
    """Takes the steps in order, and commits them in batches."""

    def __init__(self, session: Session, transactions: _Transactions, loader: Loader) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey  # It is slow to import.

        self.rows = 0
        self.refused = 0
        self.unapplied: list[UnappliedStep] = []
        self._session = session
        self._transactions = transactions
        self._loader = loader
        self._intake = Intake(session.writer())
        self._key = Ed25519PrivateKey.generate()
        """Stands in for every signer's key: an answer covers an IRI, so it must be signed again."""
        self._perceivers: dict[str, Perceiver] = {}
        self._hours = RepeatedHours(self._perceive)
        # A batch is some commands, followed by some rows.
        self._waiting_commands: list[Command] = []
        self._waiting_rows: list[RowStep] = []
        self._waiting_bytes = 0

    def close(self) -> None:
        """Delete its temporary tables."""
        self._hours.close()

    def take(self, step: Step) -> None:
        """Run a step, or keep it for the next batch."""
        if step["step"] == "row":
            self._waiting_rows.append(step)
            self._waiting_bytes += len(step["payload"])
        elif step["step"] == "erase":
            self.unapplied.append(UnappliedStep(kind="erasure", record=step["record"], reason=step["reason"]))
        elif step["step"] == "retract":
            self.flush()
            self._retract(step)
        elif step["step"] == "answer":
            self.flush()
            self._answer(step)
        elif step["step"] == "tick":
            self.flush()
            self._tick(step)
        elif step["step"] == "merge-entity" or step["step"] == "set-trust":
            self.flush()
            command = Command(step["step"], step["subject"], content=step["content"], receipt=step["receipt"])
            # A later step may retract it.
            self._transactions.remember([step], self._session.writer().submit([command]))
        elif step["step"] == "triples":
            self._loader.add_triples(step)
        elif step["step"] == "load":
            self.flush()
            self._loader.load(step)
        elif step["step"] == "retract-load":
            self.flush()
            self._loader.retract(step)
        elif step["step"] == "enrol":
            name = step["subject"].removeprefix(signing.APPROVERS)
            self._add_command(signing.enrol_command(name, step["roles"], self._key.public_key().public_bytes_raw()))
        else:
            self._add_command(
                Command(kind=step["step"], subject=step["subject"], content=step["content"], receipt=step["receipt"])
            )

        waiting = len(self._waiting_commands) + len(self._waiting_rows)
        if waiting >= BATCH_ROWS or self._waiting_bytes > BATCH_BYTES:
            self._commit_batch()

    def _add_command(self, command: Command) -> None:
        if self._waiting_rows:
            self._commit_batch()
        self._waiting_commands.append(command)

    def flush(self) -> None:
        """Commit all that waits, even the rows of a repeated hour that has not ended."""
        self._commit_batch()
        self._commit_rows(self._hours.finish())

    def _commit_batch(self) -> None:
        """Commit the waiting commands, and then the rows that came after them."""
        self._session.writer().submit(self._waiting_commands)
        self._commit_rows(chain.from_iterable(map(self._hours.take, self._waiting_rows)))
        self._waiting_commands = []
        self._waiting_rows = []
        self._waiting_bytes = 0

    def _commit_rows(self, rows: Iterator[tuple[RowStep, Arrival]]) -> None:
        while batch := list(islice(rows, BATCH_ROWS)):
            steps = [step for step, _ in batch]
            receipts = commit(self._session.writer(), self._address(steps, [arrival for _, arrival in batch]))
            self._transactions.remember(steps, receipts)
            self.rows += len(receipts)
            self.refused += sum(commands.REFUSE.matches(receipt.command) for receipt in receipts)

    def _address(self, steps: Sequence[RowStep], arrivals: Sequence[Arrival]) -> list[Addressed]:
        # Each row keeps the id that it had, so the rows that were duplicates of one another still are.
        recorded_ids = (step["id"] for step in steps)
        return self._intake.address(arrivals, lambda _arrival, _entity: next(recorded_ids))

    def _perceive(self, step: RowStep, fold: int | None) -> Arrival:
        key = step["purpose"]
        if key not in self._perceivers:
            self._perceivers[key] = Perceiver(registry.declared(self._session.view(), key))
        perceiver = self._perceivers[key]
        perceiver.entity = step.get("candidate")
        # What the order of the input decided stands. A row that it left open may have been taken later, and must not
        # count twice. So the history's order places only those rows that the recorded version did not find repeated.
        if "fold" in step or HAPPENED_TWICE in step.get("message", ""):
            fold = step.get("fold")
        arrival = perceiver.perceive(_row_of(step), datetime.fromisoformat(step["received"]), fold)
        arrival.earlier_form = None  # No earlier release has written to this store.
        return arrival

    def _tick(self, step: TickStep) -> None:
        """Fire all that one case has due by a step's time, which may not be what the real store had."""
        time = datetime.fromisoformat(step["time"])
        cases = [DueCase(due=time, subject=step["subject"])]
        receipt = {"received": step["received"], due.UNTIL: step["until"]}
        self._session.writer().submit_made(lambda view: due.in_order(view, cases, through=time, receipt=receipt))

    def _retract(self, step: RetractStep) -> None:
        """Withdraw the record that is in the same place, or note that there is none."""
        iri = self._find_counterpart(step)
        if iri is None:
            reason = "no record of that class and name comes from its row"
            self.unapplied.append(UnappliedStep(kind="retraction", record=step["record"], reason=reason))
            return
        subject = self._session.view().subject_of(iri)
        received = datetime.fromisoformat(step["received"])
        command = withdrawals.retraction_command(subject, iri, reason=step["reason"], by=step["by"], now=received)
        self._session.writer().submit([command])

    def _find_counterpart(self, step: RetractStep) -> Iri | None:
        journal = self._session.journal()
        if "timer" in step:
            subject, command_id = step["timer"]
            key = command_key(self._session.view(), Command(commands.FIRE.name, subject, content={}, id=command_id))
            cause = journal.entry_by_command(key) if key else None
        else:
            transaction = self._transactions.of_step_at(step["cause"])
            cause = journal.entry(transaction) if transaction else None
        if cause is None:
            return None
        for iri, place in places(journal, cause):
            if place == step["place"]:
                return iri
        return None

    def _answer(self, step: AnswerStep) -> None:
        """Give the same answer at the same time, or note why that cannot be done."""
        view = self._session.view()
        request = state.open_request(step["call"]["slot"]).read(view, step["subject"])
        if request is None or call_of(request, view) != step["call"]:
            self._note_unanswered(step, "the same call is not open")
            return
        try:
            receipts = self._session.writer().submit([self._sign_again(step, request)])
        except BadInput as error:
            if error.code not in _WHY_NOT_ANSWERED:
                raise
            self._note_unanswered(step, _WHY_NOT_ANSWERED[error.code])
            return
        self._transactions.remember([step], receipts)

    def _note_unanswered(self, step: AnswerStep, reason: str) -> None:
        self.unapplied.append(UnappliedStep(kind="answer", record=step["record"], reason=reason))

    def _sign_again(self, step: AnswerStep, request: approvals.AnyRequest) -> Command:
        expires = datetime.fromisoformat(step["received"]) + answers.LIFETIME
        statement = answers.Statement(
            request=str(request.iri),
            call=approvals.call_digest(request),
            verdict=step["verdict"],
            by=step["by"],
            reason=step["reason"],
            issued=step["received"],
            expires=expires.isoformat(),
        )
        answer = statement.sign(self._key)
        content = commands.PurposeAnswerContent(
            statement=answer.statement, signature=answer.signature, purpose=step["purpose"]
        )
        return commands.ANSWER.command(step["subject"], content, receipt={"received": step["received"]})


def _row_of(step: RowStep) -> Row:
    """Make the row again, as its reader gave it."""
    problem = step["message"] if step.get("unreadable") else None
    return Row(
        source=step["file"],
        line=step["line"],
        text=step["payload"],
        values={} if problem else json.loads(step["payload"]),
        problem=problem,
        decimal=step.get("decimal"),
    )

"""Running a history into a scratch journal, by the ordinary write path. Memory holds one batch of rows."""

import json
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from datetime import datetime

import apsw

from rightful.algebra import approvals, registry
from rightful.algebra.ingestion.batches import BATCH_BYTES, BATCH_ROWS
from rightful.algebra.ingestion.intake import Intake, commit
from rightful.algebra.perception import Arrival, Perceiver
from rightful.algebra.what_if.actions import ComparedAction, emitted_actions
from rightful.algebra.what_if.history import Step, call_of, places
from rightful.core.errors import BadInput
from rightful.core.rows import Row
from rightful.journal.journal import Journal
from rightful.journal.scratch import scratch_journal
from rightful.ledger import signing
from rightful.ledger.command import Command
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.writer import Receipt, Writer
from rightful.provenance import withdrawals
from rightful.provenance.approvals import answers


@dataclass(frozen=True)
class UnappliedStep:
    """A retraction or an answer that found nothing to apply to. `record` is what it was about in the real store."""

    kind: str
    record: str
    reason: str


@dataclass(frozen=True)
class Rehearsed:
    """`refused` counts the rows that could not be evaluated."""

    rows: int
    refused: int
    acts: list[ComparedAction]
    unapplied: list[UnappliedStep]


def rehearse(history: Iterable[Step]) -> Rehearsed:
    with scratch_journal() as journal, closing(apsw.Connection("")) as runs:
        rehearsal = _Rehearsal(journal, runs)
        for step in history:
            rehearsal.take(step)
        rehearsal.flush()
        return Rehearsed(rehearsal.rows, rehearsal.refused, list(emitted_actions(journal)), rehearsal.unapplied)


class _Rehearsal:
    """`runs` is a temporary database, which spills to disk, of the run that each step became."""

    def __init__(self, journal: Journal, runs: apsw.Connection) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self.rows = self.refused = 0
        self.unapplied: list[UnappliedStep] = []
        self._journal, self._writer, self._runs = journal, Writer(journal, HANDLERS), runs
        self._intake = Intake(self._writer)
        self._key = Ed25519PrivateKey.generate()
        self._perceivers: dict[str, Perceiver] = {}
        self._commands: list[Command] = []
        self._batch: list[Step] = []
        self._size = 0
        runs.execute("CREATE TABLE runs (position INTEGER PRIMARY KEY, run); BEGIN")

    def take(self, step: Step) -> None:
        kind = step["step"]
        if kind == "row":
            self._batch.append(step)
            self._size += len(step["payload"])
        elif kind == "erase":
            self.unapplied.append(UnappliedStep("erasure", step["record"], step["reason"]))
        elif kind in ("retract", "answer"):
            self.flush()
            if reason := (self._retract if kind == "retract" else self._answer)(step):
                self.unapplied.append(
                    UnappliedStep("retraction" if kind == "retract" else kind, step["record"], reason)
                )
        else:
            if self._batch:
                self.flush()
            self._commands.append(self._command(step))
        if len(self._batch) + len(self._commands) >= BATCH_ROWS or self._size > BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        """Commit the waiting commands, and then the rows that came after them."""
        self._writer.submit(self._commands)
        ids = (step["id"] for step in self._batch)
        receipts = commit(
            self._writer, self._intake.address([self._perceive(step) for step in self._batch], lambda *_: next(ids))
        )
        self._remember(self._batch, receipts)
        self.rows += len(receipts)
        self.refused += sum(receipt.command.kind == "refuse" for receipt in receipts)
        self._commands, self._batch, self._size = [], [], 0

    def _remember(self, steps: Sequence[Step], receipts: Sequence[Receipt]) -> None:
        pairs = [(step["position"], receipt.run) for step, receipt in zip(steps, receipts, strict=True)]
        self._runs.executemany("INSERT INTO runs VALUES (?, ?)", pairs)

    def _command(self, step: Step) -> Command:
        if step["step"] == "enrol":
            name = step["subject"].removeprefix(signing.APPROVERS)
            return signing.enrolment(name, step["roles"], self._key.public_key().public_bytes_raw())
        return Command(step["step"], step["subject"], step["content"], None, step["receipt"])

    def _perceive(self, step: Step) -> Arrival:
        key, text = step["purpose"], step["payload"]
        if key not in self._perceivers:
            self._perceivers[key] = Perceiver(registry.declared(self._writer.view(), key))
        perceiver, problem = self._perceivers[key], step["message"] if step.get("unreadable") else None
        perceiver.entity = step.get("candidate")
        row = Row(step["file"], step["line"], text, {} if problem else json.loads(text), problem, step.get("decimal"))
        return perceiver.perceive(row, datetime.fromisoformat(step["received"]))

    def _retract(self, step: Step) -> str | None:
        """Withdraw the record in the same place, or say why not."""
        run = self._runs.execute("SELECT run FROM runs WHERE position = ?", (step["cause"],)).get
        cause = self._journal.entry(run) if run else None
        for iri, place in places(self._journal, cause) if cause else ():
            if place == step["place"]:
                subject, now = self._writer.view().subject_of(iri), datetime.fromisoformat(step["received"])
                self._writer.submit([withdrawals.retraction(subject, iri, step["reason"], step["by"], now)])
                return None
        return "no record of that class and name comes from its row"

    def _answer(self, step: Step) -> str | None:
        """Give the same answer at the same time, or say why not."""
        view, received = self._writer.view(), step["received"]
        iri = view.state(step["subject"], approvals.OPEN).get(step["call"]["slot"])
        if iri is None or call_of(approvals.read_request(view, iri), view) != step["call"]:
            return "the same call is not open"
        call = approvals.call_digest(approvals.read_request(view, iri))
        expires = datetime.fromisoformat(received) + answers.LIFETIME
        said = step["verdict"], step["by"], step["reason"]
        signed = answers.Statement(str(iri), call, *said, received, expires.isoformat()).sign(self._key)
        content = asdict(signed) | {"purpose": step["purpose"]}
        try:
            receipts = self._writer.submit([Command("answer", step["subject"], content, None, {"received": received})])
        except BadInput as error:
            reasons = {"expired-request": "the request has expired", "not-approver": "it needs another role"}
            if error.code not in reasons:
                raise
            return reasons[error.code]
        self._remember([step], receipts)
        return None

"""The write path: load, decide, validate, append. Nothing enters the graph any other way."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from rightful.core import forks
from rightful.core.errors import BadInput, StorageFailure
from rightful.core.records import Record
from rightful.graph.shacl.commit_check import check_commit
from rightful.graph.shacl.violations import Violation
from rightful.journal.entries import Draft, Subject
from rightful.journal.journal import Journal, Moved, RolledBack
from rightful.ledger.command import Command
from rightful.ledger.revisions import revision_of
from rightful.ledger.transaction import Handlers, Transaction
from rightful.ledger.view import Cache, View

_CHECKED_TOGETHER = 32
_RESTARTS = 8
FRESH_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Receipt:
    """What became of a command. For a duplicate or a conflict, `run` is the earlier run with its id."""

    command: Command
    status: Literal["committed", "unchanged", "duplicate", "conflict"]
    run: str | None = None
    records: Sequence[Record] = ()
    followed_by: Sequence["Receipt"] = ()


Instead: TypeAlias = Callable[[Receipt], Command] | None
_Commands: TypeAlias = Callable[[], Sequence[Command]]


def command_key(view: View, command: Command) -> bytes | None:
    """Give the key under which the journal finds a command by its id, if it has one."""
    if command.id is None:
        return None
    return view.subject(command.subject).digest(b"id:" + command.id.encode())[:16]


class Writer:
    """Commits commands to one journal."""

    def __init__(self, journal: Journal, handlers: Handlers) -> None:
        self.journal = journal
        self.handlers = handlers
        self._cache = Cache()

    def view(self) -> View:
        return View(self.journal, self._cache)

    def submit(self, commands: Sequence[Command], instead: Instead = None) -> list[Receipt]:
        """Decide the commands in order, and commit all their entries in one transaction, or none.

        `instead` gives the command to decide in the place of one that conflicts.
        """
        return self._submit(lambda: commands, instead, math.inf)

    def submit_now(self, command: Callable[[], Command]) -> Receipt:
        """The same for one command, made with the present time, whose answer depends on what has expired by then.

        After a long wait for other writers it is made and decided again, while they wait.
        """
        return self._submit(lambda: [command()], None, FRESH_SECONDS)[0]

    def _submit(self, commands: _Commands, instead: Instead, patience: float) -> list[Receipt]:
        # Deciding imports modules and fills caches under locks, which a child would find held for ever.
        with forks.postponed():
            for _ in range(0 if self.journal.in_transaction else _RESTARTS):
                with suppress(RolledBack):
                    return self._commit(commands, instead, patience)
            return self._commit(commands, instead, patience)

    def _commit(self, commands: _Commands, instead: Instead, patience: float) -> list[Receipt]:
        try:
            return self._attempt(commands, instead, time.monotonic() + patience)
        except Moved as moved:
            with self.journal.writing():
                # A subject that is held cannot be lost again, so no writer starves.
                self.journal.hold(*moved.args)
                while True:
                    with suppress(Moved):
                        return self._attempt(commands, instead)

    def _attempt(self, commands: _Commands, instead: Instead, deadline: float = math.inf) -> list[Receipt]:
        with self.journal.reading():
            batch, receipts, validation = _Batch(self), [], _Validation()
            for command in commands():
                receipt = batch.decide(command)
                receipts.append(batch.decide(instead(receipt)) if instead and receipt.status == "conflict" else receipt)
                validation.advance(batch.drafts)
        if batch.drafts:
            if violations := validation.finish(batch.drafts):
                first = violations[0]
                message = f"Nothing was written, because a record breaks {first.shape}: {first.message}"
                raise BadInput("shape-violation", message, violations=violations)
            self.journal.append(batch.read.values(), batch.drafts, batch.erasures, deadline)
            if not self.journal.in_transaction:  # Else they may yet be rolled back.
                for run, command, records in batch.minted:
                    self._cache.committed(run, command.subject, records)
        return receipts


class _Validation:
    """SHACL on a batch. The engine frees the interpreter, so a long batch is checked while it is being decided."""

    def __init__(self) -> None:
        self._started = 0
        self._checks: list[Future[list[Violation]]] = []
        self._pool: ThreadPoolExecutor | None = None

    def _rest(self, drafts: list[Draft]) -> list[tuple[str, str]]:
        rest, self._started = drafts[self._started :], len(drafts)
        return [(draft.header.transaction, draft.body.turtle) for draft in rest]

    def advance(self, drafts: list[Draft]) -> None:
        if len(drafts) - self._started >= _CHECKED_TOGETHER:
            self._pool = self._pool or ThreadPoolExecutor(1)
            self._checks.append(self._pool.submit(check_commit, self._rest(drafts)))

    def finish(self, drafts: list[Draft]) -> list[Violation]:
        last = check_commit(rest) if (rest := self._rest(drafts)) else []
        return [violation for check in self._checks for violation in check.result()] + last


class _Batch:
    def __init__(self, writer: Writer) -> None:
        self.drafts: list[Draft] = []
        self.minted: list[tuple[str, Command, Sequence[Record]]] = []
        self.read: dict[str, Subject] = {}
        self._writer = writer
        self._view = writer.view()
        self.erasures = self._view.erasures
        self._by_key: dict[bytes, Draft] = {}

    def decide(self, command: Command) -> Receipt:
        """Decide a command, and then all that it sets going, nearest first."""
        pending: list[Command] = []
        receipt = self._decide(command, pending)
        return replace(receipt, followed_by=[self._decide(each, pending) for each in pending]) if pending else receipt

    def _decide(self, command: Command, pending: list[Command]) -> Receipt:
        content = command.content_text()
        key = command_key(self._view, command)
        if key and (earlier := self._by_key.get(key) or self._writer.journal.entry_by_command(key)):
            same = earlier.body.content == content
            return Receipt(command, "duplicate" if same else "conflict", earlier.header.transaction)
        handler = self._writer.handlers[command.kind]
        run = Transaction(self._view, command, content=content, receipt=command.receipt_text(revision_of(handler)))
        handler(run)
        if not run.minted:
            _refuse_effects(run)
            return Receipt(command, "unchanged")
        self.drafts.append(run.draft(key))
        self.minted.append((run.id, command, run.minted))
        if key:
            self._by_key[key] = self.drafts[-1]
        for subject in (run.subject, *run.others()):
            self.read[subject.name] = self._view.as_read[subject.name]
        pending += run.next
        return Receipt(command, "committed", run.id, run.minted)


def _refuse_effects(run: Transaction) -> None:
    """Fail if a run that minted no record has effects. It gets no entry, so they would be lost in silence."""
    if run.effects.live or run.effects.listed or run.next:
        message = (
            f"Nothing was written, because the command {run.command.kind} has effects but made no record of them. "
            "This is a fault in Rightful. Please report it."
        )
        raise StorageFailure("unrecorded-effects", message, kind=run.command.kind)

"""The write path: load, decide, validate, append. Nothing enters the graph any other way.

A batch is decided on a snapshot, without holding any lock. If a subject that it read has moved by the time that it
appends, it is decided again while those subjects are held.

A batch also fails if the loaded shapes, or the loads that they read, have changed. So they bind it from their commit.
No entry records that reading, and a replay needs no shapes.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeAlias

from rightful.core import forks
from rightful.core.errors import StorageFailure
from rightful.core.records import Record
from rightful.journal.engine import RolledBack
from rightful.journal.entries import Draft, Entry, Subject
from rightful.journal.journal import Journal, Moved
from rightful.ledger.accepted_forms import AcceptedForms
from rightful.ledger.cache import Cache, Committed
from rightful.ledger.command import PRECEDES, SUBMITTED, Command
from rightful.ledger.loads.commands import SHAPES
from rightful.ledger.loads.exemptions import is_exempt
from rightful.ledger.refusals import ShapeRefusal
from rightful.ledger.revisions import revision_of
from rightful.ledger.shared_commits import after_commit, is_sharing
from rightful.ledger.transaction import Handlers, Postponed, Transaction
from rightful.ledger.view import View

if TYPE_CHECKING:
    from rightful.graph.shacl.worker import Worker
    from rightful.ledger.loads.record_check import CommitCheck

FRESH_SECONDS = 1.0
"""How long `submit_now` may wait for other writers before its command's time is stale."""
_RESTARTS = 8
_COMMAND_KEY_BYTES = 16

Status: TypeAlias = Literal["committed", "unchanged", "duplicate", "conflict"]


@dataclass(frozen=True, slots=True)
class Receipt:
    """What became of a command.

    Attributes:
        command: The command.
        status: `committed` if it got an entry, and `unchanged` if it minted nothing. If its id was taken, `duplicate`
            where the earlier command had the same content, and otherwise `conflict`.
        run: The digest of its transaction. For a duplicate or a conflict, that of the earlier one with its id.
        records: The records that it minted.
        followed_by: What became of the commands that it set going.
        preceded_by: What became of the commands that had to come before it, such as timers that were due.
    """

    command: Command
    status: Status
    run: str | None = None
    records: Sequence[Record] = ()
    followed_by: Sequence["Receipt"] = ()
    preceded_by: Sequence["Receipt"] = ()


Instead: TypeAlias = Callable[[Receipt], Command] | None
"""Given the receipt of a conflict, this makes the command to decide in its place."""
_MakeCommands: TypeAlias = Callable[[View], Iterable[Command]]
"""Makes a batch for one attempt. It commits only if what this read of the view has not moved."""


class NoLongerHolds(Exception):
    """A batch was not committed, because the condition given to `Writer.provided` had become false."""


def command_key(view: View, command: Command) -> bytes | None:
    """Return the key under which the journal finds a command by its id, if it has one.

    An entry that was erased from a subject that stays keeps its key. Its id is free again, under the next key.
    """
    if command.id is None:
        return None
    subject = view.subject(command.subject)
    key = subject.digest(b"id:" + command.id.encode())[:_COMMAND_KEY_BYTES]
    while view.journal and view.erasures and (entry := view.journal.entry_by_command(key)) and entry.erased:
        key = subject.digest(b"again:" + key)[:_COMMAND_KEY_BYTES]
    return key


class Writer:
    """Commits commands to one journal, for one thread at a time."""

    def __init__(self, journal: Journal, handlers: Handlers, now: Callable[[], datetime] | None = None) -> None:
        self.journal = journal
        self.now = now
        """Gives the time to note in the entry of a command that has none."""
        self.handlers = handlers
        self._cache = Cache()
        self._forms = AcceptedForms(journal.location.folder)
        self._worker: Worker | None = None
        self._conditions: list[Callable[[], bool]] = []

    def close(self) -> None:
        """End the process that runs the queries of loaded shapes, if there is one."""
        if self._worker is not None:
            self._worker.close()

    def view(self) -> View:
        """Return a new view of the journal, which shares this writer's cache."""
        return View(self.journal, self._cache)

    @contextmanager
    def provided(self, condition: Callable[[], bool]) -> Iterator[None]:
        """Open a context in which a batch commits only if a condition holds, and otherwise raises `NoLongerHolds`.

        It is tested while the batch's subjects are held. Whoever makes it false must first call `Journal.hold_all`.
        Unlike a subject that is read, it adds nothing to the entries.
        """
        self._conditions.append(condition)
        try:
            yield
        finally:
            self._conditions.pop()

    def submit(self, commands: Sequence[Command], instead: Instead = None) -> list[Receipt]:
        """Decide commands in order, and commit all their entries, or none.

        The one exception is a batch in which loaded shapes refuse a command that has a substitute, as a row does.
        That batch is committed in several parts.

        Args:
            commands: The batch. Each command sees what the earlier ones did.
            instead: What gives the command to decide in the place of one that conflicts.

        Returns:
            A receipt for each command.

        Raises:
            BadInput: A handler refused its command, or a record breaks a shape.
            StorageFailure: The store is damaged, locked or out of reach.
        """
        receipts: list[Receipt] = []
        waiting = list(commands)
        size = len(waiting)
        while True:
            try:
                receipts += self._submit_part(waiting[:size], instead)
            except ShapeRefusal as refusal:
                # Later commands saw what the refused one did, so they are decided again, and fewer at a time.
                waiting[: refusal.given] = refusal.decided
                waiting[refusal.position :] = refusal.substitutes(waiting, self.handlers)
                size = refusal.position + 1
                continue
            del waiting[:size]
            if not waiting:
                return _with_preceding(receipts)
            size *= 2

    def submit_made(self, make_commands: _MakeCommands) -> list[Receipt]:
        """Commit commands that are made from the view as they go, each when the one before it has been decided.

        If loaded shapes refuse one, only those that had been made by then are committed.
        """
        try:
            return _with_preceding(self._submit(make_commands, instead=None, patience=math.inf))
        except ShapeRefusal as refusal:
            return self.submit(refusal.decided)

    def _submit_part(self, commands: Sequence[Command], instead: Instead) -> list[Receipt]:
        return self._submit(lambda _: commands, instead=instead, patience=math.inf)

    def submit_if(self, command: Command, condition: Callable[[View], bool]) -> Receipt | None:
        """Commit one command if a condition on the store holds at that moment, and otherwise return None."""
        receipts = self._submit(lambda view: [command] if condition(view) else [], instead=None, patience=math.inf)
        return next(iter(_with_preceding(receipts)), None)

    def submit_now(self, command: Callable[[], Command]) -> Receipt:
        """Commit one command that is made with the present time, and whose answer depends on what has expired by then.

        After a long wait for other writers it is made and decided again, while they wait.
        """
        return self._with_substitute(command, lambda make: self._submit(make, instead=None, patience=FRESH_SECONDS))

    def dry_run(self, command: Callable[[], Command]) -> Receipt:
        """Decide one command that is made with the present time, and write nothing. Its records exist nowhere else."""
        with forks.postponed():
            return self._with_substitute(command, lambda make: self._decide(make, instead=None).receipts)

    def _with_substitute(
        self, command: Callable[[], Command], decide: Callable[[_MakeCommands], list[Receipt]]
    ) -> Receipt:
        """Decide one command or, if loaded shapes refuse it, its substitute."""
        try:
            (receipt,) = _with_preceding(decide(lambda _: [command()]))
        except ShapeRefusal as error:
            refusal = error
            # Whether it was refused itself or for a command that had to come first, it is all that is decided again.
            refusal.position = 0
            (receipt,) = decide(lambda _: refusal.substitutes([command()], self.handlers))
        return receipt

    def _submit(self, make_commands: _MakeCommands, *, instead: Instead, patience: float) -> list[Receipt]:
        """Commit a batch, and start again if the engine rolls it back."""
        # Deciding imports modules and fills caches under locks, which a child would find held for ever.
        with forks.postponed():
            # A caller's own transaction is lost with the rollback, so only that caller could start again.
            if not self.journal.in_transaction:
                for _ in range(_RESTARTS):
                    with suppress(RolledBack):
                        return self._commit(make_commands, instead=instead, patience=patience)
            return self._commit(make_commands, instead=instead, patience=patience)

    def _commit(self, make_commands: _MakeCommands, *, instead: Instead, patience: float) -> list[Receipt]:
        """Try a batch without locks, and then with them if another writer was first."""
        try:
            return self._attempt(make_commands, instead, time.monotonic() + patience)
        except Moved as moved:
            with self.journal.writing():
                # A subject that is held cannot be lost again, so no writer starves.
                self.journal.hold(moved.read, moved.written)
                while True:
                    with suppress(Moved):
                        return self._attempt(make_commands, instead)

    def _attempt(self, make_commands: _MakeCommands, instead: Instead, deadline: float = math.inf) -> list[Receipt]:
        """Load, decide, validate and append, once."""
        batch = self._decide(make_commands, instead)
        if not batch.drafts:
            return batch.receipts

        self._forms.require_valid(batch.drafts)
        self._append(batch, deadline)
        # Inside a caller's own transaction, the entries may yet be rolled back.
        if is_sharing() or not self.journal.in_transaction:
            after_commit(partial(self._remember, batch))
        return batch.receipts

    def _remember(self, batch: "_Batch", failure: Exception | None) -> None:
        if failure is None:
            for transaction, committed in batch.transactions.items():
                self._cache.remember(transaction, committed)
            batch.keep_live_records()

    def _append(self, batch: "_Batch", deadline: float) -> None:
        """Append a batch, unless the store's first shapes have been loaded since it was decided.

        Writers with no shapes would contend for the listing if they held it. So the first shapes wait for all other
        writers instead, and each of those looks for them once it holds its own subjects.
        """
        listing = batch.read.get(SHAPES)
        with self.journal.writing():
            if listing and not listing.version and any(draft.header.subject == listing.key for draft in batch.drafts):
                self.journal.hold_all()
            could_have_shapes = listing is None and batch.revision != self.journal.revision()
            self.journal.append(
                read=batch.read.values(),
                drafts=batch.drafts,
                erasures=batch.erasures,
                deadline=deadline,
                revision=batch.revision,
            )
            if could_have_shapes and (now := self.journal.subject(SHAPES)) and now.version:
                raise RolledBack("storage", "Nothing was written, since shapes were loaded meanwhile. Try again.")
            if not all(condition() for condition in self._conditions):
                raise NoLongerHolds

    def _decide(self, make_commands: _MakeCommands, instead: Instead) -> "_Batch":
        """Decide a batch on one snapshot, and raise ShapeRefusal if it breaks a loaded shape."""
        with self.journal.reading():
            view = self.view()
            batch = _Batch(self, view)
            commands = make_commands(view)
            batch.read.update(view.as_read)
            loaded_shapes = self._loaded_shapes(view)
            try:
                batch.decide_all(commands, instead=instead, loaded_shapes=loaded_shapes)
            except ShapeRefusal as refusal:
                refusal.decided = batch.decided
                refusal.given = batch.given
                raise
        return batch

    def _loaded_shapes(self, view: View) -> "CommitCheck | None":
        """Give the check of the loaded shapes, unless the store has never had any."""
        if not view.subject(SHAPES).version:
            return None
        # A store with no shapes does not pay for these imports.
        from rightful.graph.shacl.worker import Worker
        from rightful.ledger.loads.record_check import CommitCheck

        self._worker = self._worker or Worker()
        return CommitCheck(view, self._worker)


class _Batch:
    """Decides commands on one view, and collects what must be appended."""

    def __init__(self, writer: Writer, view: View) -> None:
        self._writer = writer
        self._view = view
        self.receipts: list[Receipt] = []
        self.decided: list[Command] = []
        """The command of each receipt, as it was before any conflict."""
        self.given = 0
        """How many of those were given. Others were postponed for the rest."""
        self._draft_by_key: dict[bytes, Draft] = {}
        self.drafts: list[Draft] = []
        self.transactions: dict[str, Committed] = {}
        self.read: dict[str, Subject] = {}
        """The subjects on which the drafts depend, as the journal had them."""
        self.erasures = self._view.erasures
        """How many erasures there had been before the batch."""
        self.revision = writer.journal.revision()

    def decide_all(self, commands: Iterable[Command], *, instead: Instead, loaded_shapes: "CommitCheck | None") -> None:
        """Decide commands in order, and raise ShapeRefusal if they break a loaded shape."""

        def take(command: Command) -> Receipt:
            known = len(self.drafts)
            receipt = self._decide_with_followers(command)
            if instead and receipt.status == "conflict":
                receipt = self._decide_with_followers(instead(receipt))
            position = len(self.decided)
            self.decided.append(command)
            self.receipts.append(receipt)
            if command is given:
                self.given += 1
            if loaded_shapes and receipt.status == "committed":
                exempt = is_exempt(receipt.command, receipt.records)
                loaded_shapes.take(self.drafts[known:], position=position, exempt=exempt)
            return receipt

        for given in commands:
            taken = self.given
            try:
                _in_turn(given, take)
            except ShapeRefusal:
                if self.given == taken:
                    # It was still postponed, and must stay behind the commands that came before it.
                    self.decided.append(given)
                    self.given += 1
                raise
        if loaded_shapes:
            loaded_shapes.finish()
            self.read.update({name: self._view.as_read[name] for name in loaded_shapes.subjects()})

    def _decide_with_followers(self, command: Command) -> Receipt:
        """Decide a command, and then all that it sets going, nearest first."""
        following: list[Command] = []
        receipt = self._decide_one(command, following)
        if not following:
            return receipt
        receipts = []
        # The list grows while it is walked, since each of these may set more going.
        for follower in following:
            receipts += _in_turn(follower, partial(self._decide_one, following=following))
        return replace(receipt, followed_by=receipts)

    def _decide_one(self, command: Command, following: list[Command]) -> Receipt:
        """Decide one command, and add those that it sets going to `following`."""
        content = command.content_text()
        key = command_key(self._view, command)
        earlier = self._earlier_with(key)
        if earlier is not None:
            status: Status = "duplicate" if earlier.body.content == content else "conflict"
            return Receipt(command, status, run=earlier.header.transaction)

        handler = self._writer.handlers[command.kind]
        receipt_text = self._with_time(command).receipt_text(revision_of(handler))
        transaction = Transaction(self._view, command, content=content, receipt=receipt_text)
        try:
            handler(transaction)
        except Postponed:
            transaction.undo()
            raise
        if not transaction.minted:
            _refuse_effects(transaction)
            return Receipt(command, "unchanged")

        self._add(transaction, key)
        following += transaction.next
        return Receipt(command, "committed", run=transaction.id, records=transaction.minted)

    def _with_time(self, command: Command) -> Command:
        """Note when a command was submitted, unless it says when it was received."""
        if self._writer.now is None or "received" in command.receipt:
            return command
        return replace(command, receipt={**command.receipt, SUBMITTED: self._writer.now().isoformat()})

    def _earlier_with(self, key: bytes | None) -> Draft | Entry | None:
        """Find the entry, in this batch or in the journal, that has taken a command's key."""
        if key is None:
            return None
        return self._draft_by_key.get(key) or self._writer.journal.entry_by_command(key)

    def keep_live_records(self) -> None:
        """Hand the writer's cache what the batch has left in live slots, once it is committed."""
        self._view.keep_live_records()

    def _add(self, transaction: Transaction, key: bytes | None) -> None:
        draft = transaction.draft(key)
        self.drafts.append(draft)
        self.transactions[transaction.id] = Committed(transaction.command.subject, transaction.minted)
        if key is not None:
            self._draft_by_key[key] = draft
        for subject in (transaction.subject, *transaction.others()):
            self.read[subject.name] = self._view.as_read[subject.name]


def _in_turn(command: Command, decide: Callable[[Command], Receipt]) -> list[Receipt]:
    """Decide a command after any for which it is postponed, and return all their receipts in that order."""
    receipts = []
    while True:
        try:
            receipts.append(decide(command))
            return receipts
        except Postponed as postponed:
            for first in postponed.first:
                # That command may be postponed in its turn.
                receipts += _in_turn(replace(first, receipt={**first.receipt, PRECEDES: True}), decide)
                assert receipts[-1].status == "committed", "a command is postponed only for what changes its state"


def _with_preceding(receipts: Sequence[Receipt]) -> list[Receipt]:
    """Move the receipts of the commands for which another was postponed into the receipt of that one."""
    gathered = []
    preceding = []
    for receipt in receipts:
        if PRECEDES in receipt.command.receipt:
            preceding.append(receipt)
        elif preceding:
            gathered.append(replace(receipt, preceded_by=preceding))
            preceding = []
        else:
            gathered.append(receipt)
    return gathered


def _refuse_effects(transaction: Transaction) -> None:
    """Fail if a transaction that minted no record has effects. It gets no entry, so they would be lost in silence."""
    if transaction.effects.live or transaction.effects.listed or transaction.next:
        kind = transaction.command.kind
        message = (
            f"Nothing was written, because the command {kind} has effects but made no record of them. "
            "This is a fault in Rightful. Please report it."
        )
        raise StorageFailure("unrecorded-effects", message, kind=kind)

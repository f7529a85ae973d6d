"""Replaying: deciding the stored commands again, and checking that they give the stored results.

A command is decided on the state that was stored before it, so one difference does not cause others.
"""

from collections.abc import Callable

from rightful.core.errors import RightfulError
from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.graph.sparql import row_queries
from rightful.journal.entries import ERASURES, Entry
from rightful.journal.journal import Journal
from rightful.journal.scratch import scratch_journal
from rightful.ledger.command import Command, stored_revision
from rightful.ledger.erasure.by_name import is_for_retention
from rightful.ledger.erasure.cover import describe_loss
from rightful.ledger.integrity.audit import MAX_FINDINGS, UNCOVERED, Audit, AuditFinding
from rightful.ledger.integrity.mirror import Mirror, entry_batches
from rightful.ledger.revisions import revision_of
from rightful.ledger.transaction import Handlers, Postponed, Transaction
from rightful.ledger.view import View

_MISSING = "it needs a record that is not in the store"


def replay_journal(
    journal: Journal,
    handlers: Handlers,
    progress: Progress | None = None,
    until: int | None = None,
    share: Callable[[int], bool] = lambda _: True,
) -> Audit:
    """Decide again each command that today's logic decided, and take every other entry as it is stored.

    Args:
        journal: The journal, which is only read.
        handlers: Today's handlers.
        progress: What to tell how far the replay has come.
        until: The last position to replay. By default, that of the last entry.
        share: Which subjects, by their keys, have their entries decided and counted. By default, all.
    """
    with journal.reading(), scratch_journal() as scratch:
        replayer = _Replayer(journal, scratch=scratch, handlers=handlers)
        for batch in entry_batches(journal, progress=progress, until=until):
            with row_queries.batch():
                replayer.follow(batch, share)
        return replayer.audit()


class _Replayer:
    """A scratch journal that follows the original one, and the counts so far."""

    def __init__(self, journal: Journal, *, scratch: Journal, handlers: Handlers) -> None:
        self._scratch = scratch
        self._handlers = handlers
        self._mirror = Mirror(journal, scratch)
        self._erasures_key = View(journal).subject(ERASURES).key
        self._view = View(scratch)
        self._findings: list[AuditFinding] = []
        self._entries = 0
        self._problems = 0
        self._lost = 0
        self._as_stored = 0

    def audit(self) -> Audit:
        return Audit(
            entries=self._entries,
            problems=self._problems,
            findings=self._findings,
            lost=self._lost,
            as_stored=self._as_stored,
        )

    def follow(self, batch: list[Entry], share: Callable[[int], bool]) -> None:
        """Check the entries of a batch that are in the share, and write all of them to the scratch journal."""
        self._mirror.introduce(batch)
        self._view = View(self._scratch, self._view.cache)
        for entry in batch:
            if entry.header.subject == self._erasures_key:
                # From here on, what the erasure covers is looked up in the scratch journal.
                self._start_afresh()
            if share(entry.header.subject):
                self._check(entry)
            else:
                self._take_as_stored(entry)
        self._mirror.flush()
        self._view.keep_live_records()

    def _check(self, entry: Entry) -> None:
        self._entries += 1
        cover = self._mirror.cover
        if cover.of(entry) or cover.remainder_digest_of(entry) or cover.read_by(entry):
            self._lost += 1
            self._take_as_stored(entry)
            return

        difference = None
        if entry.erased or entry.redacted or _decided_by_todays_logic(entry, self._handlers):
            difference = _difference(entry, view=self._view, handlers=self._handlers)
            self._mirror.add(entry)
        else:
            self._as_stored += 1
            self._take_as_stored(entry)
        # What retention takes is only counted, or no store that uses it would ever replay.
        if difference is None and entry.header.subject == self._erasures_key and not is_for_retention(entry):
            difference = describe_loss(entry)
        if difference is None:
            return

        if difference == _MISSING and cover.after(entry):
            self._lost += 1
        else:
            self._report(entry, difference)
        # The view now holds what the command gave today, and later entries must see what was stored.
        self._start_afresh()

    def _report(self, entry: Entry, difference: str) -> None:
        self._problems += 1
        if len(self._findings) < MAX_FINDINGS:
            self._findings.append(
                AuditFinding(position=entry.position, run=entry.header.transaction, problem=difference)
            )

    def _take_as_stored(self, entry: Entry) -> None:
        draft = self._mirror.add(entry)
        subject = self._mirror.subject(entry.header.subject)
        if subject is not None:
            self._view.take_as_stored(subject.name, draft)

    def _start_afresh(self) -> None:
        """Write the stored entries so far, and forget all that is in memory."""
        self._mirror.flush()
        self._view = View(self._scratch)


def _decided_by_todays_logic(entry: Entry, handlers: Handlers) -> bool:
    try:
        handler = handlers[Command.stored_in(entry.body).kind]
    except KeyError:
        # Only another release has this kind of command.
        return False
    return stored_revision(entry.body) == revision_of(handler)


def _difference(entry: Entry, *, view: View, handlers: Handlers) -> str | None:
    """Decide an entry's command again, and say how the result differs from the stored one, if it does."""
    if entry.erased or entry.redacted:
        return UNCOVERED
    stored = entry.body
    command = Command.stored_in(stored)
    transaction = Transaction(view, command, content=stored.content, receipt=stored.receipt)
    try:
        handlers[command.kind](transaction)
    except Postponed:
        return "it now waits for a command that did not come before it"
    except RightfulError as error:
        if error.code == "missing-record":
            return _MISSING
        return f"its command is now refused: {error}"

    replayed = transaction.draft(entry.header.command_key).body
    if transaction.id != entry.header.transaction:
        return "it now reads other subjects, or other versions of them"
    differing = turtle.differing(replayed.turtle, stored.turtle)
    if differing:
        return f"these records now come out differently: {', '.join(differing)}"
    if replayed.effects != stored.effects:
        return "it now leaves other live state"
    return None

"""`verify` checks that the entries are as they were written; `replay` checks that they follow from their commands.

Both copy the entries, one batch at a time, into a scratch journal, which rebuilds the derived tables through the
same code that wrote them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import zip_longest

from rightful.core.errors import RightfulError, StorageFailure
from rightful.core.iris import Iri
from rightful.core.progress import Progress
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal import inspection
from rightful.journal.entries import ERASED, ERASURES, GENESIS, Draft, Entry
from rightful.journal.journal import DERIVED_TABLES, Journal, Placed
from rightful.journal.scratch import scratch_journal as scratch_journal
from rightful.ledger.command import Command, stored_revision
from rightful.ledger.erasure.whole import Cover, loss
from rightful.ledger.revisions import revision_of
from rightful.ledger.transaction import Handlers, Transaction
from rightful.ledger.view import Cache, View

_BATCH = 500
_SHOWN = 20
_MISSING = "it needs a record that is not in the store"


@dataclass(frozen=True)
class Finding:
    """Something wrong with one entry, or, with no position, with the store."""

    position: int | None
    run: str | None
    problem: str

    def __str__(self) -> str:
        run = f" ({self.run[:10]})" if self.run else ""
        return f"{'Store' if self.position is None else f'Entry {self.position}{run}'}: {self.problem}."


@dataclass(frozen=True)
class Audit:
    """How many entries were checked, how many problems there are, the first few of them, and what is still open."""

    entries: int
    problems: int = 0
    findings: list[Finding] = field(default_factory=list)
    unproved: list[str] = field(default_factory=list)
    lost: int = 0
    """How many of the entries an erasure has put beyond this check."""
    as_stored: int = 0
    """How many of the entries a replay took as they are stored, because another revision of the logic decided them."""

    @property
    def ok(self) -> bool:
        return not self.problems

    @staticmethod
    def of(parts: Sequence["Audit"]) -> "Audit":
        """The replay of a store, from those of its shares."""
        findings = sorted((each for part in parts for each in part.findings), key=lambda each: each.position or 0)
        return Audit(
            entries=sum(part.entries for part in parts),
            problems=sum(part.problems for part in parts),
            findings=findings[:_SHOWN],
            lost=sum(part.lost for part in parts),
            as_stored=sum(part.as_stored for part in parts),
        )


class _Copy:
    """A journal that follows the original, with the same subjects, positions and hashes."""

    def __init__(self, original: Journal, target: Journal) -> None:
        self.subject = lru_cache(maxsize=4096)(original.subject_by_key)
        self.cover = Cover(original)
        self._target = target
        self._pending: list[Placed] = []
        self._introduced: set[int] = set()

    def introduce(self, entries: list[Entry]) -> None:
        keys = {key for entry in entries for key, _ in [(entry.header.subject, 0), *entry.header.reads]}
        if keys := keys - self._introduced:
            self._introduced |= keys
            with self._target.writing():
                self._target.introduce(filter(None, map(self.subject, keys)))

    def add(self, entry: Entry) -> Draft:
        body = entry.body
        draft = Draft(entry.header, body, body.read_effects(), turtle.ground_runs(body.turtle))
        self._pending.append((entry.position, entry.stream, entry.sequence, entry.hash, draft))
        return draft

    def flush(self) -> None:
        with self._target.writing():
            self._target.insert(self._pending)
        self._pending.clear()


def _batches(journal: Journal, progress: Progress | None, until: int | None = None) -> Iterator[list[Entry]]:
    total = journal.last_position() if until is None else until
    batch: list[Entry] = []
    try:
        for entry in journal.entries(until=total):
            batch.append(entry)
            if len(batch) == _BATCH:
                yield batch
                batch = []
                if progress:
                    progress(entry.position, total)
    except Exception:
        yield batch  # An entry before the one that cannot be read may be the first that is wrong.
        raise
    yield batch
    if progress:
        progress(total, total)


def verify(
    journal: Journal,
    progress: Progress | None = None,
    lost: Callable[[Journal], Iterator[str]] | None = None,
) -> Audit:
    """`lost` is an anchor's check. It gets the entries that have verified, and so never meets damage."""
    with scratch_journal() as scratch:
        checked = rebuild(journal, scratch, progress)
        if lost is None or not checked.ok:
            return checked
        scratch.identity = journal.identity
        findings = [Finding(None, None, each) for each in lost(scratch)]
        return replace(checked, problems=len(findings), findings=findings)


def rebuild(journal: Journal, target: Journal, progress: Progress | None = None) -> Audit:
    """Check each entry on its way into an empty journal, and then compare what the two have derived.

    It stops at the first entry that is wrong, since nothing after it in the chain can be trusted.
    """
    count = lost = 0
    heads: dict[int, tuple[int, bytes]] = {}
    at: Entry | None = None
    try:
        with journal.reading():
            copy = _Copy(journal, target)
            for batch in _batches(journal, progress):
                view = View(target)
                with target.writing():
                    for at in batch:
                        if problem := _problem(at, heads.get(at.stream, (0, GENESIS)), copy, view):
                            return Audit(count, 1, [Finding(at.position, at.header.transaction, problem)])
                        heads[at.stream] = at.sequence, at.hash
                        copy.add(at)
                        count, lost = count + 1, lost + at.erased
                    at = None
                    copy.flush()
            findings = [*_disagreements(journal, target)]
            findings += [Finding(None, None, each) for each in inspection.faults(journal, target, count)]
    except Exception as error:  # Damage can put any value anywhere, so it can raise anything.
        if not inspection.is_damage(error):
            raise
        return Audit(count, 1, [_unreadable(error, at, count)])
    unproved = [f"{lost:,} were erased on a signed authority, so only their headers are checked."] if lost else []
    return Audit(count, len(findings), findings, unproved, lost)


def _unreadable(error: Exception, at: Entry | None, count: int) -> Finding:
    position = error.fields.get("position") if isinstance(error, StorageFailure) else None
    if isinstance(position := at.position if at else position, int):
        return Finding(position, None, "it is damaged and cannot be read")
    said = " ".join(str(error.__cause__ or error).split())[:200]
    return Finding(None, None, f"it is damaged and cannot be read beyond its first {count:,} entries ({said})")


def _disagreements(journal: Journal, rebuilt: Journal) -> Iterator[Finding]:
    # Rows are compared as text, since 1.0 equals 1.
    wrong = [
        table
        for table in DERIVED_TABLES
        if sum(repr(ours) != repr(theirs) for ours, theirs in zip_longest(journal.table(table), rebuilt.table(table)))
    ]
    if "streams" in wrong:
        found = rebuilt.cut()
        for stream, _, sequence, _ in list(journal.table("streams")):
            last = found[stream].sequence if stream in found else 0
            if type(sequence) is int and sequence > last:
                gone = f"entry {last + 1:,} of stream {stream} was removed"
                yield Finding(None, None, f"{gone}, if `streams` is right that it had {sequence:,}")
    for table in wrong:
        yield Finding(None, None, f"the derived table `{table}` disagrees with the entries")


def _problem(entry: Entry, head: tuple[int, bytes], copy: _Copy, view: View) -> str | None:
    header = entry.header
    if not inspection.well_formed(entry):
        return "its header was changed: a field has the wrong type or size"
    if entry.sequence != head[0] + 1:
        return f"entry {head[0] + 1:,} of stream {entry.stream} should stand here: one was removed or moved"
    if entry.hash != header.hash(entry.stream, entry.sequence, head[1]):
        return "its header was changed: the hash does not match"
    copy.introduce([entry])
    subject = copy.subject(header.subject)
    if subject and entry.erased:
        nameless = (subject.name, subject.secret) == (f"{ERASED}{subject.key}", b"")
        if not copy.cover.of(entry) or nameless != (subject.key in copy.cover):
            return "its content is gone, and no signed erasure covers it"
    elif subject is None or entry.body.digests(subject) != (header.command_digest, header.result_digest):
        return "its content was changed: the digests do not match"
    elif Command.stored_in(entry.body).subject != subject.name:
        return "its subject was renamed"
    for key, version in [(header.subject, header.version - 1), *header.reads]:
        read = copy.subject(key)
        if read is None or view.subject(read.name).version != version:
            return "it read a version of a subject that was not the current one: an entry was removed or moved"
    view.advance(view.subject(subject.name), header.transaction)
    return None


class _Following(View):
    """A view that can also take an entry as it was recorded, without running its command."""

    def __init__(self, journal: Journal, cache: Cache) -> None:
        super().__init__(journal, cache)
        self._taken: dict[str, str] = {}

    def take(self, name: str, draft: Draft) -> None:
        for group, changes in draft.effects.live.items():
            for slot, iri in changes.items():
                self.fill(slot, name, group, Iri(iri) if iri else None)
        self.advance(self.subject(name), draft.header.transaction)
        self._taken[draft.header.transaction] = draft.body.turtle

    def _fetch(self, iri: Iri) -> Record:
        body = self._taken.get(iri.transaction)
        return (turtle.find(iri, body) if body else None) or super()._fetch(iri)


def replay(
    journal: Journal,
    handlers: Handlers,
    progress: Progress | None = None,
    until: int | None = None,
    share: Callable[[int], bool] = lambda _: True,
) -> Audit:
    """Run again each command that today's logic decided, and take every other entry as it is stored.

    A command runs on the state that was recorded before it, so one difference does not cause others. Only the entries
    of the subjects whose keys are in the `share` are run and counted.
    """
    with journal.reading(), scratch_journal() as scratch:
        replaying = _Replay(journal, scratch, handlers)
        for batch in _batches(journal, progress, until):
            replaying.follow(batch, share)
        return replaying.audit()


class _Replay:
    """A scratch journal that follows the original one, and the counts so far."""

    def __init__(self, journal: Journal, scratch: Journal, handlers: Handlers) -> None:
        self._scratch = scratch
        self._handlers = handlers
        self._copy = _Copy(journal, scratch)
        self._erasures = View(journal).subject(ERASURES).key
        self._view = _Following(scratch, Cache())
        self._findings: list[Finding] = []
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
        """Check the entries of a batch that are in the share, and add all of them to the scratch journal."""
        self._copy.introduce(batch)
        self._view = _Following(self._scratch, self._view.cache)
        for entry in batch:
            if entry.header.subject == self._erasures:
                # From here on, what the erasure covers is looked up in the scratch journal.
                self._start_afresh()
            if share(entry.header.subject):
                self._check(entry)
            else:
                self._take(entry)
        self._copy.flush()

    def _check(self, entry: Entry) -> None:
        self._entries += 1
        cover = self._copy.cover
        if cover.of(entry) or cover.read_by(entry):
            self._lost += 1
            self._take(entry)
            return

        difference = None
        if entry.erased or _decided_by_todays_logic(entry, self._handlers):
            difference = _difference(entry, self._view, self._handlers)
            self._copy.add(entry)
        else:
            self._as_stored += 1
            self._take(entry)
        if difference is None and entry.header.subject == self._erasures:
            difference = loss(entry)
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
        if len(self._findings) < _SHOWN:
            self._findings.append(Finding(entry.position, entry.header.transaction, difference))

    def _take(self, entry: Entry) -> None:
        draft = self._copy.add(entry)
        if subject := self._copy.subject(entry.header.subject):
            self._view.take(subject.name, draft)

    def _start_afresh(self) -> None:
        self._copy.flush()
        self._view = _Following(self._scratch, Cache())


def _decided_by_todays_logic(entry: Entry, handlers: Handlers) -> bool:
    try:
        handler = handlers[Command.stored_in(entry.body).kind]
    except KeyError:
        # Only another release has this kind of command.
        return False
    return stored_revision(entry.body) == revision_of(handler)


def _difference(entry: Entry, view: View, handlers: Handlers) -> str | None:
    if entry.erased:
        return "its content is gone, and no signed erasure covers it"
    command = Command.stored_in(entry.body)
    run = Transaction(view, command, content=entry.body.content, receipt=entry.body.receipt)
    try:
        handlers[command.kind](run)
    except RightfulError as error:
        return _MISSING if error.code == "missing-record" else f"its command is now refused: {error}"
    body = run.draft(entry.header.command_key).body
    if run.id != entry.header.transaction:
        return "it now reads other subjects, or other versions of them"
    if names := turtle.differing(body.turtle, entry.body.turtle):
        return f"these records now come out differently: {', '.join(names)}"
    return None if body.effects == entry.body.effects else "it now leaves other live state"

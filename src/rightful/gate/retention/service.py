"""Erasing all that is older than some age.

The store is surveyed while writers go on. Each batch is then one signed erasure, and other writers wait only while it
commits. It takes a conversation only if nothing has been written to it, or to any of its sub-agents', since the survey.
"""

import re
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.paths import File
from rightful.core.progress import Progress
from rightful.core.times import parse_duration, show_duration
from rightful.gate.delegation.lineage import root_of
from rightful.gate.retention.due import Due, Obstacle, Terms, all_due, due_calls
from rightful.gate.timelines.places import name_of
from rightful.journal.entries import Cut
from rightful.ledger.clock import not_before
from rightful.ledger.command import Command
from rightful.ledger.erasure.citations import Citations
from rightful.ledger.erasure.command import ROLE
from rightful.ledger.erasure.removal import Authority, Removal, outlasting_commands, remove
from rightful.ledger.erasure.service import finish_erasing, scrub_after
from rightful.ledger.reasons import checked_reason
from rightful.ledger.session import Session, user

BATCH_SUBJECTS = 100
BATCH_ENTRIES = 2000
"""A batch ends at either size. One conversation is never split."""
PAUSE_SECONDS = 0.02
"""The least time between two batches. It is longer than a waiting writer sleeps between its tries."""


@dataclass(frozen=True)
class Retention:
    """What retention erased, or would erase, and what it left.

    Attributes:
        before: Whatever was last active before this time is old enough.
        conversations: The conversations that go, each with its sub-agents'.
        transcripts: The recorded transcripts that go.
        calls: How many calls go that were made in no conversation.
        entries: How many entries lose their content.
        kept: What is old enough and stays, with the reason: a `request` that is open or whose answer stands, an
            `unconfirmed` attempt, or an outcome that is `unreturned` to its purpose. A call that was made in no
            conversation is known by the id of that record.
        active: The conversations and transcripts that stay because they were written to while this ran.
        citing: The subjects that stay and cite what goes, each with a count of the entries that do. They may hold
            copies of its values.
        erasures: The record of each batch, once it is done.
    """

    before: datetime
    conversations: list[str] = field(default_factory=list)
    transcripts: list[str] = field(default_factory=list)
    calls: int = 0
    entries: int = 0
    kept: dict[str, Obstacle] = field(default_factory=dict)
    active: list[str] = field(default_factory=list)
    citing: dict[str, int] = field(default_factory=dict)
    erasures: list[str] = field(default_factory=list)


def checked_duration(what: str, duration: timedelta | str) -> timedelta:
    """Read an age or an interval, or raise BadInput about the `what`."""
    if isinstance(duration, timedelta):
        if duration <= timedelta(0):
            raise BadInput("bad-duration", f"The {what} must be above zero.")
        return duration
    # Somebody who means months would lose all but the last few minutes.
    if re.fullmatch(r"[\d.\s]+m\s*", duration):
        advice = "For months, count the days, as in 180d. For minutes, write min."
        raise BadInput("bad-duration", f"The {what} {duration.strip()} could be months or minutes. {advice}")
    try:
        return parse_duration(duration)
    except ValueError as error:
        raise BadInput("bad-duration", f"The {what}: {error}") from None


def erase_older_than(
    session: Session,
    age: timedelta | str,
    reason: str | None = None,
    *,
    confirm: bool = False,
    with_unconfirmed: bool = False,
    by: str | None = None,
    key: File | None = None,
    progress: Progress | None = None,
    stopping: threading.Event | None = None,
) -> Retention:
    """Erase the conversations, transcripts and calls that are older than an age. Unless you `confirm`, only look.

    `Ledger.erase_older_than` describes the arguments. Once `stopping` is set, no further batch begins.
    """
    age = checked_duration("age", age)
    reason = checked_reason(reason or f"Retention of {show_duration(age)}")
    now = session.now()
    terms = Terms(now=now, before=now - age, with_unconfirmed=with_unconfirmed)
    if not confirm:
        return _Run(session, terms).preview()
    signer = user(by)
    private_key = session.signing_key(signer, ROLE, key)
    authority = Authority(by=signer, key=private_key, reason=reason, older_than=terms.before)
    retention = _Run(session, terms).erase(authority, progress=progress, stopping=stopping or threading.Event())
    if retention.erasures:
        scrub_after(session, Iri(retention.erasures[-1]))
    else:
        finish_erasing(session)  # An earlier run may have been interrupted.
    return retention


class _Batch(NamedTuple):
    """What goes in one commit, as it was worked out on one state of the store."""

    dues: list[Due]
    outlasting: list[Command]


class _Run:
    """One survey of a store, and the batches that follow from it."""

    def __init__(self, session: Session, terms: Terms) -> None:
        self._session = session
        self._journal = session.journal()
        self._terms = terms
        with self._journal.reading():
            self._followed: Cut = self._journal.cut()
            surveyed = list(all_due(session.view(), terms))
        self._kept = {name: obstacle for due in surveyed for name, obstacle in due.kept.items()}
        self._due = [due for due in surveyed if due.touched]
        self._citations = Citations(
            whole={subject.key for due in self._due if due.kind != "calls" for subject in due.subjects},
            in_part={subject.key for due in self._due if due.kind == "calls" for subject in due.touched},
        )
        if self._due:
            self._citations.read(self._journal.between(Cut(), self._followed))
        self._active: set[str] = set()
        """The conversations that have been written to since the survey."""

    def preview(self) -> Retention:
        """Say what would go."""
        return self._summary(self._due, citing=self._removal(_Batch(self._due, [])).references.citing, erasures=[])

    def erase(self, authority: Authority, *, progress: Progress | None, stopping: threading.Event) -> Retention:
        """Write an erasure for each batch. The files are not scrubbed."""
        erased: list[Due] = []
        citing: Counter[int] = Counter()
        erasures: list[str] = []
        done = 0
        for dues in _in_batches(self._due):
            if progress:
                progress(done, len(self._due))
            if stopping.is_set():
                break
            with self._journal.reading():
                batch = self._prepare(self._still_due(dues))
            with self._journal.writing():
                self._journal.hold_all()
                still_due = self._still_due(batch.dues)
                if still_due != batch.dues:
                    batch = self._prepare(still_due)
                if batch.dues:
                    removal = self._removal(batch)
                    erasures.append(remove(self._session, removal, authority, self._store_time()))
                    citing += removal.references.citing
            erased += batch.dues
            done += len(dues)
            time.sleep(PAUSE_SECONDS)
        if progress:
            progress(done, len(self._due))
        return self._summary(erased, citing=citing, erasures=erasures)

    def _store_time(self) -> datetime:
        return not_before(self._journal, self._session.now())

    def _still_due(self, dues: Sequence[Due]) -> list[Due]:
        """Leave out what has been written to or erased since the survey. Use it inside a transaction."""
        self._follow()
        still_due = []
        for due in dues:
            present = [self._journal.subject_by_key(subject.key) for subject in due.touched]
            if due.kind != "calls":
                if present == due.touched and due.name not in self._active:
                    still_due.append(due)
            elif present == due.touched:
                still_due.append(due)
            elif present[0] and not present[0].erased:
                # Other calls have come, which is no reason to keep the old ones.
                still_due.append(due_calls(self._session.view(), present[0], self._terms))
        return [due for due in still_due if due.touched]

    def _follow(self) -> None:
        """Take in what has been committed since the last look."""
        present = self._journal.cut()
        for subject in self._journal.subjects_between(self._followed, present):
            if name := name_of(subject):
                self._active.add(root_of(name))
        self._citations.read(self._journal.between(self._followed, present))
        self._followed = present

    def _prepare(self, dues: list[Due]) -> _Batch:
        subjects = [subject for due in dues for subject in due.subjects]
        return _Batch(dues, outlasting_commands(self._session.view(), subjects, self._session.now()))

    def _removal(self, batch: _Batch) -> Removal:
        subjects = [subject for due in batch.dues for subject in due.subjects]
        parts = [due.part for due in batch.dues if due.part]
        references = self._citations.take(subjects=subjects, parts=parts)
        return Removal(subjects=subjects, parts=parts, references=references, outlasting=batch.outlasting)

    def _summary(self, dues: Sequence[Due], *, citing: Counter[int], erasures: list[str]) -> Retention:
        gone = {due.name for due in dues}
        citing_subjects = filter(None, map(self._journal.subject_by_key, citing))
        staying = {subject.name: citing[subject.key] for subject in citing_subjects if not subject.erased}
        return Retention(
            before=self._terms.before,
            conversations=[due.name for due in dues if due.kind == "conversation"],
            transcripts=[due.name for due in dues if due.kind == "transcript"],
            calls=sum(due.calls for due in dues),
            entries=sum(due.entries for due in dues),
            kept=self._kept,
            active=[due.name for due in self._due if due.name in self._active and due.name not in gone],
            citing=dict(sorted(staying.items())),
            erasures=erasures,
        )


def _in_batches(dues: Sequence[Due]) -> Iterator[list[Due]]:
    batch: list[Due] = []
    subjects = 0
    entries = 0
    for due in dues:
        batch.append(due)
        subjects += len(due.touched)
        # To erase part of a subject, all of it is read.
        entries += sum(subject.version for subject in due.touched)
        if subjects >= BATCH_SUBJECTS or entries >= BATCH_ENTRIES:
            yield batch
            batch = []
            subjects = 0
            entries = 0
    if batch:
        yield batch

"""What retention takes. Nothing here writes.

A conversation goes together with its sub-agents', once all of them are idle. A call that was made in no conversation
goes by its own age, since the subject that it shares with others may never be idle.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from rightful.core.iris import Iri
from rightful.gate import commands, state
from rightful.gate.approvals import AWAITING_USER, OPEN, REQUESTS
from rightful.gate.conversations import unnamed_conversation
from rightful.gate.erasure import record_followed_by
from rightful.gate.timelines.families import Family, all_families, last_time, time_of
from rightful.harness import state as turns
from rightful.journal.entries import Subject
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.erasure.partial import Part
from rightful.ledger.records import Approval
from rightful.ledger.view import View
from rightful.ledger.withdrawals import LATEST_WITHDRAWAL
from rightful.provenance.approvals import life_cycle

Obstacle: TypeAlias = Literal["request", "unconfirmed", "unreturned"]


class Terms(NamedTuple):
    """What one run of retention asks for."""

    now: datetime
    before: datetime
    """Whatever was last active before this is old enough."""
    with_unconfirmed: bool


@dataclass(frozen=True, kw_only=True)
class Due:
    """What is old enough of one conversation, of one transcript, or of one subject for calls in no conversation."""

    kind: Literal["conversation", "transcript", "calls"]
    name: str
    subjects: list[Subject] = field(default_factory=list)
    """The subjects that go whole."""
    part: Part | None = None
    """The entries that go from a subject that stays."""
    calls: int = 0
    """How many calls in no conversation go."""
    kept: dict[str, Obstacle] = field(default_factory=dict)
    """What stays though it is old enough: the conversation's name, or the id of each call's request or attempt."""

    @property
    def touched(self) -> list[Subject]:
        """The subjects that lose anything, as they were read."""
        return [self.part.subject] if self.part else self.subjects

    @property
    def entries(self) -> int:
        """How many entries go."""
        return len(self.part.versions) if self.part else sum(subject.version for subject in self.subjects)


def all_due(view: View, terms: Terms) -> Iterator[Due]:
    """Yield all that is old enough, with the conversations that have been idle for longest first."""
    journal = view.journal
    assert journal
    for family in reversed(all_families(view)):
        if not family.erased and _is_idle(journal, family, terms.before):
            yield _due_of_family(view, family, terms)
    for subject in journal.subjects(state.conversation_subject(unnamed_conversation(""))):
        yield due_calls(view, subject, terms)


def _is_idle(journal: Journal, family: Family, before: datetime) -> bool:
    last = last_time(journal, family)
    if last is None:
        # Some entries of release 0.1.0 have no time. They were written before the next that has one.
        last = next(filter(None, map(time_of, journal.entries(after=family.position))), None)
    return last is not None and last < before


def _due_of_family(view: View, family: Family, terms: Terms) -> Due:
    journal = view.journal
    assert journal
    names = set(family.all_subjects())
    is_transcript = all(turns.is_transcript(name) for name in names)
    if not is_transcript:
        # One that has only started sub-agents has no entry, but its name is stored.
        names.update(state.conversation_subject(member.name) for member in family.members())
    subjects = [subject for subject in map(journal.subject, sorted(names)) if subject and not subject.erased]
    if is_transcript:
        return Due(kind="transcript", name=family.name, subjects=subjects)
    for subject in subjects:
        for _, obstacle in _obstacles_on(view, subject.name, terms):
            return Due(kind="conversation", name=family.name, kept={family.name: obstacle})
    return Due(kind="conversation", name=family.name, subjects=subjects)


def _obstacles_on(view: View, subject: str, terms: Terms) -> Iterator[tuple[Iri, Obstacle]]:
    """Yield each of a subject's records on which something still waits, with the reason."""
    for group in (OPEN, AWAITING_USER, REQUESTS.answer_group):
        for record in view.records(view.state(subject, group).values()):
            request_id = record.answers if isinstance(record, Approval) else record.iri
            request = life_cycle.read_request(view, REQUESTS, request_id)
            if not life_cycle.has_expired(REQUESTS, request, terms.now):
                yield request.iri, "request"
    if terms.with_unconfirmed:
        return
    for attempt in view.state(subject, state.UNCONFIRMED).values():
        yield attempt, "unconfirmed"
    for report in view.state(subject, state.RETURNING).values():
        yield report, "unreturned"


@dataclass
class _Call:
    """A call's entry and those that follow it. A notice of an earlier erasure stands alone in the same way."""

    is_judged: bool
    versions: dict[str, int] = field(default_factory=dict)
    """The version of each entry, by its transaction."""
    is_old: bool = True


def due_calls(view: View, subject: Subject, terms: Terms) -> Due:
    """Find the calls that are old enough on one of the subjects that calls in no conversation share."""
    assert view.journal
    calls = _calls_on(view.journal, subject, terms.before)
    waiting = {iri.transaction: (iri, obstacle) for iri, obstacle in _obstacles_on(view, subject.name, terms)}
    going = []
    kept: dict[str, Obstacle] = {}
    for call in calls:
        obstacles = [waiting[transaction] for transaction in call.versions if transaction in waiting]
        if call.is_old and obstacles:
            kept.update(obstacles[:1])
        elif call.is_old:
            going.append(call)

    count = sum(call.is_judged for call in going)
    if len(going) == len(calls):
        return Due(kind="calls", name=subject.name, subjects=[subject], calls=count)
    if not count:
        return Due(kind="calls", name=subject.name, kept=kept)
    versions = {transaction: version for call in going for transaction, version in call.versions.items()}
    # `not-after` needs a conversation, so no tool that was tried here has to be remembered.
    part = Part(subject=subject, versions=versions, lasting_groups=(LATEST_WITHDRAWAL,), calls=count)
    return Due(kind="calls", name=subject.name, part=part, calls=count, kept=kept)


def _calls_on(journal: Journal, subject: Subject, before: datetime) -> list[_Call]:
    """Group a subject's remaining entries by the call that they are about."""
    calls = []
    call_by_transaction: dict[str, _Call] = {}
    for entry in journal.remaining_entries(subject.key):
        command = Command.stored_in(entry.body)
        followed = record_followed_by(command)
        call = call_by_transaction.get(followed.transaction) if followed else None
        if call is None:
            call = _Call(is_judged=commands.DECIDE.matches(command))
            calls.append(call)
        call_by_transaction[entry.header.transaction] = call
        call.versions[entry.header.transaction] = entry.header.version
        time = time_of(entry)
        if time is not None and time >= before:
            call.is_old = False
    return calls

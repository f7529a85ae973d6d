"""What became of a request. It is worked out from the journal when somebody asks, and is never stored.

A module that makes requests has a `fates.py`, with its own `request_behind` and `fate_of`, which reads the entries that
follow a request. This file has what those share. Nothing here writes, or reads the index.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal, NamedTuple, TypeAlias

from rightful.core.iris import Iri
from rightful.core.modules import MODULE_BY_PREFIX, Module
from rightful.core.records import Record
from rightful.core.times import show_to_the_second
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.ledger.clock import not_before
from rightful.ledger.records import Approval
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import Answer

FateState: TypeAlias = Literal[
    "waiting",
    "expired",
    "denied",
    "approved",
    "lapsed",
    "void",
    "unconfirmed",
    "ran",
    "failed",
    "emitted",
    "deferred",
    "blocked",
    "asked-again",
]


@dataclass(frozen=True)
class GivenAnswer:
    """A person's answer to a request, as it was recorded.

    Attributes:
        id: The IRI of its record.
        verdict: `approved` or `denied`; or `confirmed` for the end user's yes.
        by: The approver's name, or `the user`.
        reason: Their words, which may be empty.
        time: When it was recorded.
        expires: Until when a yes could be used.
    """

    id: str
    verdict: Literal["approved", "denied", "confirmed"]
    by: str
    reason: str
    time: datetime
    expires: datetime

    def __str__(self) -> str:
        return f"{self.verdict.capitalize()} by {self.by} at {show_to_the_second(self.time)}."


@dataclass(frozen=True)
class Fate:
    """What became of a request. As text, it says who answered and what followed.

    Attributes:
        request: The IRI of the request. For a call that asked again, it is that of the first ask.
        state: One word for it, such as `waiting`, `ran`, `denied`, `lapsed`, `deferred` or `void`.
        says: The same in a sentence or two, without the answer.
        answer: The answer, if it has had one.
        result: The IRI of the record that shows what followed, such as the allowed call or the emitted action.
    """

    request: str
    state: FateState
    says: str
    answer: GivenAnswer | None = None
    result: str | None = None

    def __str__(self) -> str:
        if self.answer is None:
            return self.says
        return f"{self.answer} {self.says}"


class Ending(NamedTuple):
    """What a request came to, whoever answered it. `Fate` describes each member."""

    state: FateState
    says: str
    result: Iri | None = None

    def of(self, request: Record, answer: GivenAnswer | None = None) -> Fate:
        """Make this the fate of a request."""
        return Fate(request=request.iri, state=self.state, says=self.says, answer=answer, result=self.result)


CLOSED_UNSEEN = Ending("void", "It is no longer open, and the entry that closed it has been erased.")


def request_behind(view: View, record: Record) -> Record | None:
    """Return the request that a record is, or the one that it asks again. Any other record gives None."""
    module = _module_of(record)
    if record.erased or module is None or not module.makes_requests:
        return None
    request: Record | None = module.part("fates").request_behind(view, record)
    if request is None or request.erased:
        return None
    return request


def fate_of(session: Session, record: Record) -> Fate | None:
    """Say what became of a request, or of the one that a record asks again. Any other record gives None."""
    journal = session.journal()
    with journal.reading():
        view = session.view()
        request = request_behind(view, record)
        if request is None:
            return None
        module = _module_of(request)
        assert module
        fate: Fate = module.part("fates").fate_of(view, request, now=not_before(journal, session.now()))
        if fate.state == "emitted":
            return _with_carrying_out(view, fate)
    return fate


def _module_of(record: Record) -> Module | None:
    return MODULE_BY_PREFIX.get(record.type.partition(":")[0])


def _with_carrying_out(view: View, fate: Fate) -> Fate:
    """Go on from an emitted action to the call that carried it out. Only the gate makes such calls."""
    assert fate.result
    ending: Ending | None = MODULE_BY_PREFIX["gate"].part("fates").carrying_out(view, Iri(fate.result))
    if ending is None:
        return fate
    return replace(fate, state=ending.state, says=f"{fate.says} {ending.says}", result=ending.result)


# For the modules


def given_answer(approval: Approval) -> GivenAnswer:
    """Put a recorded answer into plain values."""
    statement = Answer(statement=approval.statement, signature=approval.signature).read()
    return GivenAnswer(
        id=approval.iri,
        verdict=approval.verdict,
        by=statement.by,
        reason=approval.description or "",
        time=approval.generated_at_time,
        expires=datetime.fromisoformat(statement.expires),
    )


def unanswered(*, who: str, expires: datetime, now: datetime) -> Ending:
    """Say of a request that nobody has answered whether it still waits. Both times are by its module's clock."""
    if now >= expires:
        return Ending("expired", f"Nobody answered it before it expired, at {show_to_the_second(expires)}.")
    return Ending("waiting", f"It waits for {who} until {show_to_the_second(expires)}.")


def denied(*, until: datetime) -> Ending:
    """Say for how long a denial binds."""
    return Ending("denied", f"The denial covers the same request until {show_to_the_second(until)}.")


def entries_after(view: View, iri: Iri) -> Iterator[Entry]:
    """Yield the later entries of a record's subject, in order."""
    assert view.journal
    entry = view.journal.entry(iri.transaction)
    assert entry
    return view.journal.entries_of(entry.header.subject, after=entry.header.version)


def changes_slot(entry: Entry, *, group: str, slot: str) -> bool:
    """Say whether an entry fills or empties one of its subject's slots."""
    return group in entry.body.effects and slot in entry.body.read_effects().live.get(group, {})


def closing_records(view: View, request: Record, *, group: str, slot: str) -> list[Record]:
    """Return the records of the entry that took a request out of its slot. There are none if that was erased."""

    def search(_: object) -> list[Record]:
        for entry in entries_after(view, request.iri):
            if changes_slot(entry, group=group, slot=slot):
                return records_in(entry)
        return []

    return view.cache.get((closing_records, request.iri), search)


def records_in(entry: Entry) -> list[Record]:
    """Read all the records of an entry."""
    return turtle.read(entry.header.transaction, entry.body.turtle)

"""Withdrawing a ground. The record stays; a withdrawal on its subject says that nothing may rest on it any more.

A withdrawal moves its subject, and a run reads every subject that its live state rests on. So from the moment a
withdrawal commits, no process can commit a decision that overlooks it. An erased record counts as withdrawn.
"""

import heapq
from collections.abc import Iterable, Iterator
from datetime import datetime

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.entries import ERASURES
from rightful.journal.journal import Journal
from rightful.ledger.command import Command, salted_receipt
from rightful.ledger.cones import cone
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View

LATEST_WITHDRAWAL = "all/withdrawals"
_UPSTREAM = "upstream"
_SEEN = "withdrawals-seen"
RESTING = "resting"
"""Among the erasures: the key of each subject that cites erased records, with the latest such erasure."""


def _group(iri: Iri) -> str:
    return f"withdrawn/{iri.transaction}"


def withdrawal_of(source: Transaction | View, iri: Iri) -> Record | None:
    """The withdrawal of one record, wherever it was minted. A run then commits only if that subject has not moved."""
    view = view_of(source)
    subject = view.subject_of(iri)
    if view.erased(iri):
        return _by_erasure(view, iri)
    found = source.state(subject, _group(iri)).get(iri.local)
    return source.record(found) if found else None


def _by_erasure(view: View, iri: Iri) -> Record:
    """The erasure of a record, as its withdrawal. A run need not read it: none commits across an erasure."""
    entry = view.journal.entry(iri.transaction) if view.journal else None
    assert entry
    erasure = view.erasure_of(entry)
    said = {"core:withdraws": iri, "core:description": f"erased: {erasure['core:description']}"}
    return Record.of(
        erasure.iri, "core:Withdrawal", said | {t: erasure[t] for t in ("core:by", "prov:generatedAtTime")}
    )


def any_in(journal: Journal) -> bool:
    return bool(journal.state_everywhere(LATEST_WITHDRAWAL) or journal.erasures())


def retraction(subject: str, iri: Iri, reason: str, by: str, now: datetime) -> Command:
    return Command("retract", subject, {"record": iri, "reason": reason, "by": by}, receipt=salted_receipt(now))


def retract(run: Transaction) -> None:
    content = run.command.content
    withdraw(run, Iri(content["record"]), content["reason"], run.received, by=content["by"])


def withdraw(
    run: Transaction, iri: Iri, reason: str, now: datetime, by: str | None = None, instead: Iri | None = None
) -> None:
    """Withdraw a record of this run's subject, unless it is withdrawn already."""
    if iri.local not in run.state(group=_group(iri)):
        properties = {"core:withdraws": iri, "core:description": reason, "core:by": by, "core:replacedBy": instead}
        withdrawal = run.mint_properties("core:Withdrawal", {**properties, "prov:generatedAtTime": now})
        run.set_state(iri.local, withdrawal.iri, _group(iri))
        run.set_state("latest", withdrawal.iri, LATEST_WITHDRAWAL)


def rest_on_subject(run: Transaction, other: str, through: Iri) -> None:
    """Note that this subject's records may now rest on another's, and so on whatever those rest on."""
    for name in [other, *run.view.state(other, _UPSTREAM)]:
        if name != run.subject.name and name not in run.state(group=_UPSTREAM):
            run.set_state(name, through, _UPSTREAM)


class Withdrawals:
    """The withdrawals that bear on one subject. Given a run, making it reads every subject that they could be on."""

    def __init__(self, source: Transaction | View, subject: str) -> None:
        self._view = view_of(source)
        names = [subject, *source.state(subject, _UPSTREAM)]
        self._withdrawing = {
            name: latest for name in names if (latest := source.state(name, LATEST_WITHDRAWAL).get("latest"))
        }
        self._erasing = {
            f"{ERASURES}/{key}": latest
            for key in ([self._view.subject(name).key for name in names] if self._view.erasures else ())
            if (latest := self._view.slot(str(key), ERASURES, RESTING))
        }
        self._latest = self._withdrawing | self._erasing

    def __bool__(self) -> bool:
        return bool(self._latest)

    def of(self, iri: Iri) -> Record | None:
        """The withdrawal of this very record."""
        if self._erasing and self._view.record(iri).erased:
            return _by_erasure(self._view, iri)
        for name in self._withdrawing:
            if found := self._view.state(name, _group(iri)).get(iri.local):
                return self._view.record(found)
        return None

    def unfit(self, roots: Iterable[Record]) -> set[Iri]:
        """The records, among the roots and in their cones, that are withdrawn or rest on one that is."""
        found: set[Iri] = set()
        for record in cone(self._view, *roots) if self else ():
            if not found.isdisjoint(record.grounds) or self.of(record.iri):
                found.add(record.iri)
        return found

    def acknowledge(self, run: Transaction) -> bool:
        """Whether any is new to the run's subject. If so, the run must mend the live state."""
        new = bool(self) and run.state(group=_SEEN) != self._latest
        for name, latest in self._latest.items() if new else ():
            run.set_state(name, latest, _SEEN)
        return new


def resting_on(journal: Journal, iri: Iri) -> Iterator[tuple[Iri, str]]:
    """Every record with `iri` in its cone, and its entry's Turtle, in the order of commit. The history is not read."""
    first = journal.entry(iri.transaction)
    reached, pending = {str(iri)}, [first.position] if first else []
    queued = set(pending)
    while pending:
        position, before = heapq.heappop(pending), len(reached)
        entry = next(journal.entries(position - 1, position))
        for record, grounds in turtle.derivations(entry.header.transaction, entry.body.turtle):
            if not reached.isdisjoint(grounds):
                reached.add(record)
                yield Iri(record), entry.body.turtle
        if len(reached) > before or entry.header.transaction == iri.transaction:
            for dependant in set(journal.dependants(position)) - queued:
                queued.add(dependant)
                heapq.heappush(pending, dependant)

"""Whether a record still stands, and if not, what ended it. Every module asks here.

| Cause     | What ended the record                        | Who knows of it                 |
|-----------|----------------------------------------------|---------------------------------|
| withdrawn | A withdrawal, which binds everybody          | `ledger/withdrawals.py`         |
| erased    | An erasure, which counts as a withdrawal     | `ledger/withdrawals.py`         |
| retired   | A retirement, which binds only some branches | a `Viewpoint`                   |
| revoked   | A revocation, such as a grant's              | the `Rules` of its module       |
| expired   | The time                                     | the `Rules` of its module       |

A module adds what is its own as `RULES`, in a file `validity.py` of its package.

The subjects that a transaction reads are part of its digest. So a `Validity` looks only for the causes that it was
made for, and to give a deciding caller one more is a change of that module's revision.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import cache
from typing import Literal, NamedTuple, Protocol

from rightful.core.iris import Iri
from rightful.core.modules import MODULE_BY_PREFIX
from rightful.core.records import Record
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View
from rightful.ledger.withdrawals import Withdrawals, withdrawal_of


class Ending(NamedTuple):
    """The end that another record put to a record."""

    cause: Literal["withdrawn", "erased", "retired", "revoked"]
    record: Record
    """The withdrawal, retirement or revocation. An erasure is given in the form of a withdrawal."""

    @property
    def reason(self) -> str:
        """The words that were given for it, if any."""
        return str(self.record.properties.get("core:description") or "")


class Expiry(NamedTuple):
    """The end that the time put to a record."""

    time: datetime


class Viewpoint(Protocol):
    """A place, such as a branch of memory, from which a record may have ended though it stands elsewhere."""

    def ending_of(self, iri: Iri) -> Ending | None:
        """Return what ended a record here. The record is known not to be withdrawn."""


class Rules(Protocol):
    """The ways in which one module's records end. A module overrides only those that it has."""

    def revocation_of(self, view: View, record: Record) -> Record | None:
        """Return the record that revoked this one."""
        return None

    def valid_until(self, view: View, record: Record) -> datetime | None:
        """Return the time at which a record expires."""
        return None

    def viewpoint_of(self, view: View, record: Record) -> Viewpoint | None:
        """Return the place from which the grounds of a record are judged."""
        return None


class _CoreRules(Rules):
    """The ledger's own records end only by withdrawal or erasure, as do those of a module that has no rules."""


RULES: Rules = _CoreRules()


@cache
def _rules_for(record_type: str) -> Rules:
    """Return the rules of the module that a type such as `con:Grant` belongs to. No other module is imported."""
    module = MODULE_BY_PREFIX.get(record_type.partition(":")[0])
    if module is None:
        return RULES
    part = module.optional_part("validity")
    if part is None:
        return RULES
    rules: Rules = part.RULES
    return rules


def has_expired(valid_until: datetime, now: datetime) -> bool:
    """Say whether a period of validity is over. Its last instant is not part of it."""
    return valid_until <= now


def expiry_of(view: View, record: Record, now: datetime) -> Expiry | None:
    """Return a record's expiry, if the time that its module gives it has come."""
    valid_until = _rules_for(record.type).valid_until(view, record)
    if valid_until is not None and has_expired(valid_until, now):
        return Expiry(valid_until)
    return None


def expiry_after(lifetime: timedelta, *, since: datetime, now: datetime) -> Expiry | None:
    """Return the expiry, if it has come, of a record whose lifetime is set by whoever relies on it."""
    if has_expired(since + lifetime, now):
        return Expiry(since + lifetime)
    return None


class Visit(NamedTuple):
    """One record of a cone."""

    record: Record
    behind: Iri | None
    """The opaque record behind which it was reached, if any."""


class ConeWalk:
    """Visits some records and all that they rest on, nearest first. A missing ground is an error.

    What lies behind an opaque record is reported against that record, so it is visited once for each such record
    that leads to it. Any other record is visited once. The walk stops early if it finds more than `bound` grounds.
    """

    def __init__(
        self,
        view: View,
        roots: Iterable[Record],
        *,
        is_opaque: Callable[[Record], bool] | None = None,
        bound: int | None = None,
    ) -> None:
        self._view = view
        self._roots = list(roots)
        self._is_opaque = is_opaque
        self._bound = bound
        self.complete = False
        """Whether the walk has reached the end of every cone."""

    def __iter__(self) -> Iterator[Visit]:
        visits = [Visit(root, None) for root in self._roots]
        seen: set[tuple[Iri, Iri | None]] = {(root.iri, None) for root in self._roots}
        # The list grows while it is read, which makes it a queue.
        for visit in visits:
            yield visit
            record, behind = visit
            if behind is None and self._is_opaque and self._is_opaque(record):
                behind = record.iri
            for ground in record.grounds:
                if (ground, behind) in seen:
                    continue
                if self._bound is not None and len(visits) > self._bound:
                    return
                seen.add((ground, behind))
                visits.append(Visit(self._view.record(ground), behind))
        self.complete = True


class Validity:
    """Finds what has ended records. Withdrawals and erasures always count.

    Given a transaction, it reads the subject of each record that it is asked about, so the transaction commits only
    if the answer still holds. With `withdrawals`, it looks only among those, whose subjects have been read already.
    """

    def __init__(
        self,
        source: Transaction | View,
        *,
        withdrawals: Withdrawals | None = None,
        viewpoint: Viewpoint | None = None,
        count_revocations: bool = False,
    ) -> None:
        self._source = source
        self._view = view_of(source)
        self._withdrawals = withdrawals
        self._viewpoint = viewpoint
        self._count_revocations = count_revocations

    @staticmethod
    def on_subject(source: Transaction | View, subject: str) -> Validity:
        """Make the test for the cones of one subject's records. It walks none while nothing there is withdrawn."""
        return Validity(source, withdrawals=Withdrawals(source, subject))

    @staticmethod
    def for_grounds_of(view: View, decision: Record) -> Validity:
        """Make the fullest test of a past decision's grounds: revocations count, and so does its own viewpoint."""
        viewpoint = _rules_for(decision.type).viewpoint_of(view, decision)
        return Validity(view, viewpoint=viewpoint, count_revocations=True)

    def ending_of(self, iri: Iri) -> Ending | None:
        """Return what ended this very record, whatever has become of its grounds."""
        if withdrawal := self._withdrawal_of(iri):
            if withdrawal.iri.kind == "Erasure":
                return Ending("erased", withdrawal)
            return Ending("withdrawn", withdrawal)
        if self._viewpoint is not None:
            ending = self._viewpoint.ending_of(iri)
            if ending:
                return ending
        if self._count_revocations:
            record = self._view.record(iri)
            if revocation := _rules_for(record.type).revocation_of(self._view, record):
                return Ending("revoked", revocation)
        return None

    def _withdrawal_of(self, iri: Iri) -> Record | None:
        if self._withdrawals is None:
            return withdrawal_of(self._source, iri)
        return self._withdrawals.of(iri)

    def endings_in_cone(self, root: Record) -> dict[Iri, Ending]:
        """Return the ending of each record that has one, among a record and its cone, nearest first."""
        endings = {}
        for visit in ConeWalk(self._view, [root]):
            if ending := self.ending_of(visit.record.iri):
                endings[visit.record.iri] = ending
        return endings

    def stands(self, record: Record) -> bool:
        """Say whether nothing has ended a record, or anything that it rests on."""
        return not self.fallen([record])

    def fallen(self, roots: Iterable[Record]) -> set[Iri]:
        """Return the records, among the roots and their cones, that have ended or rest on one that has."""
        if self._nothing_has_ended():
            return set()
        records = [visit.record for visit in ConeWalk(self._view, roots)]
        ended = [record.iri for record in records if self.ending_of(record.iri)]
        if not ended:
            return set()
        return _with_dependants(ended, records)

    def _nothing_has_ended(self) -> bool:
        """Say whether the answer is known without a walk, as it is for nearly every row that is ingested."""
        if self._withdrawals is None or self._viewpoint is not None or self._count_revocations:
            return False
        return not self._withdrawals


def _with_dependants(ended: list[Iri], records: list[Record]) -> set[Iri]:
    """Return the ended records, together with those of `records` that rest on one, however indirectly."""
    dependants: defaultdict[Iri, list[Iri]] = defaultdict(list)
    for record in records:
        for ground in record.grounds:
            dependants[ground].append(record.iri)
    fallen: set[Iri] = set()
    pending = list(ended)
    while pending:
        iri = pending.pop()
        if iri not in fallen:
            fallen.add(iri)
            pending += dependants[iri]
    return fallen

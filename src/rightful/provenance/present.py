"""Core's part in the present state: the loads in force, and what a withdrawal or an answer makes others look at."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from rightful.core.iris import Iri
from rightful.journal.entries import Entry
from rightful.ledger import records
from rightful.ledger.loads.commands import latest_of
from rightful.ledger.present import TIME_OF_DAY, Changes, ModulePresent, Section, Standing, Topic, current, minted
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdrawal_of
from rightful.provenance.approvals import life_cycle
from rightful.provenance.approvals.kinds import RequestKind

LOADS: Topic = ("core", "loads")
"""The topic that is signalled when any version is loaded or retracted."""


class Present(ModulePresent):
    """A section is the loads of one name."""

    def notice(self, entry: Entry, subject: str, changes: Changes) -> None:
        if minted(entry, records.Load):
            changes.touch(("core", "load", subject))
            changes.topics.add(LOADS)
        for withdrawal in self.view.records(minted(entry, records.Withdrawal)):
            changes.withdrawn.add(withdrawal.withdraws)
            if withdrawal.withdraws.kind == "Load":
                changes.topics.add(LOADS)
        for answer in self.view.records(minted(entry, records.Approval)):
            changes.revisited.add(answer.answers)

    def standing_of(self, section: Section, members: Sequence[str]) -> Standing:
        _, _, subject = section
        latest = latest_of(self.view, subject)
        if latest is None or withdrawal_of(self.view, latest):
            return Standing()
        return Standing(current(latest))


def open_request(view: View, kind: RequestKind[Any], iri: Iri, *, subject: str, now: datetime) -> Standing:
    """Say that the request in one of a subject's slots is current, until it expires by its module's clock."""
    request = life_cycle.read_request(view, kind, iri)
    clock = kind.clock(view, subject, now)
    if life_cycle.has_expired(kind, request, clock):
        return Standing()
    return Standing(current(iri), alarms={TIME_OF_DAY: now + (kind.expiry(request) - clock)})

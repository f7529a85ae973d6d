"""The contracts' part in the present state: the grants that give authority now."""

from collections.abc import Sequence
from datetime import datetime

from rightful.contracts import grants, records
from rightful.core.iris import Iri
from rightful.journal.entries import Entry
from rightful.ledger.present import TIME_OF_DAY, Changes, ModulePresent, Section, Standing, current, minted


class Present(ModulePresent):
    """A section is one grant. It watches for the revocation of each grant in its chain."""

    def notice(self, entry: Entry, subject: str, changes: Changes) -> None:
        for grant in minted(entry, records.Grant):
            changes.touch(("con", "grant", grant))
        for revocation in self.view.records(minted(entry, records.Revocation)):
            changes.topics.add(("revoked", self.view.record(revocation.ends).identity))

    def standing_of(self, section: Section, members: Sequence[str]) -> Standing:
        iri: Iri[records.Grant] = Iri(section[2])
        chain = grants.chain_links(self.view, self.view.record(iri))
        lines = [] if grants.lapse(chain, self.now) else current(iri)
        periods = [link["grant"]["validity"] for link in chain]
        ends = [datetime.fromisoformat(time) for period in periods for time in (period["from"], period["until"])]
        ahead = [time for time in ends if time > self.now]
        if not ahead:
            return Standing(lines)
        return Standing(lines, watches=[("revoked", link["id"]) for link in chain], alarms={TIME_OF_DAY: min(ahead)})

"""Memory's part in the present state: the latest belief on each topic and scope, on the branch that recorded it."""

from collections.abc import Sequence

from rightful.journal.entries import Entry
from rightful.ledger.present import Changes, ModulePresent, Section, Standing, current, minted
from rightful.memory import records
from rightful.memory.branches import MEMORY, Branch
from rightful.memory.validity import ending_on


class Present(ModulePresent):
    """A section is one topic and scope of one branch."""

    def notice(self, entry: Entry, subject: str, changes: Changes) -> None:
        for belief in self.view.records(minted(entry, records.Belief)):
            changes.touch(("mem", "belief", subject.removeprefix(MEMORY), belief.topic, belief.scope))
        for retirement in self.view.records(minted(entry, records.Retirement)):
            changes.revisited.add(retirement.withdraws)

    def standing_of(self, section: Section, members: Sequence[str]) -> Standing:
        _, _, name, topic, scope = section
        branch = Branch(self.view, name)
        belief = branch.current(records.Belief, topic, scope)
        if belief is None or ending_on(branch, belief.iri):
            return Standing()
        return Standing(current(belief.iri))

"""Whether a claim can be applied now. It is worked out when asked, so a withdrawal costs the same whatever rests on it.

A withdrawal proves nothing false: the claim keeps its recorded status, and needs review.
"""

from dataclasses import dataclass

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.memory.branches import Branch

NEEDS_REVIEW = "needs-review"
MAX_GROUNDS = 1000
REPORTED = ("mem:Testimony", "alg:Evidence")
"""The grounds whose own grounds lie outside the branch."""


@dataclass(frozen=True)
class Standing:
    """`grounds` are those that the branch holds or cites, nearest first. `doubts` says what is wrong with any."""

    grounds: list[Record]
    doubts: dict[Iri, str]
    complete: bool

    @property
    def sound(self) -> bool:
        return self.complete and not self.doubts

    def application(self, belief: Record) -> str:
        return str(belief["mem:application"]) if self.sound else NEEDS_REVIEW


def standing(branch: Branch, record: Record, bound: int = MAX_GROUNDS) -> Standing:
    """Walk a record's current grounds. Behind testimony and evidence only a withdrawal counts against them."""
    grounds, doubts, seen = list[Record](), dict[Iri, str](), set[tuple[Iri, object]]()
    pending: list[tuple[Record, Iri]] = [(record, record.iri)]
    for each, shown_as in pending:
        own = each.iri == shown_as
        if withdrawal := branch.withdrawal(each.iri):
            doubts[shown_as] = f"withdrawn: {withdrawal['core:description']}"
        elif own and each is not record and (newer := _changed(branch, each, record)):
            doubts[shown_as] = f"revised to {newer['mem:status']} by {newer['mem:id']}"
        if own and each is not record:
            grounds.append(each)
        opaque = not own or each.type in REPORTED
        for iri in (iri for iri in each.grounds if (iri, opaque and shown_as) not in seen):
            if len(pending) > bound:
                return Standing(grounds, doubts, False)
            seen.add((iri, opaque and shown_as))
            pending.append((branch.view.record(iri), shown_as if opaque else iri))
    return Standing(grounds, doubts, True)


def _changed(branch: Branch, ground: Record, dependant: Record) -> Record | None:
    """The claim that has since given this ground another status. A revision may rest on the claim that it revises."""
    key = ground.get("mem:topic"), ground.get("mem:scope")
    if ground.type != "mem:Belief" or key == (dependant.get("mem:topic"), dependant.get("mem:scope")):
        return None
    current = branch.latest("mem:Belief", *key)
    return current if current and current["mem:status"] != ground["mem:status"] else None

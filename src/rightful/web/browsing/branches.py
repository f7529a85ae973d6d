"""What the explorer shows of the branches of memory. Nothing here writes."""

from dataclasses import dataclass
from typing import Any

from rightful.core.iris import Iri
from rightful.ledger.session import Session
from rightful.memory.branches import MAIN, MEMORY, Branch
from rightful.memory.packets import describe_orientation
from rightful.memory.transitions import orientation_of


@dataclass(frozen=True)
class BranchSummary:
    """The heading of a branch's page.

    Attributes:
        name: `ACTOR/BRANCH`.
        record: The IRI of the branch's record.
        fork: The name of the branch that it was forked from, and that one's version then.
        orientation: Its current orientation, as a packet shows it.
    """

    name: str
    record: Iri
    fork: tuple[str, int] | None
    orientation: dict[str, Any]


def branch_names(session: Session) -> list[str]:
    """List every branch, by actor. An actor's main branch comes before its others."""
    subjects = session.journal().subjects(MEMORY)
    names = [subject.name.removeprefix(MEMORY) for subject in subjects]
    return sorted(names, key=_listing_order)


def _listing_order(name: str) -> tuple[str, bool, str]:
    actor, _, branch = name.partition("/")
    return actor, branch != MAIN, name


def summarise_branch(session: Session, name: str) -> BranchSummary:
    """Read where a branch came from, and its orientation."""
    branch = Branch(session.view(), name)
    fork = None
    if len(branch.lineage) > 1:
        parent = branch.lineage[1]
        fork = (parent.subject.removeprefix(MEMORY), parent.until)
    current = orientation_of(branch, or_blank=True)
    return BranchSummary(name=name, record=branch.record.iri, fork=fork, orientation=describe_orientation(current))

"""What the explorer shows of the branches of memory. Nothing here writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rightful.core.iris import Iri
from rightful.ledger.session import Session
from rightful.memory.branches import MAIN, MEMORY, Branch
from rightful.memory.freshness import FILES_NAMED
from rightful.memory.packets import describe_orientation
from rightful.memory.results import Belief
from rightful.memory.service.freshness import CheckReader
from rightful.memory.transitions import orientation_of
from rightful.memory.validity import checks_behind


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


def long_findings(session: Session, beliefs: Iterable[Belief]) -> dict[str, list[str]]:
    """Return, by a belief's record, all the findings on each of its checks whose doubt names only the first few."""
    reader = CheckReader(session)
    view = session.view()
    findings: dict[str, list[str]] = {}
    for belief in beliefs:
        if not belief.doubts:
            continue
        record = view.record(Iri(belief.record))
        reader.read_behind(view, record)
        for check in checks_behind(view, record):
            if len(reader.found[check.iri]) > FILES_NAMED:
                findings.setdefault(belief.record, []).extend(reader.found[check.iri])
    return findings

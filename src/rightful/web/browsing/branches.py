"""The branches of every actor's memory."""

from dataclasses import dataclass
from typing import Any

from rightful.core.iris import Iri
from rightful.ledger.session import Session
from rightful.memory.branches import MEMORY, Branch
from rightful.memory.packets import orientation
from rightful.memory.transitions import orientation_of


@dataclass(frozen=True)
class Listed:
    """`fork` is the branch that it left, and that one's version then."""

    name: str
    record: Iri
    fork: tuple[str, int] | None
    orientation: dict[str, Any]


def branch_names(session: Session) -> list[str]:
    """By actor, each one's main branch first."""
    names = [subject.name.removeprefix(MEMORY) for subject in session.journal().subjects(MEMORY)]
    return sorted(names, key=lambda name: (name.partition("/")[0], not name.endswith("/main"), name))


def described(session: Session, name: str) -> Listed:
    branch = Branch(session.view(), name)
    fork = next(((each.subject.removeprefix(MEMORY), each.until) for each in branch.lineage[1:]), None)
    return Listed(name, branch.record.iri, fork, orientation(orientation_of(branch, or_blank=True)))

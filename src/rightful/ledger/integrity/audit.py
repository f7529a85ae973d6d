"""What `verify`, `replay` and `copy` report."""

from collections.abc import Sequence
from dataclasses import dataclass, field

MAX_FINDINGS = 20
"""A replay counts every problem, and lists this many."""
UNCOVERED = "its content is gone, and no signed erasure covers it"


@dataclass(frozen=True)
class AuditFinding:
    """Something that is wrong with one entry, or with the store as a whole.

    Attributes:
        position: The entry's position, or None if this is about the store.
        run: The digest of the entry's transaction, if that can be read.
        problem: What is wrong, in words.
    """

    position: int | None
    run: str | None
    problem: str

    @staticmethod
    def about_store(problem: str) -> "AuditFinding":
        """Make a finding that is about no one entry."""
        return AuditFinding(position=None, run=None, problem=problem)

    def __str__(self) -> str:
        if self.position is None:
            return f"Store: {self.problem}."
        if not self.run:
            return f"Entry {self.position}: {self.problem}."
        return f"Entry {self.position} ({self.run[:10]}): {self.problem}."


@dataclass(frozen=True)
class Audit:
    """The result of checking a store.

    Attributes:
        entries: How many entries were checked.
        problems: How many problems there are.
        findings: The first few of them.
        unproved: What this check leaves open, in sentences.
        lost: How many of the entries an erasure has put beyond this check.
        as_stored: How many of the entries a replay took as they are stored, because another revision of the logic
            decided them.
    """

    entries: int
    problems: int = 0
    findings: list[AuditFinding] = field(default_factory=list)
    unproved: list[str] = field(default_factory=list)
    lost: int = 0
    as_stored: int = 0

    @property
    def ok(self) -> bool:
        """Whether no problem was found."""
        return not self.problems

    @staticmethod
    def of(parts: Sequence["Audit"]) -> "Audit":
        """Combine the replays of a store's shares into that of the whole store."""
        findings: list[AuditFinding] = []
        for part in parts:
            findings += part.findings
        findings.sort(key=lambda finding: finding.position or 0)
        return Audit(
            entries=sum(part.entries for part in parts),
            problems=sum(part.problems for part in parts),
            findings=findings[:MAX_FINDINGS],
            lost=sum(part.lost for part in parts),
            as_stored=sum(part.as_stored for part in parts),
        )

"""All that a format needs to know of a report."""

from dataclasses import dataclass

from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.shapes import Statements


@dataclass(frozen=True, slots=True)
class Summary:
    """A report with its verdict worked out. Its attributes mean what those of `Report` do."""

    targets: int
    findings: tuple[Violation, ...]
    violation_count: int
    """How many findings there are, without the one that a report adds when nothing was targeted."""
    conforms: bool
    fail_on: str
    files: tuple[str, ...]
    store: str | None
    shapes: Statements

    def groups(self) -> list[list[Violation]]:
        """Group the findings that have the same shape and the same severity."""
        groups: dict[tuple[str, str], list[Violation]] = {}
        for finding in self.findings:
            groups.setdefault((finding.shape, finding.severity), []).append(finding)
        return list(groups.values())

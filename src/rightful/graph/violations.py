"""What validation finds. A finding is the same value whichever engine made it."""

from collections.abc import Iterable
from dataclasses import dataclass

VIOLATION = "Violation"


@dataclass(frozen=True, slots=True)
class Violation:
    """One node that breaks one shape.

    `path` is None unless it is a single property. `value` is an IRI, or the text of a literal. `severity` is
    `Violation`, `Warning` or `Info`.
    """

    focus: str
    shape: str
    path: str | None
    value: str | None
    message: str
    severity: str = VIOLATION

    def sort_key(self) -> tuple[str, ...]:
        return self.shape, self.severity, self.focus, self.path or "", self.value or "", self.message


@dataclass(frozen=True, slots=True)
class Report:
    """How many nodes the shapes targeted, and what was wrong with them, ordered by shape."""

    targets: int
    violations: tuple[Violation, ...]

    @staticmethod
    def of(targets: int, found: Iterable[Violation]) -> "Report":
        return Report(targets, tuple(sorted(set(found), key=Violation.sort_key)))

    @property
    def conforms(self) -> bool:
        """Whether something was checked, and nothing worse than a warning was found."""
        return self.targets > 0 and all(found.severity in ("Warning", "Info") for found in self.violations)

    def __bool__(self) -> bool:
        return self.conforms

"""The report of one validation. A report in which no node was targeted never conforms."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from rightful.graph.shacl.findings import SOMETHING_TARGETED, Violation, merged, nothing_targeted
from rightful.graph.shacl.shapes import Statements

if TYPE_CHECKING:
    from rightful.graph.shacl.reports.summary import Summary


@dataclass(frozen=True, slots=True)
class ValidationReport:
    """How many nodes the shapes targeted, and what was wrong with them. A report is true if it conforms.

    Attributes:
        targets: How many nodes were a target of some shape.
        violations: What was wrong with them, of any severity, ordered by shape.
        fail_on: The mildest severity that fails: `violation`, `warning` or `info`.
        files: The files that were validated.
        store: The folder of the store that was validated, if no files were.
        shapes: The shapes as their author wrote them, which the report graph quotes. None if nothing was found.
    """

    targets: int
    violations: tuple[Violation, ...]
    fail_on: str = "violation"
    files: tuple[str, ...] = field(default=(), compare=False)
    store: str | None = field(default=None, compare=False)
    shapes: Statements | None = field(default=None, compare=False, repr=False)

    @staticmethod
    def of(targets: int, found: Iterable[Violation]) -> "ValidationReport":
        """Make a report from findings in any order.

        Args:
            targets: How many nodes were checked.
            found: The findings. Those that are equal become one.

        Returns:
            A report that fails on violations only.
        """
        return ValidationReport(targets=targets, violations=merged(found))

    @property
    def findings(self) -> tuple[Violation, ...]:
        """The violations, and one more if nothing was targeted, so that no format can show that as a pass."""
        if self.targets or any(violation.shape == SOMETHING_TARGETED for violation in self.violations):
            return self.violations
        first_file = self.files[0] if self.files else None
        return (*self.violations, nothing_targeted(first_file))

    @property
    def conforms(self) -> bool:
        """Whether something was checked, and nothing as severe as `fail_on` was found."""
        return not any(finding.reaches(self.fail_on) for finding in self.findings)

    def __bool__(self) -> bool:
        return self.conforms

    # The methods below import late, since a process that only writes to a store never renders a report.

    def located(self) -> "ValidationReport":
        """Read the files again, to find where each node at fault is described.

        Returns:
            This report, with `file` and `line` set on each violation for which they can be found.
        """
        from rightful.graph.shacl.reports.lines import locate

        return replace(self, violations=locate(self.violations, self.files))

    def render(self, format: str = "text") -> str:
        """Return the report as text, for people or for another tool.

        Args:
            format: `text`, `json`, `junit` or `sarif`. An RDF syntax, such as `turtle`, gives the W3C report graph.

        Returns:
            The whole document, which ends in a line break.

        Raises:
            BadInput: There is no such format.
        """
        from rightful.graph.shacl.reports import formats

        return formats.render(self._summary(), format)

    def write(self, output: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the report to a file, in place of any that is there.

        Args:
            output: The file. A name that ends in `.gz` is compressed.
            format: As for `render`. The default is the one that the file's extension names, or else `text`.

        Raises:
            BadInput: There is no such format, the file cannot be opened, or it is part of what was validated.
            StorageFailure: Writing failed part of the way, as on a full disk.
        """
        from rightful.graph.shacl.reports import formats

        formats.write(self._summary(), output, format)

    def _summary(self) -> "Summary":
        from rightful.graph.shacl.reports.summary import Summary

        return Summary(
            targets=self.targets,
            findings=self.findings,
            violation_count=len(self.violations),
            conforms=self.conforms,
            fail_on=self.fail_on,
            files=self.files,
            store=self.store,
            shapes=self.shapes or Statements(()),
        )

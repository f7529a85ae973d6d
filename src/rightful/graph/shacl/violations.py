"""What validation finds. A finding is the same value whichever engine made it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from rightful.core.vocabulary import BASE

if TYPE_CHECKING:
    from rightful.graph.shacl.shapes import Statements

VIOLATION = "Violation"
THRESHOLDS = ("violation", "warning", "info")
SOMETHING_TARGETED = BASE + "shapes/core#something-is-targeted"
_NOTHING = "Nothing was validated: no node is a target of any shape. Check the data's rdf:type and namespaces."


class Lexical(str):
    """The text of a literal, which remembers the whole `term` as N-Triples writes it."""

    term: str

    @staticmethod
    def of(literal: Any) -> "Lexical":
        text = Lexical(literal.value)
        text.term = str(literal)
        return text


class Result(NamedTuple):
    """One result as SHACL defines it: a constraint `component` of the `source` shape that a node does not meet."""

    source: str
    component: str
    focus: str
    value: str | None

    def key(self) -> tuple[str, ...]:
        """What tells it from another, in which 1 is not "1"."""
        return tuple(getattr(part, "term", part) or "" for part in self)


@dataclass(frozen=True, slots=True)
class Violation:
    """One node that breaks one shape.

    `path` is None unless it is a single property. `value` is an IRI, or the text of a literal. `severity` is
    `Violation`, `Warning`, `Info` or the IRI of a custom one. `results` are all the ways in which it does so. `file`
    is set when files are validated one by one, and with `line` by `Report.located`.
    """

    focus: str
    shape: str
    path: str | None
    value: str | None
    message: str
    severity: str = VIOLATION
    file: str | None = None
    line: int | None = None
    results: tuple[Result, ...] = field(default=(), compare=False, repr=False)

    @property
    def level(self) -> str:
        """The severity as one of `THRESHOLDS`. A custom one is a violation."""
        return self.severity.lower() if self.severity in ("Warning", "Info") else "violation"

    def sort_key(self) -> tuple[str, ...]:
        return self.shape, self.severity, self.file or "", self.focus, self.path or "", self.value or "", self.message


def nothing_targeted(file: str | None) -> Violation:
    return Violation(file or "_:data", SOMETHING_TARGETED, None, None, _NOTHING, file=file)


@dataclass(frozen=True, slots=True)
class Report:
    """How many nodes the shapes targeted, and what was wrong with them, ordered by shape.

    `fail_on` is the mildest severity that fails. `files` or else `store`, and `shapes`, are what was read.
    """

    targets: int
    violations: tuple[Violation, ...]
    fail_on: str = "violation"
    files: tuple[str, ...] = field(default=(), compare=False)
    store: str | None = field(default=None, compare=False)
    shapes: "Statements | None" = field(default=None, compare=False, repr=False)

    @staticmethod
    def of(targets: int, found: Iterable[Violation]) -> "Report":
        merged: dict[Violation, Violation] = {}
        for each in found:
            if (first := merged.setdefault(each, each)) is not each:
                results = {result.key(): result for result in first.results + each.results}
                merged[each] = replace(first, results=tuple(results[key] for key in sorted(results)))
        return Report(targets, tuple(sorted(merged.values(), key=Violation.sort_key)))

    @property
    def findings(self) -> tuple[Violation, ...]:
        """The violations, and one more if nothing was targeted, so that no format can show that as a pass."""
        if self.targets or any(found.shape == SOMETHING_TARGETED for found in self.violations):
            return self.violations
        return (*self.violations, nothing_targeted(next(iter(self.files), None)))

    def groups(self) -> dict[tuple[str, str], list[Violation]]:
        """The findings by shape and severity."""
        groups: dict[tuple[str, str], list[Violation]] = {}
        for found in self.findings:
            groups.setdefault((found.shape, found.severity), []).append(found)
        return groups

    def fails(self, found: Violation) -> bool:
        return THRESHOLDS.index(found.level) <= THRESHOLDS.index(self.fail_on)

    @property
    def conforms(self) -> bool:
        """Whether something was checked, and nothing as severe as `fail_on` was found."""
        return not any(map(self.fails, self.findings))

    def __bool__(self) -> bool:
        return self.conforms

    def located(self) -> "Report":
        """This report, with the file and line that describe each record. It reads the files again."""
        from rightful.graph.shacl.reports.lines import locate

        return replace(self, violations=locate(self.violations, self.files))

    def render(self, format: str = "text") -> str:
        """The report as `text`, `json`, `junit` or `sarif`, or as the W3C report graph in an RDF syntax."""
        from rightful.graph.shacl.reports import formats

        return formats.render(self, format)

    def write(self, output: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the report to a file. `format` defaults to the one that its extension names, or else text."""
        from rightful.graph.shacl.reports import formats

        formats.write(self, output, format)

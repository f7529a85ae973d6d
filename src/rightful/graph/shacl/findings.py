"""What validation finds wrong with one node. A finding is the same value whichever engine made it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

import pyoxigraph as ox

from rightful.core.vocabulary import BASE

Level: TypeAlias = Literal["violation", "warning", "info"]
THRESHOLDS: tuple[Level, ...] = ("violation", "warning", "info")
"""The levels, from the most severe to the mildest."""
VIOLATION = "Violation"
SOMETHING_TARGETED = BASE + "shapes/core#something-is-targeted"
_NOTHING_TARGETED = "Nothing was validated: no node is a target of any shape. Check the data's rdf:type and namespaces."


class Lexical(str):
    """The text of a literal, which remembers the whole `term` as N-Triples writes it."""

    term: str

    @staticmethod
    def of(literal: ox.Literal) -> "Lexical":
        """Take the text of a literal."""
        text = Lexical(literal.value)
        text.term = str(literal)
        return text


def text_of(term: object) -> str:
    """Give a term as a finding does: an IRI or a literal as its text, and a blank node as `_:label`."""
    if isinstance(term, ox.Literal):
        return Lexical.of(term)
    if isinstance(term, ox.NamedNode):
        return term.value
    return str(term)


class ValidationResult(NamedTuple):
    """One validation result, as SHACL defines it.

    Attributes:
        source: The IRI of the shape that has the constraint.
        component: The IRI of the kind of constraint that is not met, such as `sh:MinCountConstraintComponent`.
        focus: The node that was checked.
        value: The value at fault, if there is one.
    """

    source: str
    component: str
    focus: str
    value: str | None

    def key(self) -> tuple[str, ...]:
        """Return what tells this result from another. In it, the number 1 is not the text "1"."""
        return tuple(getattr(part, "term", part) or "" for part in self)


@dataclass(frozen=True, slots=True)
class Violation:
    """One node that breaks one shape.

    Attributes:
        focus: The node: an IRI, `_:label` for a blank node, or the text of a literal.
        shape: The IRI of the shape.
        path: The IRI of the property at fault, or None unless the shape is about a single property.
        value: The value at fault, written as `focus` is, or None.
        message: What is wrong, and what to do.
        severity: `Violation`, `Warning`, `Info`, or the IRI of a custom severity.
        file: The file that describes the node. It is set when files are validated one by one, and by `Report.located`.
        line: The line at which that file first describes the node. It is set by `Report.located`.
        results: All the ways in which the node breaks the shape.
    """

    focus: str
    shape: str
    path: str | None
    value: str | None
    message: str
    severity: str = VIOLATION
    file: str | None = None
    line: int | None = None
    results: tuple[ValidationResult, ...] = field(default=(), compare=False, repr=False)

    @property
    def level(self) -> Level:
        """The severity as `violation`, `warning` or `info`. A custom severity is a violation."""
        if self.severity == "Warning":
            return "warning"
        if self.severity == "Info":
            return "info"
        return "violation"

    def reaches(self, threshold: str) -> bool:
        """Say whether this finding is at least as severe as a level.

        Args:
            threshold: `violation`, `warning` or `info`.

        Returns:
            Whether it is.
        """
        return THRESHOLDS.index(self.level) <= THRESHOLDS.index(threshold)

    def sort_key(self) -> tuple[str, ...]:
        """Return the key by which a report orders its findings."""
        return self.shape, self.severity, self.file or "", self.focus, self.path or "", self.value or "", self.message


def nothing_targeted(file: str | None) -> Violation:
    """Make the finding that no shape applies to any node, which is what a misspelt namespace looks like."""
    return Violation(
        focus=file or "_:data", shape=SOMETHING_TARGETED, path=None, value=None, message=_NOTHING_TARGETED, file=file
    )


def gathered(violations: Iterable[Violation]) -> tuple[Violation, ...]:
    """Sort the findings of one validation, and make one of those that are equal. It has every result, even repeats."""
    results: dict[Violation, list[ValidationResult]] = {}
    for violation in violations:
        results.setdefault(violation, []).extend(violation.results)
    return _with_results(results)


def merged(violations: Iterable[Violation]) -> tuple[Violation, ...]:
    """Do as `gathered` does for the findings of validations that may overlap. What several found counts once."""
    results: dict[Violation, list[ValidationResult]] = {}
    counts: dict[Violation, Counter[tuple[str, ...]]] = {}
    for violation in violations:
        kept = results.setdefault(violation, [])
        known = counts.setdefault(violation, Counter())
        own: Counter[tuple[str, ...]] = Counter()
        for result in violation.results:
            key = result.key()
            own[key] += 1
            if own[key] > known[key]:
                known[key] += 1
                kept.append(result)
    return _with_results(results)


def _with_results(results: dict[Violation, list[ValidationResult]]) -> tuple[Violation, ...]:
    findings = []
    for finding, its_results in results.items():
        if len(its_results) == len(finding.results):
            findings.append(finding)
        else:
            findings.append(replace(finding, results=tuple(sorted(its_results, key=ValidationResult.key))))
    return tuple(sorted(findings, key=Violation.sort_key))

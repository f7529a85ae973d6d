"""A report for people: findings grouped by shape, each with its record, its rule and its fix."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from rightful.core.display import counted, printable, short
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.reports.summary import Summary

_SHOWN_FOR_A_SHAPE = 5
_LONGEST_TERM = 120


def render_text(summary: Summary) -> str:
    """Return the findings of each shape, and then the verdict."""
    lines = []
    if summary.violation_count:
        for findings in summary.groups():
            lines.append(_heading(findings))
            lines += listing(findings, limit=_SHOWN_FOR_A_SHAPE)
            lines.append("")
    if summary.targets or summary.violation_count:
        lines.append(_verdict(summary))
    else:
        # The only finding is that nothing was targeted.
        lines += [finding.message for finding in summary.findings]
    return "".join(printable(line) + "\n" for line in lines)


def _heading(findings: list[Violation]) -> str:
    first = findings[0]
    is_custom = not first.severity.isalpha()  # A custom severity is an IRI.
    noun = f"{short(first.severity)} finding" if is_custom else first.severity.lower()
    return f"{first.shape}  ({counted(len(findings), noun)})"


def _verdict(summary: Summary) -> str:
    counts = f"{counted(summary.targets, 'node')} checked, {counted(summary.violation_count, 'finding')}."
    if summary.conforms:
        return f"Conforms: {counts}"
    return f"Does not conform: {counts}"


def listing(findings: list[Violation], limit: int | None = None) -> Iterator[str]:
    """Yield the lines that list the findings of one shape under their messages."""
    message_of = attrgetter("message")
    for message, group in groupby(sorted(findings[:limit], key=message_of), key=message_of):
        yield f"  {message}"
        for finding in group:
            yield f"    {subject(finding)}{_place(finding)}"
    if limit and len(findings) > limit:
        yield f"    and {len(findings) - limit:,} more; the JSON report lists them all"


def subject(finding: Violation) -> str:
    """Name what a finding is about: the node, the property and the value."""
    terms = [finding.focus]
    if finding.path is not None:
        terms.append(finding.path)
    if finding.value is not None and finding.value != finding.focus:
        terms.append(finding.value)
    return "  ".join(_abridged(term) for term in terms)


def _abridged(term: str) -> str:
    text = short(term) or '""'
    if len(text) <= _LONGEST_TERM:
        return text
    return f"{text[:60]}…{text[-59:]}"


def _place(finding: Violation) -> str:
    """Give the file and the line in brackets, unless they are unknown or the finding is about the file itself."""
    place = ":".join(str(part) for part in (finding.file, finding.line) if part)
    if place in ("", finding.focus):
        return ""
    return f"  ({place})"

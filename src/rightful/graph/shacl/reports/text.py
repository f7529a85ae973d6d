"""A report for people: findings grouped by shape, each with its record, its rule and its fix."""

from collections.abc import Iterator
from itertools import groupby

from rightful.core.display import counted, printable, short
from rightful.graph.shacl.violations import Report, Violation

SHOWN = 5
_WIDTH = 120


def subject(found: Violation) -> str:
    """The record, the property and the value."""
    value = found.value if found.value != found.focus else None
    parts = [short(part) or '""' for part in (found.focus, found.path, value) if part is not None]
    return "  ".join(part if len(part) <= _WIDTH else f"{part[:60]}…{part[-59:]}" for part in parts)


def listing(findings: list[Violation], limit: int | None = None) -> Iterator[str]:
    """The findings of one shape, under their messages."""
    for message, group in groupby(sorted(findings[:limit], key=lambda found: found.message), lambda f: f.message):
        yield f"  {message}"
        for found in group:
            place = ":".join(str(part) for part in (found.file, found.line) if part)
            yield f"    {subject(found)}" + f"  ({place})" * (place not in ("", found.focus))
    if limit and len(findings) > limit:
        yield f"    and {len(findings) - limit:,} more; the JSON report lists them all"


def text(report: Report) -> str:
    lines = []
    for (shape, _), findings in report.groups().items() if report.violations else ():
        severity = findings[0].severity
        name = severity.lower() if severity.isalpha() else f"{short(severity)} finding"
        lines += [f"{shape}  ({counted(len(findings), name)})", *listing(findings, SHOWN), ""]
    checked = f"{counted(report.targets, 'node')} checked, {counted(len(report.violations), 'finding')}."
    if report.targets or report.violations:
        lines.append(f"Conforms: {checked}" if report.conforms else f"Does not conform: {checked}")
    else:
        lines += [found.message for found in report.findings]
    return "".join(printable(line) + "\n" for line in lines)

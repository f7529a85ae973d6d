"""Rendering a validation report in a format that is chosen by name. None shows a report on no targets as a pass."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rightful.core.errors import BadInput, suggest
from rightful.graph import files as rdf_files
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.reports.junit import render_junit
from rightful.graph.shacl.reports.lines import locate
from rightful.graph.shacl.reports.rdf import render_graph
from rightful.graph.shacl.reports.sarif import render_sarif
from rightful.graph.shacl.reports.summary import Summary
from rightful.graph.shacl.reports.text import render_text


def _render_json(summary: Summary) -> str:
    violations = [_as_json(finding) for finding in summary.findings]
    return json.dumps({"conforms": summary.conforms, "targets": summary.targets, "violations": violations}, indent=2)


def _as_json(finding: Violation) -> dict[str, object]:
    return {
        "focus": finding.focus,
        "shape": finding.shape,
        "path": finding.path,
        "value": finding.value,
        "message": finding.message,
        "severity": finding.severity,
        "file": finding.file,
        "line": finding.line,
        "components": sorted({result.component for result in finding.results}),
    }


_RENDERERS: dict[str, Callable[[Summary], str]] = {
    "text": render_text,
    "json": _render_json,
    "junit": render_junit,
    "sarif": render_sarif,
}
"""The formats that are not RDF. These give each finding's file and line."""
# The first that fits a name is taken.
_FORMAT_OF_ENDING = {
    ".sarif.json": "sarif",
    ".sarif": "sarif",
    ".json": "json",
    ".xml": "junit",
    **{f".{rdf_format.file_extension}": name for name, rdf_format in rdf_files.FORMATS.items()},
}


def format_named(name: str) -> str:
    """Return a format's name in small letters. Raise BadInput if a report has no such format."""
    if name.lower() not in _RENDERERS:
        try:
            rdf_files.format_named(name)
        except BadInput:
            known = [*_RENDERERS, *rdf_files.FORMATS]
            message = f"{name!r} is not a format.{suggest(name, known)} The formats are {', '.join(known)}."
            raise BadInput("unknown-format", message) from None
    return name.lower()


def render(summary: Summary, format: str) -> str:
    """Return a report in a format, with a line break at its end."""
    renderer = _RENDERERS.get(format_named(format))
    if renderer is None:
        document = render_graph(summary, rdf_files.format_named(format))
    else:
        document = renderer(_located(summary))
    return document.removesuffix("\n") + "\n"


def _located(summary: Summary) -> Summary:
    """Give the violations their files and lines. The finding that nothing was targeted comes last, and has no line."""
    violations = summary.findings[: summary.violation_count]
    added = summary.findings[summary.violation_count :]
    return replace(summary, findings=locate(violations, summary.files) + added)


def write(summary: Summary, output: str | os.PathLike[str], format: str | None) -> None:
    """Write a report to a file, by default in the format that the file's name implies."""
    path = Path(output)
    if _was_validated(path.resolve(), summary):
        raise BadInput("unwritable", f"{path} is part of what was validated. Write the report to another file.")
    document = render(summary, format or _format_of(path))
    with rdf_files.replacing(path) as stream:
        stream.write(document.encode())


def _was_validated(resolved: Path, summary: Summary) -> bool:
    if summary.store is not None and resolved.is_relative_to(Path(summary.store).resolve()):
        return True
    return any(resolved == Path(file).resolve() for file in summary.files)


def _format_of(path: Path) -> str:
    name = path.name.lower().removesuffix(".gz")
    for ending, format in _FORMAT_OF_ENDING.items():
        if name.endswith(ending):
            return format
    rdf_files.refuse_table_name(path, advice="For a list of the findings that a program can read, write a .json file.")
    return "text"

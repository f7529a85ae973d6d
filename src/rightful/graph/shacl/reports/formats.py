"""A validation report in each format. None of them shows a report that targeted nothing as a pass."""

import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

from rightful.core.display import counted, printable
from rightful.core.errors import BadInput, suggest
from rightful.graph import files as rdf_files
from rightful.graph.shacl.reports.rdf import report_graph
from rightful.graph.shacl.reports.sarif import sarif
from rightful.graph.shacl.reports.text import listing, text
from rightful.graph.shacl.violations import SOMETHING_TARGETED, Report

_FIELDS = ("focus", "shape", "path", "value", "message", "severity", "file", "line")
_EXTENSIONS = {".sarif.json": "sarif", ".sarif": "sarif", ".json": "json", ".xml": "junit"} | {
    f".{form.file_extension}": name for name, form in rdf_files.FORMATS.items()
}


def _json(report: Report) -> str:
    violations = [
        {name: getattr(found, name) for name in _FIELDS}
        | {"components": sorted({result.component for result in found.results})}
        for found in report.findings
    ]
    return json.dumps({"conforms": report.conforms, "targets": report.targets, "violations": violations}, indent=2)


def _sarif(report: Report) -> str:
    return json.dumps(sarif(report), indent=2)


def _xml(words: str) -> str:
    """XML has no way to write most control characters, nor these two."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(words))


def _junit(report: Report) -> str:
    """A test case for each shape that found something. One that is milder than the threshold passes, with output."""
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="rightful validate")
    groups = report.groups()
    if all(shape != SOMETHING_TARGETED for shape, _ in groups):
        case = ElementTree.SubElement(suite, "testcase", classname="Violation", name=SOMETHING_TARGETED)
        ElementTree.SubElement(case, "system-out").text = f"{counted(report.targets, 'node')} checked."
    for (shape, severity), findings in groups.items():
        case = ElementTree.SubElement(suite, "testcase", classname=_xml(severity), name=_xml(shape))
        if report.fails(findings[0]):
            message = _xml(f"{counted(len(findings), 'finding')}: {findings[0].message}")
            detail = ElementTree.SubElement(case, "failure", message=message, type=_xml(severity))
        else:
            detail = ElementTree.SubElement(case, "system-out")
        detail.text = "\n".join(map(_xml, listing(findings)))
    for element in (root, suite):
        element.attrib |= {"tests": str(len(suite)), "failures": str(len(suite.findall("*/failure"))), "errors": "0"}
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode")


_WRITERS = {"text": text, "json": _json, "junit": _junit, "sarif": _sarif}


def format_named(name: str) -> str:
    if name.lower() not in _WRITERS:
        try:
            rdf_files.format_named(name)
        except BadInput:
            known = [*_WRITERS, *rdf_files.FORMATS]
            message = f"{name!r} is not a format.{suggest(name, known)} The formats are {', '.join(known)}."
            raise BadInput("unknown-format", message) from None
    return name.lower()


def render(report: Report, format: str) -> str:
    writer = _WRITERS.get(format_named(format))
    written = writer(report.located()) if writer else report_graph(report, rdf_files.format_named(format))
    return written.removesuffix("\n") + "\n"


def write(report: Report, output: str | os.PathLike[str], format: str | None) -> None:
    path = Path(output)
    inside = report.store is not None and path.resolve().is_relative_to(Path(report.store).resolve())
    if inside or path.resolve() in (Path(file).resolve() for file in report.files):
        raise BadInput("unwritable", f"{path} is part of what was validated. Write the report to another file.")
    name = path.name.lower().removesuffix(".gz")
    content = render(report, format or next((form for end, form in _EXTENSIONS.items() if name.endswith(end)), "text"))
    with rdf_files.replacing(path) as stream:
        stream.write(content.encode())

"""A report as JUnit XML, with a test case for each shape that found something."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rightful.core.display import counted, printable
from rightful.graph.shacl.findings import SOMETHING_TARGETED, Violation
from rightful.graph.shacl.reports.summary import Summary
from rightful.graph.shacl.reports.text import listing

_DECLARATION = '<?xml version="1.0" encoding="utf-8"?>\n'


def render_junit(summary: Summary) -> str:
    """Return the XML document."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="rightful validate")
    if all(finding.shape != SOMETHING_TARGETED for finding in summary.findings):
        # This passing case keeps the suite of a clean report from being empty.
        case = SubElement(suite, "testcase", classname="Violation", name=SOMETHING_TARGETED)
        SubElement(case, "system-out").text = f"{counted(summary.targets, 'node')} checked."
    for findings in summary.groups():
        suite.append(_test_case(findings, summary.fail_on))

    totals = {"tests": str(len(suite)), "failures": str(len(suite.findall("*/failure"))), "errors": "0"}
    root.attrib.update(totals)
    suite.attrib.update(totals)
    indent(root)
    return _DECLARATION + tostring(root, "unicode")


def _test_case(findings: list[Violation], threshold: str) -> Element:
    """Make the case for one shape's findings. If they are milder than the threshold it passes, with them as output."""
    first = findings[0]
    severity = _fit_for_xml(first.severity)
    case = Element("testcase", classname=severity, name=_fit_for_xml(first.shape))
    if first.reaches(threshold):
        message = _fit_for_xml(f"{counted(len(findings), 'finding')}: {first.message}")
        detail = SubElement(case, "failure", message=message, type=severity)
    else:
        detail = SubElement(case, "system-out")
    detail.text = "\n".join(_fit_for_xml(line) for line in listing(findings))
    return case


def _fit_for_xml(text: str) -> str:
    """Replace what XML has no way to write: most control characters, U+FFFE and U+FFFF."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))

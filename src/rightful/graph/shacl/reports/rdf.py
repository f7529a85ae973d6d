"""The validation report graph of the SHACL Recommendation, section 3.6."""

import io
from collections.abc import Iterator
from typing import Any

import pyoxigraph as ox

from rightful.core.vocabulary import PREFIXES
from rightful.graph import export
from rightful.graph.shacl.engines import UNNAMED
from rightful.graph.shacl.reports.rules import Rules
from rightful.graph.shacl.shapes import SH, TYPE, Statement, Statements
from rightful.graph.shacl.violations import SOMETHING_TARGETED, Lexical, Report, Result, Violation
from rightful.graph.turtle import term_of

_SPARQL = SH + "SPARQLConstraintComponent"


def _term(text: str) -> Any:
    if isinstance(text, Lexical):
        return term_of(text.term, lenient=True)
    try:  # In RDF/XML, a label cannot start with a digit.
        return ox.BlankNode("n" + text[2:]) if text.startswith("_:") else ox.NamedNode(text)
    except ValueError:
        return ox.Literal(text)


def _unnamed(term: Any) -> Any:
    """A shape that we named for the engines' sake is a blank node again."""
    named = isinstance(term, ox.NamedNode) and term.value.startswith(UNNAMED)
    return ox.BlankNode("shape" + term.value.removeprefix(UNNAMED)) if named else term


def _fields(found: Violation, result: Result, rules: Rules) -> Iterator[tuple[str, Any]]:
    yield "focusNode", ox.BlankNode() if found.shape == SOMETHING_TARGETED else _term(result.focus)
    for path in [_term(found.path)] if found.path else rules.values(result.source, "path"):
        yield "resultPath", path
    if result.value is not None:
        yield "value", _term(result.value)
    yield "resultSeverity", ox.NamedNode(found.severity if ":" in found.severity else SH + found.severity)
    yield "sourceShape", ox.NamedNode(result.source)
    yield "sourceConstraintComponent", ox.NamedNode(result.component)
    if result.component == _SPARQL and len(constraints := rules.values(result.source, "sparql")) == 1:
        yield "sourceConstraint", constraints[0]
    messages = rules.values(result.source, "message")
    for message in messages if found.message in (each.value for each in messages) else [ox.Literal(found.message)]:
        yield "resultMessage", message


def _statements(report: Report) -> Iterator[Statement]:
    rules, top = Rules(report.shapes or Statements(())), ox.BlankNode("report")
    # What we check without SHACL is its own shape and component.
    results = [
        (ox.BlankNode(f"result{number}-{part}"), found, result)
        for number, found in enumerate(report.findings, 1)
        for part, result in enumerate(found.results or [Result(found.shape, found.shape, found.focus, found.value)], 1)
    ]
    yield top, TYPE, ox.NamedNode(SH + "ValidationReport")
    yield top, SH + "conforms", ox.Literal(not results)  # SHACL knows no threshold.
    yield from ((top, SH + "result", node) for node, _, _ in results)
    cited: dict[Any, None] = {}
    for node, found, result in results:
        yield node, TYPE, ox.NamedNode(SH + "ValidationResult")
        for name, value in _fields(found, result, rules):
            yield node, SH + name, _unnamed(value)
            if name in ("resultPath", "sourceShape", "sourceConstraint"):
                cited[value] = None
    # A blank node means nothing outside its graph, so paths and unnamed shapes are described here.
    queue = list(cited)
    for term in queue:
        for name, value in rules.about.get(term, ()) if isinstance(_unnamed(term), ox.BlankNode) else ():
            yield _unnamed(term), name, _unnamed(value)
            if value not in cited:
                cited[value] = None
                queue.append(value)


def report_graph(report: Report, form: ox.RdfFormat) -> str:
    output = io.BytesIO()
    export.write((Statements(_statements(report)).triples(), {"sh": SH, **PREFIXES}), output, form)
    return output.getvalue().decode()

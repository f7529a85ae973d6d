"""A report as the validation report graph of the SHACL Recommendation, section 3.6."""

import io
from collections.abc import Iterator
from typing import NamedTuple

import pyoxigraph as ox

from rightful.core.vocabulary import PREFIXES, SH
from rightful.graph import export
from rightful.graph.shacl.findings import SOMETHING_TARGETED, Lexical, ValidationResult, Violation
from rightful.graph.shacl.named_shapes import SPARQL_COMPONENT, UNNAMED
from rightful.graph.shacl.reports.rules import Rules
from rightful.graph.shacl.reports.summary import Summary
from rightful.graph.shacl.shapes import FIRST, REST, TYPE, Statement, Statements, Term
from rightful.graph.turtle import term_of

_FIELDS_THAT_CITE_SHAPES = ("resultPath", "sourceShape", "sourceConstraint")


class _ResultNode(NamedTuple):
    """One `sh:ValidationResult`, and the finding that it is part of."""

    node: ox.BlankNode
    finding: Violation
    result: ValidationResult


def render_graph(summary: Summary, rdf_format: ox.RdfFormat) -> str:
    """Return the report graph in an RDF syntax."""
    triples = Statements(_statements(summary)).triples()
    output = io.BytesIO()
    export.write((triples, {"sh": SH, **PREFIXES}), output, rdf_format)
    return output.getvalue().decode()


def _statements(summary: Summary) -> Iterator[Statement]:
    rules = Rules(summary.shapes)
    result_nodes = list(_result_nodes(summary.findings))
    report = ox.BlankNode("report")
    yield report, TYPE, ox.NamedNode(SH + "ValidationReport")
    # SHACL knows no threshold: a result of any severity means that the data does not conform.
    yield report, SH + "conforms", ox.Literal(not result_nodes)
    for result_node in result_nodes:
        yield report, SH + "result", result_node.node

    cited = []
    for node, finding, result in result_nodes:
        yield node, TYPE, ox.NamedNode(SH + "ValidationResult")
        for name, value in _fields(finding, result, rules):
            yield node, SH + name, _as_written(value)
            if name in _FIELDS_THAT_CITE_SHAPES:
                cited.append(value)
    yield from _describe_blank_nodes(cited, rules)


def _result_nodes(findings: tuple[Violation, ...]) -> Iterator[_ResultNode]:
    for finding_number, finding in enumerate(findings, 1):
        results = finding.results
        if not results:
            # What we check without SHACL is its own shape and its own component.
            results = (
                ValidationResult(
                    source=finding.shape, component=finding.shape, focus=finding.focus, value=finding.value
                ),
            )
        for result_number, result in enumerate(results, 1):
            node = ox.BlankNode(f"result{finding_number}-{result_number}")
            yield _ResultNode(node=node, finding=finding, result=result)


def _fields(finding: Violation, result: ValidationResult, rules: Rules) -> Iterator[tuple[str, Term]]:
    """Yield the properties of one result, each by its name in the SHACL namespace."""
    if finding.shape == SOMETHING_TARGETED:
        yield "focusNode", ox.BlankNode()
    else:
        yield "focusNode", _term(result.focus)

    if finding.path:
        yield "resultPath", _term(finding.path)
    else:
        for path in rules.values(result.source, "path"):
            yield "resultPath", path

    if result.value is not None:
        yield "value", _term(result.value)

    severity_is_iri = ":" in finding.severity
    yield "resultSeverity", ox.NamedNode(finding.severity if severity_is_iri else SH + finding.severity)
    yield "sourceShape", ox.NamedNode(result.source)
    yield "sourceConstraintComponent", ox.NamedNode(result.component)

    constraints = rules.values(result.source, "sparql")
    if result.component == SPARQL_COMPONENT and len(constraints) == 1:
        yield "sourceConstraint", constraints[0]

    # If the message is the shape's own, it is given in all the shape's languages.
    messages = rules.values(result.source, "message")
    if not any(message.value == finding.message for message in messages):
        messages = [ox.Literal(finding.message)]
    for message in messages:
        yield "resultMessage", message


def _describe_blank_nodes(cited: list[Term], rules: Rules) -> Iterator[Statement]:
    """Copy what the shapes say of the blank nodes among these terms, since those mean nothing outside their graph."""
    queue = list(dict.fromkeys(cited))
    queued = set(queue)
    for term in queue:
        if not isinstance(_as_written(term), ox.BlankNode):
            continue
        is_list = bool(rules.shapes.values(term, FIRST))
        for predicate, value in rules.shapes.said_of(term):
            if is_list and predicate not in (
                FIRST,
                REST,
            ):  # A path that is a list is a sequence, whatever else it says.
                continue
            yield _as_written(term), predicate, _as_written(value)
            if value not in queued:
                queued.add(value)
                queue.append(value)


def _term(text: str) -> Term:
    """Turn a finding's text back into an RDF term."""
    if isinstance(text, Lexical):
        return term_of(text.term, lenient=True)
    try:
        if text.startswith("_:"):
            # In RDF/XML, a label cannot start with a digit.
            return ox.BlankNode("n" + text.removeprefix("_:"))
        return ox.NamedNode(text)
    except ValueError:
        return ox.Literal(text)


def _as_written(term: Term) -> Term:
    """Turn a shape that was given an IRI for the engines' sake back into a blank node."""
    if isinstance(term, ox.NamedNode) and term.value.startswith(UNNAMED):
        return ox.BlankNode("shape" + term.value.removeprefix(UNNAMED))
    return term

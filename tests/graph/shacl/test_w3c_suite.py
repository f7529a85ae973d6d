"""The test suite of the W3C Data Shapes Working Group. Whole reports are compared, and a repeated result counts."""

from collections import Counter
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pyoxigraph as ox
import pytest

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.core.vocabulary import SH
from rightful.graph.shacl.shapes import FIRST, REST, TYPE, Statements

MANIFEST = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"
TEST = "http://www.w3.org/ns/shacl-test#"
FIELDS = ("focusNode", "resultPath", "value", "resultSeverity", "sourceShape", "sourceConstraintComponent")
PATH_PARTS = [FIRST, REST, SH + "inversePath", SH + "alternativePath"]
PATH_PARTS += [SH + "zeroOrMorePath", SH + "oneOrMorePath", SH + "zeroOrOnePath"]


def file_of(iri):
    return Path(url2pathname(urlparse(iri.value).path))


def cases_in(folder):
    """Yield each case after the graph that describes it. The suite's manifests leave one out, so all files are read."""
    for file in sorted(folder.rglob("*.ttl")):
        graph = Statements.of(ox.parse(path=file, base_iri=file.as_uri()))
        for entry, kind in graph.pairs(TYPE):
            if kind.value == TEST + "Validate":
                yield graph, entry


def comparable(graph, term):
    """A blank node has no name to compare, so only its structure as a path counts."""
    if not isinstance(term, ox.BlankNode):
        return str(term)
    return tuple((part, comparable(graph, inner)) for part in PATH_PARTS for inner in graph.values(term, part))


def contents(graph, report, *, messages):
    """As the suite's rules say, a message is compared only if the expected report has it."""
    results = Counter()
    for result in graph.values(report, SH + "result"):
        fields = [(name, value) for name in (*FIELDS, "sourceConstraint") for value in graph.values(result, SH + name)]
        fields += [("message", text) for text in graph.values(result, SH + "resultMessage") if text in messages]
        results[frozenset((name, comparable(graph, value)) for name, value in fields)] += 1
    return graph.values(report, SH + "conforms"), results


def difference(ledger, graph, entry, engine):
    """Say how our report differs from the expected one, or return None."""
    (action,) = graph.values(entry, MANIFEST + "action")
    (expected,) = graph.values(entry, MANIFEST + "result")
    (data,) = graph.values(action, TEST + "dataGraph")
    (shapes,) = graph.values(action, TEST + "shapesGraph")
    must_fail = expected.value == TEST + "Failure"
    try:
        report = ledger.validate(file_of(data), shapes=file_of(shapes), engine=engine)
    except BadInput as error:
        return None if must_fail else error.message
    if must_fail:
        return "The shapes were not refused."
    ours = Statements.of(ox.parse(report.render("ntriples"), ox.RdfFormat.N_TRIPLES))
    ((our_report, _),) = ours.pairs(SH + "conforms")
    messages = {text for _, text in graph.pairs(SH + "resultMessage")}
    our_verdict, found = contents(ours, our_report, messages=messages)
    verdict, wanted = contents(graph, expected, messages=messages)
    if (our_verdict, found) == (verdict, wanted):
        return None
    return f"Missing: {dict(wanted - found)}. Unexpected: {dict(found - wanted)}."


@pytest.mark.parametrize("engine", ["auto", "pyshacl"])
@pytest.mark.takes_turns("engine")
def test_every_report_is_the_expected_one_unless_nothing_was_checked(shared, tmp_path, monkeypatch, engine):
    # A process for each query would take a second.
    monkeypatch.setattr("rightful.ledger.rdf.validate.call_in_subprocess", lambda validate, timeout: validate())
    ledger = Ledger(tmp_path / "none")
    cases = list(cases_in((shared / "w3c-shacl" / "tests").resolve()))
    differences = {
        entry.value.partition("/tests/")[2]: difference(ledger, graph, entry, engine) for graph, entry in cases
    }
    assert len(cases) == 121
    # Its only shape is deactivated. The suite calls that conforming, while for us checking nothing is never a pass.
    assert "something-is-targeted" in differences.pop("core/misc/deactivated-001")
    assert {name: text for name, text in differences.items() if text} == {}

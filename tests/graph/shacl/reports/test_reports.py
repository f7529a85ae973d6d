import json
from collections import Counter

import pyshacl
import pytest
import rdflib
from graph.toy import EX, HEAD, ONTOLOGY, SHAPES, append, entry, iri, toy_model, write  # noqa: F401
from junitparser import JUnitXml
from rdflib.namespace import SH

from rightful import Ledger
from rightful.graph.files import FORMATS

FIRST = HEAD.count("\n") + 1
DATA = f"""ex:a a ex:T ; ex:n 1, "1", "1"@en, "{EX}b", ex:b, [] ; ex:to ex:b .
ex:b ex:n 5 . [] a ex:T .
"""
RULES = f"""
ex:S sh:targetClass ex:T ; sh:property ex:N, [ sh:path ex:to ; sh:class alg:Item ; sh:severity ex:Grave ],
    [ sh:path (ex:to [ sh:inversePath ex:n ]) ; sh:minCount 2 ; sh:severity sh:Info ],
    [ sh:path [ sh:alternativePath (ex:to ex:x) ] ; sh:in (1 "two") ] .
ex:N sh:path ex:n ; sh:datatype xsd:date ; sh:minLength 2 ; sh:message "Give a day."@en, "Tag."@de .
ex:L sh:targetNode 7 ; sh:nodeKind sh:IRI ; sh:severity sh:Warning .
ex:Q sh:targetClass ex:T ; sh:sparql ex:query .
ex:query sh:message "Far." ; sh:select "SELECT $this ?value {{ $this <{EX}to>/<{EX}n> ?value }}" .
"""


@pytest.fixture
def validate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(data=DATA, shapes=RULES, name="data.ttl", **options):
        write(tmp_path / name, data)
        return Ledger().validate(name, shapes=write(tmp_path / "shapes.ttl", shapes), **options)

    return run


def results(graph):
    """What a report graph says, with each blank node replaced by its description."""

    def tree(node):
        return frozenset((p, tree(o)) for p, o in graph.predicate_objects(node)) if type(node) is rdflib.BNode else node

    def fields(result):
        for name, value in graph.predicate_objects(result):
            if name in (SH.focusNode, SH.value) and isinstance(value, rdflib.BNode):
                yield name, None
            elif name != SH.resultMessage or graph.value(result, SH.sourceShape) == rdflib.URIRef(EX + "N"):
                yield name, tree(value)  # Where a shape has no message, each engine may word its own.

    (report,) = graph.subjects(rdflib.RDF.type, SH.ValidationReport)
    return graph.value(report, SH.conforms), Counter(frozenset(fields(r)) for r in graph.objects(report, SH.result))


def by_pyshacl(data, shapes):
    graphs = [rdflib.Graph().parse(data=HEAD + text, format="turtle") for text in (data + ONTOLOGY, shapes)]
    return results(pyshacl.validate(graphs[0], shacl_graph=graphs[1])[1])


def ours(report, form="turtle"):
    name = {"jsonld": "json-ld", "rdfxml": "xml"}.get(form, form)
    return results(rdflib.Dataset(default_union=True).parse(data=report.render(form), format=name))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("engine", ["auto", "pyshacl"])
def test_the_report_graph_is_pyshacls_in_every_syntax(validate, engine):
    report, expected = validate(engine=engine), by_pyshacl(DATA, RULES)
    assert expected[1].total() > 12
    for form in FORMATS.keys() - {"n3"}:
        assert ours(report, form) == expected


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_report_graph_of_a_store_is_pyshacls(tmp_path):
    append(tmp_path, entry(1), entry(2, alg_size="big", alg_fits=iri(1, "Making1"), alg_other=3))
    with Ledger(tmp_path) as ledger:
        expected = by_pyshacl(ledger.export(), SHAPES)
        assert ours(ledger.validate()) == expected
    assert expected[1].total() == 3


def test_a_rule_with_no_message_says_what_it_wanted(validate):
    assert {found.message for found in validate().violations} == {
        f"{EX}to must be an instance of alg:Item.",
        f"({EX}to/^{EX}n) needs at least 2 values. Add one.",
        f'({EX}to|{EX}x) must be one of (1, "two").',
        "The node must be of the kind sh:IRI.",
        "Give a day.",
        "Far.",
    }


def test_junit_is_well_formed_whatever_the_data_holds(validate):
    shapes = r'ex:S sh:targetObjectsOf ex:n ; sh:class ex:T ; sh:message "<a> & \u0001 \uFFFF" .'
    report = validate(r'ex:a ex:n "]]> \u0000 \u001b \uFFFE é😀" .', shapes)
    (suite,) = JUnitXml.fromstring(report.render("junit").encode())
    ((failure,),) = (case.result for case in suite if case.result)
    assert (suite.tests, suite.failures) == (2, 1)
    assert failure.message == "1 finding: <a> & \\x01 \ufffd"
    assert "]]> \\x00 \\x1b \ufffd é😀" in failure.text


def test_sarif_has_rules_levels_places_and_fingerprints_that_outlast_an_edit(validate):
    def run(data):
        return json.loads(validate(data, name="my data.ttl").render("sarif"))["runs"][0]

    def places(result):
        place = result["locations"][0]["physicalLocation"]
        return result["level"], place["artifactLocation"]["uri"], place["region"]["startLine"]

    before, after = run(DATA), run("\n\n" + DATA)
    assert [rule["id"] for rule in before["tool"]["driver"]["rules"]] == [EX + name for name in "LNQS"]
    assert places(before["results"][0]) == ("warning", "my%20data.ttl", 1)
    assert {places(each) for each in after["results"] if each["message"]["text"].startswith(EX + "a")} == {
        (level, "my%20data.ttl", FIRST + 2) for level in ("error", "note")
    }
    prints = [
        sorted(each["partialFingerprints"]["primaryLocationLineHash"] for each in one["results"])
        for one in (before, after)
    ]
    assert prints[0] == prints[1] == sorted(set(prints[0]))


def test_a_record_is_placed_where_it_is_described_and_not_where_it_is_cited(tmp_path):
    first = write(tmp_path / "a.ttl", "ex:b a alg:Bolt ; alg:size 1e0 ; alg:fits ex:n .")
    second = write(tmp_path / "b.ttl", '# ex:n\nex:x ex:p """\nex:n a ex:T""" .\nex:n a alg:Nut ;\n ex:p 1 .\n')
    (found,) = Ledger(tmp_path).validate(first, second).located().violations
    assert (found.file, found.line) == (str(second), FIRST + 3)

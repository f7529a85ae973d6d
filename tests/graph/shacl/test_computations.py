"""A user's query that computes is judged rightly, though the fast engine would pass its bad data."""

import io

import pytest

from rightful.graph.shacl.computations import computes

HEAD = """@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix : <urn:x:> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix dash: <http://datashapes.org/dash#> .
"""


def findings(ledger, data, shapes):
    report = ledger.validate(io.BytesIO(f"{HEAD}{data}".encode()), shapes=io.BytesIO(f"{HEAD}{shapes}".encode()))
    return [(violation.focus, violation.message) for violation in report.violations]


@pytest.mark.parametrize(
    ("condition", "good", "bad"),
    [
        ("?a - 20 - 5 != ?b", "100 ; :b 75", "100 ; :b 85"),
        ("?a * 2.5 != ?b", "2 ; :b 5", "0 ; :b 85"),
        ("!REGEX(?a, '^(?!TMP)[A-Z]+$')", "'ABC' ; :b 1", "'TMPX' ; :b 1"),
        (
            "?b < ?a",
            "'2026-03-02'^^xsd:date ; :b '2026-03-03Z'^^xsd:date",
            "'2026-03-02'^^xsd:date ; :b '2026-03-01'^^xsd:date",
        ),
    ],
)
def test_only_the_bad_node_is_found(ledger, condition, good, bad):
    query = f"SELECT $this {{ $this <urn:x:a> ?a ; <urn:x:b> ?b FILTER({condition}) }}"
    shapes = f':S sh:targetSubjectsOf :a ; sh:sparql [ sh:select "{query}" ; sh:message "Wrong." ] .'
    assert findings(ledger, f":good :a {good} . :bad :a {bad} .", shapes) == [("urn:x:bad", "Wrong.")]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("$this :a/(:b|:c)* ?x . ?other :a ?x FILTER(?other != $this)", False),
        ("FILTER NOT EXISTS { $this :a+ ?x FILTER(isIRI(?x) && ?x = :b) }", False),
        ("OPTIONAL { $this :a ?x } FILTER(!BOUND(?x)) BIND(:a AS ?path)", False),
        ("$this :a ?x ; :b ?y FILTER(?x != ?y)", True),
        ("FILTER NOT EXISTS { $this :a ?x FILTER(?x > 1) }", True),
        ("{ $this :a ?x } UNION { $this :b ?y BIND(?y -1 AS ?x) }", True),
        ("$this :a ?x FILTER xsd:boolean(?x)", True),
        ("$this :a ?x FILTERregex(?x, 'a')", True),
    ],
)
def test_a_query_that_only_matches_triples_keeps_the_fast_engine(pattern, expected):
    assert computes(f"SELECT $this {{ {pattern} }}") is expected


def test_a_message_has_the_node_as_its_value_unless_the_query_gives_another(ledger):
    shapes = """:S sh:targetSubjectsOf :a ;
        sh:sparql [ sh:select "SELECT $this { $this <urn:x:a> 1 }" ; sh:message "See {?value}." ] ."""
    assert findings(ledger, ":bad :a 1 .", shapes) == [("urn:x:bad", "See urn:x:bad.")]


def test_a_constraint_of_dash_is_checked(ledger):
    shapes = """:o owl:imports <http://datashapes.org/dash> .
        :S sh:targetSubjectsOf :a ; sh:property [ sh:path :a ; dash:singleLine true ] ."""
    found = findings(ledger, ':good :a "one" . :bad :a "one\\ntwo" .', shapes)
    assert [focus for focus, _ in found] == ["urn:x:bad"]

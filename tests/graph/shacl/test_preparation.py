import random

import pytest
from graph.shacl.preparing import EX, found, found_by_pyshacl, prepared, write
from graph.toy import silent_server  # noqa: F401

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.graph.shacl.inference import CONSISTENT
from rightful.graph.shacl.rule_runner import SETTLED

NEEDS_ID = "ex:U-shape sh:targetClass ex:U ; sh:property [ sh:path ex:id ; sh:minCount 1 ] . "
CLASSES = ("ex:A", "ex:B", "ex:U")
PROPERTIES = ("ex:p", "ex:q", "ex:id")
NODES = ("ex:a", "ex:b", "ex:c", "ex:d")


def random_case(seed):
    choose = random.Random(seed).choice
    axioms = (
        (CLASSES, ("rdfs:subClassOf", "owl:equivalentClass"), CLASSES),
        (PROPERTIES, ("rdfs:domain", "rdfs:range"), CLASSES),
        (PROPERTIES, ("rdfs:subPropertyOf", "owl:inverseOf"), PROPERTIES),
        (PROPERTIES, ("a",), ("owl:TransitiveProperty", "owl:SymmetricProperty")),
        (CLASSES, ("a",), ("owl:Class",)),
    )
    facts = ((NODES, ("a",), CLASSES), (NODES, PROPERTIES, NODES)) * 3
    return [" ".join(" ".join(map(choose, form)) + " ." for form in forms) for forms in (facts, axioms)]


@pytest.mark.parametrize("inference", ["none", "rdfs", "owlrl", "both"])
def test_an_ontology_and_inference_find_what_pyshacl_finds(inference):
    shapes = f"""{NEEDS_ID} ex:P sh:targetSubjectsOf ex:p ; sh:property [ sh:path ex:p ; sh:class ex:A ] .
        ex:Q sh:targetClass owl:Thing ; sh:property [ sh:path ex:q ; sh:maxCount 0 ] ."""
    for seed in range(3):
        data, ontology = random_case(seed)
        ours = found(prepared(data, shapes, ontology, inference=inference))
        assert ours == found_by_pyshacl(data, shapes, ontology, inference=inference), seed


def test_a_range_gives_any_value_the_class_that_a_shape_asks_for():
    shapes = "ex:S sh:targetNode ex:a ; sh:property [ sh:path ex:p ; sh:class ex:A ] ."
    case = ("ex:a ex:p ex:typo .", shapes, "ex:p rdfs:range ex:A .")
    assert not prepared(*case).conforms
    assert prepared(*case, inference="rdfs").conforms


@pytest.mark.parametrize(
    ("inference", "contradiction"),
    [
        ("owlrl", "ex:a ex:p ex:b . ex:p rdfs:domain ex:A . ex:A owl:disjointWith ex:U ."),
        ("both", "ex:a owl:sameAs ex:b ; owl:differentFrom ex:b ."),
        ("owlrl", "ex:id a owl:FunctionalProperty . ex:a ex:id 2 ."),
        ("rdfs", "ex:id rdfs:range xsd:date ."),
        ("rdfs", "ex:a ex:p 'x'^^xsd:integer ."),
    ],
)
def test_a_contradiction_does_not_pass(inference, contradiction):
    data = "ex:a a ex:U ; ex:id 1 ; ex:weight 0.0e0 . "
    assert prepared(data, NEEDS_ID, inference=inference).conforms
    report = prepared(data + contradiction, NEEDS_ID, inference=inference)
    assert {finding.shape for finding in report.violations} == {CONSISTENT}
    assert not report.conforms


def typing(source, target, extra=""):
    rule = f"a sh:TripleRule ; sh:subject sh:this ; sh:predicate rdf:type ; sh:object ex:{target} ; {extra}"
    return f"ex:{source}-shape a sh:NodeShape ; sh:targetClass ex:{source} ; sh:rule [ {rule} ] . "


def constructing(query):
    return f"ex:T-shape a sh:NodeShape ; sh:targetClass ex:T ; sh:rule [ a sh:SPARQLRule ; sh:construct '{query}' ] . "


DATA = "ex:a a ex:T ; ex:n 1 . ex:b a ex:T ; ex:n 5 ."
TWICE = """ex:twice a sh:SPARQLFunction ; sh:parameter [ sh:path ex:x ] ; sh:returnType xsd:integer ;
    sh:select 'SELECT (2 * $x AS ?result) {}' . """
LARGE = "ex:Large a sh:NodeShape ; sh:property [ sh:path ex:n ; sh:minInclusive 3 ] . "


@pytest.mark.parametrize(
    ("rules", "broken"),
    [
        (typing("T", "U"), "ab"),
        (typing("T", "U", "sh:condition ex:Large") + LARGE, "b"),
        (typing("T", "U", "sh:deactivated true"), ""),
        (typing("V", "U") + typing("T", "V") + "ex:V-shape sh:order 2 . ex:T-shape sh:order 1 .", "ab"),
        (constructing(f"CONSTRUCT {{ $this a <{EX}U> }} {{ $this <{EX}n> ?n FILTER (?n < 3) }}"), "a"),
        (constructing(f"CONSTRUCT {{ $this a <{EX}U> }} {{ $this <{EX}n> ?n FILTER (<{EX}twice>(?n) > 9) }}"), "b"),
    ],
)
def test_rules_derive_what_pyshacl_derives(rules, broken):
    shapes = NEEDS_ID + TWICE + rules
    expected = {(EX + name, EX + "id") for name in broken}
    assert found(prepared(DATA, shapes)) == found_by_pyshacl(DATA, shapes, advanced=True) == expected


def test_a_rule_that_feeds_an_earlier_one_gives_a_warning_unless_the_rules_iterate():
    shapes = NEEDS_ID + typing("V", "U") + typing("T", "V") + "ex:V-shape sh:order 1 . ex:T-shape sh:order 2 ."
    (warning,) = prepared(DATA, shapes).violations
    assert (warning.shape, warning.level, warning.value) == (SETTLED, "warning", EX + "U")
    assert found(prepared(DATA, shapes, iterate_rules=True)) == {(EX + name, EX + "id") for name in "ab"}


def test_a_rule_that_is_malformed_or_would_make_a_request_is_refused(server):
    for rules, code in [
        ("ex:S sh:targetClass ex:T ; sh:rule [ sh:subject sh:this ] .", "bad-shapes"),
        (typing("T", "U", "sh:condition ex:Misspelt"), "bad-shapes"),
        (constructing("CONSTRUCT {"), "bad-shapes"),
        (constructing(f"CONSTRUCT {{ $this a <{EX}U> }} {{ FILTER <{EX}undefined>($this) }}"), "bad-shapes"),
        (constructing(f"CONSTRUCT {{ ?s ?p ?o }} {{ SERVICE <{server}> {{ ?s ?p ?o }} }}"), "no-network"),
        (constructing(f"CONSTRUCT {{ ?s ?p ?o }} FROM <{server}> {{ ?s ?p ?o }}"), "no-network"),
    ]:
        with pytest.raises(BadInput) as caught:
            prepared(DATA, rules)
        assert caught.value.code == code


def test_rules_that_never_stop_adding_are_refused_only_if_they_iterate(monkeypatch):
    monkeypatch.setattr("rightful.graph.shacl.rule_runner.MAX_ROUNDS", 3)
    shapes = constructing(f"CONSTRUCT {{ $this <{EX}part> [] }} {{}}")
    assert not prepared(DATA, shapes).violations
    with pytest.raises(BadInput, match="after 3 rounds"):
        prepared(DATA, shapes, iterate_rules=True)


def test_rules_see_what_was_inferred_and_run_under_the_deadline(tmp_path):
    data = write(tmp_path / "data.ttl", "ex:a ex:n 1 .")
    options = {
        "shapes": write(tmp_path / "shapes.ttl", NEEDS_ID + typing("T", "U")),
        "ont_graph": write(tmp_path / "ontology.ttl", "ex:n rdfs:domain ex:T ; rdfs:range xsd:date ."),
        "inference": "rdfs",
    }
    ledger = Ledger(tmp_path / "none")
    report = ledger.validate(data, **options)
    assert found(report) == {(EX + "a", EX + "id"), (EX + "a", EX + "n")}
    assert all("data-is-consistent" in report.render(format) for format in ("text", "turtle", "sarif", "junit"))
    with pytest.raises(BadInput, match="took longer"):
        ledger.validate(data, shapes=options["shapes"], timeout=0.01)

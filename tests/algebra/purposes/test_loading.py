import json

import pytest
from support import ACT, BASE, READING, meaning, parse, purpose, readings, records

from rightful import BadInput
from rightful.algebra import load_purpose
from rightful.core.resources import EXAMPLES

TEXT = """\
purpose: p
version: 1.10
events:
  reading:
    time: {from: at, zone: UTC}
    fields: {value: number}
evidence:
  sample: {of: reading, trust: 0.8}
meaning:
  axes:
    x: {range: [-4, 4], value: "?value / 40"}
actions:
  stop:
    when: "?x < -0.8"
    approval: operator
"""
TURTLE = """
@prefix alg: <https://w3id.org/rightful/algebra#> .
@prefix core: <https://w3id.org/rightful/core#> .
[] a alg:Purpose ; core:name "p" ; core:version "1.10" ;
   alg:eventType [ core:name "reading" ; alg:timeColumn [ alg:column "at" ; alg:zone "UTC" ] ;
                   alg:fieldType [ core:name "value" ; alg:valueType "number" ] ] ;
   alg:evidenceType [ core:name "sample" ; alg:of "reading" ; alg:trustRule 0.8 ] ;
   alg:meaningSpace [ alg:axis [ core:name "x" ; alg:valueRule "?value / 40" ;
                                 alg:range [ alg:minimum -4 ; alg:maximum 4 ] ] ] ;
   alg:actionType [ core:name "stop" ; alg:condition "?x < -0.8" ; alg:approvalGate [ alg:role "operator" ] ] .
"""


def test_yaml_and_turtle_give_one_model(tmp_path):
    (tmp_path / "p.ttl").write_text(TURTLE)
    (tmp_path / "p.yaml").write_text("\ufeff" + TEXT.replace("\n", "\r\n"), "utf-8")
    assert load_purpose(tmp_path / "p.ttl") == load_purpose(tmp_path / "p.yaml") == parse(TEXT)
    assert parse(TEXT).version == "1.10"


def test_a_misspelt_turtle_property_is_refused(tmp_path):
    (tmp_path / "p.ttl").write_text(TURTLE.replace("approvalGate", "aprovalGate"))
    with pytest.raises(BadInput, match="Did you mean 'alg:approvalGate'"):
        load_purpose(tmp_path / "p.ttl")


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("approval:", "aproval:", 15, "Did you mean 'approval'"),
        ("    approval: operator", "    when: 'true'", 15, "repeated; it is first on line 14"),
        ("approval: operator", "approval: [a, b]", 15, "expected one value"),
        ("approval: operator", "cooldown:", 15, "has no value"),
        ("approval: operator", "cooldown: 6", 15, "6"),
        ("approval: operator", "confidence: 1.5", 15, "1"),
        ("approval: operator", "reversibility: reversable", 15, "Did you mean 'reversible'"),
        ("?x <", "?y <", 14, "cannot read ?y"),
        ("?x <", "?value <", 14, "cannot read ?value"),
        ("?value / 40", "?valeu / 40", 11, "Did you mean '?value'"),
        ("?value / 40", "?value == 40", 11, "not a SPARQL expression"),
        ("[-4, 4]", "[4, -4]", 11, "min"),
        ("of: reading", "of: raeding", 8, "Did you mean 'reading'"),
        ("trust: 0.8", "trust: 8", 8, "between 0 and 1"),
        ("zone: UTC", "zone: Europe/Roma", 5, "Europe/Rome"),
        ("{value: number}", "{value: number", 7, "not valid YAML"),
        ("approval: operator", "<<: low", 14, "alias"),
        ("  stop:", "  st op:", 13, "cannot be a name"),
    ],
)
def test_an_error_names_the_line_and_the_fix(old, new, line, words):
    with pytest.raises(BadInput) as refused:
        parse(TEXT.replace(old, new))
    assert str(refused.value).startswith(f"purpose.yaml, line {line}")
    assert words in str(refused.value)


@pytest.mark.parametrize(
    "rule",
    [
        "NOW() > ?time",
        "rand () > 0.5",
        "STRLEN(STRUUID())",
        "isBlank(BNODE())",
        "{ SERVICE xsd:x { ?a ?b ?c } }",
        "{ SERVICESILENTxsd:x { ?a ?b ?c } }",
        "{ ?a ?b <x:'> . SERVICE xsd:x { ?a ?b <x:'> } }",
        "?value <1&&NOW()>?time",
        '"\\u0022 NOW()"',
        "1 AS ?y) BIND(2",
        "1 # comment",
        "(" * 20_000 + "1" + ")" * 20_000,
        "(" * 40 + "1" + ")" * 40,
        "SUBSTR(" * 30 + "'a'" + ", 1)" * 30,
        "{ ?a ?b ?c FILTER(?undeclared > 1) }",
    ],
    ids=lambda rule: rule[:30],
)
def test_a_rule_that_could_differ_on_replay_or_escape_is_refused(rule):
    with pytest.raises(BadInput):
        purpose(meaning=meaning(when=rule))


def test_forbidden_words_are_fine_in_text_and_in_names():
    events = {"reading": READING | {"fields": {"value": "number", "service": "text"}}}
    assert purpose(events=events, meaning=meaning(when="?service = 'SERVICE # NOW()'"))


def test_aliases_cannot_explode():
    levels = "".join(f"k{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
    with pytest.raises(BadInput, match="aliases"):
        parse("k0: &a0 x\n" + levels)


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"claims": {"value": {"of": "sample"}}}, "two things"),
        ({"claims": {"c": {"of": "sample", "min-support": 3}}}, "last: 3"),
        ({"claims": {"c": {"of": "sample", "last": 2, "supports": "?value > ?previous_value"}}}, "last: 1"),
        ({"features": {"f": "AVG(?value)"}}, "go together"),
        ({"events": {"a": READING, "reading": READING}}, "match"),
        ({"features": {"f": "1"}, "evidence": {"sample": {"of": "reading", "admit": "?f > 0"}}}, "cannot read"),
        ({"meaning": meaning("?previous_value", **{"state-invariant": True})}, "state-invariant"),
    ],
)
def test_a_purpose_that_could_not_run_is_refused(sections, words):
    with pytest.raises(BadInput, match=words):
        purpose(**sections)


def test_changed_content_needs_a_new_version(ledger):
    ledger.declare(purpose())
    ledger.declare(parse(json.dumps(dict(reversed(BASE.items())))))
    with pytest.raises(BadInput, match="its actions changed"):
        ledger.run(purpose(actions={"go": ACT}), readings(1), entity="e")
    assert len(records(ledger, "Purpose")) == 1
    assert ledger.run(purpose(actions={"go": ACT}, version="2"), readings(1), entity="e").actions == {"go": 1}


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*/purpose.yaml")), ids=lambda file: file.parent.name)
def test_a_stored_purpose_reads_back_unchanged(ledger, file):
    ledger.declare(file)
    count = len(records(ledger))
    ledger.close()
    ledger.declare(file)
    assert len(records(ledger)) == count

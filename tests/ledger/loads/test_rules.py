"""A rule that reads loads has SPARQL's answer or none, at a cost that does not grow with the loads."""

from collections import Counter
from decimal import Decimal

import pytest
from support.random_rules import EX, compare

from rightful import Ledger
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.graph.sparql import frame, metering
from rightful.graph.sparql.lookups.ask import Ask
from rightful.graph.sparql.rules import Rule
from rightful.ledger.loads.knowledge import Knowledge
from rightful.ledger.loads.rules import LoadRule, check_form

HEAD = f"""@prefix ex: <{EX}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
MASTER = f"""
ex:Bank rdfs:subClassOf ex:Supplier .
ex:acme a ex:Bank ; ex:iban "DE1" ; ex:limit 40 ; ex:name "Acme"@en ; ex:parent ex:bolt ;
    ex:since "2026-01-01"^^xsd:date .
ex:bolt a ex:Supplier ; ex:iban "DE2" ; ex:limit "lots" ; ex:account 900 ; ex:code "901" ; ex:rate 1.50 ;
    ex:site "https://bolt.example"^^xsd:anyURI ; ex:weight "2.5"^^xsd:float ; ex:motto "{"x" * 300}"@en .
ex:fridge ex:label "f1" ; ex:maxTemp 8 .
"""


def load(ledger, folder, name, triples, head=HEAD):
    (folder / f"{name}.ttl").write_text(head + triples, "utf-8")
    return ledger.load(folder / f"{name}.ttl")


def answer(ledger, rule, names=(), own=(), **values):
    rule = rule if isinstance(rule, Rule) else Ask(rule)
    return LoadRule(rule, Knowledge(ledger.session.view()), inputs=["x", *values], names=names).answer(values, own)


@pytest.fixture(scope="module")
def master(tmp_path_factory):
    folder = tmp_path_factory.mktemp("master")
    with Ledger(folder / "store") as ledger:
        load(ledger, folder, "master", MASTER)
        load(ledger, folder, "products", "ex:nail a ex:Product .")
        yield ledger


def test_random_rules_have_the_answers_that_oxigraph_gives_on_the_whole_graph(ledger, tmp_path):
    outcomes = sum((compare(ledger, tmp_path, seed, queries=100) for seed in range(4)), Counter())
    assert min(outcomes[True], outcomes[False]) > 100


@pytest.mark.parametrize(
    ("pattern", "value", "expected"),
    [
        ("?s a/rdfs:subClassOf* ex:Supplier ; ex:iban ?x", "DE1", True),
        ("?s a ex:Supplier ; ex:iban ?x", "DE1", False),
        ("?s ex:iban ?x", 'DE1" } #', False),
        ("?s ex:limit ?x", Decimal("40.0"), True),
        ("?s ex:rate ?x", 1.5, True),
        ("?s ex:weight ?x", Decimal("2.50"), True),
        ("?s ex:account ?x", 901, False),
        ("BIND(IRI(CONCAT(STR(ex:), ?x)) AS ?s) ?s a ex:Supplier", "bolt", True),
        ("BIND(STRLANG(?x, 'en') AS ?name) ?s ex:name ?name", "Acme", True),
        ("BIND(xsd:date(?x) AS ?day) ?s ex:since ?day", "2026-01-01", True),
        ("?s ex:iban ?x ; ex:limit ?most FILTER(?most > 5) FILTER(false)", "DE2", False),
        ("FILTER EXISTS { VALUES ?s { ex:bolt ex:acme } ?s ex:limit ?most FILTER(?most > ?x) }", 5, True),
        # Each of these would match nothing in SPARQL, and so pass a list of what is forbidden.
        ("?s ex:account ?x", "900", None),
        ("ex:bolt ex:account ?x", "900.0", None),
        ("?s ex:code ?x", 901, None),
        ("?s ex:name ?x", "Acme", None),
        ("?s ex:site ?x", "https://bolt.example", None),
        ("?s ex:motto ?x", "x" * 300, None),
        ("?s ex:since ?x", "2026-01-01", None),
        ("?s ex:parent ?x", "bolt", None),
        ("?s ex:parent ?x", "ex:bolt", None),
        ("?s ex:parent|ex:iban ?x", f"{EX}bolt", None),
        ("?x a ex:Supplier", f"{EX}bolt", None),
        ("?x ex:parent+ ex:bolt", f"{EX}acme", None),
        ("BIND(IRI(?x) AS ?s) ?s a ex:Supplier", "no IRI", None),
        ("?s ex:iban ?x ; ex:limit ?most FILTER(?most < 5)", "DE2", None),
        ("ex:bolt ex:account ?n FILTER(?n = ?x)", "900", None),
        ("ex:bolt ex:account ?n FILTER(!(?x NOT IN (?n, 7)))", "900", None),
        ("ex:bolt ex:account ?n FILTER(?x)", "", None),
        ("ex:bolt ex:account ?n FILTER(IF(?x, true, false))", 0, None),
    ],
)
def test_a_doubt_is_never_taken_for_an_absence(master, pattern, value, expected):
    assert answer(master, f"ASK {{ {pattern} }}", x=value).value is expected
    negations = [
        f"FILTER NOT EXISTS {{ {pattern} }}",
        f"OPTIONAL {{ {pattern} BIND(1 AS ?hit) }} FILTER(!BOUND(?hit))",
        f"ex:fridge ex:label ?label MINUS {{ [] ex:label ?label . {{ {pattern} }} }}",
    ]
    for negation in negations:
        negated = answer(master, f"ASK {{ {negation} }}", x=value)
        assert negated.value is (None if expected is None else not expected)
        assert bool(negated.problem) == (expected is None)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("{ ?s ex:iban ?y }", "nothing leads to `?s ex:iban ?y`"),
        ("{ ?s exx:iban ?x }", "the prefix exx:. Did you mean 'ex'?"),
        ("{ ?s ex:ibn ?x }", "the property ex:ibn. Did you mean ex:iban?"),
        ("{ ?s a ex:Suplier ; ex:iban ?x }", "the class ex:Suplier. Did you mean ex:Supplier?"),
        ("{ ?s a ex:supplier ; ex:iban ?x }", "Did you mean ex:Supplier?"),
        ("{ ?s ex:iban ?x FILTER(?s != ex:blot) }", "the term ex:blot. Did you mean ex:bolt?"),
        ("{ ?s ex:iban ?x OPTIONAL { ?s ex:parent ?p } FILTER NOT EXISTS { ?p a ex:Bank } }", "match everything"),
        ("{ ?s ex:iban ?x ; ex:limit ?n { FILTER(?n > 1) } }", "cannot see ?n"),
        ("{ ?s ex:iban ?x ; ex:limit ?most FILTER(?mots > 1) }", "Did you mean '?most'?"),
        ("{ ?s ex:iban ?x MINUS { ?t a ex:Bank } }", "would remove nothing"),
        ("{ BIND(1 AS ?x) }", "has one already"),
        ("{ { SELECT ?s { ?s ex:iban ?x } } }", "sub-select"),
        ("{ ?s !ex:iban ?x }", "may not have `!`"),
        ("{ ?s ex:iban ?x ?s ex:limit 1 }", "a full stop must come before"),
        ("{ ?s ex:iban ?x FILTER(1 +) }", "not a SPARQL expression"),
        ("{ FILTER(<urn:x-rightful:value>(0)) }", "no function"),
        ("{ FILTER(RAND() > 0) }", "RAND is not allowed"),
        ("{ SERVICE ex:a { ?s ex:iban ?x } }", "SERVICE is not allowed"),
        ("{ ?s ex:iban ?x FILTER(1] }", "do not match"),
        ("{" * 40 + "}" * 40, "too deeply"),
        ("SELECT * { ?s ex:iban ?x }", "write one ASK"),
        ("ASK { ?s ex:iban ?x } VALUES ?s { ex:acme }", "write one ASK"),
    ],
)
def test_a_rule_that_could_mislead_is_refused_with_the_reason(master, query, words):
    with pytest.raises(ValueError) as refusal:
        answer(master, query, x=1)
    assert words in str(refusal.value)


def test_an_ask_may_have_its_own_prefixes_iris_and_comments(master):
    query = f"PREFIX my: <{EX}>\nask where {{ ?s my:iban $x ; # The account {{\n <{EX}limit> 40.0 }}"
    assert answer(master, query, x="DE1").value is True


def test_a_purposes_rule_matches_its_own_triples_with_the_loads(master):
    rule = Rule("IF(EXISTS { ?row field:unit ?unit . [] ex:label ?unit ; ex:maxTemp ?m FILTER(?x > ?m) }, 1 / 4, 0)")
    own = list(frame.triples([Record.of(Iri("urn:row"), "prov:Entity", {"field:unit": "f1"})]))
    assert rule.other_prefixes == ("ex",)
    check_form(rule, inputs=["x"])
    assert [answer(master, rule, own=own, x=degrees).value for degrees in (9.4, 8.0)] == [0.25, 0]
    assert answer(master, rule, own=own).problem == "?x has no value"
    with pytest.raises(ValueError, match="the prefix ex: is unknown"):
        rule.check()


@pytest.mark.parametrize("text", ["?a-xsd:double(?b) > 0", "{ ?k afield:x }", "?a = 'ex:a'", "{ _:b field:x 1 }"])
def test_a_rule_with_only_our_prefixes_reads_no_load(text):
    assert Rule(text).other_prefixes == ()


def test_only_the_loads_that_bear_on_a_rule_are_cited(master):
    found = answer(master, "{ ?s a ex:Supplier ; ex:iban ?x }", x="DE2")
    missing = answer(master, "{ ?s a ex:Supplier ; ex:iban ?x }", x="DE3")
    assert [graph.record.name for graph in (*found.graphs, *missing.graphs)] == ["master", "master"]
    assert {triple[0] for triple in found.triples} == {f"<{EX}bolt>"}


def test_the_steps_do_not_grow_with_the_load_and_count_inside_paths(ledger, tmp_path, monkeypatch):
    steps = []
    for size in (1500, 6000):
        rows = (f'ex:s{n} a ex:Supplier ; ex:land "DE" ; ex:iban "{n}X" ; ex:next ex:s{n + 1} .' for n in range(size))
        load(ledger, tmp_path, "suppliers", "\n".join(rows))
        found = answer(ledger, "{ ?s a ex:Supplier ; ex:land ?land ; ex:iban ?x }", x="7X", land="DE")
        steps.append(found.steps)
        assert found.value is True
    assert steps[0] == steps[1] < 2000
    monkeypatch.setattr(metering, "MAX_STEPS", 5000)
    assert "over 5,000 steps" in answer(ledger, "{ FILTER NOT EXISTS { ex:s0 ex:next+ ex:s5999 } }").problem
    assert "over 5,000 steps" in answer(ledger, "{ FILTER(STRLEN(?x) > 0) }", x="x" * 2_000_000).problem


@pytest.mark.parametrize(
    "pattern", ["[] ex:blocks ?x", "[] ex:blocks|ex:bans ?x", "BIND(LCASE(?x) AS ?y) [] ex:blocks ?y", "[] ?any ?x"]
)
def test_a_text_does_not_get_past_a_list_of_iris_whose_namespace_has_no_prefix(ledger, tmp_path, pattern):
    load(ledger, tmp_path, "list", 'ex:list ex:blocks <https://elsewhere.example/id/evil> ; ex:bans "bad" .')
    found = answer(ledger, f"{{ FILTER NOT EXISTS {{ {pattern} }} }}", x="evil")
    assert found.value is None
    assert "cannot compare a text with an IRI" in found.problem
    assert answer(ledger, "{ FILTER NOT EXISTS { [] ex:bans ?x } }", x="evil").value is True


NOT_BLOCKED = "{ FILTER NOT EXISTS { ?b a ex:Blocked ; ex:iban ?x } }"


@pytest.mark.parametrize("loss", ["retracted", "erased", "replaced", "replaced twice", "renamed"])
def test_a_list_that_is_gone_does_not_pass_for_an_empty_one(ledger, tmp_path, loss):
    ontology = 'ex:Blocked a rdfs:Class . ex:acme ex:iban "DE1" .'
    load(ledger, tmp_path, "master", ontology)
    load(ledger, tmp_path, "blocked", 'ex:evil a ex:Blocked ; ex:iban "XX1" .')
    assert [answer(ledger, NOT_BLOCKED, x=iban).value for iban in ("XX1", "DE1")] == [False, True]
    if loss == "retracted":
        ledger.retract("blocked@1", "Wrong")
    elif loss == "erased":
        ledger.approvals.enrol("clerk", ["eraser"])
        ledger.erase("load/blocked", "Asked for", confirm=True, by="clerk")
    elif loss == "renamed":
        load(ledger, tmp_path, "blocked", f'<{EX}evil> a <{EX}Blocked> ; <{EX}iban> "XX1" .', head="")
        load(ledger, tmp_path, "master", ontology, head=HEAD.replace(EX, "urn:other:"))
    else:
        for number in range(len(loss.split())):
            load(ledger, tmp_path, "blocked", f"ex:nail ex:size {number} .")
    assert answer(ledger, NOT_BLOCKED, x="XX1").value is None
    assert answer(ledger, "{ ?s ex:iban ?x }", x="DE1").value is True
    assert answer(ledger, NOT_BLOCKED, names=["master"], x="XX1").value is True

    if loss != "renamed":
        load(ledger, tmp_path, "master", f'{ontology} ex:bolt ex:iban "DE2" .')
        load(ledger, tmp_path, "other", 'ex:other a ex:Blocked ; ex:iban "XX2" .')
        assert answer(ledger, NOT_BLOCKED, x="XX1").value is None

    load(ledger, tmp_path, "master", ontology)
    load(ledger, tmp_path, "blocked", "ex:Blocked a rdfs:Class . ex:iban a rdfs:Resource .")
    assert answer(ledger, NOT_BLOCKED, x="XX1").value is True
    assert len(ledger.replay().findings) == (loss == "erased")  # A replay reports each loss, and nothing else.


def test_a_retracted_load_of_a_subclass_leaves_a_gap(ledger, tmp_path):
    load(ledger, tmp_path, "master", 'ex:Sanctioned a rdfs:Class ; rdfs:subClassOf ex:Blocked . ex:a ex:iban "X" .')
    load(ledger, tmp_path, "sanctions", "ex:a a ex:Sanctioned .")
    ledger.retract("sanctions@1", "Wrong")
    rule = "{ FILTER NOT EXISTS { ?b a/rdfs:subClassOf* ex:Blocked ; ex:iban ?x } }"
    assert "sanctions@1 was retracted" in answer(ledger, rule, x="X").problem


def test_a_prefix_with_two_meanings_is_refused(ledger, tmp_path):
    load(ledger, tmp_path, "one", "ex:a ex:iban 1 .")
    load(ledger, tmp_path, "two", "ex:a ex:iban 1 .", head="@prefix ex: <urn:other:> .")
    with pytest.raises(ValueError, match="in one@1 and <urn:other:> in two@1"):
        answer(ledger, "{ ?s ex:iban ?x }", x=1)
    assert answer(ledger, f"PREFIX ex: <{EX}> ASK {{ ?s ex:iban ?x }}", x=2).value is False

"""The gate's JSON as fields: nothing is lost, and totals count each call once."""

import json
from decimal import Decimal

import pyoxigraph as ox
import pytest
from formats.frozen import unpack
from hypothesis import example, given
from hypothesis import strategies as st
from rdflib import RDF, Graph, Literal, Namespace, URIRef
from support import exported_graph, records
from support.gates import Desk, run

from rightful import Ledger
from rightful.core.vocabulary import PREFIXES
from rightful.gate.json_fields import json_lines
from rightful.graph import turtle

GATE = Namespace(PREFIXES["gate"])
RUN = "0" * 32
POLICY = """
session: [user]
evidence:
  order: {from: look, key: id}
tools:
  look: allow
  refund: ask
  cancel: {mode: allow, confirm: user}
  split: allow
"""
TEXTS = st.text() | st.sampled_from(["", "a", "a-b", "1", "a b", "a.", "[redacted]", "x [redacted]", '<a>";\\', "a\n"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4), max_leaves=12
)


def read_back(graph, node):
    """Rebuild the JSON at a node, by the rules in the manual."""
    if isinstance(node, Literal):
        value = node.toPython()
        return float(value) if isinstance(value, Decimal) else value
    kind = graph.value(node, RDF.type)
    if kind is None:
        return read_back(graph, graph.value(node, GATE.value))
    if kind == GATE.JsonNull:
        return None
    if kind == GATE.Redacted:
        return str(graph.value(node, GATE.remainder))
    if kind == GATE.JsonList:
        items = {graph.value(item, GATE.position).toPython(): item for item in graph.objects(node, GATE.item)}
        return [read_back(graph, items[position]) for position in range(len(items))]
    members = {str(graph.value(other, GATE.fieldName)): other for other in graph.objects(node, GATE.otherField)}
    for term, value in graph.predicate_objects(node):
        if term.startswith(PREFIXES["field"]):
            members[term.fragment] = value
    return {key: read_back(graph, value) for key, value in members.items()}


def parsed(document):
    triples = ox.serialize(ox.parse(document, ox.RdfFormat.TURTLE), format=ox.RdfFormat.N_TRIPLES)
    return Graph().parse(data=triples, format="nt")


@given(VALUES)
@example([90, 90, 90, [], {}, None, [None], 10**40, -(2**63) - 1, 1e300, 5e-324, -0.0, 0.00012345678901234567, 1.0])
@example({"": "", "é": {"a": None}, "a": "\x00\u2028", "gate:value": 0, "value": False})
def test_json_to_rdf_and_back_is_the_identity(value):
    lines = json_lines(json.dumps(value), owner="Fact1", term="gate:data")
    graph = parsed(turtle.document([(RUN, "".join(lines))]))
    (root,) = graph.objects(None, GATE.data)
    # As text, so that 1, 1.0 and true differ.
    assert json.dumps(read_back(graph, root), sort_keys=True) == json.dumps(value, sort_keys=True)


def test_half_a_character_does_not_stop_the_reading_of_a_store():
    graph = parsed(turtle.document([(RUN, "".join(json_lines('"a\\ud800"', owner="Fact1", term="gate:data")))]))
    assert list(graph.objects(None, GATE.value)) == [Literal("a\ufffd")]


def test_an_old_store_has_the_fields_of_all_its_json(tmp_path):
    with Ledger(unpack("whole", tmp_path)) as ledger:
        graph = parsed(ledger.export())
        for kind, text, link in [
            ("Intent", "gate:arguments", GATE.argument),
            ("Fact", "gate:content", GATE.data),
            ("GatePolicy", "gate:content", GATE.data),
        ]:
            stored = {URIRef(record.iri): json.loads(record[text]) for record in records(ledger, kind)}
            assert {node: read_back(graph, graph.value(node, link)) for node in stored} == stored != {}


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("desk"))
    gate = desk.gate(POLICY, session={"user": {"id": 7}})
    desk.ledger.approvals.enrol("lead")
    run(gate, "look", {"total": 19.99}, id="A1", amount=5)

    request = gate.decide("refund", {"amount": 100}).request
    gate.decide("refund", {"amount": 100})
    desk.ledger.approvals.approve(request, by="lead")
    run(gate, "refund", amount=100)
    gate.decide("refund", {"amount": 7})
    gate.confirm(gate.decide("cancel", {"amount": 3}).request)
    run(gate, "cancel", amount=3)

    run(gate, "split", parts=[90, 90, 90], amount=0.1, password="first-secret", note={"first name": "Ann", "1": 1})
    run(gate, "split", steps=list("abcdefghijkl"), amount=0.2, password="second-secret")
    run(gate, "split", amount=None, serial=10**30)
    yield desk.ledger
    desk.close()


@pytest.fixture(scope="module")
def select(ledger):
    return exported_graph(ledger)


def totals(select, condition):
    pattern = f"?call gate:tool ?tool ; gate:argument/field:amount ?amount . {condition}"
    return dict(select(f"SELECT ?tool (SUM(?amount) AS ?total) {{ {pattern} }} GROUP BY ?tool"))


def test_totals_count_a_call_once_though_it_gave_a_fact_or_was_put_three_times(select):
    attempted = {"look": 5, "refund": 100, "cancel": 3, "split": Decimal("0.3")}
    assert totals(select, "?call gate:attempted true") == attempted
    assert totals(select, "?attempt a gate:Attempt ; gate:intent ?call") == attempted
    assert totals(select, "FILTER NOT EXISTS { ?call gate:resumes ?earlier }") == attempted | {"refund": 107}


def test_repeats_and_order_are_kept(select):
    assert select("SELECT (SUM(?n) AS ?total) { ?call gate:argument/field:parts/gate:item/gate:value ?n }") == [(270,)]
    steps = select("SELECT ?step { ?it field:steps/gate:item [ gate:position ?n ; gate:value ?step ] } ORDER BY ?n")
    assert "".join(step for (step,) in steps) == "abcdefghijkl"


def test_redacted_values_are_marked_and_equal_nothing(ledger, select):
    passwords = select("SELECT ?it { ?call gate:argument/field:password ?it . ?it a gate:Redacted }")
    assert len(set(passwords)) == 2
    assert select("SELECT ?it { ?call gate:argument/field:password ?it FILTER isLiteral(?it) }") == []
    assert "-secret" not in ledger.export()


def test_a_huge_number_can_be_compared_as_the_manual_says(select):
    assert select("SELECT ?n { ?it field:serial ?n FILTER (xsd:double(STR(?n)) > 1000) }") == [(10**30,)]


def test_results_session_facts_and_policies_have_fields(select):
    result = "?fact gate:data/field:total ?total ; gate:resultOf/gate:argument/field:id ?id"
    assert select(f"SELECT ?id ?total {{ {result} }}") == [("A1", Decimal("19.99"))]
    assert select('SELECT ?id { ?fact core:name "user" ; gate:data/field:id ?id }') == [(7,)]
    assert select("SELECT ?mode { ?policy gate:data/field:tools/field:refund/field:mode ?mode }") == [("ask",)]


def test_odd_keys_survive_rdf_xml(ledger):
    assert set(Graph().parse(data=ledger.export(format="rdfxml"), format="xml")) == set(parsed(ledger.export()))


def test_a_cone_alone_has_the_fields_of_its_records_and_no_others(ledger):
    (fact,) = records(ledger, "Fact")
    select = exported_graph(ledger, cone=fact.iri, cited=False)
    assert select("SELECT ?total { ?fact gate:data/field:total ?total }") == [(Decimal("19.99"),)]
    assert select("SELECT ?amount { ?it field:amount ?amount }") == []
    assert select("SELECT ?it { ?any ?term ?it FILTER (isIRI(?it) && ?term != rdf:type) MINUS { ?it ?p ?o } }") == []

"""An entry stores only the clauses that were required, and every reader sees all six under the same ids."""

import pyoxigraph as ox
import pytest
from rdflib import PROV, Graph, Namespace, URIRef

from rightful import BadInput, Ledger
from rightful.core.iris import Iri
from rightful.graph import turtle
from rightful.ledger.view import View
from rightful.provenance.bundles import file as bundles

CORE = Namespace("https://w3id.org/rightful/core#")
GATE = Namespace("https://w3id.org/rightful/gate#")
SIX = [
    ("Clause1", "harness", "pass"),
    ("Clause2", "contract", "not-required"),
    ("Clause3", "binding", "not-required"),
    ("Clause4", "authority", "not-required"),
    ("Clause5", "grounds", "pass"),
    ("Clause6", "context", "not-required"),
]


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("implied")
    (folder / "gate.yaml").write_text("tools: {pay: {mode: allow, rules: {small: args.amount < 9}}}")
    with Ledger(folder / "store") as ledger:
        yield ledger, ledger.gate(folder / "gate.yaml", create=True).decide("pay", {"amount": 5})


def clauses_in(text, judgement):
    triples = ox.serialize(ox.parse(text, ox.RdfFormat.TURTLE), format=ox.RdfFormat.N_TRIPLES)
    graph = Graph().parse(data=triples, format="nt")
    grounds = sorted(graph.objects(URIRef(judgement), PROV.wasDerivedFrom))
    return [
        (Iri(ground).local, str(graph.value(ground, CORE.name)), str(graph.value(ground, GATE.state)))
        for ground in grounds
        if Iri(ground).kind == "Clause"
    ]


def test_the_entry_has_only_those_that_were_required(judged):
    ledger, verdict = judged
    body = ledger.session.journal().entry(Iri(verdict.id).transaction).body.turtle
    assert turtle.names_in(body) == {"Intent1", "Clause1", "Clause5", "Judgement1", "Attempt1"}


def test_the_verdict_and_why_have_all_six(judged):
    ledger, verdict = judged
    assert [(clause.name, clause.state) for clause in verdict.clauses] == [row[1:] for row in SIX]
    for explanation in (ledger.why(verdict.id), ledger.calls.why(verdict.id, "agent")):
        shown = [(Iri(step.id).local, step.label, step.facts["gate:state"]) for step in explanation.because]
        assert shown == SIX


def test_a_view_gives_the_same_from_its_cache_and_from_the_journal(judged):
    ledger, verdict = judged
    for view in (ledger.session.view(), View(ledger.session.journal())):
        _, *clauses = view.records(view.record(Iri(verdict.id)).grounds)
        assert [(clause.iri.local, clause.name, clause.state) for clause in clauses] == SIX


def test_one_that_is_left_out_has_an_id_and_there_is_no_seventh(judged):
    ledger, verdict = judged
    contract = verdict.id.replace("Judgement1", "Clause2")
    assert ledger.why(contract).label == "contract"
    assert "not-required" in ledger.export(cone=contract)
    with pytest.raises(BadInput, match="no single record"):
        ledger.why(verdict.id.replace("Judgement1", "Clause7"))


def test_exports_have_all_six_and_state_nothing_twice(judged):
    ledger, verdict = judged
    for selection in ({}, {"cone": verdict.id}):
        text = ledger.export(format="ntriples", **selection)
        assert clauses_in(text, verdict.id) == SIX
        lines = [line for line in text.splitlines() if "/Clause" in line]
        assert len(lines) == len(set(lines))
        assert sum("wasGeneratedBy" in line for line in lines) == 6


def test_a_bundle_has_all_six(judged, tmp_path):
    ledger, verdict = judged
    ledger.bundle(verdict.id, tmp_path / "call.json", chain=True)
    bundle = bundles.read((tmp_path / "call.json").read_bytes(), "call.json")
    assert clauses_in(bundle.turtle(), verdict.id) == SIX
    assert sum("not required" in line for line in bundle.explanation) == 4

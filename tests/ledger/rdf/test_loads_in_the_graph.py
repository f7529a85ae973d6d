"""Queries, exports and `reason` see the loads in force with their prefixes, and a query may bring files of its own."""

import pyoxigraph as ox
import pytest
import rdflib
from support import purpose, readings, records
from support.served import client
from typer.testing import CliRunner

from rightful import Ledger
from rightful.cli import app
from rightful.core.errors import BadInput
from rightful.core.vocabulary import PREFIXES
from rightful.graph import files
from rightful.graph.sparql import library
from rightful.graph.sparql.parameters import Typed
from rightful.ledger.rdf.names import Names

EX = "https://example.org/ns#"
SHARED = f"@prefix ex: <{EX}> . ex:acme a ex:Supplier ."
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"


def load(ledger, name, text):
    path = ledger.folder.parent / f"{name}.ttl"
    path.write_text(text)
    return ledger.load(path)


def refusal(call, *arguments, **options):
    with pytest.raises(BadInput) as caught:
        call(*arguments, **options)
    return caught.value


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with Ledger(tmp_path_factory.mktemp("loads") / "store") as ledger:
        ledger.run(purpose(), readings(1, 2), entity="e")
        load(ledger, "suppliers", SHARED + "ex:gone a ex:Supplier .")
        ledger.query("ASK {}")
        load(ledger, "suppliers", SHARED + "@prefix v: <urn:one:> . @prefix core: <urn:mine:> . [] core:own v:a .")
        load(ledger, "sites", SHARED + "@prefix v: <urn:two:> . @prefix service: <urn:s:> . ex:leeds service:from 1 .")
        ledger.retract(load(ledger, "wrong", SHARED + "ex:wrong a ex:Supplier .").id, "Wrong")
        yield ledger


def test_a_query_sees_each_triple_of_the_loads_in_force_once(stocked):
    query = "SELECT ?s { ?s a ex:Supplier }"
    assert stocked.query(query) == [{"s": EX + "acme"}]
    assert stocked.query("SELECT ?n { ?s service:from ?n }") == [{"n": 1}]
    assert stocked.query("SELECT $c ?s { ?s a $c }", {"c": Typed("ex:Supplier")})[0]["s"] == EX + "acme"
    assert stocked.query("# $c (iri) = ex:Supplier: a class\nASK { ?s a $c }")
    with client(stocked) as web:
        assert web.get("/sparql", params={"query": query}, headers={"Accept": "text/csv"}).text == f"s\r\n{EX}acme\r\n"


def test_a_query_follows_the_ontologys_subclasses(stocked):
    ontology = rdflib.Graph().parse(data=stocked.export(part="ontology"))
    below = set(ontology.transitive_subjects(rdflib.RDFS.subClassOf, rdflib.URIRef(PREFIXES["alg"] + "Result")))
    expected = {record.iri for record in records(stocked) if rdflib.URIRef(PREFIXES["alg"] + record.iri.kind) in below}
    assert {row["x"] for row in stocked.query("SELECT ?x { ?x a/rdfs:subClassOf* alg:Result }")} == expected != set()


def test_a_name_that_could_mean_two_things_is_refused_until_it_is_declared(stocked):
    error = refusal(stocked.query, "ASK { ?s ?p v:a }")
    assert "<urn:two:> in the load sites and <urn:one:> in the load suppliers" in error.message
    assert refusal(stocked.query, "ASK { ?s core:own ?o }").code == "ambiguous-prefix"
    assert refusal(stocked.query, "ASK { ?s ?p $o }", {"o": Typed("v:a")}).code == "ambiguous-prefix"
    assert stocked.query("PREFIX v: <urn:one:> PREFIX core: <urn:mine:> ASK { ?s core:own v:a }")
    assert "unknown prefix in zz:a" in refusal(stocked.query, "SELECT * {?s zz:a ?o}").message
    assert stocked.query('ASK { ?s core:name "e" } # v:a')


def test_a_load_that_goes_leaves_what_the_entries_say_of_an_agent(stocked):
    about_agents = "SELECT * { ?agent a prov:Agent ; ?p ?o } ORDER BY ?agent ?p ?o"
    before = stocked.query(about_agents)
    restated = stocked.construct("CONSTRUCT { ?a ?p ?o ; core:name 'Another' } { ?a a prov:Agent ; ?p ?o }")
    loaded = load(stocked, "staff", restated)
    assert len(stocked.query(about_agents)) > len(before) > 0
    stocked.retract(loaded.id, "Wrong")
    assert stocked.query(about_agents) == before


def test_the_hint_knows_the_loaded_terms(stocked):
    hints = Names(stocked.session).unknown_terms(library.find("ASK { ex:acme a ex:Suplier }"))
    assert hints == ["No load in force has ex:Suplier. Did you mean 'ex:Supplier'?"]


def test_a_joined_file_is_seen_by_its_own_query_alone(stocked, tmp_path):
    mine = tmp_path / "mine.jsonld"
    mine.write_text(f'{{"@context": {{"my": "urn:my:"}}, "@id": "{EX}acme", "@type": "{EX}Supplier", "my:tier": 1}}')
    query = "SELECT ?s ?tier { ?s a ex:Supplier OPTIONAL { ?s <urn:my:tier> ?tier } }"
    assert stocked.query(query, with_files=mine) == [{"s": EX + "acme", "tier": 1}]
    assert refusal(stocked.query, ENDLESS, timeout=0.05, with_files=[mine]).code == "timeout"
    assert {path.name for path in (stocked.folder / "index").iterdir()} == {"oxigraph", "cursor.json"}
    assert stocked.query(query) == [{"s": EX + "acme", "tier": None}]

    command = ["query", "SELECT * { ?s ?p ?o ; my:tier 1 FILTER(?o = 1) }", "--with", str(mine)]
    shown = CliRunner().invoke(app, [*command, "--store", str(stocked.folder)])
    assert {"ex:acme", "my:tier"} <= set(shown.stdout.split())


@pytest.mark.parametrize("name", ["all.ttl", "all.nt", "all.rdf", "all.jsonld"])
def test_an_export_has_each_triple_of_the_loads_in_force_once(stocked, tmp_path, name):
    assert stocked.export(tmp_path / name).loads == ("sites@1", "suppliers@2")
    quads = list(files.read(tmp_path / name))
    assert [quad.subject.value for quad in quads if quad.object == ox.NamedNode(EX + "Supplier")] == [EX + "acme"]


def test_a_selection_has_the_loads_whose_records_it_has(stocked, tmp_path):
    exported = stocked.export(tmp_path / "some.ttl", subject="suppliers")
    assert (exported.loads, exported.bare_loads) == (("suppliers@2",), ("suppliers@1",))
    assert "leeds" in stocked.export(subject="sites")
    assert "leeds" not in stocked.export(subject="suppliers")
    for options in ({"subject": "e"}, {"subject": "wrong"}, {"part": "prov"}):
        assert "acme" not in stocked.export(**options)


def test_reason_applies_a_loads_axioms_until_it_is_erased(ledger):
    axioms = f"<{EX}Supplier> <http://www.w3.org/2002/07/owl#disjointWith> <{EX}Person> ."
    load(ledger, "axioms", axioms)
    load(ledger, "data", SHARED + "ex:acme a ex:Person .")
    assert [found.individual for found in ledger.reason().inconsistencies] == [EX + "acme"]
    ledger.approvals.enrol("officer", ["eraser"])
    ledger.erase("load/data", "Asked", confirm=True, by="officer")
    assert "acme" not in ledger.export()
    assert not ledger.query(f"ASK {{ <{EX}acme> ?p ?o }}")

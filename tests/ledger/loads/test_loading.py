"""A load holds just the triples of its files, under a name, until it is replaced, retracted or erased."""

import gzip
import random

import pyoxigraph as ox
import pytest
import rdflib
from rdflib.compare import isomorphic
from support import rightful

from rightful import BadInput, Ledger
from rightful.core.errors import Damaged
from rightful.ledger.loads import sorting, trees
from rightful.ledger.loads.knowledge import Knowledge

EX = "https://example.org/ns#"
HEAD = f"@prefix ex: <{EX}> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
SUPPLIERS = 'ex:acme a ex:Supplier ; ex:name "Acme \\"&\\"\\n Söhne _:x"@de ; ex:bank [ ex:iban "DE1" ] .'


@pytest.fixture
def put(tmp_path):
    def write(triples, name="suppliers.ttl"):
        (tmp_path / name).write_text(HEAD + triples, "utf-8")
        return tmp_path / name

    return write


def in_force(ledger):
    return Knowledge(ledger.session.view()).in_force


def text_of(ledger):
    return "".join(text for graph in in_force(ledger) for text in graph.ntriples())


def states(ledger):
    return [f"{load.name}@{load.version} {load.state}" for load in ledger.loads()]


def is_sound(ledger):
    findings = ledger.verify().findings + ledger.replay().findings
    return all(" erased " in finding.problem for finding in findings)


@pytest.mark.parametrize(
    ("name", "syntax"),
    [("g.ttl", "turtle"), ("g.nt.gz", "nt"), ("g.owl", "xml"), ("g.jsonld", "json-ld"), ("g.trig", "trig")],
)
def test_every_syntax_gives_the_same_graph(ledger, tmp_path, name, syntax):
    graph = rdflib.Graph(identifier=rdflib.URIRef("urn:named")).parse(data=HEAD + SUPPLIERS)
    content = graph.serialize(format=syntax, encoding="utf-8", **{"context": {"ex": EX}} if "json" in name else {})
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    loaded = ledger.load(tmp_path / name)
    assert (loaded.name, loaded.version, loaded.triples, loaded.sources) == ("g", "1", 4, [name])
    assert isomorphic(rdflib.Graph().parse(data=text_of(ledger), format="nt"), graph)
    assert loaded.prefixes.get("ex") == (None if syntax == "nt" else EX)


def test_a_load_is_replaced_retracted_and_erased(ledger, put):
    first = ledger.load(put(SUPPLIERS))
    assert not ledger.load(put(SUPPLIERS)).is_new
    ledger.load(put("ex:a ex:b [] .", "sites.ttl"), version="may")
    second = ledger.load(put("ex:bolt a ex:Supplier ."))
    assert (second.replaces, second.is_new) == (first.id, True)
    assert states(ledger) == ["sites@may in-force", "suppliers@1 replaced", "suppliers@2 in-force"]
    assert "acme" not in text_of(ledger)

    ledger.retract("suppliers@2", "A wrong export")
    assert [graph.record.name for graph in in_force(ledger)] == ["sites"]
    assert "WITHDRAWN" in str(ledger.why(second.id))
    assert ledger.load(put("ex:bolt a ex:Supplier .")).version == "3"
    assert is_sound(ledger)

    ledger.approvals.enrol("clerk", ["eraser"])
    ledger.erase("suppliers", "Asked for", confirm=True, by="clerk")
    assert states(ledger) == ["sites@may in-force"]
    assert not any("bolt" in entry.body.content for entry in ledger.session.journal().entries())
    assert ledger.load(put(SUPPLIERS)).version == "1"
    assert is_sound(ledger)


def test_two_names_share_no_blank_node(ledger, put):
    for name in ("one", "two"):
        ledger.load(put("_:x ex:p <<( _:x ex:q 1 )>> ."), name=name)
    quads = list(ox.parse(text_of(ledger), ox.RdfFormat.N_TRIPLES))
    assert len({quad.subject for quad in quads}) == 2
    assert all(quad.subject == quad.object.subject for quad in quads)


@pytest.mark.parametrize(
    ("triples", "options", "says"),
    [
        ("ex:a ex:b", {}, "not valid Turtle"),
        ("ex:a ex:b 1 .", {"version": "1"}, "suppliers@1 has been loaded before"),
        ("ex:a ex:b 1 .", {"name": "a@b"}, "may not hold @"),
        ("ex:a ex:b 1 .", {"prefixes": {"ex:": EX}}, "has no colon"),
        ("ex:a ex:b 1 .", {"prefixes": {"ex": "no iri"}}, "cannot stand for"),
        ("<urn:rightful:00/Action1> ex:b 1 .", {}, "own records"),
        ("ex:a a <https://w3id.org/rightful/gate#Judgement> .", {}, "own records"),
        ("ex:a <https://w3id.org/rightful/core#withdraws> <urn:rightful:00/Fact1> .", {}, "own records"),
    ],
)
def test_what_is_refused_leaves_the_last_load_in_force(ledger, put, triples, options, says):
    ledger.load(put(SUPPLIERS))
    entries = ledger.verify().entries
    with pytest.raises(BadInput, match=says):
        ledger.load(put(triples), **options)
    assert (ledger.verify().entries, states(ledger)) == (entries, ["suppliers@1 in-force"])


def test_a_load_that_is_cut_short_changes_nothing(ledger, put):
    def interrupt(done, total):
        if total:
            raise KeyboardInterrupt

    ledger.load(put(SUPPLIERS))
    with pytest.raises(KeyboardInterrupt):
        ledger.load(put("ex:bolt a ex:Supplier ."), progress=interrupt)
    assert "bolt" not in text_of(ledger)
    assert is_sound(ledger)


def test_files_that_disagree_on_a_prefix_leave_it_out(ledger, put):
    other = put("@prefix ex: <urn:other:> . ex:a ex:b 1 .", "other.ttl")
    with pytest.raises(BadInput, match="--name"):
        ledger.load(put(SUPPLIERS), other)
    assert "ex" not in ledger.load(put(SUPPLIERS), other, name="both").prefixes


@pytest.mark.parametrize("seed", range(3))
def test_a_lookup_finds_what_oxigraph_finds(ledger, put, monkeypatch, seed):
    monkeypatch.setattr(trees, "LEAF_CHARACTERS", 300)
    monkeypatch.setattr(trees, "FAN_OUT", 3)
    monkeypatch.setattr(sorting, "RUN_CHARACTERS", 1)
    monkeypatch.setattr("rightful.ledger.loads.reading._BATCH", 40)
    dice = random.Random(seed)
    nodes = [f"ex:n{number}" for number in (1, 10, 11, 100, 2)] + ["ex:é", "ex:😀"]
    values = ["1.5", "1.50", "01", "1", '"1"^^xsd:int', "1e0", "true", '"1"^^xsd:boolean', '"x"^^xsd:integer', '"a"']
    values += [
        '"a b"',
        '"a"@en',
        '"a\\" b"',
        f'"{"long " * 90}"',
        '"a\u2028b"',
        '"2026-01-01T00:00:00+00:00"^^xsd:dateTime',
    ]
    triples = [f"{dice.choice(nodes)} {dice.choice(nodes)} {dice.choice(nodes + values)} ." for _ in range(250)]
    file = put("\n".join(triples))
    ledger.load(file)
    (graph,) = in_force(ledger)
    store = ox.Store()
    store.load(path=file)

    def as_oxigraph_has_them(found):
        copy = ox.Store()
        copy.load("".join(f"{' '.join(triple)} .\n" for triple in found), ox.RdfFormat.N_TRIPLES)
        return copy

    for quad in store:
        for predicate in (quad.predicate, None):
            spelt = str(predicate) if predicate else None
            about = as_oxigraph_has_them(graph.about(str(quad.subject), spelt))
            assert set(about) == set(store.quads_for_pattern(quad.subject, predicate, None))
            pattern = (None, predicate, quad.object)
            pointing = as_oxigraph_has_them(graph.pointing_to(str(quad.object), spelt))
            assert set(pointing.quads_for_pattern(*pattern)) == set(store.quads_for_pattern(*pattern))
    assert not any(graph.mentions(f"<{EX}{name}>") for name in ("n", "n0", "n101", "zz"))


def test_a_damaged_part_is_never_believed(ledger, put):
    ledger.load(put(SUPPLIERS))
    engine = ledger.session.journal().engine
    with engine.writing():
        engine.write("UPDATE entries SET body = x'' WHERE position = ?1", [(1,)])
    with Ledger(ledger.folder) as again, pytest.raises(Damaged):
        list(in_force(again)[0].about(f"<{EX}acme>"))


def test_the_commands(ledger, put):
    def run(*words):
        return rightful(*words, "--store", ledger.folder).stdout

    assert "Loaded suppliers@1: 4 triples." in run("load", put(SUPPLIERS), "--source", "https://me:pw12@erp.test/")
    assert "Nothing has changed" in run("load", put(SUPPLIERS))
    assert "rightful impact" in run("load", put(""), "--prefix", "v=urn:v:")
    listed = run("loads")
    assert "suppliers@2  in-force" in listed
    assert "pw12" not in listed


@pytest.mark.parametrize(("name", "content"), [("suppliers.ttl", ""), ("suppliers.json", '[{"name": "Acme"}]')])
def test_a_file_with_no_triples_does_not_wipe_out_a_load(ledger, put, tmp_path, name, content):
    ledger.load(put(SUPPLIERS))
    (tmp_path / name).write_text(content)
    with pytest.raises(BadInput, match="holds no triples"):
        ledger.load(tmp_path / name)
    assert states(ledger) == ["suppliers@1 in-force"]

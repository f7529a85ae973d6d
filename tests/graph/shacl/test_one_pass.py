"""The fast path against pyshacl, on graphs damaged at random."""

import random

import pyoxigraph as ox
import pytest
from support.archive import archive
from support.counter import counter
from support.damage import kiln
from support.workshop import workshop

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.graph import files as rdf_files
from rightful.graph.shacl import constraints
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.shapes import Statements
from rightful.graph.shacl.validation import validate_graph

HEAD = """@prefix ex: <http://example.org/> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
SHAPES = """
ex:p sh:declare [ sh:prefix "ex" ; sh:namespace "http://example.org/"^^xsd:anyURI ] .
ex:Links sh:targetClass ex:A ; sh:targetNode ex:n0, ex:nowhere ;
    sh:property [ sh:path ex:to ; sh:or ( [ sh:class ex:A ] [ sh:class ex:B ] ) ; sh:not [ sh:class ex:C ] ],
        [ sh:path [ sh:inversePath ex:to ] ; sh:qualifiedValueShape [ sh:class ex:B ] ; sh:qualifiedMinCount 1 ],
        [ sh:path ex:to ; sh:node [ sh:class ex:A ] ; sh:xone ( [ sh:class ex:A ] [ sh:class ex:C ] ) ] .
ex:Grows sh:targetClass ex:B ; sh:sparql [ sh:prefixes ex:p ; sh:message "{$this} has {?n}, above {?value}." ;
    sh:select "SELECT $this ?n ?value { $this ex:n ?n ; ex:to/ex:n ?value FILTER(?n > ?value) }" ] .
ex:Mutual sh:targetSubjectsOf ex:to ; sh:sparql [ sh:prefixes ex:p ; sh:message "One way." ;
    sh:select "SELECT $this ?value (ex:to AS ?path) { $this ex:to ?value FILTER NOT EXISTS { ?value ex:to $this } }" ] .
ex:Numbered sh:targetObjectsOf ex:to ; sh:sparql [ sh:prefixes ex:p ; sh:message "No number at {$this}." ;
    sh:select "SELECT $this { OPTIONAL { $this ex:n ?n } FILTER(!BOUND(?n)) }" ] .
ex:Ring sh:targetClass ex:C ; sh:sparql [ sh:prefixes ex:p ; sh:message "A ring." ;
    sh:select "SELECT DISTINCT $this { $this ex:to+ $this }" ] .
"""


@pytest.mark.parametrize("seed", range(6))
def test_other_shapes_on_random_graphs(tmp_path, seed):
    chance, nodes = random.Random(seed), [f"ex:n{n}" for n in range(8)]
    values = {"a": ["ex:A", "ex:B", "ex:C", "ex:Sub"], "ex:to": [*nodes, '"a|b {?n}"@en'], "ex:n": ["1", "2", "2.5"]}
    lines = [f"{chance.choice(nodes)} {p} {chance.choice(values[p])} ." for p in chance.choices(list(values), k=30)]
    lines += ["ex:Sub rdfs:subClassOf [ rdfs:subClassOf ex:B ] ."] * (seed % 2)
    (tmp_path / "data.ttl").write_text(HEAD + "\n".join(lines))
    (tmp_path / "shapes.ttl").write_text(HEAD + SHAPES)
    shapes = Statements.of(rdf_files.read(tmp_path / "shapes.ttl"))
    assert len(constraints.plan(NamedShapes(shapes), exact_literals=True)) == 4
    report = validate_graph(tmp_path / "data.ttl", shapes)
    assert len({found.shape for found in report.violations}) >= 3
    assert report == validate_graph(tmp_path / "data.ttl", shapes, reference=True)


def exported(make):
    def export(folder):
        with make(folder) as ledger:
            return ledger.export()

    return export


@pytest.mark.parametrize(
    "export",
    [*map(exported, [counter, lambda folder: workshop(folder)[0], archive]), lambda folder: kiln(folder).text()],
    ids=["gate", "contracts", "continuity", "algebra"],
)
@pytest.mark.takes_turns("export")
def test_our_shapes_on_damaged_exports(tmp_path, export):
    chance, quads = random.Random(1), list(ox.parse(export(tmp_path), ox.RdfFormat.TURTLE))
    damaged = []
    for quad in quads:
        luck = chance.random()
        if luck > 0.06:  # Some statements are lost, and some gain or change a value.
            damaged.append(quad)
        if 0.03 < luck < 0.09:
            damaged.append(ox.Quad(quad.subject, quad.predicate, chance.choice(quads).object))
    report = validate_graph(damaged)
    assert len({found.shape for found in report.violations}) > 5
    assert report == validate_graph(damaged, reference=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.ttl", "<a b> a <c> ."), ("a.nt", "<a> <b> <c> ."), ("a.ttl", "x:a a x:B ."), ("a.nt", "<a:a> <a:b> 1 .")],
)
def test_the_engine_reads_no_file_that_our_own_reader_refuses(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(BadInput, match="line 1"):
        Ledger(tmp_path).validate(tmp_path / name)


def test_a_relative_iri_has_the_same_base_in_both_engines(tmp_path):
    (path := tmp_path / "my data.ttl").write_text("<a> a <https://w3id.org/rightful/algebra#Signal> .")
    assert validate_graph(path) == validate_graph(path, reference=True)

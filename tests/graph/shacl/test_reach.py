"""A node has the same findings among the triples of its shape's reach as pyshacl gives it in the whole graph."""

import random

import pyoxigraph as ox
import pyshacl
import pytest
import rdflib

from rightful.graph.shacl.paths import TooFar, Walk
from rightful.graph.shacl.reach import Reaches
from rightful.graph.shacl.shapes import SUBCLASS_OF, TYPE, Statements

HEAD = "@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix : <x:> . :s sh:targetNode :n0 ; "
QUERIES = [
    "$this <x:p> ?a . ?a <x:q> ?b",
    "?b <x:q> ?a . $this <x:p> ?a FILTER (?b != $this)",
    "$this <x:p> ?a FILTER NOT EXISTS { ?a <x:q>/<x:r> [] }",
    "$this <x:p> ?a OPTIONAL { ?a <x:q> ?b OPTIONAL { ?b <x:r> ?c } } FILTER (!BOUND(?c))",
    "{ $this <x:p> ?a } UNION { ?a <x:q> $this } ?a <x:r>+ ?b . <x:n1> <x:p> ?b",
    "$this ?any ?a . ?a !<x:p> <x:n2>",
    "{ SELECT $this (COUNT(?b) AS ?n) { $this <x:p>?/^<x:q> ?b } GROUP BY $this } FILTER (?n > 1)",
    "$this <x:r> ?a BIND (EXISTS { ?a <x:p> ?b FILTER NOT EXISTS { ?b <x:q> ?a } } AS ?e) FILTER (?e)",
]


class Listed:
    def __init__(self, triples):
        self.triples = triples

    def about(self, subject, predicate):
        return [triple for triple in self.triples if triple[0] == subject and predicate in (None, triple[1])]

    def pointing_to(self, term, predicate):
        return [triple for triple in self.triples if triple[2] == term and predicate in (None, triple[1])]


def some_graph(chance):
    nodes = [f"<x:n{number}>" for number in range(7)]
    classes = [f"<x:C{number}>" for number in range(4)]
    triples = {(chance.choice(nodes), f"<x:{chance.choice('pqr')}>", chance.choice(nodes)) for _ in range(30)}
    triples |= {(node, f"<{TYPE}>", chance.choice(classes)) for node in nodes}
    return triples | {(chance.choice(classes), f"<{SUBCLASS_OF}>", chance.choice(classes)) for _ in range(3)}


def some_path(chance, depth=2):
    forms = ["({} {})", "[ sh:alternativePath ({} {}) ]", "[ sh:oneOrMorePath {} ]", "[ sh:zeroOrOnePath {} ]"]
    if depth and chance.random() < 0.3:
        return chance.choice(forms).format(some_path(chance, depth - 1), some_path(chance, depth - 1))
    return chance.choice([":p", ":q", ":r", "[ sh:inversePath :p ]"])


def some_shape(chance, depth=2):
    tests = ["sh:class :C1", "sh:minCount 2", "sh:maxCount 1", "sh:equals :q", "sh:disjoint :r", "sh:hasValue :n1"]
    tests.append(f"sh:node [ sh:closed true ; sh:ignoredProperties (:p :q <{TYPE}>) ]")
    if depth:
        first, second = (f"[ {some_shape(chance, depth - 1)} ]" for _ in range(2))
        tests += [f"sh:node {first}", f"sh:not {first}", f"sh:or ({first} {second})", f"sh:xone ({first} {second})"]
        tests.append(
            f"sh:qualifiedValueShape {first} ; sh:qualifiedMaxCount 0 ; sh:qualifiedValueShapesDisjoint true ] ,"
            f"[ sh:path :r ; sh:qualifiedValueShape {second} ; sh:qualifiedMinCount 0"
        )
    return f"sh:property [ sh:path {some_path(chance)} ; {chance.choice(tests)} ]"


def reach_of(shape):
    statements = Statements.of(ox.parse(f"{HEAD}{shape} .", ox.RdfFormat.TURTLE))
    return Reaches(statements).of(ox.NamedNode("x:s"))


def findings(shapes, triples):
    data = rdflib.Graph()
    for triple in triples:
        data.add(tuple(rdflib.URIRef(term[1:-1]) for term in triple))
    _, report, _ = pyshacl.validate(data, shacl_graph=shapes)
    results = report.objects(None, rdflib.SH.result)
    return {(report.value(each, rdflib.SH.sourceShape), report.value(each, rdflib.SH.value)) for each in results}


def is_broken_alike(shape, triples):
    walk = Walk(Listed(triples))
    walk.follow(reach_of(shape), ["<x:n0>"])
    shapes = rdflib.Graph().parse(data=f"{HEAD}{shape} .")
    expected = findings(shapes, triples)
    assert findings(shapes, walk.triples) == expected, shape
    return bool(expected)


def test_core_finds_the_same_within_its_reach():
    chance = random.Random(19)
    broken = [is_broken_alike(some_shape(chance), some_graph(chance)) for _ in range(60)]
    assert 15 < sum(broken) < 45


@pytest.mark.parametrize("pattern", QUERIES)
def test_a_query_finds_the_same_within_its_reach(pattern):
    chance = random.Random(7)
    shape = f'sh:sparql [ sh:select "SELECT $this (?a AS ?value) {{ {pattern} }}" ]'
    assert sum(is_broken_alike(shape, some_graph(chance)) for _ in range(3))


def test_what_a_shape_does_not_name_is_not_read():
    chain = [(f"<x:n{number}>", "<x:p>", f"<x:n{number + 1}>") for number in range(9)]
    walk = Walk(Listed([*chain, ("<x:n0>", "<x:q>", "<x:n5>")]))
    walk.follow(reach_of("sh:property [ sh:path (:p :p) ; sh:minCount 1 ]"), ["<x:n0>"])
    assert walk.triples == set(chain[:2])


def test_a_few_triples_that_would_keep_a_validator_for_ever_are_too_far():
    both_ways = [(f"<x:n{start}>", "<x:p>", f"<x:n{end}>") for start in (0, 1) for end in (0, 1)]
    shape = "sh:property [ sh:path :p ; " * 40 + "sh:minCount 1" + " ]" * 40
    with pytest.raises(TooFar):
        Walk(Listed(both_ways), limit=1000).follow(reach_of(shape), ["<x:n0>"])

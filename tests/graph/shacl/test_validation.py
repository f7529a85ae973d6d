import gzip

import pytest
from graph.toy import EX, HEAD, silent_server, summary, toy_model, write  # noqa: F401

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.graph import files as rdf_files
from rightful.graph.shacl import constraints
from rightful.graph.shacl.named_shapes import NamedShapes
from rightful.graph.shacl.shapes import Statements

DATA = """
ex:a a ex:T ; ex:n 1 ; ex:to ex:b . ex:b a ex:T ; ex:n 5 . ex:c a ex:Sub ; ex:n 7 . ex:other ex:n 9 .
ex:Sub rdfs:subClassOf ex:T .
"""
ENGINES = pytest.mark.parametrize("engine", ["auto", "pyshacl"])


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    """A process for each query would take a second. test_ordinary_documents.py tests that."""
    monkeypatch.setattr("rightful.ledger.rdf.validate.call_in_subprocess", lambda validate, timeout: validate())


@pytest.fixture
def validate(tmp_path):
    def run(shapes, data=DATA, engine="auto"):
        files = write(tmp_path / "data.ttl", data), write(tmp_path / "shapes.ttl", shapes)
        return Ledger(tmp_path / "none").validate(files[0], shapes=files[1], engine=engine)

    return run


def sparql(query, target="sh:targetClass ex:T"):
    return f"""ex:p sh:declare [ sh:prefix "ex" ; sh:namespace "{EX}"^^xsd:anyURI ] .
    ex:S {target} ; sh:sparql [ sh:prefixes ex:p ; sh:message "Bad {{$this}}." ; sh:select '''{query}''' ] ."""


@pytest.mark.parametrize(
    ("query", "once", "nodes"),
    [
        ("SELECT $this WHERE { $this ex:n ?n FILTER(?n > 2) }", True, "bc"),
        ("SELECT $this ?value { $this ex:n ?value FILTER(?value < 2) } # {", True, "a"),
        ("SELECT $this WHERE { FILTER NOT EXISTS { $this ex:to ?x FILTER(?x != $this) } }", True, "bc"),
        ("SELECT $this WHERE { { $this ex:to ?x } UNION { ?x ex:to $this } }", True, "ab"),
        ("SELECT $this WHERE { OPTIONAL { $this ex:to ?x FILTER(?x != $this) } FILTER(!BOUND(?x)) }", True, "bc"),
        ("SELECT $this (?n * 2 AS ?value) (ex:absent AS ?path) { $this ex:n ?n FILTER(?n = 5) }", True, "b"),
        ("SELECT $this WHERE { $this ex:n ?n FILTER(?n NOT IN ()) }", False, "abc"),
        ("SELECT $this WHERE { $this ex:n ?n } LIMIT 1", False, "abc"),
        ("SELECT $this WHERE { { FILTER($this = ex:a) } }", False, "a"),
        ("SELECT $this WHERE { $this ex:n ?n FILTER(DATATYPE(?n) = ex:int) }", False, ""),
    ],
)
def test_a_constraint_runs_once_only_where_that_finds_the_same(validate, tmp_path, query, once, nodes):
    report = validate(sparql(query))
    assert report == validate(sparql(query), engine="pyshacl")
    assert [found.message for found in report.violations] == [f"Bad {EX}{node}." for node in nodes]
    named = NamedShapes(Statements.of(rdf_files.read(tmp_path / "shapes.ttl")))
    assert (constraints.plan(named, exact_literals=True) is not None) == once


@pytest.mark.parametrize(
    "shapes",
    [
        "ex:S sh:targetClass ex:T ; sh:property [ sh:path ex:to ; sh:minCount 1 ] .",
        "[] sh:targetSubjectsOf ex:n ; sh:property [ sh:path (ex:to ex:n) ; sh:in (2) ; sh:severity sh:Info ] .",
        "ex:S sh:targetObjectsOf ex:to ; sh:targetNode ex:z ; sh:class ex:Sub .",
        "ex:T a rdfs:Class, sh:NodeShape ; sh:not [ sh:class ex:Sub ] . ex:Off sh:targetNode 1 ; sh:deactivated true .",
        f'ex:S sh:target [ a sh:SPARQLTarget ; sh:select "SELECT ?this {{ ?this <{EX}n> 9 }}" ] ; sh:class ex:T .',
    ],
)
def test_both_engines_report_the_same(validate, shapes):
    report = validate(shapes)
    assert report.violations
    assert report.targets
    assert report == validate(shapes, engine="pyshacl")


@ENGINES
@pytest.mark.parametrize("value", ['"1_000"^^xsd:integer', '"1"^^xsd:int', '"1"'])
def test_a_literal_is_judged_as_written(validate, engine, value):
    shapes = "ex:S sh:targetClass ex:T ; sh:property [ sh:path ex:n ; sh:datatype xsd:integer ] ."
    assert summary(validate(shapes, f"ex:a a ex:T ; ex:n {value} .", engine).violations) == {("S", "a")}


@ENGINES
def test_nothing_is_inferred_from_a_range(validate, engine):
    shapes = "ex:S sh:targetClass ex:T ; sh:property [ sh:path ex:to ; sh:class ex:T ] ."
    assert not validate(shapes, "ex:to rdfs:range ex:T . ex:a a ex:T ; ex:to ex:b .", engine).conforms


@ENGINES
def test_validating_nothing_is_not_a_pass(validate, engine):
    report = validate("ex:S sh:targetClass ex:T ; sh:class ex:U .", "ex:a ex:n 1 .", engine)
    assert (report.conforms, report.targets, report.violations) == (False, 0, ())


@ENGINES
@pytest.mark.parametrize(
    ("shapes", "said"),
    [
        ("ex:S sh:targetClass ex:T ; sh:property [ sh:path ex:x ; sh:mincount 1 ] .", "sh:minCount"),
        ('ex:S sh:targetClass ex:T ; sh:property [ sh:path ex:n ; sh:minCount "many" ] .', "shapes"),
        (sparql("SELECT $this { $this ex:n ?n MINUS { $this ex:to ?x } }"), "MINUS"),
        (sparql("SELECT $this { $this"), "shapes"),
    ],
)
def test_shapes_that_could_pass_bad_data_are_refused(validate, engine, shapes, said):
    with pytest.raises(BadInput, match=said):
        validate(shapes, engine=engine)


@ENGINES
def test_files_are_one_graph_whatever_their_syntax(tmp_path, engine):
    quads = tmp_path / "a.trig.gz"
    quads.write_bytes(gzip.compress(f"\ufeff{HEAD} ex:g {{ ex:b a alg:Bolt ; alg:fits ex:n }}".encode()))
    nut = write(tmp_path / "b.ttl", "ex:n a alg:Nut ; alg:size 1e0 .")
    report = Ledger(tmp_path / "none").validate(quads, nut, engine=engine)
    assert (report.targets, summary(report.violations)) == (2, {("size", "b")})


@pytest.mark.parametrize(
    "content", [b"<a> <b> .", b"\x81\x8d", gzip.compress(b"<a> <b> <c> ." * 99, mtime=0)[:-9], None]
)
def test_a_bad_file_is_named(tmp_path, content):
    if content:
        (tmp_path / "bad.ttl").write_bytes(content)
    with pytest.raises(BadInput, match=r"bad\.ttl"):
        Ledger(tmp_path).validate(tmp_path / "bad.ttl")


@ENGINES
def test_nothing_is_fetched(validate, tmp_path, server, engine):
    (tmp_path / "a.jsonld").write_text(f'{{"@context": "{server}", "@id": "{EX}a"}}')
    for file in (tmp_path / "a.jsonld", server):
        with pytest.raises(BadInput):
            Ledger(tmp_path).validate(file, engine=engine)
    for shapes in (
        sparql(f"SELECT $this {{ SERVICE <{server}> {{ $this ?p ?o }} }}"),
        sparql(f"SELECT $this {{ \\\\u0053ERVICESILENT<{server}>{{ $this ?p ?o }} }}"),
        sparql(f"SELECT $this FROM <{server}> {{ $this ?p ?o }}"),
        f'ex:S sh:target [ a sh:SPARQLTarget ; sh:select "SELECT ?this {{ SERVICE <{server}> {{?this ?p ?o}} }}" ] .',
    ):
        with pytest.raises(BadInput):
            validate(shapes, engine=engine)
    imports = f"ex:o a <http://www.w3.org/2002/07/owl#Ontology> ; <http://www.w3.org/2002/07/owl#imports> <{server}> ."
    with pytest.raises(BadInput, match="--imports"):
        validate(imports + " ex:S sh:targetClass ex:T ; sh:class ex:T .", engine=engine)

"""JSON-LD frames by type, and reads back as the same triples in three readers that share no code."""

import io
import json
import tracemalloc

import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from pyld import jsonld as pyld
from support.served import ADMIN, bearer, client

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.core.vocabulary import PREFIXES, RDF, SH, XSD, expand
from rightful.graph import jsonld

pytestmark = pytest.mark.filterwarnings("ignore:.*(ConjunctiveGraph|default_context):DeprecationWarning")

TYPE = ox.NamedNode(RDF + "type")
AWKWARD_PREFIXES = {
    "ex": "http://example.org/ns#",
    "longer": "http://example.org/ns#a",
    "GO": "http://example.org/obo/GO_",
    "tel": "http://example.org/telephones/",
    "urn": "http://example.org/urns/",
    "http": "http://www.w3.org/2011/http#",
    "": "http://example.org/default#",
    "_": "http://example.org/blank#",
    "id": "tag:example.org,2026:",
    "tag": "http://example.org/tags/",
    "é-1.x": "http://example.org/accents/",
    "xsd": XSD,
}
IRIS = [
    *(namespace + local for namespace in AWKWARD_PREFIXES.values() for local in ("", "b", "ab", "//b", "b:c", "@type")),
    *("tel:123", "ex:b", "ex://b", "GO:1", "xsd:integer", "urn:rightful:0/A1", "mailto:a@example.org", RDF + "nil"),
]
LITERALS = [
    *(ox.Literal(text, datatype=ox.NamedNode(XSD + "integer")) for text in ("0", "-0", "-7", "+7", "007", "9" * 30)),
    *(ox.Literal(str(number), datatype=ox.NamedNode(XSD + "integer")) for number in (10**15 - 1, 2**53 + 1, 10**21)),
    *(ox.Literal(text, datatype=ox.NamedNode(XSD + "boolean")) for text in ("true", "false", "1")),
    *(ox.Literal(text, datatype=ox.NamedNode(XSD + "decimal")) for text in ("1.50", "5", "0." + "1" * 40)),
    *(ox.Literal(text, datatype=ox.NamedNode(XSD + "double")) for text in ("0.30000000000000004e0", "1.0e0", "INF")),
    ox.Literal("2026-03-02T08:00:00.000001+00:00", datatype=ox.NamedNode(XSD + "dateTime")),
    ox.Literal('{"b": 1.0, "a": 2}', datatype=ox.NamedNode(RDF + "JSON")),
    ox.Literal("Kühlraum", language="de-ch"),
    ox.Literal("1", datatype=ox.NamedNode("tel:unit")),
    *map(ox.Literal, ("", "ex:b", "@id", "_:b", "true", "5", '"\\\x00\r\n\u2028😀')),
]
iris = st.sampled_from(IRIS).map(ox.NamedNode)
nodes = iris | st.sampled_from("ab").map(ox.BlankNode)
triples = st.builds(ox.Triple, nodes, iris | st.just(TYPE), nodes | st.sampled_from(LITERALS))


def written(statements, prefixes=AWKWARD_PREFIXES):
    output = io.BytesIO()
    jsonld.write(statements, output, prefixes)
    return output.getvalue().decode()


def by_oxigraph(text):
    return [quad.triple for quad in ox.parse(text, ox.RdfFormat.JSON_LD)]


def by_oxigraph_as_a_stream(text):
    return [quad.triple for quad in ox.parse(text, ox.RdfFormat.STREAMING_JSON_LD)]


def by_rdflib(text):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rdflib, "NORMALIZE_LITERALS", False)
        graph = rdflib.Graph().parse(data=text, format="json-ld")
    return [quad.triple for quad in ox.parse(graph.serialize(format="nt"), ox.RdfFormat.N_TRIPLES)]


def by_pyld(text):
    """Its last step rounds each xsd:double to 16 digits, even one given as text. So they pass it under another name."""
    expanded = json.dumps(pyld.expand(json.loads(text))).replace(XSD + "double", "urn:a-double")
    lines = pyld.to_rdf(json.loads(expanded), {"format": "application/n-quads"}).replace("urn:a-double", XSD + "double")
    return [quad.triple for quad in ox.parse(lines, ox.RdfFormat.N_TRIPLES)]


READERS = [by_oxigraph, by_oxigraph_as_a_stream, by_rdflib, by_pyld]


def canonical(statements):
    dataset = ox.Dataset(ox.Quad(*triple) for triple in statements)
    dataset.canonicalize(ox.CanonicalizationAlgorithm.UNSTABLE)
    return set(dataset)


def of_type(text, class_iri):
    """The nodes that a frame by type finds."""
    return pyld.frame(json.loads(text), {"@type": class_iri}, {"omitGraph": False, "embed": "@never"})["@graph"]


@pytest.mark.parametrize("read", READERS)
def test_every_awkward_term_reads_back_in_every_place(read):
    plain = ox.NamedNode("http://example.org/ns#b")
    statements = []
    for number, iri in enumerate(map(ox.NamedNode, IRIS)):
        subject = ox.NamedNode(f"http://example.org/{number}")
        statements += [ox.Triple(iri, plain, plain), ox.Triple(subject, iri, iri), ox.Triple(subject, TYPE, iri)]
    for number, value in enumerate([*LITERALS, ox.BlankNode()]):
        subject = ox.NamedNode(f"http://example.org/value/{number}")
        statements += [ox.Triple(subject, plain, value), ox.Triple(subject, TYPE, value)]
    assert canonical(read(written(statements))) == canonical(statements)


@given(st.lists(triples, max_size=8), st.sets(st.sampled_from(sorted(AWKWARD_PREFIXES))))
def test_any_graph_reads_back_with_any_prefixes(statements, names):
    text = written(statements, {name: AWKWARD_PREFIXES[name] for name in sorted(names)})
    for read in READERS:
        assert canonical(read(text)) == canonical(statements), read.__name__


def test_it_reads_as_ordinary_json():
    turtle = """@prefix ex: <https://acme.example/ns#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
        ex:dairy a ex:Fridge ; ex:name "dairy", "Molkerei"@de ; ex:shelves 4 ; ex:on true ;
            ex:max 8.0 ; ex:at ex:Leeds ."""
    parser = ox.parse(turtle, ox.RdfFormat.TURTLE)
    assert json.loads(written(list(parser), parser.prefixes)) == {
        "@context": {"ex": "https://acme.example/ns#", "xsd": XSD},
        "@graph": [
            {
                "@type": "ex:Fridge",
                "@id": "ex:dairy",
                "ex:name": ["dairy", {"@value": "Molkerei", "@language": "de"}],
                "ex:shelves": 4,
                "ex:on": True,
                "ex:max": {"@type": "xsd:decimal", "@value": "8.0"},
                "ex:at": {"@id": "ex:Leeds"},
            }
        ],
    }


def test_a_direction_of_text_is_kept_and_a_triple_term_is_refused():
    (quad,) = ox.parse('<a:s> <a:p> "abc"@ar--rtl .', ox.RdfFormat.TURTLE)
    assert by_oxigraph(written([quad])) == [quad.triple]
    with pytest.raises(BadInput, match="triple term"):
        written([ox.Triple(quad.subject, quad.predicate, quad.triple)])


def test_memory_does_not_grow_with_the_values_of_one_subject(tmp_path):
    def peak(count):
        statements = (ox.Triple(TYPE, TYPE, ox.NamedNode(f"urn:class:{number}")) for number in range(count))
        with (tmp_path / "out.jsonld").open("wb") as output:
            tracemalloc.start()
            jsonld.write(statements, output, PREFIXES)
            _, most = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        assert len(by_oxigraph((tmp_path / "out.jsonld").read_bytes())) == count
        return most

    assert peak(18_000) < 1.5 * peak(6_000)


def test_exports_query_results_and_reports_frame_by_type(ledger, tmp_path):
    ledger.demo("airline")
    actions = {action.iri for action in ledger.actions()}
    exported = ledger.export(format="jsonld")
    assert canonical(by_oxigraph(exported)) == canonical(
        quad.triple for quad in ox.parse(ledger.export(), ox.RdfFormat.TURTLE)
    )
    constructed = ledger.results("CONSTRUCT WHERE { ?action a alg:Action }", format="jsonld")
    with client(ledger) as served:
        headers = bearer(ADMIN) | {"Accept": "application/ld+json"}
        reply = served.get("/sparql", params={"query": "DESCRIBE ?action { ?action a alg:Action }"}, headers=headers)
    for text in (exported, constructed.data, reply.text):
        assert {node["@id"] for node in of_type(text, expand("alg:Action"))} == actions != set()

    (tmp_path / "bad.ttl").write_text(f"<urn:bad> a <{expand('core:Token')}> .")
    report = Ledger().validate(tmp_path / "bad.ttl").render("jsonld")
    assert [node[SH + "conforms"] for node in of_type(report, SH + "ValidationReport")] == [False]

import gzip
from decimal import Decimal

import pyoxigraph as ox
import pyshacl
import pytest
import rdflib
from graph.toy import NOON, append, entry, iri, three_entries, toy_model  # noqa: F401

from rightful import Ledger
from rightful.core.errors import BadInput, StorageFailure
from rightful.core.vocabulary import PREFIXES
from rightful.graph import files, turtle


def refusal(call, *arguments, **options):
    with pytest.raises(BadInput) as caught:
        call(*arguments, **options)
    return caught.value.code


@pytest.mark.parametrize("name", ["a.ttl", "a.nt.gz", "a.jsonld", "a.rdf", "a.trig", "a.nq", "a.n3"])
def test_an_export_loses_nothing(tmp_path, name):
    values = {"alg_size": 0.1 + 0.2, "alg_a": Decimal("1.50"), "alg_b": 2**70, "alg_c": ' <é>"\n ', "alg_d": 1e-300}
    bodies = [entry(1), entry(2, **values)]
    append(tmp_path, *bodies)
    Ledger(tmp_path).export(tmp_path / name)
    assert set(files.read(tmp_path / name)) == set(ox.parse(turtle.document(bodies), ox.RdfFormat.TURTLE))
    assert not (tmp_path / "index").exists()
    assert not name.endswith(".gz") or gzip.decompress((tmp_path / name).read_bytes()).startswith(b"<urn:")


def test_pyshacl_alone_judges_a_slice_by_the_exported_shapes(tmp_path):
    append(tmp_path, entry(1), entry(2), entry(3, alg_size=None))
    graphs = Ledger(tmp_path)
    shapes = rdflib.Graph().parse(data=graphs.export(part="shapes"))
    for limit, conforms in [(2, True), (99, False)]:
        assert (
            pyshacl.validate(rdflib.Graph().parse(data=graphs.export(limit=limit)), shacl_graph=shapes)[0] == conforms
        )


def test_plain_prov_has_only_its_terms_and_labels(ledger):
    graph = rdflib.Graph().parse(data=ledger.export(part="prov"))
    terms = set(graph.predicates()) | set(graph.objects(None, rdflib.RDF.type))
    assert {term for term in terms if not term.startswith(PREFIXES["prov"])} == {rdflib.RDF.type, rdflib.RDFS.label}
    assert (rdflib.URIRef(iri(1, "Bolt1")), rdflib.PROV.wasInfluencedBy, rdflib.URIRef(iri(1, "Nut1"))) in graph


def test_a_failed_export_leaves_the_old_file(tmp_path):
    append(tmp_path / "store", entry(1, alg_note="\x00"))
    graphs, old = Ledger(tmp_path / "store"), tmp_path / "out.rdf"
    old.write_text("good")
    assert refusal(graphs.export, old) == "not-xml"
    assert refusal(graphs.export, old, format="turtel") == "unknown-format"
    assert refusal(graphs.export, tmp_path / "store" / "journal.sqlite") == "unwritable"
    append(tmp_path / "store", ("f" * 32, "<Nut1> a .\n"))
    with pytest.raises(StorageFailure):
        graphs.export(old, format="turtle")
    assert old.read_text() == "good"
    assert {path.name for path in tmp_path.iterdir()} == {"store", "out.rdf"}


@pytest.mark.parametrize(
    ("form", "parser"), [("turtle",) * 2, ("ntriples", "nt"), ("jsonld", "json-ld"), ("rdfxml", "xml"), ("trig",) * 2]
)
def test_another_parser_reads_back_the_exact_values(tmp_path, form, parser):
    values = [0.1 + 0.2, 1234567.891, 5e-324, 1.7976931348623157e308, 1e22, -0.0, 2**70, " a\n", "<&>\t\r\n"]
    values += [Decimal("0.1234567890123456789012345678901"), Decimal("1E-30"), NOON.replace(microsecond=1)]
    append(tmp_path, entry(1, **{f"alg_v{n}": value for n, value in enumerate(values)}))
    graph = (
        rdflib.Graph().parse(data=Ledger(tmp_path).export(format=form), format=parser)
        if form != "trig"
        else rdflib.Dataset().parse(data=Ledger(tmp_path).export(format=form), format=parser)
    )
    for n, value in enumerate(values):
        (found,) = [each.toPython() for each in graph.objects(None, rdflib.URIRef(f"{PREFIXES['alg']}v{n}"))]
        assert (found, type(found)) == (value, type(value))

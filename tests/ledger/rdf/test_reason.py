import pytest
import rdflib
from graph.toy import EX, iri, three_entries, toy_model, write  # noqa: F401

from rightful.core.errors import BadInput
from rightful.core.vocabulary import OWL, expand


@pytest.fixture
def mine(tmp_path):
    return lambda text: write(tmp_path / "mine.ttl", f"@prefix owl: <{OWL}> . {text}")


def chains(found):
    return [[step.predicate.rpartition("#")[2] for step in cause.steps] for cause in found.causes]


def test_profiles_find_what_the_whole_closure_finds(ledger, mine, tmp_path):
    file = mine(
        """ex:A owl:disjointWith ex:B, alg:Nut . ex:C owl:equivalentClass ex:A .
        ex:p rdfs:domain ex:C ; rdfs:range ex:B .
        ex:q rdfs:subPropertyOf ex:p . ex:x ex:q ex:y . ex:y ex:q ex:z . [] ex:p 1 ; a ex:B ."""
        f" <{iri(2, 'Nut1')}> ex:p ex:z ."
    )
    quick, whole = (ledger.reason(file, with_store=True, output=output) for output in (None, tmp_path / "o.nt"))
    assert quick.triples == whole.triples
    assert len(quick.inconsistencies) == len(whole.inconsistencies) == 3
    assert quick.inconsistencies[:2] == whole.inconsistencies[:2]
    assert [found.individual for found in quick.inconsistencies[:2]] == [EX + "y", iri(2, "Nut1")]
    assert chains(quick.inconsistencies[0]) == [
        [EX + "q", "subPropertyOf", "domain", "equivalentClass"],
        [EX + "q", "subPropertyOf", "range"],
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ex:A owl:disjointWith ex:B . ex:x a ex:A ; owl:sameAs ex:y . ex:y a ex:B .", "disjoint"),
        (
            "ex:A owl:disjointWith ex:B . ex:p owl:inverseOf ex:q . ex:q rdfs:range ex:A . ex:x a ex:B ; ex:p ex:y .",
            "disjoint",
        ),
        ("ex:x owl:differentFrom ex:x .", "differentFrom"),
        ("ex:A rdfs:subClassOf owl:Nothing . ex:x a ex:A .", "Nothing"),
        ("ex:p a owl:FunctionalProperty . ex:x ex:p 1, 2 .", "one value"),
        ('ex:x ex:p "many"^^xsd:integer .', "datatype"),
    ],
)
def test_other_axioms_are_not_missed(ledger, mine, text, words):
    result = ledger.reason(mine(text))
    assert not result.consistent
    assert words in result.inconsistencies[0].message


def test_inferred_triples_are_new_and_no_value_is_copied(ledger, mine, tmp_path):
    file = mine(
        "ex:p a owl:FunctionalProperty ; rdfs:range ex:N . ex:x a alg:Nut ; ex:p 1, 1.0 . ex:y ex:other 1, 0.0e0 ."
    )
    result = ledger.reason(file, output=tmp_path / "inferred.nt")
    graph = rdflib.Graph().parse(tmp_path / "inferred.nt")
    assert result.consistent and result.inferred == len(graph)
    assert {tuple(map(str, triple)) for triple in graph} == {
        (EX + "x", str(rdflib.RDF.type), expand(kind)) for kind in ("alg:Item", "prov:Entity")
    }


def test_too_much_is_refused_and_no_input_is_replaced(ledger, mine, tmp_path):
    with pytest.raises(BadInput, match="Select a slice"):
        ledger.reason(output=tmp_path / "o.nt", max_triples=5)
    assert ledger.reason(max_triples=5).consistent
    with pytest.raises(BadInput, match="one of the inputs"):
        ledger.reason(mine(""), output=tmp_path / "mine.ttl")
    assert not (tmp_path / "o.nt").exists()

import random

import pyoxigraph as ox
import pytest
import rdflib
from graph.toy import EX, iri, three_entries, toy_model, write  # noqa: F401

from rightful.core.errors import BadInput
from rightful.core.vocabulary import KNOWN_PREFIXES, OWL, expand
from rightful.graph.reasoning.reasoner import reason


@pytest.fixture
def mine(tmp_path):
    return lambda text: write(tmp_path / "mine.ttl", f"@prefix owl: <{OWL}> . {text}")


def chains(found):
    return [[step.predicate.rpartition("#")[2] for step in cause.steps] for cause in found.causes]


def test_an_import_that_was_not_read_is_named(ledger, mine, tmp_path, caplog):
    beside = write(tmp_path / "beside.ttl", "ex:declared a <http://www.w3.org/2002/07/owl#Ontology> .")
    file = mine("ex:o owl:imports ex:absent, ex:declared, <beside.ttl>, <https://w3id.org/rightful/ontology> .")
    assert ledger.reason(file, beside).consistent
    (warning,) = caplog.messages
    assert warning.startswith(f"The import <{EX}absent> was not read")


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


def quads(turtle):
    prefixes = "".join(f"@prefix {name}: <{iri}> ." for name, iri in (KNOWN_PREFIXES | {"ex": EX}).items())
    return list(ox.parse(prefixes + turtle, ox.RdfFormat.TURTLE))


def found_in(turtle, *, stored="", infer=False, most=1):
    """Reason on a user's file and a store. With `most` at 1, only the way by profiles can succeed."""
    result, _ = reason(quads(turtle), lambda: quads(stored), infer=infer, most=most)
    return result.inconsistencies


@pytest.mark.parametrize("seed", range(6))
def test_profiles_find_what_the_whole_closure_finds_under_random_axioms(seed):
    pick = random.Random(seed).choice
    classes, properties, individuals = ([f"ex:{letter}{n}" for n in range(5)] for letter in "Cpx")
    lines = ["ex:C0 owl:disjointWith ex:C1 ."]
    for link in ("owl:inverseOf", "owl:inverseOf", "rdfs:subPropertyOf", pick(["owl:equivalentProperty", "ex:other"])):
        lines.append(f"{pick(properties)} {link} {pick(properties)} .")
    lines += [f"{pick(properties)} rdfs:{pick(['domain', 'range'])} {kind} ." for kind in classes]
    lines += [f"{pick(classes)} rdfs:subClassOf {pick(classes)} .", f"{pick(properties)} rdfs:range xsd:string ."]
    lines += [f"{pick(individuals)} {pick(properties)} {pick([*individuals, '1'])} ." for _ in range(8)]
    quick, whole = found_in("\n".join(lines)), found_in("\n".join(lines), infer=True, most=100)
    assert quick == whole != ()
    assert all(cause.steps for found in quick for cause in found.causes)


@pytest.mark.parametrize(
    ("datatype", "inside", "outside"),
    [
        ("xsd:double", ["0.0e0", '"5"^^xsd:double', '"5"^^ex:unknown'], ["0.5", "5", '"5"^^xsd:float', '"5"']),
        ("xsd:decimal", ["5", "5.5", '"5"^^xsd:byte'], ["5e0", "true"]),
        ("xsd:integer", ["5.00", "-.0", '"5"^^xsd:int'], ["5.01", "5e0"]),
        ("xsd:unsignedByte", ["0", "255.0"], ["-1", "256"]),
        ("xsd:string", ['"a"', '"a"^^xsd:token'], ['"a"@en', "5", '"a"^^xsd:anyURI']),
        ("xsd:token", ['"a b"'], ['"a  b"']),
        ("rdf:PlainLiteral", ['"a"', '"a"@en'], ["5"]),
        ("rdfs:Literal", ['"a"@en', "5"], []),
        ("xsd:dateTime", ['"2026-03-02T08:00:00Z"^^xsd:dateTimeStamp'], ['"2026-03-02"^^xsd:date']),
        ("xsd:dateTimeStamp", ['"2026-03-02T08:00:00Z"^^xsd:dateTime'], ['"2026-03-02T08:00:00"^^xsd:dateTime']),
    ],
)
def test_a_range_holds_values_and_not_spellings(datatype, inside, outside):
    lines = [f"ex:in{number} ex:p {value} ." for number, value in enumerate(inside)]
    lines += [f"ex:out{number} ex:p {value} ." for number, value in enumerate(outside)]
    found = found_in(f"ex:p rdfs:range {datatype} . {' '.join(lines)}")
    assert [each.message.split()[0] for each in found] == [f"{EX}out{number}" for number in range(len(outside))]


def test_a_value_out_of_range_is_explained_and_is_found_after_any_axiom():
    (found,) = found_in("ex:q rdfs:subPropertyOf ex:p . ex:p rdfs:range xsd:double . ex:x ex:q 0.9 .")
    assert found.message == (
        f'{EX}x has the {EX}q "0.9", of the datatype xsd:decimal.'
        f" That is not a value of xsd:double, which is the range of {EX}p."
    )
    assert chains(found) == [[EX + "q", "subPropertyOf", "range"]]
    restricted = (
        "ex:A rdfs:subClassOf [ owl:onProperty ex:p ; owl:hasValue 1 ] . ex:p rdfs:range xsd:string . ex:x a ex:A ."
    )
    assert ["xsd:string" in each.message for each in found_in(restricted, most=100)] == [True]


def test_what_a_store_has_loaded_is_reasoned_on_as_a_file_is():
    data = 'ex:x a ex:B ; ex:p ex:y ; ex:size "big", "1x"^^xsd:integer ; ex:parts ( ex:y ex:z ) .'
    axioms = """ex:q owl:inverseOf ex:p ; rdfs:range ex:A . ex:size rdfs:range xsd:integer .
        [] a owl:AllDisjointClasses ; owl:members ( ex:A ex:B ) ."""
    stored = quads(data + axioms)
    result, _ = reason([], lambda: stored, infer=False, most=1)
    assert result.inconsistencies == found_in(data + axioms)
    assert (len(result.inconsistencies), result.triples) == (3, len(stored))

    functional = "ex:x ex:p 1, 2 . ex:p a owl:FunctionalProperty ."
    assert "one value" in found_in("", stored=functional, most=100)[0].message
    with pytest.raises(BadInput, match="FunctionalProperty"):
        found_in("", stored=functional)

"""Both engines on anybody's shapes: none passes bad data, and each takes what pyshacl takes."""

import calendar
import logging
import random
import re

import pyoxigraph as ox
import pytest
from support.shacl_cases import HEAD, disagreement, our_results, parsed

from rightful import Ledger
from rightful.core.errors import BadInput
from rightful.core.vocabulary import XSD
from rightful.graph.shacl import validation
from rightful.graph.shacl.literals import is_well_formed
from rightful.graph.shacl.shapes import Statements, our_shapes

EX = "http://example.org/"
PERSON = (
    "ex:S sh:targetClass ex:T ; sh:property [ sh:path ex:name ; sh:minCount 1 ], [ sh:path ex:knows ; sh:node ex:S ] ."
)


def at_fault(shapes, data):
    """List the local name of each result's focus node. Both engines must give the same results."""
    results = our_results(shapes, data)
    assert results == our_results(shapes, data, reference=True)
    return sorted(focus.removeprefix(EX) for _, _, focus, _ in results.elements())


def passes(constraint, value):
    return not at_fault(
        f"ex:S sh:targetNode ex:a ; sh:property [ sh:path ex:p ; {constraint} ] .", f"ex:a ex:p {value} ."
    )


@pytest.fixture
def validate(tmp_path, monkeypatch):
    # A process for each query would take a second.
    monkeypatch.setattr("rightful.ledger.rdf.validate.call_in_subprocess", lambda validate, timeout: validate())

    def run(shapes, data="ex:a a ex:T ; ex:p 1 .", **options):
        (tmp_path / "data.ttl").write_text(HEAD + data, "utf-8")
        (tmp_path / "shapes.ttl").write_text(HEAD + shapes, "utf-8")
        return Ledger(tmp_path / "none").validate(tmp_path / "data.ttl", shapes=tmp_path / "shapes.ttl", **options)

    return run


def test_the_engines_agree_with_pyshacl_on_random_shapes_and_data():
    assert [text for seed in range(60) if (text := disagreement(seed))] == []


@pytest.mark.parametrize("kind", ["owl:Class, sh:NodeShape", "rdfs:Class", "ex:Metaclass"])
def test_a_shape_that_is_a_class_targets_its_instances(kind):
    shapes = f"ex:T a {kind} ; sh:property [ sh:path ex:id ; sh:minCount 1 ] . ex:Metaclass rdfs:subClassOf owl:Class ."
    assert at_fault(shapes, "ex:a a ex:T . ex:b a ex:Sub . ex:c a ex:T ; ex:id 1 . ex:Sub rdfs:subClassOf ex:T .") == [
        "a",
        "b",
    ]


@pytest.mark.parametrize(
    ("datatype", "good", "bad"),
    [
        ("xsd:hexBinary", "0fB7", "xyz"),
        ("xsd:base64Binary", "YW Jj YQ==", "YR=="),
        ("xsd:gYear", "-0044", "44"),
        ("xsd:gYearMonth", "2026-12Z", "2026-13"),
        ("xsd:gMonthDay", "--02-29", "--04-31"),
        ("xsd:gMonth", "--12", "12"),
        ("xsd:gDay", "---31", "---32"),
        ("xsd:date", "-0044-03-15", "2026-02-30"),
        ("xsd:dateTime", "2026-01-01T24:00:00", "2026-01-01T24:00:01"),
        ("xsd:dateTimeStamp", "2026-01-01T00:00:00Z", "2026-01-01T00:00:00"),
        ("xsd:time", "10:00:00." + "1" * 20, "24:30:00"),
        ("xsd:duration", "-P1Y2DT3.5S", "P1YT"),
        ("xsd:dayTimeDuration", "PT1M", "P1M"),
        ("xsd:yearMonthDuration", "P1M", "PT1M"),
        ("xsd:decimal", "0." + "1" * 30, "1e3"),
        ("xsd:unsignedByte", "255", "256"),
        ("xsd:double", "NaN", "-NaN"),
        ("xsd:boolean", "1", "TRUE"),
        ("xsd:normalizedString", " a  b", r"a\tb"),
        ("xsd:token", "a b", "a  b"),
        ("xsd:language", "en-GB", "en_GB"),
        ("xsd:Name", "a:é", "1a"),
        ("xsd:NCName", "é-1", "a:b"),
        ("xsd:NMTOKEN", "1a", "a b"),
        ("rdf:JSON", "[1]", "[NaN]"),
        ("rdf:XMLLiteral", "<a/>", "<a>"),
    ],
)
def test_an_ill_formed_literal_is_not_of_its_datatype_and_nothing_is_logged(caplog, datatype, good, bad):
    shapes = f"ex:S sh:targetSubjectsOf ex:p ; sh:property [ sh:path ex:p ; sh:datatype {datatype} ] ."
    assert at_fault(shapes, f'ex:good ex:p "{good}"^^{datatype} . ex:bad ex:p "{bad}"^^{datatype} .') == ["bad"]
    assert caplog.records == []


def test_a_date_is_well_formed_if_the_calendar_has_it():
    days = [(year, 2, 29) for year in range(1, 2500)]
    days += [(2026, month, day) for month in range(1, 13) for day in range(33)]
    for year, month, day in days:
        literal = ox.Literal(f"{year:04}-{month:02}-{day:02}", datatype=ox.NamedNode(XSD + "date"))
        assert is_well_formed(literal) == (1 <= day <= calendar.monthrange(year, month)[1])


@pytest.mark.parametrize(
    ("constraint", "good", "bad"),
    [
        ('sh:pattern "^(?!foo)"', '"bar"', '"foo"'),
        (r'sh:pattern "^(a)\\1$"', '"aa"', r'"aa\n"'),
        ('sh:pattern "^[a-z-[aeiou]]$"', '"b"', '"a"'),
        ('sh:pattern "^[a&&b]$"', '"&"', '"c"'),
        (r'sh:pattern "^\\p{Lu}$"', '"É"', '"é"'),
        ('sh:pattern "^a b[ ]#$" ; sh:flags "x"', '"ab #"', '"ab "'),
        ('sh:pattern "a." ; sh:flags "qi"', '"A."', '"ab"'),
        ('sh:pattern "a", "b"', '"ab"', '"a"'),
        ("sh:minInclusive 0", "0." + "1" * 30, '"2026-01-01"^^xsd:date'),
        ("sh:maxInclusive 500", '"100"^^xsd:byte', '"300"^^xsd:byte'),
        ("sh:maxInclusive 1", "1e0", '"NaN"^^xsd:double'),
        (f"sh:maxExclusive {'9' * 30}", "9" * 29 + "8", "9" * 30),
        ('sh:minInclusive "2000"^^xsd:gYear', '"2026"^^xsd:gYear', '"1999"^^xsd:gYear'),
        ("sh:lessThan ex:q", "1 ; ex:q 2", "ex:b ; ex:q ex:c"),
        ('sh:languageIn ( "en-GB" )', '"a"@en-GB-oxendict', '"a"@en'),
        ("sh:or ( [ sh:not [] ] [ sh:hasValue 1 ] ) ; sh:qualifiedValueShapesDisjoint true", "1", "2"),
        ("sh:closed true", "ex:b", "ex:b . ex:b a rdfs:Resource"),
        ('sh:maxCount "1"^^xsd:nonNegativeInteger ; sh:deactivated "false"', "1", "1, 2"),
    ],
)
def test_a_constraint_that_an_engine_would_misread(constraint, good, bad):
    assert passes(constraint, good)
    assert not passes(constraint, bad)


def test_the_inverse_of_a_sequence_is_followed_from_its_end():
    shapes = "ex:S sh:targetNode ex:c ; sh:property [ sh:path [ sh:inversePath ( ex:p ex:q ) ] ; sh:maxCount 0 ] ."
    assert at_fault(shapes, "ex:a ex:p ex:b . ex:b ex:q ex:c .") == ["c"]
    assert at_fault(shapes, "ex:a ex:q ex:b . ex:b ex:p ex:c .") == []


def test_a_recursive_shape_finds_a_fault_however_deep():
    chain = "".join(f"ex:n{number} ex:name 1 ; ex:knows ex:n{number + 1} ." for number in range(400))
    assert our_results(PERSON, f"ex:n0 a ex:T . {chain}").total() == 1
    assert our_results(PERSON, f"ex:n0 a ex:T . {chain} ex:n400 ex:name 1 ; ex:knows ex:n0 .").total() == 0


@pytest.mark.parametrize("seed", range(8))
def test_a_node_breaks_a_recursive_shape_if_it_leads_to_a_fault(seed):
    chance = random.Random(seed)
    links = {(chance.randrange(12), chance.randrange(12)) for _ in range(18)}
    nameless = {chance.randrange(12)}
    broken = set(nameless)
    for _ in range(12):
        broken |= {source for source, target in links if target in broken}
    data = "".join(f"ex:n{source} ex:knows ex:n{target} ." for source, target in links)
    data += "".join(f"ex:n{node} a ex:T ." + f"ex:n{node} ex:name 1 ." * (node not in nameless) for node in range(12))
    assert set(at_fault(PERSON, data)) == {f"n{node}" for node in broken}


def test_recursion_through_a_negation_is_judged_unless_the_data_has_a_circle():
    even = "ex:S sh:targetClass ex:T ; sh:property [ sh:path ex:next ; sh:not ex:S ] ."
    chain = "".join(f"ex:n{number} a ex:T ; ex:next ex:n{number + 1} ." for number in range(9))
    assert at_fault(even, chain) == ["n0", "n2", "n4", "n6", "n8"]
    with pytest.raises(BadInput, match="rests on itself"):
        our_results(even, chain + "ex:n9 ex:next ex:n0 .")


def test_a_property_shape_that_holds_itself_reports_along_a_circle(validate):
    shapes = "ex:S sh:targetNode ex:a ; sh:property _:p . _:p sh:path ex:p ; sh:class ex:T ; sh:property _:p ."
    report = validate(shapes, "ex:a a ex:T ; ex:p ex:b . ex:b a ex:T ; ex:p ex:c . ex:c ex:p ex:a .")
    assert [(found.focus, found.value) for found in report.violations] == [(EX + "b", EX + "c")]


def test_an_unnamed_shape_that_holds_itself_is_worded(validate):
    report = validate("ex:S sh:targetClass ex:T ; sh:node _:n . _:n sh:class ex:U ; sh:node _:n .")
    assert "sh:node [...]" in report.violations[0].message.replace("http://www.w3.org/ns/shacl#", "sh:")


@pytest.mark.parametrize(
    ("said", "fault"),
    [
        ("sh:property [ sh:minCount 1 ]", "that has no sh:path"),
        ("sh:property ex:Elsewhere", "that has no sh:path"),
        ("sh:minCount 1", "has sh:minCount and no sh:path"),
        ("sh:node [ sh:path ex:p ]", "Use sh:property"),
        ("sh:property [ sh:path ex:p, ex:q ]", "several values of sh:path"),
        (
            'sh:property [ sh:path ex:p ; sh:minCount "1" ]',
            'the shape for http://example.org/p in http://example.org/S has "1"',
        ),
        ('sh:property [ sh:path "ex:p" ]', "for sh:path"),
        ("sh:property [ sh:path _:loop ] . _:loop sh:inversePath _:loop", "for sh:path"),
        ("sh:property [ sh:path ex:p ; sh:qualifiedMinCount 1 ]", "needs both"),
        ("sh:targetNode []", "takes an IRI or a literal"),
        ("sh:in ex:a", "takes a list"),
        ("sh:or _:loop . _:loop rdf:first ex:S ; rdf:rest _:loop", "takes a list"),
        ('sh:targetClass "ex:T"', "takes an IRI"),
        ("sh:nodeKind ex:IRI", "takes one of sh:IRI"),
        ('sh:deactivated "no"', "true or false"),
        ('sh:pattern "("', "cannot be read"),
        ('sh:pattern "a" ; sh:flags "g"', "not one of the flags"),
        ('sh:sparql [ sh:select "SELECT $this { FILTER ex:odd($this) }" ]', "not a function of SPARQL"),
    ],
)
def test_an_ill_formed_shape_is_refused_with_its_place(validate, said, fault):
    with pytest.raises(BadInput, match=re.escape(fault)):
        validate(f"ex:S sh:targetClass ex:T ; {said} .")


def test_a_shape_that_no_target_leads_to_may_be_ill_formed(validate):
    unused = (
        "ex:U sh:property [ sh:path _:loop ] ; sh:in _:list . _:loop sh:inversePath _:loop . _:list rdf:rest _:list ."
    )
    assert validate(f"ex:S sh:targetClass ex:T ; sh:class ex:T . {unused}").conforms


@pytest.mark.parametrize(
    ("term", "meant"), [("mincount", "minCount"), ("patern", "pattern"), ("ndoe", "node"), ("Class", "class")]
)
def test_a_term_close_to_a_real_one_is_an_error_that_can_be_waived(validate, term, meant):
    shapes = f"ex:S sh:targetClass ex:T ; sh:class ex:T ; sh:{term} 1 ."
    with pytest.raises(BadInput, match=f"'sh:{meant}'.*--ignore-term sh:{term}"):
        validate(shapes)
    assert validate(shapes, ignore_terms=[f"sh:{term}"]).conforms


def test_a_stray_term_is_a_warning(validate, caplog):
    with caplog.at_level(logging.WARNING):
        assert not validate("ex:S sh:targetClass ex:T ; sh:example 1 ; sh:class ex:U .").conforms
    assert "sh:example" in caplog.messages[0]


@pytest.mark.parametrize("reference", ["sh:node ex:Gone", "sh:or ( ex:Gone [ sh:class ex:U ] )"])
def test_a_shape_that_is_not_described_is_an_error_that_can_be_waived(validate, reference):
    shapes = f"ex:S sh:targetClass ex:T ; {reference} ."
    with pytest.raises(BadInput, match=f"refers to {EX}Gone without describing it.*--ignore-term"):
        validate(shapes)
    assert validate(shapes, ignore_terms=[EX + "Gone"]).conforms


def test_a_custom_component_is_given_the_value_zero(validate):
    shapes = """ex:C a sh:ConstraintComponent ; sh:parameter [ sh:path ex:notZero ] ;
        sh:validator [ a sh:SPARQLAskValidator ; sh:ask "ASK { FILTER NOT EXISTS { FILTER ($value = 0) } }" ] .
    ex:S sh:targetClass ex:T ; sh:property [ sh:path ex:p ; ex:notZero true ] ."""
    report = validate(shapes, "ex:a a ex:T ; ex:p 0 . ex:b a ex:T ; ex:p 1 .")
    assert [found.focus for found in report.violations] == [EX + "a"]


def test_a_query_can_call_a_function_of_the_shapes(validate):
    shapes = """ex:twice a sh:SPARQLFunction ; sh:parameter [ sh:path ex:n ] ; sh:select "SELECT ($n * 2 AS ?r) {}" .
    ex:S sh:targetClass ex:T ; sh:sparql [ sh:select "SELECT $this { $this ex:p ?v FILTER (ex:twice(?v) = 2) }" ] ."""
    assert [found.focus for found in validate(shapes).violations] == [EX + "a"]


def test_ordinary_shapes_stay_on_the_fast_path_even_on_bad_data(monkeypatch):
    monkeypatch.delattr(validation, "_validate_by_reference")
    shapes = r"""ex:T a owl:Class, sh:NodeShape ; sh:closed true ; sh:ignoredProperties ( rdf:type ) ; sh:example 1 ;
        sh:property [ sh:path ex:p ; sh:datatype xsd:gYear ],
            [ sh:path ex:q ; sh:minInclusive 0 ; sh:datatype xsd:decimal ],
            [ sh:path ex:r ; sh:pattern "^[\\w.-]+@\\p{L}+$" ; sh:flags "i" ] ."""
    assert our_results(shapes, 'ex:a a ex:T ; ex:p "26"^^xsd:gYear ; ex:q -1.5 ; ex:r "a" .').total() == 3
    assert validation.validate_graph(parsed("ex:a ex:p 1 ."), our_shapes()).targets == 0


def test_only_a_pattern_that_python_must_match_needs_a_deadline():
    def needs_deadline(pattern):
        return validation.may_not_end(Statements.of(parsed(f'ex:S sh:pattern "{pattern}" .')), reference=False)

    assert needs_deadline("^(?=a)(a+)+$")
    assert not needs_deadline("^(a+)+$")
    # Here a long decimal hands the graph to pyshacl, which must not start to backtrack.
    shapes = 'ex:S sh:targetObjectsOf ex:p ; sh:datatype xsd:decimal ; sh:pattern "^([0-9]+)+$" .'
    assert our_results(shapes, f"ex:a ex:p {'1' * 60}.5 .").total() == 1

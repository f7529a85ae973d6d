import sys
from datetime import timedelta
from decimal import Decimal

import pytest
import rdflib
from graph.toy import NOON, iri, silent_server, three_entries, toy_model  # noqa: F401

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.vocabulary import expand
from rightful.graph.sparql.parameters import QueryParameter, Typed


def refusal(call, *arguments, **options):
    with pytest.raises(BadInput) as caught:
        call(*arguments, **options)
    return caught.value.code


def test_select_gives_python_values(ledger):
    (row,) = ledger.query(
        """SELECT ?run ?at ?size ?none (1.5 AS ?decimal) ("x"^^xsd:integer AS ?bad)
        { ?run prov:startedAtTime ?at . [] a alg:Bolt ; alg:size ?size } ORDER BY ?run LIMIT 1"""
    )
    assert list(row.values()) == [iri(1, "Making1"), NOON, 1234567.891, None, Decimal("1.5"), "x"]
    assert isinstance(row["run"], Iri)


def test_ask_gives_a_bool_and_construct_a_graph(ledger):
    assert ledger.query("ASK { ?nut alg:size ?size FILTER(?size = $n) }", {"n": 2}) is True
    assert ledger.query("ASK { ?nut alg:size ?size FILTER(?size = $n) } # none", {"n": 9}) is False
    graph = ledger.query("CONSTRUCT { ?item rdfs:label ?size } { ?item alg:size ?size FILTER(?size > $n) }", {"n": 9})
    assert [size.toPython() for size in graph.objects(None, rdflib.RDFS.label)] == [1234567.891] * 3


def test_a_query_comes_from_the_library_or_a_file(ledger, tmp_path):
    (listed,) = ledger.queries()
    assert listed.question == "Which nuts are larger than this?"
    assert listed.parameters == (QueryParameter("size", "number", "the size to exceed"),)
    (tmp_path / "mine.rq").write_text(listed.text)
    for source in ("larger", tmp_path / "mine.rq", str(tmp_path / "mine.rq")):
        assert ledger.query(source, {"size": "2"}) == [{"size": 2, "nut": iri(3, "Nut1")}]


@pytest.mark.parametrize(
    ("kind", "given", "bound"),
    [
        ("text", '" } DROP ALL #\n\\', '" } DROP ALL #\n\\'),
        ("text", "12", "12"),
        ("number", str(2**64), float(2**64)),
        ("time", "2026-03-02T12:00", NOON),
        ("time", "2026-03-02T12:00-01:00", NOON + timedelta(hours=1)),
        ("iri", "alg:Nut", Iri(expand("alg:Nut"))),
        ("iri", "0002/nut", iri(2, "Nut1")),
        (None, "-1.5", "-1.5"),
        (None, Typed("-1.5"), -1.5),
        (None, Typed(iri(2, "Nut1").short), iri(2, "Nut1")),
    ],
)
def test_a_parameter_is_bound_as_a_term_of_its_kind(ledger, kind, given, bound):
    (row,) = ledger.query((f"# $x ({kind}): any\n" if kind else "") + "SELECT $x {}", {"x": given})
    assert (row["x"], type(row["x"])) == (bound, type(bound))


@pytest.mark.parametrize("rule", ["?size = $n", "$n = ?size", "?size IN (7, $n)", "!(?size != $n) && BOUND($n)"])
def test_a_number_equals_the_same_number_of_another_type(ledger, rule):
    assert len(ledger.query(f"SELECT $n ?s {{ ?s alg:size ?size FILTER({rule}) }}", {"n": 2})) == 1


def test_a_parameter_reaches_a_sub_select_that_lists_it(ledger):
    assert len(ledger.query("SELECT * { { SELECT $n ?s { ?s alg:size ?size FILTER(?size = $n) } } }", {"n": 2})) == 1


@pytest.mark.parametrize(
    ("query", "params", "code"),
    [
        ("lager", {}, "unknown-query"),
        ("larger", {}, "missing-parameter"),
        ("larger", {"size": 1, "sise": 1}, "unknown-parameter"),
        ("larger", {"size": "nan"}, "bad-parameter"),
        ("SELECT ?s { ?s alg:size $n }", {"n": 1}, "bad-query"),
        ("SELECT $n ?s { { SELECT ?s { ?s alg:size $n } } }", {"n": 1}, "bad-query"),
        ("SELECT { nonsense }", {}, "bad-query"),
        ("ASK { FILTER(alg:unknown(1)) }", {}, "bad-query"),
        ("ASK { FILTER('\ud800') }", {}, "bad-query"),
        ("DELETE WHERE { ?s ?p ?o }", {}, "read-only"),
    ],
)
def test_a_bad_query_is_refused(ledger, query, params, code):
    assert refusal(ledger.query, query, params) == code


def test_a_query_makes_no_request(ledger, server):
    for pattern in (
        "SERVICE <%s> {}",
        "SERVICESILENT<%s>{?s ?p ?o}",
        "sErViCe#\n<%s>{}",
        r"\u0053ER\U00000056ICE <%s> {}",
        "?s ?p 1SERVICE<%s>{}",
        "OPTIONAL{?s ?p trueSERVICE<%s>{}}",
        "BIND(<%s> AS ?to) SERVICE?to{}",
        "FILTER(1<2)SERVICE:#>%s\n{}",
        "BIND(<a:'> AS ?x) SERVICE <%s> {} BIND(<a:'> AS ?y)",
    ):
        refusal(ledger.query, f"PREFIX : <{server}> PREFIX SERVICE: <{server}> ASK {{ {pattern % server} }}")
    assert refusal(ledger.query, f"ASK {{ SERVICE <{server}> {{}} }}") == "no-network"
    assert refusal(ledger.query, f"LOAD <{server}>") == "read-only"
    assert refusal(ledger.query, f"SELECT * FROM <{server}> {{ ?s ?p ?o }}") == "no-such-dataset"


def test_no_other_graph_can_be_named_but_those_words_can_be_used(ledger):
    for query in ("SELECT * { GRAPH ?g { ?s ?p ?o } }", "ASK from named <urn:my:graph> {}"):
        assert refusal(ledger.query, query) == "no-such-dataset"
    assert ledger.query('SELECT ?from { BIND("GRAPH <a:> {}" AS ?from) }') == [{"from": "GRAPH <a:> {}"}]


def test_the_word_service_is_allowed_where_it_is_not_the_keyword(ledger):
    query = 'PREFIX service: <a:service#> SELECT ?service { BIND("SERVICE <a:> {}" AS ?service) } # service:x'
    assert ledger.query(query) == [{"service": "SERVICE <a:> {}"}]


def test_a_default_stands_in_for_a_parameter_that_is_not_given(ledger):
    query = "# $at (time) = 2026-03-02T12:00: when: in UTC\n# $n = 2: how many\nSELECT $at $n {}"
    assert ledger.query(query) == [{"at": NOON, "n": 2}]
    assert ledger.query(query, {"n": 0}) == [{"at": NOON, "n": 0}]


def test_a_frame_has_the_dtypes_of_its_values_even_where_some_are_unbound(ledger):
    frame = ledger.query(
        """SELECT ?at ?count ?size ?done ?name ?mixed ?none { VALUES (?at ?count ?size ?done ?name ?mixed) {
        ("2026-03-02T13:00:00+01:00"^^xsd:dateTime 9007199254740993 1.5 true alg:Nut 1)
        (UNDEF UNDEF 2 UNDEF UNDEF "x") } } ORDER BY ?size"""
    ).frame()
    dtypes = ["datetime64[us, UTC]", "Int64", "float64", "boolean", "string", "object", "object"]
    assert list(map(str, frame.dtypes)) == dtypes
    assert list(frame.iloc[0]) == [NOON, 2**53 + 1, 1.5, True, expand("alg:Nut"), 1, None]
    assert list(frame.iloc[1].isna()) == [True, True, False, True, True, False, True]
    assert list(ledger.query("larger", {"size": 9}).frame().columns) == ["size", "nut"]


def test_a_frame_without_pandas_says_what_to_install(ledger, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(BadInput, match="pip install pandas"):
        ledger.query("SELECT * {}").frame()

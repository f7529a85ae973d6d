import pyoxigraph as ox
import pytest
from graph.toy import EX, entry, iri, summary, toy_model  # noqa: F401

from rightful.core.vocabulary import expand
from rightful.graph import turtle
from rightful.graph.shacl import commit_check, engines
from rightful.graph.shacl.commit_check import check_commit
from rightful.graph.shacl.findings import Violation
from rightful.graph.shacl.validation import validate_graph


@pytest.fixture(params=["default", "pyshacl"], autouse=True)
def engine(request, monkeypatch):
    if request.param == "pyshacl":
        monkeypatch.setattr(engines, "has_fast_engine", lambda: False)
    commit_check.our_local_shapes.cache_clear()


def test_a_cited_record_has_its_class_and_is_not_a_target():
    assert check_commit([entry(2, alg_fits=iri(1, "Nut1"), prov_wasDerivedFrom=iri(1, "Entity1"))]) == []


def test_a_violation_names_the_record_the_rule_and_the_value():
    assert check_commit([entry(2, alg_size='a "big"\n<one>')]) == [
        Violation(iri(2, "Bolt1"), EX + "size", expand("alg:size"), 'a "big"\n<one>', "Give a size.", "Violation")
    ]


@pytest.mark.parametrize(
    ("change", "shape"),
    [
        ({"alg_size": None}, "size"),
        ({"alg_size": 3}, "size"),
        ({"alg_colour": "red"}, "Bolt"),
        ({"alg_fits": iri(1, "Bolt1")}, "fits"),
        ({"alg_fits": iri(2, "Nut9")}, "fits"),
        ({"alg_fits": str(iri(1, "Nut1"))}, "fits"),
        ({"prov_wasDerivedFrom": iri(1, "Making1")}, "source"),
    ],
)
def test_findings_are_those_of_the_whole_graph(change, shape):
    bodies = [entry(1), entry(2, **change)]
    whole = validate_graph(ox.parse(turtle.document(bodies), ox.RdfFormat.TURTLE), reference=True)
    assert summary(whole.violations) == {(shape, "Bolt1")}
    assert check_commit(bodies[1:]) == check_commit(bodies) == list(whole.violations)


def test_a_record_of_a_run_in_the_same_commit_is_not_taken_on_trust():
    assert summary(check_commit([entry(1), entry(2, alg_fits=iri(1, "Nut9"))])) == {("fits", "Bolt1")}


def test_warnings_and_store_wide_constraints_do_not_stop_a_commit():
    assert check_commit([entry(1, alg_note="x" * 50, alg_size=0.5, prov_wasDerivedFrom=iri(1, "Nut1"))]) == []


def test_a_query_of_the_commit_has_the_finding_that_validate_has():
    bodies = [entry(1), entry(2, alg_thread=7.0), entry(3, alg_thread=3.0)]
    whole = validate_graph(ox.parse(turtle.document(bodies), ox.RdfFormat.TURTLE), reference=True)
    assert summary(whole.violations) == {("Loose", "Bolt1")}
    assert check_commit(bodies[1:2]) == check_commit(bodies) == list(whole.violations)


@pytest.mark.parametrize("thread", [1.0, 7.0])
def test_a_query_takes_another_entry_on_trust_even_in_the_same_batch(thread):
    bodies = [entry(1), entry(2, alg_thread=thread, alg_fits=iri(1, "Nut1"))]
    assert check_commit(bodies[1:]) == check_commit(bodies) == []

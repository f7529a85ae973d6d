"""The library's queries, on exact rows, in our index and unchanged in rdflib."""

import random
from contextlib import ExitStack
from functools import cache

import pytest
import rdflib
from support.library_cases import CASES, DEEP, EARLY, LOAD, STORES
from support.partial_index import check_places, compare_library

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.graph.sparql import library
from rightful.ledger.cones import cone


class Sample:
    def __init__(self, ledger, params):
        self.ledger, self.params, self.graph = ledger, params, rdflib.Graph().parse(data=ledger.export())

    def rows(self, name, columns, with_rdflib=True, **params):
        """The rows, on which both engines must agree."""
        query, given = library.find(name), self.params | params
        values = {each.name: given[each.name] for each in query.parameters if each.name in given}
        terms = {key: (rdflib.URIRef if isinstance(v, Iri) else rdflib.Literal)(str(v)) for key, v in values.items()}
        ours = [tuple(row[column] for column in columns.split()) for row in self.ledger.query(name, values)]
        if not with_rdflib:
            return ours
        other = [
            [row[column] for column in columns.split()] for row in self.graph.query(query.text, initBindings=terms)
        ]
        assert [tuple(None if term is None else term.toPython() for term in row) for row in other] == ours
        return ours


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with ExitStack() as stack:

        @cache
        def made(name):
            ledger, params = STORES[name](tmp_path_factory.mktemp(name))
            return Sample(stack.enter_context(ledger), params)

        yield made


def test_every_query_has_a_question_described_parameters_and_a_case():
    assert {query.name for query in library.library()} == {name for cases in CASES.values() for name in cases}
    for query in library.library():
        assert query.question.endswith("?")
        assert all(each.kind and each.description for each in query.parameters)


@pytest.mark.parametrize(("store", "name"), [(store, name) for store, cases in CASES.items() for name in cases])
def test_rows(sample, store, name, full_size):
    columns, expected = CASES[store][name]
    with_rdflib = full_size or random.Random(name).random() < 0.3
    assert sample(store).rows(name, columns, with_rdflib) == expected


@pytest.mark.parametrize("store", CASES)
def test_what_a_header_says_that_a_question_reads_gives_the_rows_of_the_whole_graph(sample, store):
    assert compare_library(sample(store).ledger, sample(store).params) >= CASES[store].keys()
    check_places(sample(store).ledger.session.journal())


def test_a_contract_is_found_by_its_first_digits_and_by_no_others(sample):
    ledger, digits = sample("contracts").ledger, sample("contracts").params["contract"].removeprefix("sha256:")
    assert len(ledger.query("pins", {"contract": digits[:12]})) == 8
    with pytest.raises(BadInput, match="no contract"):
        ledger.query("pins", {"contract": digits[1:13]})


@pytest.mark.parametrize(
    ("store", "branch"),
    [("continuity", branch) for branch in ("reviewer", EARLY, LOAD, DEEP, "writer/main")]
    + [("doubts", branch) for branch in ("hearer", *(f"reviewer/{n}" for n in ("before", "told", "mended", "after")))],
)
def test_the_beliefs_of_a_branch_and_those_in_doubt_are_the_ones_that_the_api_gives(sample, store, branch):
    held = sample(store).ledger.memory(branch).beliefs()
    for name, beliefs in (("beliefs", held), ("needs-review", [each for each in held if each.doubts])):
        assert sample(store).rows(name, "id status", branch=branch) == [(each.id, each.status) for each in beliefs]


def test_the_share_is_by_month_unless_another_period_is_named(sample):
    oversight = sample("oversight")
    days = [("2026-03-02", 2, 0.5), ("2026-03-31", 1, 1), ("2026-04-02", 1, 1)]
    assert oversight.rows("autonomous-share", "during total share", period="day") == days
    assert oversight.rows("autonomous-share", "during total share", period="year") == [("2026", 4, 0.75)]
    assert [row["during"] for row in oversight.ledger.query("autonomous-share")] == ["2026-03", "2026-04"]
    with pytest.raises(BadInput, match="year"):
        oversight.ledger.query("autonomous-share", {"period": "week"})


@pytest.mark.parametrize(("store", "listing"), [("algebra", "withheld"), ("till", "calls")])
def test_why_gives_the_record_and_then_its_cone(sample, store, listing):
    ledger = sample(store).ledger
    record, view = ledger.query(listing)[-1]["id"], ledger.session.view()
    rows = ledger.query("why", {"record": record.short})
    assert rows[0]["id"] == record
    assert {row["id"] for row in rows} == {each.iri for each in cone(view, view.record(record))}


@pytest.mark.parametrize("store", ["oversight", "till"])
def test_what_rests_on_withdrawn_evidence_is_the_impact_that_took_effect(sample, store):
    ledger = sample(store).ledger
    impacts = [ledger.impact(row["ground"]) for row in ledger.query("SELECT ?ground { [] core:withdraws ?ground }")]
    expected = {(e.id, i.record) for i in impacts for e in (*i.actions, *i.calls) if e.purpose != "deny"}
    assert {(row["id"], row["ground"]) for row in ledger.query("on-withdrawn")} == expected


@pytest.mark.parametrize("store", ["gate", "till"])
def test_the_unconfirmed_attempts_are_the_ones_that_the_api_gives(sample, store):
    ledger = sample(store).ledger
    expected = [(each.id, each.time, each.provider_id) for each in ledger.calls.unconfirmed()]
    assert [(row["id"], row["time"], row["providerId"]) for row in ledger.query("unconfirmed")] == expected

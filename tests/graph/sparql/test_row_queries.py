"""A row of an open query has the answer that a query of its own would give."""

import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal
from threading import Event

import pyoxigraph as ox
import pytest
from support import T0

from rightful.core.iris import Iri
from rightful.core.vocabulary import PREFIXES
from rightful.graph.sparql import frame, row_queries
from rightful.graph.sparql.lookups.expressions import Functions
from rightful.graph.sparql.rules import Rule
from rightful.graph.sparql.values import python_value, term_of

VALUES = [
    *(0, 1, -7, 2**63 - 1, 2**70),
    *(0.0, -0.0, 1.0, 2.5, 1e308),
    *(Decimal("1.50"), Decimal(0), True, False),
    *("", "1", "a long text, which Oxigraph does not hold inline", "%(inputs)s"),
    *(T0, T0 + timedelta(days=90, microseconds=5), Iri("urn:a")),
]
RULES = tuple(
    map(
        Rule,
        [
            "?a",
            "?a = ?b",
            "?a != ?b",
            "?a < ?b",
            "?a / ?b > 1",
            "?a * ?b",
            "?a - ?b > 'P60D'^^xsd:dayTimeDuration",
            "sameTerm(?a, ?b)",
            "?a IN (1, ?b, '%(inputs)s')",
            "BOUND(?b) && ?a > ?b",
            "COALESCE(?a + ?b, ?b, 'neither')",
            "IF(?a, STR(?b), DATATYPE(?b))",
            "!?a || ?b",
        ],
    )
)
DOUBLE = (Rule("2 * ?a"),)


def from_a_graph(values):
    """Evaluate the rules in a new query, which reads the values from triples."""
    store = ox.Store()
    for name, value in values.items():
        store.add(ox.Quad(ox.NamedNode("urn:row"), ox.NamedNode(f"urn:{name}"), term_of(value)))
    columns = " ".join(f"({rule.runnable(0)} AS ?r{position})" for position, rule in enumerate(RULES))
    triples = " ".join(f"<urn:row> <urn:{name}> ?{name} ." for name in values)
    (row,) = store.query(f"SELECT {columns} {{ {triples} }}", prefixes=PREFIXES, custom_functions=Functions().table())
    return [python_value(term) for term in row]


def test_each_row_has_its_own_answers_and_errors_through_several_tables():
    chance = random.Random(27)
    errors = 0
    with row_queries.batch():
        for _ in range(3 * row_queries.ROWS_IN_A_TABLE):
            values = {name: chance.choice(VALUES) for name in "ab" if chance.random() < 0.9}
            answers = frame.compute(RULES, values)
            # Their spellings tell 1 from 1.0 and from true.
            assert repr(answers) == repr(from_a_graph(values)), values
            errors += answers.count(None)
    assert errors > 1000


@pytest.fixture
def parsed(monkeypatch):
    """Count the queries that Oxigraph is given. Each gets a new store."""
    stores = []
    new_store = ox.Store

    def counted():
        stores.append(new_store())
        return stores[-1]

    monkeypatch.setattr(ox, "Store", counted)
    return stores


def test_a_row_may_read_what_the_last_gave_and_the_query_is_not_parsed_again(parsed):
    value = 1
    with row_queries.batch():
        for _ in range(60):
            (value,) = frame.compute(DOUBLE, {"a": value})
    assert value == 2**60
    assert len(parsed) == 2


def test_nothing_stays_open_after_a_batch(parsed):
    for _ in range(3):
        with row_queries.batch():
            frame.compute(DOUBLE, {"a": 1})
            frame.compute(DOUBLE, {"a": 2})
    assert len(parsed) == 6


def test_equal_values_are_answered_once(parsed):
    with row_queries.batch():
        answers = [frame.compute(DOUBLE, {"a": value}) for value in [3] * 1000 + [3.0, 0.0, -0.0, True]]
    assert repr(answers[-5:]) == "[[6], [6.0], [0.0], [-0.0], [None]]"
    assert len(parsed) == 2


def test_oxigraph_calls_no_python_code_in_which_it_would_swallow_an_interrupt():
    rules = (Rule("COALESCE(1 / ?a > 0, 'infinite')"),)
    calls = []

    def note(caller, event, function):
        calls.append(getattr(function, "__name__", None) if event.startswith("c_") else event)

    with row_queries.batch():
        assert frame.compute(rules, {"a": 1}) == [True]
        assert frame.compute(rules, {"a": 2}) == [True]
        sys.setprofile(note)
        answer = frame.compute(rules, {"a": 0})
        sys.setprofile(None)
    assert answer == ["infinite"]
    # The call that asks for the row is followed at once by its return.
    assert calls[calls.index("next") + 1] == "next"


def test_a_batch_may_have_more_queries_than_stay_open():
    with row_queries.batch():
        for number in [*range(300), *range(10)]:
            assert frame.compute((Rule(f"?a + {number}"),), {"a": 1}) == [number + 1]


def test_threads_do_not_share_their_rows():
    def double_all(start):
        with row_queries.batch():
            return [frame.compute(DOUBLE, {"a": number})[0] for number in range(start, start + 300)]

    with row_queries.batch(), ThreadPoolExecutor(4) as pool:
        frame.compute(DOUBLE, {"a": 0})
        doubled = [number for part in pool.map(double_all, range(0, 1200, 300)) for number in part]
        assert pool.submit(frame.compute, DOUBLE, {"a": 4}).result() == [8]
    assert doubled == list(range(0, 2400, 2))


def test_a_child_is_not_troubled_by_a_batch_of_another_thread(capfd, monkeypatch):
    monkeypatch.setattr("sys.unraisablehook", lambda problem: os.write(2, repr(problem.exc_value).encode()))
    opened = Event()
    forked = Event()

    def keep_open():
        with row_queries.batch():
            frame.compute(DOUBLE, {"a": 1})
            opened.set()
            forked.wait()
            return frame.compute(DOUBLE, {"a": 2})

    with ThreadPoolExecutor(1) as pool:
        later_row = pool.submit(keep_open)
        opened.wait()
        child = os.fork()
        if not child:
            os._exit(frame.compute(DOUBLE, {"a": 3})[0])
        forked.set()
        assert later_row.result() == [4]
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 6
    assert not capfd.readouterr().err

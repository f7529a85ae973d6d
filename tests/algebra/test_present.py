"""Plain queries about the present give the answers that the rows do."""

import random

import pytest
import rdflib
from support import FIELDS, purpose, reading, records
from support.gates import Desk, run
from support.in_memory_index import MemoryIndex
from support.weather import frost, row, weather
from typer.testing import CliRunner

from rightful.cli import app

TOTALS = """SELECT ?name (SUM(?rain) AS ?rainfall) (SUM(?temp) AS ?degrees) {
  ?row a alg:RawData ; core:current true ; field:rain ?rain ; field:temp ?temp ; alg:concerns/core:name ?name
} GROUP BY ?name ORDER BY ?name"""


def count(ledger, pattern):
    return ledger.query(f"SELECT (COUNT(*) AS ?n) {{ {pattern} }}")[0]["n"]


def totals(rows):
    own = {name: [one for one in rows if one["station"] == name] for name in "ab"}
    return [
        {"name": name, "rainfall": sum(one["rain"] for one in some), "degrees": sum(one["temp"] for one in some)}
        for name, some in own.items()
    ]


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    with desk.ledger:
        yield desk


def test_each_row_claim_request_and_entity_counts_once(desk):
    ledger = desk.ledger
    chance = random.Random(1)
    rows = [row(10 * n, station, chance.randrange(5, 9), chance.randrange(9)) for n in range(4) for station in "ab"]
    rows += [rows[-1], row(40, "a", 0)]
    for version in (weather("1"), weather("2"), frost()):
        ledger.run(version, rows)
    for height in (1, 2):
        ledger.register("a", attributes={"height": height})

    assert count(ledger, '?claim a alg:Claim ; alg:status "active"') == 18
    assert count(ledger, "?claim a alg:Claim ; core:current true") == 1  # It has stopped raining at one station.
    assert count(ledger, "?request alg:role ?role ; core:current true") == len(ledger.approvals.list()) > 0
    assert ledger.query("SELECT ?h { [] core:current true ; attr:height ?h }") == [{"h": 2}]
    assert ledger.query(TOTALS) == totals(rows)

    ledger.retract(records(ledger, "RawData")[0].iri, "The gauge was blocked")
    assert ledger.query(TOTALS) == totals(rows[1:])
    desk.wait(days=2)
    assert count(ledger, "?record core:current true ; alg:validUntil ?time") == 0
    assert ledger.query(TOTALS) == totals(rows[1:])


def test_a_whole_export_says_what_is_current_and_still_validates(desk, tmp_path):
    for version in (weather(), frost()):
        desk.ledger.run(version, [row(0, "a", 2, 3), row(0, "b", 1, 1)])
    desk.ledger.export(tmp_path / "all.ttl")
    graph = rdflib.Graph().parse(tmp_path / "all.ttl")
    assert [[value.toPython() for value in found] for found in graph.query(TOTALS)] == [["a", 2, 3], ["b", 1, 1]]
    assert desk.ledger.validate(tmp_path / "all.ttl").conforms
    assert "current" not in desk.ledger.export(subject="a")


def test_like_rows_of_two_entities_are_two_and_one_row_in_two_spellings_is_one(desk):
    for entity in "ab":
        desk.ledger.run(purpose(), [reading(0, 1.5)], entity=entity)
    desk.ledger.run(purpose(version="2"), [{"Value": "1.5", "At": reading(0, 0)["at"]}], entity="a")
    assert len(MemoryIndex(desk.ledger).current("RawData")) == 2


def test_a_superseded_row_is_out_until_a_later_version_keeps_it(desk):
    rows = [row(0, "a", 1, slot="x"), row(1, "a", 2, slot="x")]
    index = MemoryIndex(desk.ledger)
    desk.ledger.run(weather("1", keyed=True), rows)
    assert index.current("RawData") == {records(desk.ledger, "RawData")[1].iri}
    desk.ledger.run(weather("2"), rows)
    assert index.current("RawData") == {raw.iri for raw in records(desk.ledger, "RawData")[2:]}


def test_a_row_leaves_with_the_tools_result_that_it_was_made_from(desk):
    gate = desk.gate("evidence: {reading: {from: [read], keep: all}}\ntools: {read: allow}")
    for value in (1, 2):
        run(gate, "read", {"value": value})
    desk.ledger.run(purpose(events={"reading": {"time": "call.time", "fields": FIELDS}}), tool="read", entity="e")
    index = MemoryIndex(desk.ledger)
    assert len(index.current("RawData", "Evidence")) == 4
    desk.ledger.retract(records(desk.ledger, "Fact")[0].iri, "Wrong")
    assert index.current("RawData", "Evidence") == {
        records(desk.ledger, kind)[1].iri for kind in ("RawData", "Evidence")
    }


def test_a_total_that_may_count_a_row_twice_gets_a_hint(desk):
    desk.ledger.run(purpose(), [reading(0, 2)], entity="e")
    query = "SELECT (SUM(?v) AS ?total) { ?row field:value ?v }"
    done = CliRunner().invoke(app, ["query", query, "--store", str(desk.ledger.folder)])
    assert (float(done.stdout.split()[-1]), "each row once" in done.stderr) == (4, True)

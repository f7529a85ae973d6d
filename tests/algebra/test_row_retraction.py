"""A row belongs to no purpose, so one retraction of it binds them all."""

import pytest
from support.sums import purpose, reading, sums_of

from rightful import Ledger
from rightful.algebra.ingestion import intake
from rightful.algebra.retracted_rows import RetractedRows
from rightful.core.iris import Iri
from rightful.ledger import revisions
from rightful.ledger.withdrawals import retraction_command


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "store") as ledger:
        yield ledger
        # A replay reports each erasure, as a loss.
        assert ledger.replay().problems == ledger.session.journal().erasures()


def record_of(summary, name="RawData1"):
    return f"{Iri(summary.latest_result).transaction}/{name}"


@pytest.mark.parametrize("name", ["RawData1", "Event1"])
def test_one_retraction_reaches_every_purpose_and_version(ledger, tmp_path, name):
    purposes = [purpose(tmp_path, "a"), purpose(tmp_path, "b"), purpose(tmp_path, "b", version="2")]
    runs = [ledger.run(each, [reading(0, 9)], entity="x") for each in purposes]
    assert len(ledger.impact(record_of(runs[0], name)).signals) == 3

    found = ledger.retract(record_of(runs[0], name), "The sensor was loose")

    assert found.withdrawal
    assert [signal.purpose for signal in found.signals] == ["a@1", "b@1", "b@2"]
    for each in purposes:
        # 9 + 2 would be over 10.
        assert not ledger.run(each, [reading(1, 2)], entity="x").actions


def test_retracted_evidence_stays_with_its_purpose(ledger, tmp_path):
    first, second = purpose(tmp_path, "a"), purpose(tmp_path, "b")
    run = ledger.run(first, [reading(0, 9)], entity="x")
    ledger.retract(record_of(run, "Evidence1"), "Not relevant here")
    assert sums_of(ledger, first, [reading(0, 9), reading(1, 2)], entity="x") == []
    assert sums_of(ledger, second, [reading(0, 9), reading(1, 2)], entity="x") == [11]


def test_a_retracted_row_does_not_come_back_and_its_twin_is_another_row(ledger, tmp_path):
    rows = [reading(0, 9), reading(0, 9), reading(1, 2)]
    ledger.retract(record_of(ledger.run(purpose(tmp_path, "a"), rows[:2], entity="x")), "Sent twice")

    later = purpose(tmp_path, "b")
    summary = ledger.run(later, rows, entity="x")

    assert (summary.retracted, summary.unreadable, summary.ok) == (1, 0, True)
    assert [action.arguments["sum"] for action in ledger.actions() if action.arguments["sum"] != 18] == [11]
    assert ledger.run(later, rows, entity="x").new == 0
    assert sums_of(ledger, later, rows, entity="y") == [18, 20]


def test_purposes_that_read_a_row_differently_agree_on_which_it_is(ledger, tmp_path):
    rows = [reading(0, "6", who="x", site="s", w=6, token="a1B2c3D4e5F6g7H8") for _ in range(2)]
    rows[1]["v"] = "6.0"
    by_site = purpose(
        tmp_path, "b", entity="{from: site, register: true}", fields="{v: {type: number, from: w}, token: text}"
    )
    ledger.run(by_site, rows)
    second_row = record_of(ledger.run(purpose(tmp_path, "a", entity="{from: who, register: true}"), rows))

    found = ledger.retract(second_row, "Sent twice")

    assert [ledger.session.view().record(Iri(copy)).line for copy in found.readings] == [2, 2]
    assert sums_of(ledger, by_site, [{**rows[0], **reading(1, 0), "w": 5}]) == [11]


def test_a_row_is_queried_and_retracted_by_its_identity(ledger, tmp_path):
    for name in "ab":
        ledger.run(purpose(tmp_path, name), [reading(0, 9)], entity="x")
    (row,) = ledger.query("SELECT ?row (COUNT(?raw) AS ?copies) { ?raw alg:row ?row } GROUP BY ?row")
    assert row["copies"] == 2
    assert len(ledger.retract(row["row"], "Loose").readings) == 2
    assert not ledger.query("ASK { ?raw a alg:RawData ; core:current true }")
    assert ledger.validate().conforms


def test_a_batch_that_was_checked_before_a_retraction_is_checked_again(ledger, tmp_path, monkeypatch):
    pending = [record_of(ledger.run(purpose(tmp_path, "a"), [reading(0, 9)], entity="x"))]

    def retract_meanwhile(view):
        retracted = RetractedRows(view)
        with Ledger(tmp_path / "store") as other:
            while pending:
                other.retract(pending.pop(), "Loose")
        return retracted

    monkeypatch.setattr(intake, "RetractedRows", retract_meanwhile)
    assert sums_of(ledger, purpose(tmp_path, "b"), [reading(0, 9), reading(1, 2)], entity="x") == []


def test_a_retraction_of_the_first_release_is_carried_to_the_other_purposes(ledger, tmp_path, monkeypatch):
    first, second = purpose(tmp_path, "a"), purpose(tmp_path, "b")
    with monkeypatch.context() as early:
        early.setitem(revisions.REVISIONS, "algebra", 1)
        ledger.run(second, [reading(0, 9)], entity="x")
        raw = Iri(ledger.impact(record_of(ledger.run(first, [reading(0, 9)], entity="x"))).record)
    ledger.session.writer().submit([retraction_command("case/a@1/x", raw, "Loose", "ada", ledger.session.now())])

    assert sums_of(ledger, second, [reading(1, 2)], entity="x") == []


def test_erasing_the_entity_takes_the_retraction_of_its_row(ledger, tmp_path):
    ledger.retract(record_of(ledger.run(purpose(tmp_path, "a"), [reading(0, 9)], entity="x")), "Loose")
    ledger.approvals.enrol("officer", ["eraser"])
    ledger.erase("x", "Asked for", confirm=True, by="officer")
    assert ledger.session.journal().listed("RowRetraction") == []

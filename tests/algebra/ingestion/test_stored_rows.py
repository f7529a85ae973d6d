"""Raw data is a reserve: later purposes can take it, and rows wait in it for their entities."""

import random

import pytest
from support.sums import purpose, reading, sums_of

from rightful import BadInput, Ledger
from rightful.core.iris import Iri

TOKEN = "a1B2c3D4e5F6g7H8"


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "store") as ledger:
        yield ledger
        assert ledger.replay().problems == 0


def sums(ledger):
    return [action.arguments["sum"] for action in ledger.actions()]


def test_a_later_purpose_takes_each_standing_row_once_and_in_order_of_time(ledger, tmp_path):
    rows = [reading(2, 3), reading(0, 6), reading(0, 6), reading(1, 50)]
    ledger.run(purpose(tmp_path, "a"), rows, entity="x")
    last = ledger.run(purpose(tmp_path, "b"), rows, entity="x").latest_result
    ledger.retract(f"{Iri(last).transaction}/RawData1", "A spike")
    ledger.run(purpose(tmp_path, "other", fields="{v: {type: number, from: w}}"), [reading(3, None, w=1)], entity="x")
    later = purpose(tmp_path, "c")
    reports = []

    assert sums_of(ledger, later, stored=True, progress=lambda *report: reports.append(report)) == [6 + 6, 6 + 6 + 3]

    again = ledger.run(later, stored=True)
    assert (again.rows, again.new, again.retracted, again.passed_over) == (4, 0, 1, 1)
    assert reports[-1] == (4, 4)
    assert ledger.run(later, rows, entity="x").new == 0


def test_a_stored_run_resumes_between_identical_rows(ledger, tmp_path):
    rows = [reading(0, 6, token=TOKEN + letter) for letter in "abc"]
    first, later = purpose(tmp_path, "a"), purpose(tmp_path, "b")
    ledger.run(first, rows[:1], entity="x")
    ledger.run(later, stored=True)
    ledger.run(first, rows, entity="x")

    assert sums_of(ledger, later, stored=True) == [12, 18]
    assert ledger.run(later, rows, entity="x").new == 0
    assert ledger.run(first, stored=True).new == 0


def test_a_redacted_value_is_never_read_as_the_real_one(ledger, tmp_path):
    ledger.run(purpose(tmp_path, "a"), [reading(0, 11, token=TOKEN)], entity="x")
    summary = ledger.run(purpose(tmp_path, "b", fields="{v: number, token: text}"), stored=True)
    assert (summary.unreadable, summary.actions) == (1, {})
    assert "token was stored without its credential" in summary.rejections[0].message


def test_stored_rows_take_no_other_input(ledger, tmp_path):
    ledger.register("x")
    with pytest.raises(BadInput, match="--stored takes no"):
        ledger.run(purpose(tmp_path, "a"), stored=True, entity="x")


@pytest.mark.parametrize("way", ["register", "identifier", "entities", "row"])
def test_rows_wait_for_their_entity(ledger, tmp_path, way):
    rows = [reading(1, 5, who="x", token=TOKEN), reading(0, 9, who="x"), reading(0, 9, who="x")]
    waiting = purpose(tmp_path, "a", entity="who")
    assert ledger.run(waiting, rows).unreadable == 3

    if way == "register":
        assert ledger.register("x").actions == {"act (a@1)": 2}
    elif way == "identifier":
        ledger.register("y", identifiers=["x"])
    elif way == "entities":
        ledger.declare(purpose(tmp_path, "b", entity="who", more="entities: {x: {}}"))
    else:
        summary = ledger.run(purpose(tmp_path, "b", entity="{from: who, register: true}"), [reading(5, 0, who="x")])
        assert (summary.rows, summary.waited, summary.actions) == (1, 3, {"act (a@1)": 2})

    assert sums(ledger) == [9 + 9, 9 + 9 + 5]
    again = ledger.run(waiting, rows)
    assert (again.new, again.unreadable) == (0, 0)
    assert not list(ledger.query("rejections"))


def test_a_retracted_row_and_a_replaced_version_wait_no_longer(ledger, tmp_path):
    rows = [reading(0, 11, who="x"), reading(1, 50, who="x")]
    ledger.run(purpose(tmp_path, "a", entity="who"), rows)
    last = ledger.run(purpose(tmp_path, "a", entity="who", version="2"), rows).latest_result
    ledger.retract(f"{Iri(last).transaction}/RawData1", "A spike")
    ledger.register("x")
    assert sums(ledger) == [11]


def purpose_with_openings(folder):
    """Write a purpose in which only a row of the kind `open` registers its entity."""
    path = purpose(folder, "a", entity="who")
    opening = "  opening: {match: {kind: open}, time: at, entity: {from: who, register: true}, fields: {v: number}}\n"
    text = path.read_text().replace("evidence:", opening + "evidence:")
    path.write_text(text.replace("of: reading", "of: [reading, opening]"))
    return path


def test_a_summary_names_a_row_that_still_waits(ledger, tmp_path):
    rows = [reading(0, 1, who="x"), reading(1, 1, who="y"), reading(2, 1, who="x", kind="open")]
    summary = ledger.run(purpose_with_openings(tmp_path), rows)
    assert [(rejection.count, rejection.line) for rejection in summary.rejections] == [(1, 2)]
    assert summary.files["Python"].first_problem.startswith("line 2")
    assert [row["rejections"] for row in ledger.query("rejections")] == [1]


def test_rows_that_wait_within_a_run_conclude_the_same_in_any_batches(tmp_path):
    path = purpose_with_openings(tmp_path)
    chance = random.Random(22)
    rows = [reading(minute, chance.randint(3, 9), who=chance.choice("xy")) for minute in range(10)]
    for position, name in ((4, "x"), (8, "y")):
        rows[position].update(kind="open", who=name)
    expected = []
    for name in "xy":
        values = [row["v"] for row in rows if row["who"] == name]
        expected += [sum(values[: end + 1]) for end in range(len(values)) if sum(values[: end + 1]) > 10]

    for batch in (1, 3, 500):
        with Ledger(tmp_path / f"store-{batch}") as ledger:
            summary = ledger.run(path, rows, batch=batch)
            assert sorted(sums(ledger)) == sorted(expected)
            assert (summary.ok, summary.new, summary.refused, summary.rejections) == (True, 10, 0, [])
            assert summary.outcomes["emitted"] == len(expected)
            assert summary.outcomes.total() == 10

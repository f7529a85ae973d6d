"""What is rejected changes nothing else (T4): the clock stays, so a valid row is not made late."""

import json

import pytest
from support import BASE, meaning, minute, purpose, reading, reasons, records

ALERT = {"alert": {"when": "?x > 5", "reversibility": "reversible"}}
PICKY = {"sample": {"of": "reading", "admit": "?value < 900"}}


@pytest.mark.parametrize("first", [[], [reading(0, 7)]], ids=["in a new case", "with a signal in the window"])
def test_a_row_that_is_not_admitted_leaves_the_clock_and_the_window(ledger, first):
    ledger.run(purpose(evidence=PICKY, actions=ALERT), [*first, reading(180, 999), reading(1, 8)], entity="e")
    assert records(ledger, "Action")[-1].generated_at_time == minute(1)
    assert records(ledger, "AggregatedMeaning")[-1].count == len(first) + 1
    assert not ledger.replay().findings


def test_a_case_that_has_only_rejections_is_in_the_present_state(ledger):
    ledger.run(purpose(evidence=PICKY), [reading(0, 999)], entity="e")
    assert len(ledger.query("SELECT ?purpose { ?purpose a alg:Purpose ; core:current true }")) == 1


def test_a_superseded_row_leaves_the_clock(ledger):
    events = {"reading": {"time": "at", "key": "k", "fields": {"value": "number"}}}
    rows = [reading(190, 999, k="a"), reading(180, 8, k="a"), reading(1, 8, k="b")]
    ledger.run(purpose(events=events, evidence=PICKY, actions=ALERT), rows, entity="e")
    assert reasons(ledger, "Rejection") == ["not-admitted", "superseded"]
    assert [action.generated_at_time for action in records(ledger, "Action")] == [minute(1)]


def test_a_rejected_crossing_leaves_the_clock_of_its_target(ledger, tmp_path):
    narrow = {"axes": {"x": {"range": [0, 10], "value": "?value"}}}
    arrow = {"from": "a@1", "to": "b@1", "reason": "r", "axes": {"x": "x"}}
    files = {
        "a": BASE | {"purpose": "a", "version": "1", "meaning": meaning(), "actions": {}},
        "b": BASE | {"purpose": "b", "version": "1", "meaning": narrow, "actions": ALERT},
        "arrows": {"purposes": ["a.yaml", "b.yaml"], "arrows": {"ab": arrow}},
    }
    for name, tree in files.items():
        (tmp_path / f"{name}.yaml").write_text(json.dumps(tree))
    ledger.arrows.declare(tmp_path / "arrows.yaml")
    ledger.run(tmp_path / "a.yaml", [reading(180, 50)], entity="e")
    ledger.run(tmp_path / "b.yaml", [reading(0, 8)], entity="e")
    assert len(records(ledger, "Rejection")) == 1
    assert [action.generated_at_time for action in records(ledger, "Action")] == [minute(0)]

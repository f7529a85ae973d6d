import random
import statistics
from fractions import Fraction

import pytest
from support import meaning, purpose, reading, readings, reasons, records

from rightful.algebra.windows import known_members
from rightful.algebra.windows.window import Window
from rightful.ledger.cones import cone

FUNCTIONS = {"COUNT": len, "SUM": sum, "AVG": statistics.mean, "MIN": min, "MAX": max, "STDEV": statistics.pstdev}


def over(span, **rules):
    return {name: {"of": "sample", "value": rule, "over": span} for name, rule in rules.items()}


def values(ledger, name):
    return [feature["prov:value"] for feature in records(ledger, "Feature") if feature["core:name"] == name]


@pytest.mark.parametrize(("seed", "lateness"), [(1, 0), (2, 10), (3, 200)])
def test_a_window_holds_exactly_its_items_however_they_arrive(ledger, seed, lateness, full_size):
    chance, rows, now = random.Random(seed), [], 0
    for _ in range(300 if full_size else 150):
        now += chance.choice([0, 1, 1, 1, 2, 150 if chance.random() < 0.03 else 1])
        rows.append((now - chance.randint(0, lateness), round(1e9 + chance.uniform(-5, 5), 3)))
    features = over("100m", **{name: f"{name}(?value)" for name in FUNCTIONS})
    ledger.run(purpose(features=features, meaning=meaning("0")), [reading(*row) for row in rows], entity="e", batch=7)
    clocks = [max(time for time, _ in rows[: n + 1]) for n in range(len(rows))]
    inside = [[n for n in range(end + 1) if rows[n][0] > clock - 100] for end, clock in enumerate(clocks)]
    exact = [Fraction(str(value)) for _, value in rows]
    for name, function in FUNCTIONS.items():
        expected = [float(function([exact[n] for n in members])) for members in inside]
        assert values(ledger, name) == pytest.approx(expected, rel=1e-15, abs=0)
    evidence, view = [item.iri for item in records(ledger, "Evidence")], ledger.session.view()
    for feature, members in list(zip(records(ledger, "Feature")[:: len(FUNCTIONS)], inside, strict=True))[::23]:
        assert {r.iri for r in cone(view, feature) if r.type == "alg:Evidence"} == {evidence[n] for n in members}


@pytest.mark.parametrize(("limit", "reads_back"), [(known_members.MAX_MEMBERS, False), (12, True)])
def test_a_window_is_read_back_only_once_it_outgrows_what_is_kept(ledger, monkeypatch, limit, reads_back):
    read = []
    read_part = Window._read_part
    monkeypatch.setattr(Window, "_read_part", lambda window, iri: read.append(iri) or read_part(window, iri))
    monkeypatch.setattr(known_members, "MAX_MEMBERS", limit)
    summing = purpose(features=over("40m", f="SUM(?value)"), meaning=meaning("0"))
    ledger.run(summing, [reading(minute, minute) for minute in range(90)], entity="e", batch=7)
    assert values(ledger, "f") == [sum(range(max(0, minute - 39), minute + 1)) for minute in range(90)]
    assert bool(read) == reads_back


def test_neither_windows_nor_cones_grow_on_a_steady_series(ledger):
    claims = {"up": {"of": "sample", "supports": "?up || true"}}
    steady = purpose(features=over("256m", f="AVG(?value)"), claims=claims, meaning=meaning("IF(?up, ?f, 0)"))
    ledger.run(steady, readings(*[1] * 1300), entity="e")
    aggregates, view = records(ledger, "AggregatedMeaning"), ledger.session.view()
    early, late = ([len(cone(view, each)) for each in aggregates[start : start + 64 : 9]] for start in (468, 1236))
    assert late == early
    assert max(len(window.grounds) for window in records(ledger, "Window")) <= 24
    assert len(records(ledger, "WindowBlock")) < 2 * 1300 / 3


def test_an_aggregate_takes_an_expression_and_stands_in_one(ledger):
    features = over("1h", f="?value - SUM(?value * ?value) / COUNT(*)")
    ledger.run(purpose(features=features), readings(1, 2, 3), entity="e")
    assert values(ledger, "f") == pytest.approx([0, -0.5, 3 - 14 / 3])


@pytest.mark.parametrize(
    ("feature", "reason"),
    [
        ({"value": "?value", "type": "integer"}, "wrong-value-type"),
        ({"value": "'7'"}, "wrong-value-type"),
        ({"value": "?value > 0"}, "wrong-value-type"),
        ({"value": "1", "type": "boolean"}, "wrong-value-type"),
        ({"value": "?value", "type": "text"}, "wrong-value-type"),
        ({"value": "?value", "type": "score"}, "out-of-range"),
        ({"value": "'c'", "type": "text", "one-of": ["a", "b"]}, "out-of-range"),
        ({"value": "?value / 0"}, "not-finite"),
        (over("1h", f="SUM(?value / 0)")["f"], "rule-error"),
    ],
)
def test_a_feature_is_never_coerced(ledger, feature, reason):
    ledger.run(purpose(features={"f": feature}), readings(2), entity="e")
    assert (reasons(ledger, "Rejection"), records(ledger, "Feature")) == ([reason], [])


@pytest.mark.parametrize(
    ("rule", "reason"), [("1001", "out-of-range"), ("true", "wrong-value-type"), ("'1'", "wrong-value-type")]
)
def test_an_axis_is_never_coerced(ledger, rule, reason):
    ledger.run(purpose(meaning=meaning(rule)), readings(2), entity="e")
    assert (reasons(ledger, "Rejection"), records(ledger, "Signal")) == ([reason, reason], [])


def test_a_reading_of_zero_is_not_no_reading(ledger):
    ledger.run(purpose(meaning=meaning(when="?value < 1")), readings(0, 5), entity="e")
    assert [len(records(ledger, kind)) for kind in ("Signal", "NoReading", "NoSignal", "Rejection")] == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("MAX(?value)-MIN(?value)", 2), ("1 / COUNT(*) * 0.5", 1 / 6), ("(COUNT(*) - 3) / 2.5", 0), ("12/COUNT(*)/2", 2)],
)
def test_plain_arithmetic(ledger, rule, expected):
    ledger.run(purpose(features=over("1h", f=rule)), readings(1, 2, 3), entity="e")
    assert values(ledger, "f")[2] == pytest.approx(expected)

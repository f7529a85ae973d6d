import math
import random

import pytest
from support import T0, meaning, minute, purpose, reading, readings, reasons, records

from rightful import algebra
from rightful.algebra import Control, Emission

TWO_SOURCES = [reading(0, 0.4, source="b"), reading(20, 0.8, source="a")]


def last(ledger, rows, **policy):
    policy = {"half-life": "20m"} | {key.replace("_", "-"): value for key, value in policy.items()}
    ledger.run(purpose(aggregate=policy), rows, entity="e")
    result = records(ledger, "AggregatedMeaning")[-1]
    return result["axis:x"], result["alg:confidence"]


@pytest.mark.parametrize("rows", [TWO_SOURCES, TWO_SOURCES[::-1]], ids=["in order", "late"])
@pytest.mark.parametrize(
    ("compose", "calculus", "expected"),
    [
        ("decayed-sum", "noisy-or", (0.8, 0.96)),
        ("weighted-mean", "weakest-link", (0.666666666667, 0.8)),
        ("sum", "product", (0.96, 0.64)),
        ("percentile", "weakest-link", (0.8, 0.8)),
    ],
)
def test_two_signals_aged_nothing_and_one_half_life(ledger, rows, compose, calculus, expected):
    assert last(ledger, rows, compose=compose, confidence=calculus) == expected


def test_repetition_does_not_make_confidence(ledger):
    assert last(ledger, readings(*[1] * 30), confidence="noisy-or") == (1, 0.8)


@pytest.mark.parametrize("compose", ["sum", "decayed-sum", "weighted-mean", "percentile"])
def test_blocks_give_what_the_plain_formula_gives(ledger, compose):
    chance = random.Random(compose)
    rows = [(n - chance.randint(0, 9), chance.uniform(1, 9)) for n in range(200)]
    policy = {"window": "90m", "half-life": "25m", "compose": compose, "percentile": 75}
    evidence = {"sample": {"of": "reading", "trust": 0.8, "relevance": "?value / 10"}}
    weighed = purpose(aggregate=policy, evidence=evidence, meaning=meaning(importance="2"))
    ledger.run(weighed, [reading(*row) for row in rows], entity="e", batch=13)
    for end, found in enumerate(records(ledger, "AggregatedMeaning"), 1):
        clock = max(time for time, _ in rows[:end])
        rate = 0 if compose == "sum" else math.log(2) / 25
        terms = sorted((v, 2 * 0.8 * v / 10 * math.exp(-rate * (clock - t))) for t, v in rows[:end] if t > clock - 90)
        expected, weight = sum(v * w for v, w in terms), sum(w for _, w in terms)
        if compose == "weighted-mean":
            expected /= weight
        if compose == "percentile":
            expected = next(v for v, _ in terms if sum(w for u, w in terms if u <= v) >= 0.75 * weight)
        assert (found["axis:x"], found["alg:count"]) == (pytest.approx(expected, rel=1e-10), len(terms))


def test_opposed_signals_are_held_by_default_until_one_leaves_the_window(ledger):
    ledger.run(purpose(), [reading(0, 1), reading(1, -1), reading(60, -1)], entity="e")
    assert reasons(ledger, "Hold") == ["conflict"]
    assert [each["axis:x"] for each in records(ledger, "AggregatedMeaning")] == [1, -1]


@pytest.mark.parametrize(("compose", "value"), [("weighted-mean", 1), ("dominant-side", 2)])
def test_a_marked_conflict_lowers_confidence(ledger, compose, value):
    found = last(ledger, [reading(0, -1), reading(20, 2)], on_conflict="mark", compose=compose)
    assert found == pytest.approx((value, 0.8 * 2 / 3))
    assert records(ledger, "AggregatedMeaning")[-1]["alg:conflictOn"] == "x"


def test_an_empty_or_thin_window_is_a_hold_and_not_a_rejection(ledger):
    thin = purpose(meaning=meaning(when="?value > 0"), aggregate={"min-signals": 2})
    ledger.run(thin, readings(0, 1, 0, 1), entity="e")
    assert reasons(ledger, "Hold") == ["empty-window", "too-few-signals", "too-few-signals"]
    assert not records(ledger, "Rejection")


def test_the_quality_floor_filters(ledger):
    ledger.run(purpose(aggregate={"min-confidence": 0.9}), readings(1), entity="e")
    assert reasons(ledger, "Hold") == ["empty-window"]


def signal_of(sandbox, declared, entity="e", time=T0):
    admission = sandbox.start(declared, entity, time)
    raw, event = sandbox.perceive(admission, "reading", {"value": 1.0})
    evidence = [algebra.admit(admission, raw, event, "sample").value]
    context = algebra.assemble_context(admission, evidence)
    return context, [algebra.signal(context, event, evidence, []).value for _ in range(2)]


def test_an_event_counts_once_however_often_its_signals_are_offered():
    sandbox, declared = algebra.Sandbox(), purpose()
    context, twins = signal_of(sandbox, declared)
    assert algebra.aggregate(context, twins * 2).value["alg:count"] == 1
    assert algebra.aggregate(context, twins).value["alg:count"] == 1
    later, new = signal_of(sandbox, declared)
    assert algebra.aggregate(later, [*twins, *new]).value["alg:count"] == 2


def test_other_entities_and_old_signals_are_filtered_and_another_version_is_rejected():
    sandbox, declared = algebra.Sandbox(), purpose()
    _, others = signal_of(sandbox, declared, "other", minute(60))
    _, versioned = signal_of(sandbox, purpose(version="2"))
    _, old = signal_of(sandbox, declared)
    context, own = signal_of(sandbox, declared, time=minute(60))
    assert isinstance(algebra.aggregate(context, [*others, *old]), Control)
    assert algebra.aggregate(context, [*own, *versioned]).reason == "wrong-purpose"
    assert isinstance(algebra.aggregate(context, own), Emission)

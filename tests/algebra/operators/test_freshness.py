"""A9: a stale signal must not weigh as if it were fresh."""

import json
import random
from types import SimpleNamespace

import pytest
from support import meaning, minute, purpose, reading, reasons, records

from rightful import Ledger
from rightful.algebra.windows.signal_totals import SignalTally

COMPOSITIONS = ["weighted-mean", "sum", "decayed-sum", "percentile", "dominant-side"]
ONLY_POSITIVE = meaning(when="?value > 0")


def confidences(ledger, rows, *, policy=None, **sections):
    ledger.run(purpose(aggregate={"window": "1h", "half-life": "5m"} | (policy or {}), **sections), rows, entity="e")
    return [aggregate.confidence for aggregate in records(ledger, "AggregatedMeaning")]


@pytest.mark.parametrize("calculus", ["weakest-link", "product", "noisy-or"])
@pytest.mark.parametrize("compose", COMPOSITIONS)
def test_a_lone_signal_is_fresh_for_a_half_life_and_then_halves_with_each(ledger, compose, calculus):
    rows = [reading(0, 50), reading(5, 0), reading(10, 0), reading(55, 0)]
    found = confidences(ledger, rows, policy={"compose": compose, "confidence": calculus}, meaning=ONLY_POSITIVE)
    assert found == pytest.approx([0.8, 0.8, 0.4, 0.8 / 2**10])


def test_a_signal_that_is_eleven_half_lives_late_does_not_act(ledger):
    actions = {"stop": {"when": "?x > 40", "approval": "none"}}
    confidences(ledger, [reading(55, 0), reading(0, 50)], meaning=ONLY_POSITIVE, actions=actions)
    assert not records(ledger, "Action")
    assert reasons(ledger, "Deferral") == ["low-confidence"]


@pytest.mark.parametrize(("waited", "actions"), [(5, 1), (20, 0)])
def test_an_approval_acts_while_the_signal_is_fresh_and_not_once_it_is_stale(tmp_path, waited, actions):
    now = minute(0)
    with Ledger(tmp_path, clock=lambda: now) as ledger:
        confidences(ledger, [reading(0, 50)], actions={"stop": {"when": "?x > 40", "confidence": 0.8}})
        (request,) = records(ledger, "QueueEntry")
        ledger.approvals.enrol("lead", ["operator"])
        now = minute(waited)
        ledger.approvals.approve(request.iri, by="lead")
        assert len(records(ledger, "Action")) == actions


@pytest.mark.parametrize("compose", COMPOSITIONS)
def test_a_steady_series_loses_nothing_even_a_half_life_after_its_last_signal(ledger, compose):
    rows = [*[reading(at, 5) for at in range(0, 62, 2)], reading(65, 0)]
    assert set(confidences(ledger, rows, policy={"compose": compose}, meaning=ONLY_POSITIVE)) == {0.8}


@pytest.mark.parametrize(
    ("compose", "importance"), [("weighted-mean", "IF(?value > 0, 1, 0)"), ("sum", "1"), ("dominant-side", "1")]
)
def test_a_new_signal_that_counts_for_nothing_does_not_make_an_old_one_fresh(ledger, compose, importance):
    rows = [reading(0, 50), reading(55, 0)]
    found = confidences(ledger, rows, policy={"compose": compose}, meaning=meaning(importance=importance))
    assert found[-1] == pytest.approx(0.8 * 4 / 2**11)


def test_blocks_give_what_the_plain_formula_gives(ledger):
    chance = random.Random(9)
    rows = [
        (at - chance.randint(0, 9), chance.uniform(0.1, 1) ** 4, chance.choice("aaaaaaabc"))
        for at in [*range(40), *range(60, 100, 4)]
    ]
    found = confidences(
        ledger,
        [reading(at, trust, source=source) for at, trust, source in rows],
        policy={"confidence": "noisy-or"},
        evidence={"sample": {"of": "reading", "trust": "?value"}},
    )
    for count, confidence in enumerate(found, 1):
        clock = max(at for at, _, _ in rows[:count])
        live = [(trust, 0.5 ** ((clock - at) / 5), source) for at, trust, source in rows[:count] if at > clock - 60]
        doubt = 1
        for name in "abc":
            doubt *= 1 - max([trust * min(1, 2 * left) for trust, left, source in live if source == name], default=0)
        mean_decay = sum(trust * left**2 for trust, left, _ in live) / sum(trust * left for trust, left, _ in live)
        assert confidence == pytest.approx((1 - doubt) * min(1, 4 * mean_decay))


def test_a_block_without_the_total_of_recency_is_read_as_evenly_spread(ledger):
    confidences(ledger, [reading(at, 5) for at in range(4)])
    (block,) = records(ledger, "WindowBlock")
    tally = SignalTally(purpose(aggregate={"half-life": "5m"}))
    earlier = SimpleNamespace(
        earliest=block.earliest, latest=block.latest, tally=json.dumps(json.loads(block.tally)[:5])
    )
    estimated = tally.totals_of_block(earlier)
    assert estimated[:5] == tally.totals_of_block(block)[:5]
    assert estimated.recent_influence == pytest.approx(sum(0.8 * 0.25 ** (age / 5) for age in range(4)), rel=0.02)

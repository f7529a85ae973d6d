"""A decision that waits is looked at again when it can come out differently (source, 907 and 1260)."""

import random

import pytest
from support import ACT, READING, minute, purpose, reading, reasons, records
from support.clocks import Clocked

COOLING = {"act": ACT | {"cooldown": "15m"}}


@pytest.fixture
def site(tmp_path):
    with Clocked(tmp_path / "store", purpose(actions=COOLING)) as opened:
        yield opened


def test_a_signal_that_a_cooldown_blocked_acts_when_that_ends_and_only_once(site):
    summary = site.run([reading(0, 1), reading(4, 1), reading(8, 1), reading(200, 0)])
    assert site.actions() == [("act", 0), ("act", 15)]
    assert summary.fired == {"look-again": 1}
    assert len(records(site.ledger, "Timer")) == 1
    assert site.ledger.replay().ok


def test_a_series_that_waits_for_nothing_stores_no_timer(site):
    site.run([reading(0, 1), reading(20, 1), reading(200, 0), reading(201, 0)])
    assert not records(site.ledger, "Timer")


def test_a_row_that_no_longer_calls_for_the_action_takes_the_timer_away(site):
    site.purpose = purpose(actions={"act": COOLING["act"] | {"when": "?x > 5"}})
    site.run([reading(0, 6), reading(1, 6)], at=1)
    assert site.ledger.next_due() == minute(15)
    site.run([reading(2, 0)], at=2)
    assert site.ledger.next_due() is None


@pytest.mark.parametrize(
    "sections",
    [
        {"aggregate": {"window": "10m"}},
        {"aggregate": {"half-life": "2m"}},
        {"evidence": {"sample": {"of": "reading", "fresh-for": "5m"}}},
    ],
)
def test_nothing_is_looked_at_again_on_grounds_that_will_be_stale(site, sections):
    site.purpose = purpose(actions=COOLING, **sections)
    site.run([reading(0, 1), reading(4, 1)], at=4)
    assert reasons(site.ledger, "Block") == ["cooldown"]
    assert site.ledger.next_due() is None


@pytest.mark.parametrize(("times", "acts_at"), [((0, 4), [0]), ((0, 2, 4), [0, 15])])
def test_after_a_retraction_only_a_signal_that_has_not_been_answered_acts(site, times, acts_at):
    site.run([reading(time, 1) for time in times], at=4)
    site.ledger.retract(records(site.ledger, "RawData")[-1].iri, "A test row", by="ada")
    site.tick(20)
    assert [time for _, time in site.actions()] == acts_at


def test_a_hold_ends_when_one_side_leaves_the_window(site):
    site.run([reading(0, -5), reading(10, -5), reading(50, 5)], at=50)
    assert len(site.ledger.approvals.list()) == 1
    assert not site.tick(69).fired
    site.tick(70)
    assert site.actions() == [("act", 70)]
    assert not site.ledger.approvals.list()


def test_a_deferral_ends_when_the_weakest_signal_leaves_the_window(site):
    events = {"reading": READING | {"fields": {"value": "number", "quality": "number"}}}
    site.purpose = purpose(actions=COOLING, events=events, evidence={"sample": {"of": "reading", "trust": "?quality"}})
    site.run([reading(0, 1, quality=0.2), reading(40, 1, quality=0.9)], at=40)
    site.tick(300)
    (action,) = site.ledger.actions()
    assert (action.generated_at_time, action.confidence) == (minute(60), 0.9)
    assert action.approval_state == "emitted-after-deferral"


def test_looking_again_makes_no_row_late(site):
    site.run([reading(0, 1), reading(4, 1)], at=4)
    site.tick(15)
    assert site.run([reading(14, 1)], at=16).late == 0
    assert site.actions() == [("act", 0), ("act", 15)]


@pytest.mark.parametrize("seed", range(4))
def test_the_end_of_a_conflict_is_found_inside_blocks(site, seed):
    chance = random.Random(seed)
    times = [count / 2 for count in range(40)]
    last_opposed = chance.choice(times[:-1])
    values = {
        time: -5 if time == last_opposed or (time < last_opposed and chance.random() < 0.3) else 5 for time in times
    }
    if seed % 2:
        chance.shuffle(times)
    site.run([reading(time, values[time]) for time in times], at=20)
    assert site.ledger.next_due() == minute(last_opposed + 60)

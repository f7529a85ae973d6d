"""Silences and schedules are events (source, 511 and 551). Expected times are worked out by hand, in minutes."""

import pytest
from support import ACT, READING, meaning, minute, purpose, reading
from support.clocks import Clocked

QUIET = {"silence": "reading", "for": "10m"}
BY_SENSOR = READING | {"entity": {"from": "sensor", "register": True}}


def watching(timer=QUIET, *, reading=READING, sample=None, **sections):
    """A purpose that acts once on each event of its timer, and on nothing else."""
    defaults = {
        "events": {"reading": reading, "timer": timer},
        "evidence": {"sample": {"of": "reading"} | (sample or {}), "alert": {"of": "timer"}},
        "meaning": meaning("1", of="alert"),
        "actions": {"act": ACT},
    }
    return purpose(**defaults | sections)


def rows(*times, **more):
    return [reading(time, 1, **more) for time in times]


@pytest.fixture
def site(tmp_path):
    with Clocked(tmp_path / "store", watching()) as opened:
        yield opened


def test_a_gap_in_a_file_is_a_silence_at_its_due_time_and_the_end_of_the_file_is_none(site):
    summary = site.run(rows(0, 5, 40, 50))
    assert site.events("reading", "timer") == [0, 5, 15, 40, 50]
    assert site.actions() == [("act", 15)]
    assert (summary.rows, summary.late, summary.fired, summary.actions) == (4, 0, {"timer": 1}, {"act": 1})
    assert site.ledger.next_due() == minute(60)
    assert site.ledger.replay().ok


def test_a_tick_fires_what_is_due_once(store):
    with Clocked(store, watching()) as site:
        site.run(rows(0), at=0)
        assert not site.tick(9.9).fired
        summary = site.tick(10)
        assert (summary.fired, summary.outcomes, summary.actions) == ({"timer": 1}, {"emitted": 1}, {"act": 1})
        assert not site.tick(500).fired
        assert site.ledger.next_due() is None
        assert site.actions() == [("act", 10)]
        assert site.ledger.verify().ok


def test_a_listed_sensor_that_never_reports_is_watched_from_the_declaration(site):
    site.purpose = watching(entities={"mute": {}})
    site.now = minute(3)
    site.ledger.declare(site.purpose)
    site.now = minute(8)
    site.ledger.declare(site.purpose)
    site.tick(60)
    assert site.actions() == [("act", 13)]
    assert "no reading for 10 min, since the watch began at 2026-03-02 00:03 UTC" in str(site.ledger.why())

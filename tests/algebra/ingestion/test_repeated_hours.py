import random
from contextlib import closing
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from support.meters import NOW, evidence_times, meter_file

from rightful.algebra import load_purpose
from rightful.algebra.ingestion.repeated_hours import RepeatedHours
from rightful.algebra.perception import Perceiver
from rightful.connectors.json_rows import row_from_mapping

AMSTERDAM = {"from": "at", "zone": "Europe/Amsterdam"}
CHANGE = datetime(2025, 10, 26, 1, tzinfo=UTC)  # 03:00 becomes 02:00.


def row_at(instant, value=1, who="m", zone="Europe/Amsterdam"):
    return {"at": f"{instant.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M}", "value": value, "who": who, "tz": zone}


def on_the_wall(clocks):
    return [{"at": f"2025-10-26 {clock}", "value": n, "who": "m"} for n, clock in enumerate(clocks.split())]


@pytest.fixture(scope="module")
def perceiver(tmp_path_factory):
    time = AMSTERDAM | {"zone-from": "tz"}
    return Perceiver(load_purpose(meter_file(tmp_path_factory.mktemp("meter"), time=time, entity="who", source="by")))


def hours_for(perceiver):
    return closing(
        RepeatedHours(lambda item, fold: perceiver.perceive(row_from_mapping("f", 1, item[0]), item[1], fold))
    )


def arrivals_of(perceiver, rows):
    with hours_for(perceiver) as hours:
        ready = [pair for row in rows for pair in hours.take((row, NOW))]
        return [arrival for _, arrival in [*ready, *hours.finish()]]


def time_of(arrival):
    return datetime.fromisoformat(arrival.content["time"])


@pytest.mark.parametrize("seed", range(12))
def test_interleaved_series_get_back_the_instants_that_they_were_written_from(perceiver, seed):
    chance = random.Random(seed)
    changes = {
        "Europe/Amsterdam": CHANGE,
        "America/New_York": datetime(2025, 11, 2, 6, tzinfo=UTC),
        "Australia/Lord_Howe": datetime(2025, 4, 5, 15, tzinfo=UTC),  # It goes back by half an hour.
    }
    expected = {}
    for zone, change in changes.items():
        step = chance.choice([10, 15, 30] if "Howe" in zone else [7, 15, 30, 60])
        instants = [change + timedelta(minutes=minutes) for minutes in range(-180, 180, step)]
        expected[zone] = instants[:: chance.choice([1, -1])]
    turns = [zone for zone, instants in expected.items() for _ in instants]
    chance.shuffle(turns)
    remaining = {zone: iter(instants) for zone, instants in expected.items()}
    arrivals = arrivals_of(perceiver, [row_at(next(remaining[zone]), who=zone, zone=zone) for zone in turns])
    assert {zone: [time_of(found) for found in arrivals if found.candidate == zone] for zone in changes} == expected


@pytest.mark.parametrize("senders", ["abab", "aabb"])
def test_hourly_rows_of_two_sources_are_told_apart(perceiver, senders):
    rows = on_the_wall("01:00 01:00 02:00 02:00 02:00 02:00")
    arrivals = arrivals_of(perceiver, [row | {"by": by} for row, by in zip(rows, "ab" + senders, strict=True)])
    for sender in "ab":
        assert [time_of(found).hour for found in arrivals if found.content["source"] == sender] == [23, 0, 1]


@pytest.mark.parametrize(
    ("clocks", "cause"),
    [
        ("01:30 02:00 02:30 03:00", "do not go through that hour twice"),
        ("01:30 02:00 02:00 02:30 02:30 03:00", "do not go through that hour twice"),
        ("01:00 01:00 02:00 02:00 03:00 03:00", "do not go through that hour twice"),
        ("01:30 02:10 02:05 02:30 02:00 03:00", "not in order"),
        ("01:30 02:30 02:00 01:00", "not in order"),
        ("05:00 00:10 04:00 01:00 02:40 02:10 03:00", "not in order"),
        ("02:30 02:00", "forwards or backwards"),
    ],
)
def test_an_order_that_does_not_decide_is_refused_with_the_cause(perceiver, clocks, cause):
    refusals = [found.refused.message for found in arrivals_of(perceiver, on_the_wall(clocks)) if found.refused]
    assert len(refusals) == clocks.count("02:")
    assert all("happened twice" in message and cause in message for message in refusals)


def test_a_live_feed_does_not_wait_for_the_hour_to_end(perceiver):
    with hours_for(perceiver) as hours:
        for minutes in range(-80, 80, 20):
            now = CHANGE + timedelta(minutes=minutes)
            ready = [*hours.take((row_at(now), now)), *hours.pause(now)]
            assert [time_of(arrival) for _, arrival in ready] == [now]


def test_a_pause_in_old_rows_decides_nothing(perceiver):
    with hours_for(perceiver) as hours:
        ready = [pair for row in on_the_wall("01:30 02:10 02:05") for pair in hours.take((row, NOW))]
        assert len([*ready, *hours.pause(NOW)]) == 1


def test_the_times_are_the_same_across_batches_and_on_a_rerun_a_replay_and_a_what_if(ledger, tmp_path):
    rows = on_the_wall("01:30 02:00 02:30 02:00 02:30 03:00")
    meter = meter_file(tmp_path, time=AMSTERDAM)
    assert ledger.run(meter, rows[:3], entity="m").unreadable == 2
    assert ledger.run(meter, rows, entity="m", batch=1).new == 5
    assert evidence_times(ledger) == {n: CHANGE + timedelta(minutes=30 * n - 90) for n in range(6)}
    assert ledger.run(meter, rows, entity="m").duplicates == 6
    assert ledger.replay().ok
    comparison = ledger.what_if(meter_file(tmp_path, time=AMSTERDAM, version="2"))
    assert (comparison.ok, comparison.unchanged, comparison.refused) == (True, 5, 2)


def test_a_what_if_that_supplies_the_zone_places_the_rows_as_a_run_would(ledger, tmp_path):
    ledger.run(meter_file(tmp_path), on_the_wall("01:30 02:00 02:30 02:00 02:30 03:00"), entity="m")
    comparison = ledger.what_if(meter_file(tmp_path, time=AMSTERDAM, version="2"))
    added = [difference.after.time for difference in comparison.differences]
    assert added == [CHANGE + timedelta(minutes=30 * n - 90) for n in range(1, 6)]


def test_a_bad_row_that_was_refused_for_its_time_is_not_stored_again(ledger, tmp_path):
    rows = on_the_wall("01:30 02:30 02:00 03:00")
    rows[1]["value"] = "much"
    meter = meter_file(tmp_path, time=AMSTERDAM)
    ledger.run(meter, rows[:2], entity="m")
    summary = ledger.run(meter, rows, entity="m")
    assert (summary.new, summary.unreadable) == (2, 1)
    assert "'much'" in summary.files["Python"].first_problem

"""An event is anchored to a timestamp, or to a bounded interval with a defined start and end."""

import json

import pytest
from support import ACT, BASE, exported_graph, meaning, minute, purpose, records

from rightful import BadInput

IN_MINUTES = {"duration": "other", "unit": "m", "time-is": "end"}
LONDON = {"from": "at", "zone": "Europe/London"}


def outages(interval, time="at", **sections):
    events = {"reading": {"time": time, "interval": interval}}
    return purpose(**{"events": events, "meaning": meaning("?duration / 60")} | sections)


def outage(start, end):
    return {"other": minute(start).isoformat(), "at": minute(end).isoformat()}


@pytest.mark.parametrize(
    ("interval", "other", "start", "end"),
    [
        ({"start": "other"}, minute(10).isoformat(), 10, 30),
        ({"start": "other"}, minute(30).isoformat(), 30, 30),
        ({"end": "other"}, minute(45).isoformat(), 30, 45),
        (IN_MINUTES, "1.5", 28.5, 30),
        (IN_MINUTES | {"unit": "h", "time-is": "start"}, 2, 30, 150),
    ],
)
def test_an_event_has_both_ends_and_is_dated_by_its_time(ledger, interval, other, start, end):
    ledger.run(outages(interval), [{"at": minute(30).isoformat(), "other": other}], entity="e")
    (event,) = records(ledger, "Event")
    (signal,) = records(ledger, "Signal")
    assert (event.start_time, event.end_time) == (minute(start), minute(end))
    assert (signal.axes["x"], signal.emitted_at, signal.generated_at_time) == (end - start, minute(30), minute(30))


def test_every_stage_reads_the_interval_and_a_window_takes_an_event_whole(ledger):
    declared = outages(
        {"start": "other"},
        evidence={"sample": {"of": "reading", "admit": "?duration > 60"}},
        claims={"long": {"of": "sample", "supports": "?end - ?start > xsd:dayTimeDuration('PT1H')"}},
        features={"down": {"of": "sample", "value": "SUM(?duration)", "over": "1h"}, "last": "?duration"},
        meaning=meaning("?down / 60", when="?long || ?last < 3600"),
        actions={"go": ACT},
    )
    ledger.run(declared, [outage(0, 20), outage(21, 22), outage(30, 40), outage(0, 90)], entity="e")
    assert [signal.axes["x"] for signal in records(ledger, "Signal")] == [20, 20 + 10, 10 + 90]
    assert [ground.kind for ground in records(ledger, "Feature")[-1].grounds] == ["Evidence"]
    assert "(90 min)" in str(ledger.why())
    query = "SELECT (MAX(?end) AS ?last) WHERE { ?item a alg:Evidence ; alg:endTime ?end }"
    assert exported_graph(ledger)(query) == [(minute(90),)]
    assert ledger.replay().ok


@pytest.mark.parametrize(
    ("interval", "other", "says"),
    [
        ({"start": "other"}, "2025-10-26 04:00", "is before its start"),
        ({"end": "other"}, "2025-10-26 02:30", "is before its start"),
        ({"start": "other"}, "", "It has no other"),
        ({"start": "other"}, "soon", "other: "),
        ({"start": "other"}, "2025-10-26 01:30", "with its offset"),
        (IN_MINUTES, "-1", "the end is before the start"),
        (IN_MINUTES, "1e300", "too long"),
        (IN_MINUTES, "", "It has no other"),
    ],
)
def test_a_row_without_a_sound_interval_is_refused(ledger, interval, other, says):
    ledger.run(outages(interval, time=LONDON), [{"at": "2025-10-26 03:00", "other": other}], entity="e")
    (rejection,) = records(ledger, "Rejection")
    assert says in rejection.description
    assert records(ledger, "Evidence") == []


def test_a_length_is_real_time_across_a_change_of_the_clocks(ledger):
    rows = [{"other": "2025-10-26 00:30", "at": "2025-10-26 02:30"}]
    ledger.run(outages({"start": "other"}, time=LONDON), rows, entity="e")
    assert records(ledger, "Signal")[0].axes == {"x": 180}


def test_an_end_may_have_several_columns(ledger, tmp_path):
    event = {"time": {"from": ["day", "until"], "zone": "UTC"}, "interval": {"start": ["day", "since"]}}
    tree = BASE | {"events": {"reading": event}, "meaning": meaning("?duration / 60")}
    (tmp_path / "shifts.yaml").write_text(json.dumps(tree))
    ledger.run(tmp_path / "shifts.yaml", [{"day": "2026-03-02", "since": "08:00", "until": "09:15"}], entity="e")
    assert records(ledger, "Signal")[0].axes == {"x": 75}


@pytest.mark.parametrize(
    ("interval", "says"),
    [
        ({"start": "a", "end": "b"}, "just one of"),
        ({}, "just one of"),
        ({"duration": "a"}, "go together"),
        ({"start": "a", "time-is": "start"}, "go together"),
        ({"end": "at"}, "the other end"),
    ],
)
def test_a_bad_interval_is_told_the_fix(interval, says):
    with pytest.raises(BadInput, match=says):
        outages(interval)


def test_a_purpose_with_no_interval_has_no_such_variables():
    with pytest.raises(BadInput, match=r"cannot read \?duration"):
        purpose(meaning=meaning("?duration"))

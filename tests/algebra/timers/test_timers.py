"""Silences and schedules are events (source, 511 and 551). Expected times are worked out by hand, in minutes."""

import json
import pickle
import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from support import ACT, READING, conclusions, meaning, minute, purpose, reading, reasons, records
from support.clocks import Clocked
from support.fridges import is_same
from typer.testing import CliRunner

from rightful import BadInput, Damaged
from rightful.algebra.ingestion.batches import Ingestion
from rightful.algebra.ingestion.inputs import rows_of
from rightful.algebra.perception import Perceiver
from rightful.algebra.timers import calendar
from rightful.cli import app
from rightful.integrations.dask.ingestion import Parcel, commit_rows
from rightful.journal.journal import Journal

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


def aggregates(site):
    return [facts for kind, facts in conclusions(site.ledger) if kind == "alg:AggregatedMeaning"]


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


def test_a_start_by_the_clock_gives_way_to_an_old_file(site):
    site.purpose = watching(entities={"a": {}})
    site.run(rows(0, 30))
    assert site.events("timer") == [10]


def test_a_reading_at_the_due_time_prevents_a_silence_but_not_a_schedule(tmp_path):
    for name, timer, expected in [("silence", QUIET, []), ("schedule", {"every": "10m"}, [10, 20])]:
        with Clocked(tmp_path / name, watching(timer)) as site:
            site.run(rows(0, 10, 20))
            assert site.events("timer") == expected


def test_a_silence_repeats_with_every_and_says_how_long_it_has_lasted(site):
    site.purpose = watching(QUIET | {"every": "5m", "fields": {"seconds": "number"}})
    site.run(rows(1, 23, 30))
    assert site.events("timer") == [11, 16, 21]
    assert [item.fields["seconds"] for item in records(site.ledger, "Evidence") if item.name == "alert"] == [
        600,
        900,
        1200,
    ]


def test_why_shows_the_last_reading_before_the_silence(site):
    site.run([reading(0, 1), reading(5, 4.5), reading(40, 1)])
    explanation = str(site.ledger.why())
    assert "no reading for 10 min, since 2026-03-02 00:05 UTC" in explanation
    (line,) = [line for line in explanation.splitlines() if "last heard" in line]
    assert "line 2" in line


def test_a_row_that_is_not_admitted_neither_ends_a_silence_nor_fires_one(site):
    site.purpose = watching(sample={"admit": "?value < 100"})
    summary = site.run([reading(0, 1), reading(9000, 999), reading(5, 1), reading(12, 999), reading(20, 1)])
    assert site.events("timer") == [15]
    assert summary.late == 0


def test_a_late_row_leaves_its_silence_standing_and_starts_the_next(site):
    site.purpose = watching(QUIET | {"every": "10m"})
    site.run(rows(0), at=0)
    site.tick(31)
    site.run(rows(10), at=32)
    site.run(rows(4), at=33)
    site.tick(45)
    # From the row of minute 10 it would be due at 20, 30 and 40. Only the last is news.
    assert site.events("timer") == [10, 20, 30, 40]


def test_retracting_the_last_reading_moves_no_timer_and_undermines_no_alarm(site):
    site.run(rows(0, 5), at=5)
    site.ledger.retract(records(site.ledger, "RawData")[-1].iri, "A test row", by="ada")
    site.tick(60)
    assert site.actions() == [("act", 15)]
    assert "WITHDRAWN" not in str(site.ledger.why())
    assert site.ledger.replay().ok


def test_after_downtime_all_entities_fire_in_the_order_of_time(site, monkeypatch):
    monkeypatch.setattr("rightful.algebra.timers.service._BATCH", 2)
    site.purpose = watching(QUIET | {"every": "2m"}, reading=BY_SENSOR)
    site.run([reading(time, 1, sensor=name) for name, time in {"x": 7, "y": 0, "z": 3.5}.items()], at=7)
    site.tick(19)
    assert site.events("timer") == [10, 12, 13.5, 14, 15.5, 16, 17, 17.5, 18, 19]


def test_a_long_catch_up_fires_the_first_and_the_latest(site, monkeypatch):
    monkeypatch.setattr(calendar, "MAX_CATCH_UP", 3)
    site.purpose = watching({"every": "1h"})
    site.run(rows(5), at=5)
    site.tick(6030)
    assert site.events("timer") == [60, 5880, 5940, 6000]


@pytest.mark.parametrize(("at", "days"), [("06:00", 1), ("02:30", 1), ("00:00", 7)])
def test_a_time_of_day_comes_once_on_each_local_day_of_a_year(at, days):
    schedule = watching({"every": f"{days}d", "at": at, "zone": "Europe/Oslo"}).events["timer"]
    time = datetime(2026, 1, 4, 12, tzinfo=UTC)
    for count in range(364 // days):
        time = calendar.first_due_after(schedule, time, since=time)
        local = time.astimezone(ZoneInfo("Europe/Oslo"))
        assert local.date() == date(2026, 1, 5) + timedelta(days=count * days)
        is_skipped = at == "02:30" and (local.month, local.day) == (3, 29)
        assert f"{local:%H:%M}" == ("03:30" if is_skipped else at)
        assert local.fold == 0


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.takes_turns("seed")
def test_a_file_concludes_what_a_live_stream_does(tmp_path, seed):
    chance = random.Random(seed)
    events = {"reading": READING, "quiet": QUIET | {"every": "7m"}, "review": {"every": "30m"}}
    evidence = {"sample": {"of": "reading", "admit": "?value < 9"}, "alert": {"of": ["quiet", "review"]}}
    both = purpose(
        events=events, evidence=evidence, actions={"act": ACT | {"cooldown": "13m"}}, aggregate={"window": "20m"}
    )
    times = sorted(chance.sample(range(1, 150), 10))
    history = [reading(0, 1), *[reading(time, chance.choice([3, 3, -3, 9])) for time in times], reading(150, 1)]
    with Clocked(tmp_path / "file", both) as file, Clocked(tmp_path / "live", both) as live:
        file.run(history, batch=chance.choice([1, 500]))
        for time, row in zip([0, *times, 150], history, strict=True):
            while time and (due := live.ledger.next_due()) < minute(time):
                live.now = due
                live.ledger.tick()
            live.run([row], at=time)

        assert file.events("quiet")
        assert file.actions() == live.actions()
        assert aggregates(file) == aggregates(live)
        assert live.ledger.replay().ok
        assert is_same(live.ledger.what_if(both))


def test_a_tick_that_another_overtakes_fires_nothing_twice(store, monkeypatch):
    with Clocked(store, watching()) as first, Clocked(store) as second:
        first.run(rows(0), at=0)
        writing = Journal.writing

        def overtaken(journal):
            monkeypatch.undo()
            assert second.tick(20).fired == {"timer": 1}
            return writing(journal)

        monkeypatch.setattr(Journal, "writing", overtaken)
        assert not first.tick(20).fired
        assert first.actions() == [("act", 10)]


def test_a_tick_that_dies_before_its_commit_loses_nothing(site, monkeypatch):
    site.run(rows(0), at=0)
    monkeypatch.setattr("rightful.journal.insertion._write_heads", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        site.tick(20)
    monkeypatch.undo()
    site.tick(21)
    assert site.actions() == [("act", 10)]


def test_only_the_version_in_force_fires_and_it_watches_the_entities_of_the_last(site):
    site.run(rows(0), at=0)
    site.now = minute(4)
    site.ledger.declare(watching(version="2"))
    summary = site.tick(60, "test")
    assert (summary.purpose, site.events("timer")) == ("test@2", [10])
    with pytest.raises(BadInput, match="not the version in force"):
        site.tick(60, "test@1")
    with pytest.raises(BadInput, match="Did you mean 'test'"):
        site.tick(60, "tests")


def test_a_what_if_fires_the_other_versions_timers_and_repeats_a_retraction(site):
    site.run(rows(0, 7, 30), at=30)
    site.ledger.retract(records(site.ledger, "Signal")[0].iri, "The link was down", by="ada")
    site.tick(45)
    unchanged = site.ledger.what_if(site.purpose)
    assert is_same(unchanged)
    assert not unchanged.unapplied
    sooner = site.ledger.what_if(watching(QUIET | {"for": "6m"}))
    changes = [(found.change, (found.after or found.before).time) for found in sooner.differences]
    assert [time for change, time in changes if change == "added"] == [minute(6), minute(13), minute(36)]
    assert [time for change, time in changes if change == "dropped"] == [minute(17), minute(40)]


def test_a_firing_that_breaks_a_loaded_shape_is_refused_and_the_rows_go_on(site, tmp_path):
    shape = """@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix alg: <https://w3id.org/rightful/algebra#> .
        <urn:no-action> a sh:NodeShape ; sh:targetClass alg:Action ;
            sh:property [ sh:path alg:confidence ; sh:maxCount 0 ] ."""
    (tmp_path / "shapes.ttl").write_text(shape)
    site.ledger.load(tmp_path / "shapes.ttl", shapes=True)
    site.purpose = watching(aggregate={"window": "1m"})
    summary = site.run(rows(0, 30, 35), at=35)
    assert (summary.new, summary.refused, summary.fired) == (3, 0, {"timer": 1})
    assert site.tick(60).outcomes == {"rejected": 1}
    assert reasons(site.ledger, "Rejection") == ["breaks-shape", "breaks-shape"]
    assert (site.actions(), site.ledger.next_due()) == ([], None)
    assert site.ledger.replay().ok


def test_a_worker_fires_a_gaps_timers_and_reports_them_again_when_its_task_is_repeated(site):
    site.now = minute(99)
    site.ledger.register("a")
    perceiver = Perceiver(site.ledger.declare(site.purpose), "a")
    addressed = []
    Ingestion(site.ledger.session, perceiver, deliver=addressed.extend).feed(
        rows_of(rows(0, 30, 35), perceiver.columns, None)
    )
    parcel = Parcel(0, pickle.dumps(dict(enumerate(addressed))))

    def fates():
        (done,) = commit_rows(site.ledger.session.journal(), purpose=site.purpose.key, parcels=[parcel], batch=500)
        return list(pickle.loads(done.pickled).values())

    first = fates()
    second = fates()
    assert [len(fate.firings) for fate in first] == [0, 1, 0]
    assert [fate.firings for fate in second] == [fate.firings for fate in first]
    assert site.actions() == [("act", 10)]


def test_one_damaged_entity_does_not_keep_the_others_unwatched(site, tmp_path):
    site.run(rows(0), entity="broken")
    site.run(rows(1))
    journal = site.ledger.session.journal()
    transaction = bytes.fromhex(records(site.ledger, "Timer")[0].iri.transaction)
    with journal.writing():
        journal.engine.write("DROP TRIGGER entries_no_delete", [()])
        journal.engine.write("DELETE FROM entries WHERE run = ?1", [(transaction,)])
    with Clocked(tmp_path / "store") as reopened:
        with pytest.raises(Damaged):
            reopened.tick(20)
        assert reopened.actions() == [("act", 11)]


def test_the_command_gives_the_summary_as_json(site, tmp_path):
    site.run(rows(0))
    done = CliRunner().invoke(app, ["tick", "test", "--json", "--store", str(tmp_path / "store")])
    assert json.loads(done.stdout)["fired"] == {"timer": 1}


@pytest.mark.parametrize(("survivor_reported", "expected"), [(True, [18]), (False, [40])])
def test_after_a_merge_one_silence_stands_for_both_names(site, survivor_reported, expected):
    site.run(rows(0) if survivor_reported else [], at=0)
    site.run(rows(8), at=8, entity="b")
    site.ledger.merge("b", into="a", reason="One sensor", by="ada")
    fired = site.tick(30).fired + site.tick(60).fired
    assert (fired, site.events("timer")) == ({"timer": 1}, expected)
    assert site.ledger.replay().ok
    assert is_same(site.ledger.what_if(site.purpose))


def test_a_schedule_starts_again_once_a_merge_is_retracted(site):
    site.purpose = watching({"every": "1h"})
    site.run(rows(5), at=5, entity="b")
    site.ledger.register("a")
    site.ledger.merge("b", into="a", reason="One sensor", by="ada")
    site.tick(61)
    site.ledger.retract(records(site.ledger, "EntityMerge")[0].iri, "Two after all", by="ada")
    site.run(rows(50), at=62, entity="b")
    site.tick(121)
    assert site.events("timer") == [120, 120]


def test_erasing_an_entity_takes_its_timers(site):
    site.run(rows(0), at=0)
    site.ledger.approvals.enrol("officer", ["eraser"])
    site.ledger.erase("a", "Asked to", confirm=True, by="officer")
    assert site.ledger.next_due() is None


@pytest.mark.parametrize(
    ("timer", "advice"),
    [
        ({"silence": "reading"}, "`silence` and `for` go together"),
        ({"silence": "readin", "for": "1m"}, "Did you mean 'reading'"),
        ({"silence": "timer", "for": "1m"}, "can fall silent"),
        ({"every": "1d", "at": "06:00"}, "`at` and `zone` go together"),
        ({"every": "1d", "at": "25:00", "zone": "UTC"}, "not a time of day"),
        ({"every": "5h", "at": "06:00", "zone": "UTC"}, "whole days"),
        ({"every": "1d", "at": "06:00", "zone": "Europe/Olso"}, "Europe/Oslo"),
        ({"every": "5ms"}, "a second or more"),
        ({"every": "1h", "time": "at"}, "with one of"),
        ({"every": "1h", "fields": {"seconds": "number"}}, "no fields"),
    ],
)
def test_a_timer_that_could_not_run_is_refused_with_the_fix(timer, advice):
    with pytest.raises(BadInput, match=advice):
        watching(timer)

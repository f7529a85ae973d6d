"""A sensor that is still silent after an outage raises its alarm, once. Times are minutes, and the window is 60."""

import pytest
from support import ACT, meaning, minute, purpose, reading, records
from support.alarms import tool, write_policy
from support.clocks import Clocked, minutes
from support.fridges import is_same

from rightful.algebra.registry import case_subject
from rightful.gate.results import NotSent
from rightful.gate.service import dispatcher_of
from rightful.runtime import lost_alarms


def watching(*, quiet=None, version="1", **keys):
    return purpose(
        version=version,
        events={
            "reading": {"time": "at", "fields": {"value": "number"}},
            "quiet": {"silence": "reading", "for": "10m"} | (quiet or {}),
        },
        evidence={"sample": {"of": "reading"}, "gap": {"of": "quiet"}},
        meaning=meaning("1", of="gap"),
        aggregate={"window": "1h"},
        actions={"page": ACT | keys, "note": ACT},
    )


class Site(Clocked):
    """A store whose runtime is stepped by hand."""

    def __init__(self, store, folder):
        super().__init__(store, watching())
        self.folder = folder
        self.calls = []
        self.is_down = False
        self.mode = "allow"

    def start(self):
        def call(name):
            if name == "page" and self.is_down:
                raise NotSent("No connection.")
            self.calls.append((name, minutes(self.now)))

        def carrying(action):
            return tool(action, mode=self.mode, emitted={"purpose": "test", "action": action})

        self.gate = self.ledger.gate(write_policy(self.folder, page=carrying("page"), note=carrying("note")))
        self.gate.handler("page")(lambda fridge: call("page"))
        self.gate.handler("note")(lambda fridge: call("note"))

    def work(self, at):
        self.now = minute(at)
        for _ in range(4):
            self.gate.carry_out()
            for handled in dispatcher_of(self.gate).tools():
                lost_alarms.renew_lost_alarms(self.ledger.session, handled)
            self.ledger.tick()
            self.now += minute(0.001) - minute(0)

    def restart(self, at):
        self.start()
        self.work(at)

    def times_of(self, name):
        return [round(time) for called, time in self.calls if called == name]


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "store", tmp_path) as opened:
        yield opened


def test_after_an_outage_each_action_is_carried_out_once_despite_its_cooldown(store, tmp_path):
    with Site(store, tmp_path) as site:
        site.purpose = watching(cooldown="1d")
        site.run([reading(0, 1)], at=0)
        for time in (200, 201, 400):
            site.restart(time)
        assert site.times_of("page") == site.times_of("note") == [200]
        assert ("page", 10) in site.actions()
        assert "since 2026-03-02 00:00 UTC" in str(site.ledger.why(site.ledger.actions()[-1].iri))
        assert site.ledger.replay().ok and site.ledger.verify().ok and site.ledger.validate().conforms
        assert is_same(site.ledger.what_if(site.purpose))


def test_an_alarm_outlasts_a_receiver_that_is_down_and_repeats_no_other_action(site):
    site.run([reading(0, 1)], at=0)
    site.is_down = True
    site.restart(10)
    site.work(80)
    site.is_down = False
    site.work(150)
    assert (site.times_of("page"), site.times_of("note")) == ([150], [10])


def test_a_second_gap_is_not_hidden_by_the_cooldown_of_an_alarm_that_was_lost(site):
    site.purpose = watching(cooldown="1d")
    site.run([reading(0, 1)], at=0)
    site.run([reading(30, 1)], at=200)
    site.restart(200)
    assert site.times_of("page") == [200]


def test_nor_is_a_gap_that_begins_after_the_restart(site):
    site.purpose = watching(cooldown="1d")
    site.run([reading(0, 1)], at=0)
    site.run([reading(195, 1)], at=200)
    site.restart(200)
    site.work(205)
    site.work(400)
    assert site.times_of("page") == [205]


def test_a_silence_that_repeats_goes_on_in_step(site):
    site.purpose = watching(quiet={"every": "3h"})
    site.run([reading(0, 1)], at=0)
    site.restart(300)
    assert (site.times_of("page"), site.ledger.next_due()) == ([300], minute(370))


@pytest.mark.parametrize(("times", "first_run"), [([0, 195], 0), ([0], 199)], ids=["it is back", "old rows"])
def test_nothing_is_sent_for_a_sensor_that_is_back_or_was_never_watched(site, times, first_run):
    site.run([reading(0, 1)], at=first_run)
    site.run([reading(time, 1) for time in times], at=200)
    site.restart(200)
    assert site.calls == []


def test_an_action_that_was_missed_is_logged_once(site, caplog):
    site.run([reading(0, 1), reading(195, 1)], at=200)
    site.restart(200)
    site.work(201)
    assert caplog.text.count("Actions of page that had expired unsent: 1, such as") == 1


def test_an_action_that_the_gate_stopped_is_not_renewed(site):
    site.mode = "deny"
    site.run([reading(0, 1)], at=0)
    site.restart(10)
    site.work(200)
    assert site.events("quiet") == [10]


@pytest.mark.parametrize("back_at", [10, 200])
def test_a_new_version_that_reads_the_file_again_does_not_repeat_the_alarm(site, back_at):
    site.run([reading(0, 1)], at=0)
    site.restart(back_at)
    site.purpose = watching(version="2")
    site.run([reading(0, 1)], at=400)
    site.restart(400)
    assert site.times_of("page") == [back_at]


@pytest.mark.parametrize("raised_at", [9, 30, 400])
def test_a_new_version_neither_delays_a_silence_nor_repeats_its_alarm(site, raised_at):
    site.run([reading(0, 1)], at=0)
    site.restart(min(raised_at, 10))
    site.now = minute(raised_at)
    site.ledger.declare(watching(version="2"))
    site.restart(raised_at + 1)
    site.work(500)
    assert site.times_of("page") == [10]
    assert site.ledger.replay().ok and site.ledger.validate().conforms


def test_an_alarm_that_one_version_could_not_send_is_sent_by_the_next(site):
    site.purpose = watching(cooldown="1d")
    site.run([reading(0, 1)], at=0)
    site.is_down = True
    site.restart(200)
    site.is_down = False
    site.now = minute(210)
    site.ledger.declare(watching(version="2", cooldown="1d"))
    site.restart(210)
    assert (site.times_of("page"), site.times_of("note")) == ([210], [200])


def test_a_renewal_is_undone_if_the_action_turns_out_to_have_been_attempted(site):
    site.run([reading(0, 1)], at=0)
    site.restart(10)
    page, _ = dispatcher_of(site.gate).tools()
    (sent,) = [action.iri for action in records(site.ledger, "Action") if action.name == "page"]
    page.backlog.note_expired(case_subject("test@1", "a"), sent)
    site.work(200)
    assert (site.times_of("page"), site.events("quiet")) == ([10], [10])

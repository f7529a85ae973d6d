"""The loop, in this process. Each test waits for what a handler or the log tells it, and never for a time."""

import json
import logging
import os
import queue
import signal
import threading
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest
from support import ACT, meaning, purpose, records
from support.alarms import ALARMS, BY_FRIDGE, emit, row, tool, write_policy
from support.webhooks import PATIENCE, Webhook

from rightful import BadInput, Ledger
from rightful.journal.journal import Journal
from rightful.runtime import actions
from rightful.runtime.actions import CALLS_AT_ONCE, ActionJob
from rightful.runtime.timers import TimerJob

WATCH = purpose(
    events={"reading": BY_FRIDGE, "quiet": {"silence": "reading", "for": "10m"}},
    evidence={"sample": {"of": "reading"}, "gap": {"of": "quiet"}},
    meaning=meaning("1", of="gap"),
    aggregate={"window": "1h"},
    actions={"page": ACT},
)


class Log(logging.Handler):
    def __init__(self):
        super().__init__()
        self._messages = queue.SimpleQueue()
        self._unread = []

    def emit(self, record):
        self._messages.put(record.getMessage())

    def wait_for(self, words):
        while not (found := [message for message in self._unread if words in message]):
            self._unread.append(self._messages.get(timeout=PATIENCE))
        self._unread.remove(found[0])
        return found[0]


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "rightful")
    logging.getLogger("rightful").addHandler(handler := Log())
    yield handler
    logging.getLogger("rightful").removeHandler(handler)


def paging(ledger, folder, paged, **keys):
    gate = ledger.gate(write_policy(folder, page=tool(**keys)), create=True)
    gate.handler("page")(lambda fridge, **_: paged.append(fridge))
    return gate


def minutes(count):
    return timedelta(minutes=count)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def line(*arguments, **keywords):
    return ",".join(map(str, row(*arguments, **keywords).values())) + "\n"


def test_two_runtimes_on_one_store_fire_each_silence_and_carry_out_each_action_once(store, tmp_path, log):
    paged = []
    fridges = [f"fridge-{number}" for number in range(6)]
    with Ledger(store) as first, Ledger(store) as second:
        first.declare(WATCH)
        with first.runtime(paging(first, tmp_path, paged)), second.runtime(paging(second, tmp_path, paged)):
            first.run(WATCH, [row("old", ago=timedelta(days=3)), *(row(name, ago=minutes(11)) for name in fridges)])
            for name in fridges:
                log.wait_for(f"page for {name} was carried out")
        assert sorted(paged) == fridges
        assert len(first.actions()) == 7 and first.replay().ok


def test_an_approval_is_acted_on_and_so_is_a_reconciliation_as_not_done(ledger, tmp_path, log):
    ledger.declare(ALARMS)
    ledger.approvals.enrol("lead")
    gate = ledger.gate(write_policy(tmp_path, page=tool(mode="ask")))
    call = mock.Mock(side_effect=[OSError("No line"), "sent"])
    gate.handler("page")(lambda fridge, degrees: call())
    with ledger.runtime(gate):
        emit(ledger, "a")
        ledger.approvals.approve(log.wait_for("waits for a person").split()[-1], by="lead")
        assert "rightful gate unconfirmed" in log.wait_for("No line")
        ledger.calls.reconcile(ledger.calls.unconfirmed()[0].id, done=False, by="lead")
        ledger.approvals.approve(log.wait_for("waits for a person").split()[-1], by="lead")
        log.wait_for("was carried out")
    assert [judgement.outcome for judgement in records(ledger, "Judgement")] == ["ask", "allow", "ask", "allow"]


def test_the_log_names_an_action_that_its_purpose_has_queued(ledger, log):
    asking = purpose(events={"reading": BY_FRIDGE}, actions={"shut": ACT | {"approval": "operator"}})
    ledger.approvals.enrol("lead")
    ledger.run(asking, [row("a")])
    with ledger.runtime(purposes=[asking]):
        request = log.wait_for("shut for a waits for a person").split()[-1]
    assert ledger.approvals.approve(request, by="lead").outcome == "emitted"


def test_a_stuck_handler_holds_up_no_other_and_stopping_waits_for_it(ledger, tmp_path, log):
    ledger.declare(ALARMS)
    gate = ledger.gate(write_policy(tmp_path, page=tool(), evacuate=tool("evacuate")))
    stuck = threading.Barrier(CALLS_AT_ONCE + 1, timeout=PATIENCE)
    gate.handler("page")(lambda fridge, degrees: [stuck.wait(), stuck.wait()])
    gate.handler("evacuate")(lambda fridge: "done")
    with ledger.runtime(gate):
        emit(ledger, *map(str, range(CALLS_AT_ONCE)))
        stuck.wait()
        emit(ledger, "on-fire", value=100)
        log.wait_for("evacuate for on-fire was carried out")
        stuck.wait()
    assert ledger.calls.unconfirmed() == []


def test_an_alarm_outlasts_a_webhook_that_is_down_and_a_store_that_fails(ledger, tmp_path, log, monkeypatch):
    monkeypatch.setattr(actions, "_FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr("rightful.runtime.repeating._SECONDS_AFTER_ERROR", 0.01)
    emit(ledger, "a")
    with Webhook() as webhook:
        gate = ledger.gate(write_policy(tmp_path, page=tool(handler={"webhook": webhook.url})))
        with ledger.runtime(gate):
            log.wait_for("was not sent")
            with mock.patch.object(Journal, "cut", side_effect=OSError("Disk fault")):
                log.wait_for("Carrying out actions failed")
            webhook.listen()
            log.wait_for("was carried out")
    assert len(webhook.received) == 1 and ledger.validate().conforms


def test_an_idle_step_reads_only_the_heads_of_the_journal(ledger, tmp_path):
    ledger.run(WATCH, [row(f"fridge-{number}") for number in range(5)])
    action_job = ActionJob(paging(ledger, tmp_path, []), stopping=threading.Event())
    timer_job = TimerJob(
        ledger.session, purposes=lambda: ["test"], heard_until=ledger.session.now, on_firing=pytest.fail
    )
    action_job.step()
    timer_job.step()
    engine = ledger.session.journal().engine
    with mock.patch.object(engine, "rows", wraps=engine.rows) as read:
        action_job.step()
        timer_job.step()
    assert [call.args for call in read.call_args_list] == [("SELECT * FROM streams",)] * 2


def test_following_catches_up_before_it_fires_and_resumes_with_nothing_doubled_or_lost(ledger, tmp_path, log):
    path = tmp_path / "rows.csv"
    paged = []
    # In each but the last of these rows, the sensor has been silent for over ten minutes by the clock.
    steady = [line("steady", ago=minutes(ago)) for ago in (25, 18, 11, 4)]
    half = line("cut", 12, ago=minutes(11))
    path.write_text("".join(["at,fridge,value\n", line("old", ago=timedelta(days=3)), steady[0]]))
    ledger.run(WATCH, path)
    append(path, "".join([*steady[1:], line("silent", ago=minutes(11)), half[:-2]]))

    def following():
        runtime = ledger.runtime(paging(ledger, tmp_path, paged))
        runtime.follow(WATCH, path)
        return runtime

    with following():
        log.wait_for("page for silent was carried out")
    append(path, half[-2:])
    with following():
        log.wait_for("page for cut was carried out")
        path.rename(tmp_path / "rows.csv.1")
        path.write_text("now,bad,row\n" + line("rotated", ago=minutes(11)))
        log.wait_for("page for rotated was carried out")
        assert log.wait_for("rows.csv, line 2")
        path.write_text(json.dumps(row("truncated", ago=minutes(11))) + "\n")
        log.wait_for("page for truncated was carried out")
    assert paged == ["silent", "cut", "rotated", "truncated"]
    values = [item["field:value"] for item in records(ledger, "Evidence") if item.name == "sample"]
    assert values == [5] * 6 + [12, 5, 5]


def test_no_silence_is_fired_beyond_the_time_up_to_which_the_files_are_read(ledger):
    ledger.run(WATCH, [row("a", ago=minutes(30)), row("b", ago=minutes(12))])
    heard_until = datetime.now(UTC) - minutes(5)
    TimerJob(ledger.session, purposes=lambda: ["test"], heard_until=lambda: heard_until, on_firing=lambda: None).step()
    assert len(ledger.actions()) == 1


def test_a_file_that_does_not_fit_is_refused_at_the_start(ledger, tmp_path):
    (tmp_path / "rows.json").write_text('[{"at": 1}]\n')
    runtime = ledger.runtime()
    runtime.follow(ALARMS, tmp_path / "rows.json")
    with pytest.raises(BadInput, match="cannot be followed"):
        runtime.start()


def test_sighup_takes_up_an_edited_policy_and_sigterm_ends_the_run(ledger, tmp_path):
    emit(ledger, "a")
    gate = ledger.gate(write_policy(tmp_path, page=tool(mode="deny")))
    gate.handler("page")(lambda fridge, degrees: os.kill(os.getpid(), signal.SIGTERM))

    def edit_once_denied(what, verdict):
        write_policy(tmp_path, page=tool())
        os.kill(os.getpid(), signal.SIGHUP)

    with mock.patch.object(actions, "_log_stopped", edit_once_denied):
        ledger.runtime(gate).run()
    assert [judgement.outcome for judgement in records(ledger, "Judgement")] == ["deny", "allow"]
    assert ledger.calls.unconfirmed() == []

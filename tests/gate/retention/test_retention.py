"""Erasing by age: what goes, what stays, and what still holds afterwards."""

import json
import logging
import threading
from contextlib import closing
from datetime import timedelta

import pytest
from support import records, talks
from support.gates import Desk, outcome, run
from support.leftovers import holding
from support.served import client
from typer.testing import CliRunner

from rightful import BadInput, RetentionSchedule
from rightful.cli import app
from rightful.connectors.transcripts.items import Transcript
from rightful.gate.conversations import unnamed_conversation
from rightful.gate.retention import service
from rightful.harness.transcripts.recording import import_command
from rightful.runtime.retention import RetentionJob

POLICY = """
agents: {agent: {delegates: [helper]}}
evidence:
  order: {from: get_order, key: id}
tools:
  look: allow
  get_order: allow
  refund: {mode: allow, needs: {order: id}}
  pay: {mode: allow, key: ref, limits: {total: {sum: amount, max: 10}}}
  close: ask
"""


@pytest.fixture(autouse=True)
def no_pause(monkeypatch):
    monkeypatch.setattr(service, "PAUSE_SECONDS", 0)


@pytest.fixture
def one_place(monkeypatch):
    """All calls in no conversation share one subject, as they soon do in a busy store."""
    for module in ("preparation", "service"):
        monkeypatch.setattr(f"rightful.gate.{module}.unnamed_conversation", lambda _: unnamed_conversation("00"))


def begin(desk):
    desk.gate(POLICY)
    desk.ledger.approvals.enrol("officer", ["eraser", "operator"])


def retain(desk, age="90d", **options):
    return desk.ledger.erase_older_than(age, confirm=True, by="officer", **options)


def arguments_left(desk):
    return [json.loads(intent.arguments) for intent in records(desk.ledger, "Intent")]


def test_old_content_is_in_no_file_and_all_that_binds_still_holds(store, tmp_path, request, one_place, monkeypatch):
    monkeypatch.setattr(service, "BATCH_SUBJECTS", 3)
    with closing(Desk(tmp_path, store)) as desk:
        ledger = desk.ledger
        begin(desk)
        alive = desk.gate(conversation="alive")
        run(alive, "get_order", {"id": "A1"}, id="A1")
        old = desk.gate(conversation="plantedtalk")
        run(old, "get_order", {"id": "A1", "note": "plantedresult"}, id="A1")
        run(old, "refund", id="A1")
        run(old, "pay", ref="r1", amount=6, note="plantedargument")
        ledger.harness.conversation("plantedtalk").revoke("look", reason="plantedreason")
        old.decide("close", {"note": "plantedrequest"})
        with (parent := desk.gate(conversation="plantedparent")).delegate("helper", name="plantedchild"):
            run(parent, "look")
        transcript = Transcript("plantedrun", "openai", next(iter(talks.RUNS.values())))
        ledger.session.writer().submit([import_command(transcript, desk.now)])
        loose = desk.gate(conversation=None)
        run(loose, "pay", ref="r2", amount=1, note="plantedloose")
        ledger.approvals.deny(loose.decide("close", {"n": "plantedno"}).request, by="officer", reason="plantedwhy")
        desk.wait(days=91)
        run(loose, "look", note="new")
        repeated = alive.decide("pay", {"ref": "r1", "amount": 1})
        anchor = ledger.anchor(tmp_path / "anchor.json", by="officer")
        assert ledger.query('ASK { ?intent gate:conversation "plantedtalk" }')

        preview = ledger.erase_older_than("90d")
        assert (preview.conversations, len(preview.transcripts), preview.calls) == (
            ["plantedtalk", "plantedparent"],
            1,
            2,
        )
        assert preview.erasures == [] and holding(ledger, request, b"planted")
        told = []
        done = retain(desk, progress=lambda *counts: told.append(counts))
        assert (done.conversations, done.calls, done.entries) == (preview.conversations, 2, preview.entries)
        assert done.citing == preview.citing and done.citing["gate/alive"] == 1
        assert len(done.erasures) == 2 and told == [(0, 4), (2, 4), (4, 4)]
        assert holding(ledger, request, b"planted") == []
        assert arguments_left(desk) == [{"id": "A1"}, {"note": "new"}, {"ref": "r1", "amount": 1}]
        assert "erased" in str(ledger.why(repeated.id))
        assert "Retention of 90 d" in str(ledger.why(done.erasures[0]))

        assert outcome(alive, "refund", id="A1") == "deny"  # The erased refund had used its evidence up.
        assert [outcome(loose, "pay", ref=ref, amount=3) for ref in ("r1", "r2", "r3")] == ["deny", "deny", "allow"]
        assert outcome(loose, "pay", ref="r3", amount=4) == "deny"
        assert outcome(old, "look") == "deny"
        assert retain(desk).entries == 0
        assert ledger.verify(anchor=tmp_path / "anchor.json", signer=anchor.public_key).ok
        assert ledger.validate().conforms
        replayed = ledger.replay()
        assert replayed.ok and replayed.lost >= done.entries

        desk.wait(days=91)
        assert retain(desk).calls == 1
        assert arguments_left(desk) == []
        assert ledger.status().journal_bytes > 0


def test_a_family_stays_while_any_member_is_active_even_if_that_begins_meanwhile(desk, monkeypatch, one_place):
    monkeypatch.setattr(service, "BATCH_SUBJECTS", 1)
    begin(desk)
    gates = {name: desk.gate(conversation=name) for name in ("idle", "parent", "woken", "delegating", "raced", "taken")}
    loose = desk.gate(conversation=None)
    for gate in [*gates.values(), loose]:
        run(gate, "look")
    desk.wait(days=91)
    with gates["parent"].delegate("helper"):
        run(gates["parent"], "look")

    def meanwhile(done, total):
        if done == 1:
            run(gates["woken"], "look")
            with gates["delegating"].delegate("helper"):
                pass
            desk.ledger.erase("gate/taken", "On request", confirm=True, by="officer")
            run(loose, "look", note="new")

    prepare = service._Run._prepare

    def prepare_and_lose_the_race(self, dues):
        batch = prepare(self, dues)
        if [due.name for due in dues] == ["raced"]:
            writer = threading.Thread(target=run, args=[gates["raced"], "look"])
            writer.start()
            writer.join()
        return batch

    monkeypatch.setattr(service._Run, "_prepare", prepare_and_lose_the_race)
    done = retain(desk, progress=meanwhile)
    assert (done.conversations, done.active, done.calls) == (["idle"], ["woken", "delegating", "raced"], 1)
    assert arguments_left(desk).count({"note": "new"}) == 1


def test_what_somebody_still_waits_on_stays_and_is_listed(desk, one_place):
    begin(desk)
    loose = desk.gate(conversation=None)
    desk.gate(conversation="asking").decide("close", {})
    desk.gate(conversation="running").decide("pay", {"ref": "r1", "amount": 1})
    attempt = loose.decide("pay", {"ref": "r2", "amount": 1}).attempt
    approved = loose.decide("close", {}).request
    desk.ledger.approvals.approve(approved, by="officer")
    run(loose, "look")
    desk.wait(minutes=2)

    done = retain(desk, "1min")
    assert done.kept == {"asking": "request", "running": "unconfirmed", attempt: "unconfirmed", approved: "request"}
    assert (done.conversations, done.calls) == ([], 1)
    assert outcome(loose, "close") == "allow"
    desk.wait(days=2)
    assert retain(desk, "1d").kept == {"running": "unconfirmed", attempt: "unconfirmed"}
    assert retain(desk, "1d", with_unconfirmed=True).kept == {}
    assert arguments_left(desk) == [] and outcome(loose, "pay", ref="r2", amount=1) == "deny"


@pytest.mark.parametrize("age", ["6m", "90", "0d", "", timedelta(0)])
def test_an_age_that_may_not_mean_what_was_meant_is_refused(ledger, age):
    with pytest.raises(BadInput, match="The age"):
        ledger.erase_older_than(age)


def test_a_schedule_needs_a_signer_says_what_it_does_and_logs_no_name(desk, caplog):
    begin(desk)
    run(desk.gate(conversation="planted-old"), "look")
    desk.gate(conversation="planted-running").decide("look", {})
    desk.wait(days=91)
    with pytest.raises(BadInput, match="eraser"):
        client(desk.ledger, retention=RetentionSchedule("90d", by="nobody"))

    job = RetentionJob(desk.ledger.session, RetentionSchedule("90d", by="officer"))
    with caplog.at_level(logging.INFO, "rightful"):
        assert job.step() == 24 * 3600
        desk.ledger.approvals.enrol("officer", [])
        assert job.step() == 600
    erased, kept, failed = caplog.messages
    assert erased == "Retention erased 1 conversation, 0 transcripts, and 0 calls in no conversation."
    assert "kept 1" in kept and "`rightful erase --older-than 90d`" in kept and "eraser" in failed
    assert "planted" not in caplog.text


def test_a_server_erases_at_its_start(desk, caplog, monkeypatch):
    begin(desk)
    run(desk.gate(), "look")
    desk.wait(days=91)
    committed = threading.Event()
    monkeypatch.setattr(service, "scrub_after", lambda *_: committed.set())
    with client(desk.ledger, retention=RetentionSchedule("90d", every="1h", by="officer")):
        assert committed.wait(60)
    assert caplog.messages[0].startswith("Retention is on. Now and every 1 h, officer erases for good")
    assert arguments_left(desk) == []

    # That run did not scrub the files. The next one does, though it has nothing to erase.
    assert desk.ledger.status().unfinished_erasure
    assert retain(desk).erasures == [] and desk.ledger.verify().ok


def test_the_command_lists_what_would_go_and_what_stays(desk):
    begin(desk)
    run(desk.gate(conversation="old"), "look")
    desk.gate(conversation="running").decide("look", {})
    shown = CliRunner().invoke(app, ["erase", "--older-than", "1s", "--store", str(desk.ledger.folder)]).stdout
    shown = shown.splitlines()
    assert shown[0].startswith("This would erase 1 conversation, last active before")
    assert shown[2:4] == ["old      goes", "running  stays, has an unconfirmed attempt"]
    assert len(arguments_left(desk)) == 2

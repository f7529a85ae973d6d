"""Erasing an entity erases the calls that name it, and leaves the rest of their conversations working."""

import json
import random
from datetime import UTC, datetime

import pytest
from formats.reader import Store
from ledger.test_erasure import erase
from support import ACT, READING, purpose, records, rightful
from support.leftovers import holding

from rightful import BadInput, Ledger
from rightful.gate import commands
from rightful.gate.handlers import HANDLERS
from rightful.journal.entries import GONE

POLICY = {
    "evidence": {"file": {"from": ["read"], "key": "who"}, "last": {"from": ["read"]}},
    "tools": {
        "read": {"mode": "allow", "entity": "who"},
        "mail": {"mode": "allow", "entity": "who", "needs": {"file": "who"}},
        "summarise": {"mode": "allow", "needs": {"last": None}},
        "pay": {"mode": "allow", "entity": "who", "key": "ref", "limits": {"all": {"max": 2}}},
        "close": {"mode": "ask", "entity": "who"},
        "publish": {"mode": "allow", "not-after": ["pay"]},
        "note": "allow",
    },
}


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    return tmp_path / "gate.yaml"


def read(gate, who, text):
    gate.observe(gate.decide("read", {"who": who}), {"who": who, "text": text})


def assert_sound(ledger, erasures=1):
    assert ledger.verify().ok
    assert ledger.validate().conforms
    replayed = ledger.replay()
    assert replayed.problems == erasures
    assert all("erased" in finding.problem for finding in replayed.findings)


def test_calls_go_by_every_identifier_with_all_that_followed_them(store, policy, tmp_path, request):
    with Ledger(store) as ledger:
        ledger.register("plantedname", identifiers=["planted@example.org"])
        ledger.approvals.enrol("lead")
        desk = ledger.gate(policy, conversation="desk")
        night = ledger.gate(policy, conversation="night")
        read(desk, "other", "kept")
        read(desk, "planted@example.org", "planted result")
        ledger.retract(records(ledger, "Fact")[-1].iri, "planted retraction")
        denied = desk.decide("mail", {"who": "plantedname", "body": "planted body"})
        ledger.calls.label(denied.id, "fine", reason="planted label", by="lead")
        ledger.approvals.deny(night.decide("close", {"who": "plantedname"}).request, by="lead", reason="planted no")
        night.decide("close", {"who": " plantedname", "why": "planted request"})
        paying = night.decide("pay", {"who": "plantedname", "ref": "r1"})
        night.observe(paying, "planted error", failed=True, provider_id="planted-1")
        ledger.calls.reconcile(paying.attempt, done=True, provider_id="planted-1")
        waiting = night.decide("close", {"who": "other"})
        anchor = ledger.anchor(tmp_path / "anchor.json", by="lead")

        assert ledger.erase("plantedname", "Request 7").calls == {"gate/desk": 2, "gate/night": 3}
        assert holding(ledger, request, b"planted")
        erased = erase(ledger, "planted@example.org")
        assert erased.naming == {}
        assert holding(ledger, request, b"planted") == []

        assert [json.loads(intent["gate:arguments"]) for intent in records(ledger, "Intent")] == [{"who": "other"}] * 2
        assert [open_request.id for open_request in ledger.approvals.list()] == [waiting.request]
        assert desk.decide("mail", {"who": "other"}).outcome == "allow"
        assert ledger.verify(anchor=tmp_path / "anchor.json", signer=anchor.public_key).ok
        assert ledger.copy(tmp_path / "copy").ok
        assert_sound(ledger)
    Store(tmp_path / "copy")  # The format's page is enough to verify it.


def test_an_export_conforms_after_an_erasure_and_still_shows_other_faults(ledger, policy, tmp_path):
    gate = ledger.gate(policy, conversation="desk", create=True)
    gate.observe(gate.decide("pay", {"who": "ann", "ref": "1"}), "paid")
    gate.observe(gate.decide("pay", {"who": "bob", "ref": "2"}), "paid")
    erase(ledger, "ann")
    exported = tmp_path / "export.nt"
    ledger.export(exported)
    assert ledger.validate(exported).conforms
    assert ledger.validate(exported, each=True).conforms

    lines = exported.read_text().splitlines(keepends=True)
    exported.write_text("".join(line for line in lines if "core#erased>" not in line))
    assert "Charge-attempt" in str(ledger.validate(exported).violations)

    # Bob's attempt loses its class, and no erasure accounts for that.
    exported.write_text("".join(line for line in lines if not line.endswith("gate#Attempt> .\n")))
    assert "Charge-attempt" in str(ledger.validate(exported).violations)


def test_erasing_calls_allows_nothing_that_was_stopped(ledger, policy):
    gate = ledger.gate(policy, conversation="desk", create=True)
    read(gate, "other", "older")
    read(gate, "gone", "newer")
    summary = gate.decide("summarise", {})
    gate.decide("pay", {"who": "gone", "ref": "r1"})
    assert set(erase(ledger, "gone").citing) == {"gate/desk", "gate-spending"}

    assert gate.decide("summarise", {}).outcome == "deny"  # The evidence that the erased call replaced stays replaced.
    assert gate.decide("mail", {"who": "gone"}).outcome == "deny"
    assert gate.decide("publish", {}).outcome == "deny"
    payments = [gate.decide("pay", {"who": "other", "ref": ref}).outcome for ref in ("r1", "r2", "r3")]
    assert payments == ["deny", "allow", "deny"]
    assert "erased" in str(ledger.why(summary.id))
    for record in records(ledger):
        assert ledger.why(record.iri).lines()
    assert_sound(ledger)


def test_a_call_that_only_mentions_the_entity_stays_and_is_listed(ledger, policy):
    gate = ledger.gate(policy, conversation="desk", create=True)
    ledger.register("GONE")
    for who in ("gone", "Gone", "GONE", "gone-2"):
        gate.decide("read", {"who": who})
    gate.decide("note", {"who": "gone"})
    erased = erase(ledger, "gone")
    assert (erased.calls, erased.naming["gate/desk"]) == ({"gate/desk": 2}, 3)
    assert [json.loads(intent["gate:arguments"])["who"] for intent in records(ledger, "Intent")] == [
        "GONE",
        "gone-2",
        "gone",
    ]


def test_adding_entity_to_the_policy_reaches_older_calls(ledger, policy, tmp_path):
    (tmp_path / "older.yaml").write_text("tools: {read: allow}")
    ledger.gate(tmp_path / "older.yaml", conversation="desk", create=True).decide("read", {"who": "gone"})
    ledger.gate(policy)
    assert erase(ledger, "gone").calls == {"gate/desk": 1}


def test_an_attempt_that_is_still_running_is_listed_and_its_outcome_is_refused(ledger, policy):
    gate = ledger.gate(policy, conversation="desk", create=True)
    paying = gate.decide("pay", {"who": "gone", "ref": "r1"})
    gate.decide("pay", {"who": "other", "ref": "r2"})
    assert erase(ledger, "gone").unconfirmed == [paying.attempt]
    with pytest.raises(BadInput, match="was erased"):
        gate.observe(paying, "paid")


def test_a_name_of_both_a_conversation_and_an_entity_is_refused(ledger, policy):
    ledger.gate(policy, conversation="7", create=True).decide("read", {"who": 7})
    with pytest.raises(BadInput, match="entity/7, gate/7"):
        ledger.erase("7", "Asked")
    assert ledger.erase("entity/7", "Asked").calls == {"gate/7": 1}


def test_an_action_that_was_carried_out_goes_with_its_entity(ledger, tmp_path, request):
    emitted = {"purpose": "test@1", "action": "cool", "returns": "outcome"}
    tools = {"cool": {"mode": "allow", "entity": "machine", "emitted": emitted}}
    (tmp_path / "cool.yaml").write_text(json.dumps({"tools": tools}))
    cooling = purpose(
        events={"reading": READING, "outcome": {"match": {"event": "outcome"}, "time": "at"}}, actions={"cool": ACT}
    )
    for machine in ("plantedpress", "kept"):
        ledger.run(cooling, [{"at": datetime.now(UTC).isoformat(), "value": 5}], entity=machine)
    gate = ledger.gate(tmp_path / "cool.yaml")
    gate.handler("cool")(lambda machine: "done")
    assert len(gate.carry_out()) == 2
    erase(ledger, "plantedpress")
    assert "plantedpress" not in [carried.entity for carried in gate.carry_out()]
    assert holding(ledger, request, b"planted") == []
    assert_sound(ledger)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.takes_turns("seed")
def test_after_any_erasures_the_evidence_is_that_of_the_latest_reads_which_stay(ledger, policy, seed):
    chance = random.Random(seed)
    gate = ledger.gate(policy, conversation="desk", create=True)
    people = ["p1", "p2", "p3"]
    known = []
    latest = None
    erasures = 0
    for _ in range(16):
        who = chance.choice(people)
        if who in known and chance.random() < 0.4:
            erase(ledger, who)
            erasures += 1
            known.remove(who)
            latest = None if latest == who else latest
        else:
            read(gate, who, "text")
            known = [*{*known, who}]
            latest = who
        assert (gate.decide("summarise", {}).outcome == "allow") == (latest is not None)
    assert {who for who in people if gate.decide("mail", {"who": who}).outcome == "allow"} == {*known}
    assert erasures
    assert_sound(ledger, erasures)


def test_a_blanked_call_that_the_erasure_does_not_cover_is_a_finding(ledger, policy):
    gate = ledger.gate(policy, conversation="desk", create=True)
    gate.decide("read", {"who": "gone"})
    gate.decide("read", {"who": "other"})
    erase(ledger, "gone")
    journal = ledger.session.journal()
    with journal.writing():
        journal.replace_bodies(journal.subject("gate/desk").key, {2: GONE}, live={})
    assert "no signed erasure" in ledger.verify().findings[0].problem


def test_the_command_shows_the_calls_that_would_go(ledger, policy):
    ledger.gate(policy, conversation="desk", create=True).decide("read", {"who": "gone"})
    said = rightful("erase", "gone", "--reason", "Asked", "--store", ledger.folder).stdout
    assert "1 of the gate's calls" in said
    assert "gate/desk" in said
    assert "Settle them first" in said


def test_every_command_that_is_about_a_call_is_erased_with_it():
    on_shared_subjects = (commands.DECLARE, commands.ADOPT, commands.CHARGE, commands.SETTLE, commands.INVALIDATE)
    on_shared_subjects += (commands.EXPOSE, commands.START_AFRESH)
    about_the_conversation = (commands.START, commands.HEAR)
    about_the_conversation += (commands.DELEGATE, commands.SHARE_ATTEMPT, commands.REPLY, commands.TALLY)
    about_the_conversation += (commands.GRANT, commands.REVOKE, commands.MARK_REVOKED, commands.NARROW)
    about_the_conversation += (commands.ASSESS,)
    on_shared_subjects += (commands.MARK_NARROWED, commands.MARK_ERASED)
    others = {kind.name for kind in (commands.DECIDE, *on_shared_subjects, *about_the_conversation)}
    unplaced = HANDLERS.keys() - commands.FOLLOWING_A_CALL - others
    assert not unplaced, "If it is about a call, add it to FOLLOWING_A_CALL in gate/commands.py. If not, list it here."

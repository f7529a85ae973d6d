"""No call runs on a record that the store no longer holds as it was written, even if the process has it cached."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from breaking import DAMAGES, damage, reopened
from support import ACT, READING, purpose, records

from rightful import RightfulError
from rightful.core.resources import EXAMPLES
from rightful.demos.airline import ROLES, SIGNER, Desk

EMITTED = {"purpose": "test@1", "action": "cool", "returns": "outcome"}
POLICY = {
    "evidence": {"order": {"from": ["look"]}},
    "tools": {
        "look": "allow",
        "refund": {"mode": "allow", "needs": {"order": None}},
        "pay": {"mode": "allow", "limits": {"calls": {"max": 9}}},
        "drop": "ask",
        "wait": "allow",
        "cool": {"mode": "allow", "entity": "machine", "emitted": EMITTED},
    },
}
EVENTS = {"reading": READING, "outcome": {"match": {"event": "outcome"}, "time": "at"}}
COOLING = purpose(events=EVENTS, aggregate={"window": "1h"}, actions={"cool": ACT})


@pytest.fixture
def policy(tmp_path):
    (tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    return tmp_path / "gate.yaml"


def emit(ledger, entity, count):
    now = datetime.now(UTC)
    rows = [{"at": (now - timedelta(seconds=count - n)).isoformat(), "value": 1} for n in range(count)]
    assert ledger.run(COOLING, rows, entity=entity).actions["cool"] == count


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize(("how", "signal"), [*((how, 5) for how in DAMAGES), ("unreadable", 19), ("altered", 19)])
def test_an_action_is_not_carried_out_after_damage_and_other_entities_are(ledger, policy, how, signal, cached):
    emit(ledger, "broken", 20)
    emit(ledger, "whole", 1)
    entry = damage(ledger, records(ledger, "Signal")[signal], how)
    ran = []
    with reopened(ledger) as fresh:
        gate = (ledger if cached else fresh).gate(policy)
        gate.handler("cool")(lambda machine: ran.append(machine))
        broken, _ = gate.carry_out()
    assert ran == ["whole"]
    assert broken.verdict.outcome == "deny"
    assert entry in str(broken.verdict) and "restore a backup" in str(broken.verdict)


def test_an_outcome_that_meets_damage_waits_and_holds_up_no_other(ledger, policy, caplog):
    gate = ledger.gate(policy, create=True)
    for entity in ("broken", "whole"):
        emit(ledger, entity, 1)
        gate.observe(gate.decide("cool", {"machine": entity}), "done")
    entry = damage(ledger, records(ledger, "Action")[0], "altered")
    with reopened(ledger) as fresh:
        assert fresh.gate(policy).carry_out() == []
    assert len(records(ledger, "Return")) == 1
    assert entry in caplog.text


def call(gate, tool):
    gate.guard(lambda: pytest.fail("It ran"), name=tool)()


@pytest.mark.parametrize("cached", [False, True])
@pytest.mark.parametrize("how", DAMAGES)
@pytest.mark.parametrize(
    ("kind", "tool"),
    [("Fact", "refund"), ("Charge", "pay"), ("GatePolicy", "look"), ("Approval", "drop"), ("Approver", "drop")],
)
def test_a_call_does_not_run_on_a_damaged_record(ledger, policy, kind, tool, how, cached):
    gate = ledger.gate(policy, conversation="c", create=True)
    ledger.approvals.enrol("lead")
    gate.observe(gate.decide("look", {}), {"total": 1})
    ledger.approvals.approve(gate.decide("drop", {}).id, by="lead")
    assert gate.decide("refund", {}).attempt and gate.decide("pay", {}).attempt and gate.decide("wait", {}).attempt
    entry = damage(ledger, records(ledger, kind)[-1], how)
    with reopened(ledger) as fresh, pytest.raises(RightfulError, match=f"{entry}.*restore a backup"):
        call(gate if cached else fresh.gate(policy, conversation="c"), tool)


def test_no_call_runs_if_the_entry_with_the_time_of_the_store_is_unreadable(ledger, policy):
    gate = ledger.gate(policy, create=True)
    gate.decide("look", {})
    damage(ledger, records(ledger, "Judgement")[0], "unreadable")
    with pytest.raises(RightfulError, match=r"Entry 3 .*restore a backup"):
        call(gate, "look")


def test_evidence_that_is_fetched_again_takes_the_place_of_the_damaged(ledger, policy):
    gate = ledger.gate(policy, conversation="c", create=True)
    gate.observe(gate.decide("look", {}), {"total": 1})
    damage(ledger, records(ledger, "Fact")[0], "altered")
    assert gate.decide("refund", {}).outcome == "deny"
    gate.observe(gate.decide("look", {}), {"total": 1})
    assert gate.decide("refund", {}).outcome == "allow"


def test_a_key_is_taken_again_once_the_reconciliation_that_freed_it_is_damaged(ledger, policy):
    gate = ledger.gate(policy, create=True)
    ledger.approvals.enrol("lead")
    ledger.calls.reconcile(gate.decide("wait", {}, key="k").attempt, done=False, by="lead")
    gate.decide("look", {})
    assert gate.check("wait", {}, key="k").outcome == "allow"
    damage(ledger, records(ledger, "Reconciliation")[0], "altered")
    assert gate.decide("wait", {}, key="k").outcome == "deny"


@pytest.mark.parametrize("kind", ["Grant", "Contract", "Issuance", "Binding", "Reply", "Observation"])
def test_none_of_the_six_clauses_passes_on_a_damaged_record(ledger, kind):
    ledger.approvals.enrol(SIGNER, ROLES)
    desk = Desk(ledger.session, EXAMPLES / "airline")
    desk.look_up()
    desk.report_delay()
    desk.deliberate()
    assert desk.pay(400), "too much, but the gate has now read and cached every ground"
    entry = damage(ledger, records(ledger, kind)[-1], "altered")
    assert entry in str(desk.pay())
    assert not desk.sent

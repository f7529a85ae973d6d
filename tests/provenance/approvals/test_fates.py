"""What became of a request, at the gate and under a purpose."""

from datetime import timedelta
from random import Random

import pytest
from support import ACT, purpose, reading, readings, records
from support.gates import START, Desk, run

POLICY = """\
evidence:
  order: {from: get_order, key: id}
tools:
  get_order: allow
  close: ask
  cancel: {mode: allow, confirm: user}
  both: {mode: ask, confirm: user}
  refund:
    mode: ask
    needs: {order: id}
    rules:
      covered: {require: args.amount <= order.total}
"""
STOP = {"when": "?x > 0", "approval": "operator"}


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.ledger.approvals.enrol("night")
    with desk.ledger:
        yield desk


@pytest.fixture
def gate(desk):
    return desk.gate(POLICY)


def fate(desk, id):
    return desk.ledger.approvals.fate(id)


def approved(desk, gate, tool="close", **arguments):
    request = gate.decide(tool, arguments).request
    desk.ledger.approvals.approve(request, by="night", reason="Seen")
    return request


def test_a_call_that_asked_twice_has_one_fate_from_waiting_to_ran(desk, gate):
    first = gate.decide("close", {})
    second = gate.decide("close", {})
    assert fate(desk, second.id) == fate(desk, first.id)
    assert str(fate(desk, second.id)) == "It waits for the role operator until 2026-05-05 09:00 UTC."

    desk.wait(minutes=1)
    desk.ledger.approvals.approve(first.id, by="night", reason="Seen")
    found = fate(desk, second.id)
    assert (found.request, found.state, found.answer.by, found.answer.reason) == (first.id, "approved", "night", "Seen")
    assert found.answer.expires == START + timedelta(minutes=16)

    allowed = gate.decide("close", {})
    assert fate(desk, second.id).state == "unconfirmed"
    gate.observe(allowed, "done")
    desk.wait(days=2)
    assert (fate(desk, second.id).state, fate(desk, second.id).result) == ("ran", allowed.id)
    assert fate(desk, allowed.id) is None


def test_a_failure_is_told_from_a_run_and_another_call_from_this_one(desk, gate):
    request = approved(desk, gate, id=1)
    other = approved(desk, gate, id=2)
    gate.observe(gate.decide("close", {"id": 1}), RuntimeError("down"), failed=True)
    assert [fate(desk, request).state, fate(desk, other).state] == ["failed", "approved"]


@pytest.mark.parametrize(("done", "state"), [(True, "ran"), (False, "failed")])
def test_a_reconciliation_settles_it(desk, gate, done, state):
    request = approved(desk, gate)
    desk.ledger.calls.reconcile(gate.decide("close", {}).attempt, done=done, by="night")
    assert fate(desk, request).state == state


def test_a_lapsed_approval_stays_lapsed_when_a_later_one_is_used(desk, gate):
    request = approved(desk, gate)
    desk.wait(minutes=15)
    assert fate(desk, request).state == "lapsed"
    later = approved(desk, gate)
    run(gate, "close")
    assert [fate(desk, request).state, fate(desk, later).state] == ["lapsed", "ran"]


def test_an_unanswered_request_expires_whether_or_not_the_call_is_made_again(desk, gate):
    request = gate.decide("close", {}).id
    desk.wait(hours=24)
    assert fate(desk, request).state == "expired"
    later = gate.decide("close", {}).id
    desk.ledger.approvals.deny(later, by="night")
    assert [fate(desk, request).state, fate(desk, later).state] == ["expired", "denied"]


def test_an_approval_is_void_once_the_rules_read_other_values(desk, gate):
    run(gate, "get_order", {"total": 40}, id="A1")
    request = approved(desk, gate, "refund", id="A1", amount=30)
    run(gate, "get_order", {"total": 10}, id="A1")
    denied = gate.decide("refund", {"id": "A1", "amount": 30})
    assert (fate(desk, request).state, fate(desk, request).result) == ("approved", denied.id)
    run(gate, "get_order", {"total": 35}, id="A1")
    again = gate.decide("refund", {"id": "A1", "amount": 30})
    assert (fate(desk, request).state, fate(desk, again.id).state) == ("void", "waiting")
    assert "a value that the rules read has changed" in fate(desk, request).says


def test_an_approval_is_void_without_its_signer(desk, gate):
    request = approved(desk, gate)
    desk.ledger.approvals.enrol("night", [])
    assert fate(desk, request).state == "void"
    gate.decide("close", {})
    desk.wait(hours=1)
    assert "no longer holds the role" in fate(desk, request).says


def test_an_edit_voids_a_request_and_shadow_makes_none(desk, gate):
    request = gate.decide("close", {}).id
    desk.gate("tools: {close: deny}")
    assert str(fate(desk, request)) == "It was closed unanswered, because the policy was edited."
    assert fate(desk, desk.gate("shadow: true\ntools: {close: ask}").decide("close", {}).id) is None


def test_the_users_yes_is_followed_too(desk, gate):
    request = gate.decide("cancel", {}).request
    assert "the user's yes" in fate(desk, request).says
    gate.confirm(request)
    run(gate, "cancel")
    assert (fate(desk, request).state, fate(desk, request).answer.verdict) == ("ran", "confirmed")

    request = approved(desk, gate, "both")
    gate.decide("both", {})
    assert fate(desk, request).state == "approved"
    gate.confirm(request)
    run(gate, "both")
    assert fate(desk, request).state == "ran"


def queue(desk, rows, **sections):
    desk.ledger.run(purpose(**{"actions": {"stop": STOP}} | sections), rows, entity="e")
    return desk.ledger.approvals.list()[0].id


def test_a_queued_action_is_emitted_and_a_deferral_that_waited_for_it_says_so(desk):
    request = queue(desk, readings(1, 1))
    (deferral,) = [record for record in records(desk.ledger, "Deferral") if record.reason == "awaiting-approval"]
    assert fate(desk, deferral.iri).state == "waiting"
    result = desk.ledger.approvals.approve(request, by="night").result
    assert fate(desk, deferral.iri) == fate(desk, request)
    assert (fate(desk, request).state, fate(desk, request).result) == ("emitted", result)


def test_an_emitted_action_is_followed_to_the_call_that_carried_it_out(desk):
    request = queue(desk, [reading(0, 1, at=START.isoformat())])
    desk.ledger.approvals.approve(request, by="night")
    name = purpose().name
    gate = desk.gate(f"tools: {{stop: {{mode: allow, emitted: {{purpose: {name}, action: stop}}, entity: unit}}}}")
    call = run(gate, "stop", unit="e")
    assert (fate(desk, request).state, fate(desk, request).result) == ("ran", call.id)


def test_a_queued_action_is_denied_or_expires(desk):
    request = queue(desk, readings(1))
    start = desk.now
    desk.wait(days=30)
    assert fate(desk, request).state == "expired"
    desk.now = start
    desk.ledger.approvals.deny(request, by="night", reason="No")
    assert (fate(desk, request).state, fate(desk, request).answer.reason) == ("denied", "No")


def test_a_released_hold_asks_again_for_its_action(desk):
    hold = queue(desk, readings(-20, 99), evidence={"sample": "reading"})
    result = desk.ledger.approvals.approve(hold, by="night").result
    assert (fate(desk, hold).state, fate(desk, result).state) == ("asked-again", "waiting")


def test_a_hold_is_void_when_its_conflict_ends(desk):
    sections = {"actions": {"stop": ACT}, "evidence": {"sample": "reading"}}
    hold = queue(desk, readings(-20, 99), **sections)
    desk.ledger.run(purpose(**sections), [reading(at, 99) for at in range(2, 200, 10)], entity="e")
    assert fate(desk, hold).state == "void"


def test_an_approval_on_signals_that_have_aged_is_deferred(desk):
    aging = {"aggregate": {"half-life": "1h", "window": "1d"}, "actions": {"stop": STOP | {"confidence": 0.7}}}
    request = queue(desk, readings(1), **aging)
    desk.wait(hours=3)
    result = desk.ledger.approvals.approve(request, by="night")
    assert (result.outcome, fate(desk, request).state) == ("deferred", "deferred")


def test_an_approval_is_blocked_by_a_cooldown_that_began_while_it_waited(desk):
    actions = {"stop": STOP | {"cooldown": "1d"}}
    request = queue(desk, readings(1), actions=actions)
    desk.ledger.run(purpose(actions=actions), [reading(1, 2)], entity="twin")
    (other,) = [waiting.id for waiting in desk.ledger.approvals.list() if waiting.id != request]
    desk.ledger.approvals.approve(other, by="night")
    desk.ledger.merge("twin", into="e", reason="They are one unit.")
    result = desk.ledger.approvals.approve(request, by="night")
    blocked = fate(desk, request)
    assert (result.outcome, blocked.state, blocked.result) == ("blocked", "blocked", result.result)
    assert blocked.answer.verdict == "approved"
    assert blocked.says.startswith("Decided afresh, it was blocked. It was emitted at")


def test_a_request_is_void_once_one_with_other_arguments_replaces_it(desk):
    actions = {"stop": STOP | {"arguments": {"level": "?x"}}}
    first = queue(desk, readings(1), actions=actions)
    second = queue(desk, readings(1, 9), actions=actions)
    assert (fate(desk, first).state, fate(desk, first).result) == ("void", second)


@pytest.mark.parametrize("seed", range(3))
def test_the_states_agree_with_what_the_gate_does(desk, gate, seed):
    """A request reads `waiting` just while it is listed, and `approved` just while its call would be allowed."""
    random = Random(seed)
    approvals = desk.ledger.approvals
    requests = set()
    runs = 0
    for _ in range(30):
        step = random.choice(["call", "call", "approve", "approve", "deny", "wait"])
        if step == "call":
            verdict = gate.decide("close", {})
            if verdict.request:
                requests.add(verdict.request)
            if verdict.attempt:
                gate.observe(verdict, "done")
                runs += 1
        elif step == "wait":
            desk.wait(minutes=random.choice([10, 15, 24 * 60]))
        else:
            for waiting in approvals.list():
                approvals.submit(approvals.sign(waiting.id, approve=step == "approve", by="night"))
        states = [fate(desk, request).state for request in requests]
        assert states.count("waiting") == len(approvals.list())
        assert states.count("approved") == (gate.check("close", {}).outcome == "allow")
        assert states.count("ran") == runs

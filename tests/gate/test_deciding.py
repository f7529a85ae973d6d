import asyncio
import inspect
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import records

from rightful import Ledger, RightfulError, Stopped
from rightful.provenance.why import find

POLICY = {
    "evidence": {"order": {"from": ["get_order"], "key": "id", "fresh-for": "1h"}},
    "tools": {
        "get_order": "allow",
        "fetch": "allow",
        "drop": "deny",
        "mail": {"mode": "ask", "not-after": ["fetch"]},
        "pay": {"mode": "allow", "key": "ref", "limits": {"daily": {"sum": "amount", "max": 10, "within": "24h"}}},
        "refund": {
            "mode": "allow",
            "needs": {"order": "id"},
            "rules": {"covered": "args.amount <= order.total"},
        },
    },
}


@pytest.fixture
def gate(ledger, tmp_path):
    (tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    return ledger.gate(tmp_path / "gate.yaml", conversation="one", create=True)


def test_modes(gate):
    found = [gate.decide(tool, {}) for tool in ("fetch", "drop", "unnamed")]
    assert [(each.outcome, bool(each.attempt)) for each in found] == [("allow", True), ("deny", False), ("deny", False)]


def test_a_refund_needs_its_order_fresh_and_unretracted(gate, ledger):
    assert "Get it from get_order" in str(gate.decide("refund", {"id": "7", "amount": 5}))
    assert gate.observe(gate.decide("get_order", {"id": "7"}), '{"total": 20}')
    tries = [{"amount": 5}, {"amount": 21}, {}, {"amount": [5, 99]}, {"amount": "5"}, {"amount": 5, "id": "8"}]
    assert [gate.check("refund", {"id": "7"} | each).outcome for each in tries] == ["allow"] + ["deny"] * 5
    ledger.retract(records(ledger, "Fact")[0].iri, "It was another shop's")
    assert "was retracted" in str(gate.decide("refund", {"id": "7", "amount": 5}))
    assert ledger.verify().ok and ledger.replay().ok


def test_not_after(gate):
    assert [gate.decide(tool, {}).outcome for tool in ("mail", "fetch", "mail")] == ["ask", "allow", "deny"]


def test_concurrent_calls_cannot_share_a_limit_or_a_key(gate):
    with ThreadPoolExecutor(8) as pool:
        same = pool.map(lambda _: gate.decide("pay", {"ref": "a", "amount": 1}).outcome, range(8))
        assert list(same).count("allow") == 1
        many = pool.map(lambda n: gate.decide("pay", {"ref": n, "amount": 3}).outcome, range(8))
        assert list(many).count("allow") == 3
    assert gate.decide("pay", {"ref": "b", "amount": -5}).outcome == "deny"


def test_a_gate_makes_no_store(gate, tmp_path):
    with pytest.raises(RightfulError):
        Ledger(tmp_path / "absent").gate(tmp_path / "gate.yaml")
    assert not (tmp_path / "absent").exists()


def test_an_approval_covers_one_exact_call_once_and_is_not_the_agents_to_give(gate, ledger):
    for name in ("lead", "agent"):
        ledger.approvals.enrol(name)
    call = {"to": "a", "password": "hunter2"}
    asked = gate.decide("mail", call)
    assert gate.decide("mail", call).request == asked.request
    assert [(each.id, each.arguments["password"]) for each in ledger.approvals.list()] == [(asked.id, "[redacted]")]
    with pytest.raises(RightfulError, match="cannot answer"):
        ledger.approvals.approve(asked.id, by="agent")
    assert ledger.approvals.approve(asked.id, by="lead").outcome == "approved"
    assert gate.decide("mail", call | {"password": "other"}).outcome == "ask"
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: gate.decide("mail", call).outcome, range(4))).count("allow") == 1
    assert "hunter2" not in str([entry.body for entry in ledger.session.journal().entries()])
    assert ledger.replay().ok


def test_an_approval_does_not_lift_a_clause_that_has_failed_since(gate, ledger):
    ledger.approvals.enrol("lead")
    ledger.approvals.approve(gate.decide("mail", {}).id, by="lead")
    gate.decide("fetch", {})
    assert gate.decide("mail", {}).outcome == "deny"


def test_a_guarded_function_runs_only_when_allowed_and_why_says_so(gate, ledger):
    ran = []

    @gate.guard
    def get_order(id: str) -> dict:
        return {"total": 20}

    @gate.guard(name="refund")
    async def pay_back(id: str, amount: int = 5) -> None:
        ran.append(amount)

    with pytest.raises(Stopped, match="no evidence of order 7"):
        asyncio.run(pay_back("7"))
    get_order("7")
    asyncio.run(pay_back("7"))
    assert (ran, list(inspect.signature(pay_back).parameters)) == ([5], ["id", "amount"])
    told = ledger.why()
    assert [each.label for each in told.because] == [
        "harness",
        "contract",
        "binding",
        "authority",
        "grounds",
        "context",
    ]
    assert "order 7, from get_order" in str(told)
    assert [each.name for each in ledger.retract(records(ledger, "Fact")[0].iri, "Wrong").calls] == ["refund"]


def own_gate(ledger, tmp_path, **tools):
    (tmp_path / "own.yaml").write_text(json.dumps(POLICY | {"tools": POLICY["tools"] | tools}))
    return ledger.gate(tmp_path / "own.yaml", conversation="one", create=True)


def test_a_click_in_the_client_does_not_stand_for_another_role(ledger, tmp_path):
    gate = own_gate(ledger, tmp_path, wire={"mode": "ask", "approver": "treasurer"})
    assert [gate.decide(tool, {}, confirmed="a client").outcome for tool in ("mail", "wire")] == ["allow", "ask"]


def test_a_call_whose_result_is_retracted_no_longer_came_first(ledger, tmp_path):
    gate = own_gate(ledger, tmp_path, ship={"mode": "allow", "after": ["get_order"]})
    gate.observe(gate.decide("get_order", {"id": "7"}), {"total": 20})
    assert gate.decide("ship", {}).outcome == "allow"
    ledger.retract(records(ledger, "Fact")[0].iri, "Wrong")
    assert gate.decide("ship", {}).outcome == "deny"


def test_a_result_that_cannot_be_read_is_no_evidence_and_no_failure(gate, ledger):
    assert not gate.observe(gate.decide("get_order", {"id": "7"}), {"total": float("nan")})
    assert ([each["gate:failed"] for each in records(ledger, "Outcome")], records(ledger, "Fact")) == ([False], [])


def test_why_defaults_to_whatever_came_last_and_trace_to_an_action(gate, ledger):
    gate.decide("drop", {})
    ledger.demo("print-farm")
    action = ledger.actions(1)[0].iri
    assert ledger.why().id == action
    verdict = gate.decide("drop", {})
    assert ledger.why().id == verdict.id
    assert find(ledger.session, None)[1].iri == action

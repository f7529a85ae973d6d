import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import records

from rightful import Ledger, RightfulError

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
            "rules": {"covered": "{ ?order field:total ?total FILTER(?arg_amount <= ?total) }"},
        },
    },
}


@pytest.fixture
def gate(ledger, tmp_path):
    (tmp_path / "gate.yaml").write_text(json.dumps(POLICY))
    return ledger.gate(tmp_path / "gate.yaml", create=True)


def test_modes(gate):
    found = [gate.decide(tool, {}) for tool in ("fetch", "drop", "unnamed")]
    assert [(each.outcome, bool(each.attempt)) for each in found] == [("allow", True), ("deny", False), ("deny", False)]


def test_a_refund_needs_its_order_fresh_and_unretracted(gate, ledger):
    assert "Get it from get_order" in str(gate.decide("refund", {"id": "7", "amount": 5}))
    assert gate.observe(gate.decide("get_order", {"id": "7"}), '{"total": 20}')
    tries = [{"amount": 5}, {"amount": 21}, {}, {"amount": [5, 99]}, {"amount": "5"}, {"amount": 5, "id": "8"}]
    assert [gate.decide("refund", {"id": "7"} | each).outcome for each in tries] == ["allow"] + ["deny"] * 5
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

"""No series of edits brings back evidence that was void or replaced."""

import pytest
from support.gates import outcome, run, said

POLICY = """
evidence:
  order: {from: [get_order], key: id, keep: all}
  stock: {from: [get_stock], key: id}
tools:
  "get_*": allow
  refund: {mode: allow, needs: {order: id, stock: id}}
  sell: {mode: allow, needs: {stock: id}}
  ship: {mode: allow, sees: [order], rules: {paid: any(item.paid for item in order)}}
  close: {mode: allow, sees: [order], rules: {paid: all(item.paid for item in order)}}
"""


@pytest.mark.parametrize(
    "edited",
    [
        POLICY.replace("[get_order]", "[get_other]"),
        POLICY.replace("key: id, keep", "key: code, keep"),
        POLICY.replace("order", "sale"),
        POLICY + "  get_order: {mode: allow, accept: result.paid}",
        POLICY + "  get_order: {mode: allow, show: result.paid}",
    ],
    ids=["from", "key", "name", "accept", "show"],
)
def test_undoing_an_edit_does_not_revive_what_it_made_void(desk, edited):
    gate = desk.gate(POLICY)
    run(gate, "get_order", {"paid": True}, id="A")
    run(gate, "get_stock", {"left": 1}, id="A")
    desk.gate(edited)
    gate = desk.gate(POLICY)
    assert outcome(gate, "refund", id="A") == "deny"
    assert outcome(gate, "sell", id="A") == "allow"
    run(gate, "get_order", {"paid": True}, id="A")
    assert outcome(gate, "refund", id="A") == "allow"


@pytest.mark.parametrize(("paid", "expected"), [(True, "allow"), (False, "deny")])
def test_a_kind_that_no_longer_keeps_all_shows_only_the_latest_of_each_key(desk, paid, expected):
    gate = desk.gate(POLICY)
    run(gate, "get_order", {"paid": not paid}, id="A")
    run(gate, "get_order", {"paid": paid}, id="A")
    gate = desk.gate(POLICY.replace(", keep: all", ""))
    assert outcome(gate, "ship") == expected
    assert outcome(gate, "close") == expected


def test_a_warning_is_not_lost_when_its_kind_is_renamed(desk):
    policy = """
evidence: {flag: {from: check, key: id}}
tools:
  check: allow
  pay: {mode: allow, after: [check], sees: [flag], rules: {clean: not any(one.fraud for one in flag)}}
"""
    run(desk.gate(policy), "check", {"fraud": True}, id="A")
    gate = desk.gate(policy.replace("flag", "warning"))
    assert "check was last called before the policy kept its results as warning" in said(gate, "pay")
    run(gate, "check", {"fraud": False}, id="A")
    assert outcome(gate, "pay") == "allow"

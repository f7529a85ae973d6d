"""What a limit's account follows, and which keys are the same."""

import pytest
from support.gates import outcome, run, said

from rightful import BadInput

PER_ORDER = """
evidence:
  order: {from: [get_order], key: id}
tools:
  get_order: allow
  refund: {mode: allow, needs: {order: id}, limits: {per-order: {sum: amount, per: args.id, max: order.total}}}
"""


def pay_policy(limits, more=""):
    return f"tools: {{pay: {{mode: allow, entity: to, limits: {{{limits}}}{more}}}}}"


def test_refunds_of_one_order_never_add_up_to_more_than_its_total(desk):
    paid = []
    for conversation, order, amount in [("a", "A1", 25.1), ("b", "A1", 15), ("c", "a1", 14.9), ("d", "A2", 40)]:
        gate = desk.gate(PER_ORDER, conversation=conversation)
        run(gate, "get_order", {"total": 40}, id=order)
        if outcome(gate, "refund", id=order, amount=amount) == "allow":
            run(gate, "refund", id=order, amount=amount)
            paid.append(amount)
    assert paid == [25.1, 14.9, 40]


@pytest.mark.parametrize(("result", "says"), [({"sum": 4}, "no member total"), ({"total": "40"}, "must be a number")])
def test_a_bound_that_cannot_be_worked_out_denies(desk, result, says):
    gate = desk.gate(PER_ORDER)
    run(gate, "get_order", result, id="A1")
    assert says in said(gate, "refund", id="A1", amount=1)


@pytest.mark.parametrize("arguments", [{}, {"who": None}, {"who": ""}, {"who": True}, {"who": {}}, {"who": []}])
def test_a_scope_that_names_nothing_denies(desk, arguments):
    assert outcome(desk.gate(pay_policy("cap: {max: 1, per: args.who}")), "pay", **arguments) == "deny"


@pytest.mark.parametrize(
    "edited",
    [
        "renamed: {sum: amount, max: 100, per: entity}",
        "cap: {sum: amount, max: 100, per: args.to}",
        "cap: {sum: amount, max: 50 * 2, per: 'args[\"to\"]', within: 1h}",
    ],
)
def test_what_is_spent_does_not_follow_the_limits_name_or_spelling(desk, edited):
    run(desk.gate(pay_policy("cap: {sum: amount, max: 100, per: entity}")), "pay", to="a", amount=95)
    gate = desk.gate(pay_policy(edited))
    assert [outcome(gate, "pay", to="a", amount=amount) for amount in (5, 6)] == ["allow", "deny"]


def test_two_windows_on_one_account_count_each_call_once(desk):
    gate = desk.gate(pay_policy("hour: {sum: amount, max: 10, within: 1h}, day: {sum: amount, max: 25, within: 24h}"))
    paid = 0
    for _ in range(4):
        while outcome(gate, "pay", amount=5) == "allow":
            run(gate, "pay", amount=5)
            paid += 5
        desk.wait(hours=1)
    assert paid == 25


def test_two_scopes_with_equal_values_are_two_accounts(desk):
    gate = desk.gate(pay_policy("sender: {max: 1, per: args.by}, receiver: {max: 1, per: args.into}"))
    run(gate, "pay", by="a", into="b")
    assert outcome(gate, "pay", by="b", into="a") == "allow"


def test_a_limit_by_entity_follows_its_registered_identifiers(desk):
    gate = desk.gate(pay_policy("cap: {sum: amount, max: 100, per: entity}"))
    run(gate, "pay", to="web:101", amount=10)
    desk.ledger.register("account-1", identifiers=["web:101", "a@example.org"])
    run(gate, "pay", to="A@example.org", amount=60)
    assert [outcome(gate, "pay", to="account-1", amount=amount) for amount in (30, 41)] == ["allow", "deny"]
    assert [outcome(gate, "pay", to="web:101", amount=amount) for amount in (30, 31)] == ["allow", "deny"]


@pytest.mark.parametrize("fails", [True, False])
def test_a_signed_reconciliation_as_not_done_releases_the_charge_within_its_window(desk, fails):
    gate = desk.gate(pay_policy("cap: {sum: amount, max: 100, within: 1h}, few: {max: 9}"))
    lost = gate.decide("pay", {"amount": 70})
    if fails:
        gate.observe(lost, ConnectionError())
    desk.wait(minutes=30)
    run(gate, "pay", amount=20)
    assert outcome(gate, "pay", amount=11) == "deny"
    with pytest.raises(BadInput):
        desk.ledger.calls.reconcile(lost.attempt, done=False, provider_id="made-up")

    desk.ledger.approvals.enrol("lead")
    desk.ledger.calls.reconcile(lost.attempt, done=False, by="lead")
    with pytest.raises(BadInput):
        desk.ledger.calls.reconcile(lost.attempt, done=False, by="lead")
    for _ in range(2):
        assert [outcome(gate, "pay", amount=amount) for amount in (80, 81)] == ["allow", "deny"]
        desk.wait(minutes=45)


def test_a_call_that_was_done_stays_charged(desk):
    gate = desk.gate(pay_policy("one: {max: 1}"))
    desk.ledger.calls.reconcile(gate.decide("pay", {}).attempt, done=True, provider_id="p-1")
    assert outcome(gate, "pay") == "deny"


@pytest.mark.parametrize(("first", "alike"), [("inv-a", "INV-A"), (7, "007")])
def test_a_key_in_another_case_or_with_other_zeros_asks_and_can_then_run_once(desk, first, alike):
    gate = desk.gate("tools: {pay: {mode: allow, key: ref}}")
    run(gate, "pay", ref=first)
    assert "and is not run again. That attempt has ended." in said(gate, "pay", ref=f" {first}")
    asked = gate.decide("pay", {"ref": alike})
    assert asked.outcome == "ask"
    desk.ledger.approvals.enrol("lead")
    desk.ledger.approvals.approve(asked.request, by="lead")
    run(gate, "pay", ref=alike)
    assert outcome(gate, "pay", ref=alike) == "deny"
    assert desk.ledger.validate().conforms

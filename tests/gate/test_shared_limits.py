"""Limits that span tools, limits that count only failures, and calls that were not done."""

import random

import pytest
from support.gates import outcome, run, said

from rightful import BadInput
from rightful.testing import assert_policy_passes

ACROSS = """
tools:
  transfer:
    mode: allow
    entity: to
    limits:
      daily: &daily {sum: amount, max: 100, within: 24h, per: entity, across: [transfer, pay]}
  pay: {mode: allow, entity: payee, limits: {daily: *daily}}
  gift: {mode: allow, limits: {daily: {sum: amount, max: 100}}}
"""
GUESSES = """
tools:
  check:
    mode: allow
    limits:
      guesses: {max: 3, counts: failures, within: 1h, says: "Card {args.card} is locked."}
"""


def test_tools_spend_one_allowance_though_they_name_the_entity_differently(desk):
    gate = desk.gate(ACROSS)
    run(gate, "transfer", to="ann", amount=60)
    run(gate, "gift", amount=100)
    assert [outcome(gate, "pay", payee="Ann", amount=amount) for amount in (40, 41)] == ["allow", "deny"]
    assert outcome(gate, "pay", payee="bob", amount=100) == "allow"
    desk.wait(hours=12)
    run(gate, "pay", payee="ann", amount=40)
    assert outcome(gate, "transfer", to="ann", amount=1) == "deny"
    desk.wait(hours=13)
    assert [outcome(gate, "transfer", to="ann", amount=amount) for amount in (60, 61)] == ["allow", "deny"]
    assert "in calls of pay and transfer together" in gate.rules()


def test_joining_two_limits_keeps_what_each_has_spent(desk):
    gate = desk.gate(ACROSS.replace(", across: [transfer, pay]", ""))
    run(gate, "transfer", to="ann", amount=60)
    run(gate, "pay", payee="ann", amount=60)
    assert outcome(desk.gate(ACROSS), "pay", payee="ann", amount=1) == "deny"


@pytest.mark.parametrize(
    ("across", "says"),
    [
        ("[transfer, pay, gift]", "gift must have this same limit"),
        ("[transfer, pay, gfit]", "Did you mean 'gift'"),
        ('[transfer, pay, "g*"]', "is a pattern"),
        ("[transfer]", "list pay here too"),
    ],
)
def test_a_tool_that_would_spend_unnoticed_is_refused(desk, across, says):
    desk.gate(ACROSS)
    with pytest.raises(BadInput, match=says):
        desk.gate(ACROSS.replace("[transfer, pay]", across))


def test_only_failures_count(desk):
    gate = desk.gate(GUESSES)
    for result in ["right", {"ok": False}, "right", "right", "Error", "right", ValueError()]:
        run(gate, "check", result, card="C1")
    assert "Card C1 is locked." in said(gate, "check", card="C1")
    assert "The number of failed calls is at most 3 in 1 h" in gate.rules()
    desk.wait(minutes=61)
    assert outcome(gate, "check", card="C1") == "allow"


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.takes_turns("seed")
def test_a_call_counts_from_its_start_until_it_has_succeeded(desk, seed):
    dice = random.Random(seed)
    gate = desk.gate(GUESSES)
    counting = {}
    running = []
    for _ in range(50):
        desk.wait(minutes=dice.choice([0, 1, 7, 17]), seconds=1)
        if running and dice.random() < 0.5:
            verdict = running.pop(dice.randrange(len(running)))
            succeeds = dice.random() < 0.7
            gate.observe(verdict, succeeds)
            if succeeds:
                del counting[verdict.id]
            continue
        recent = [time for time in counting.values() if (desk.now - time).total_seconds() < 3600]
        verdict = gate.decide("check", {"card": "C1"})
        assert (verdict.outcome == "allow") == (len(recent) < 3)
        if verdict.attempt:
            running.append(verdict)
            counting[verdict.id] = desk.now


def test_a_failure_that_is_reconciled_as_not_done_stops_counting(desk):
    gate = desk.gate(GUESSES)
    run(gate, "check", True, card="C1")
    failures = [run(gate, "check", False, card="C1") for _ in range(3)]
    desk.ledger.approvals.enrol("lead")
    desk.ledger.calls.reconcile(failures[0].attempt, done=False, by="lead")
    run(gate, "check", False, card="C1")
    assert outcome(gate, "check", card="C1") == "deny"


REFUSALS = """
tools:
  fill:
    mode: allow
    key: order
    not-done: result.error == "out of stock"
    limits:
      prescribed: {sum: tablets, max: 60}
      tries: {max: 2, counts: failures}
"""


@pytest.mark.parametrize(
    ("result", "again"),
    [({"error": "out of stock"}, "allow"), ({"error": "lost"}, "deny"), ("done", "deny"), (TimeoutError(), "deny")],
)
def test_only_a_result_that_says_so_gives_the_key_and_the_charge_back(desk, result, again):
    gate = desk.gate(REFUSALS)
    run(gate, "fill", result, order="A", tablets=60)
    assert [outcome(gate, "fill", order="A", tablets=0), outcome(gate, "fill", order="B", tablets=60)] == [again] * 2


def test_a_refusal_is_a_failure_and_cannot_be_given_back_twice(desk):
    gate = desk.gate(REFUSALS)
    refused = run(gate, "fill", {"error": "out of stock"}, order="A", tablets=60)
    run(gate, "fill", order="A", tablets=50)
    desk.ledger.approvals.enrol("lead")
    with pytest.raises(BadInput, match="not an attempt whose outcome is unconfirmed"):
        desk.ledger.calls.reconcile(refused.attempt, done=False, by="lead")
    assert outcome(gate, "fill", order="B", tablets=11) == "deny"
    run(gate, "fill", {"error": "out of stock"}, order="B", tablets=10)
    assert "tries:" in said(gate, "fill", order="B", tablets=10)


@pytest.mark.parametrize("text", ["args.tablets", "1", 'args.get("tablets")'])
def test_an_expression_is_no_argument_to_add_up(desk, text):
    desk.gate(REFUSALS)
    with pytest.raises(BadInput, match="name of an argument"):
        desk.gate(REFUSALS.replace("sum: tablets", f"sum: '{text}'"))


def test_a_test_must_meet_not_done(tmp_path):
    untested = []
    for result in ("done", "{error: out of stock}"):
        step = f"{{call: fill, args: {{order: A, tablets: 1}}, result: {result}}}"
        (tmp_path / "gate.yaml").write_text(f"{REFUSALS}tests: {{one: {{steps: [{step}]}}}}")
        untested.append("not-done" in [part.name for part in assert_policy_passes(tmp_path / "gate.yaml").untested])
    assert untested == [True, False]

"""A conversation that comes back after its erasure gets no more than it would have had."""

import itertools
import random

import pytest
from support import stored_turtle
from support.gates import outcome, run, said

from rightful import BadInput
from rightful.gate.tool_names import covers, may_overlap

POLICY = """
session: [user]
budget: {calls: 9}
agents: {lead: {delegates: [helper]}}
evidence:
  alert: {from: get_alert, key: id}
  balance: {from: get_balance}
tools:
  look: allow
  "fetch_*": allow
  get_alert: allow
  get_balance: allow
  close: ask
  mail: {mode: allow, not-after: ["fetch_*"]}
  ship: {mode: allow, sees: [alert], rules: {calm: all(item.level < 5 for item in alert)}}
  lend: {mode: allow, writes: false, sees: [balance], rules: {sound: all(item.sum > 0 for item in balance)}}
  pay: {mode: allow, key: id, limits: {few: {max: 2, per: conversation}}}
"""
SHELL = "  shell: {mode: allow, level: 8, commands: {argument: command, allow: ['ls']}}"


def opened(desk):
    gate = desk.gate(POLICY, principal="lead", session={"user": "ann"})
    desk.ledger.approvals.enrol("officer", ["eraser", "operator"])
    return gate


def erase(desk):
    desk.ledger.erase("gate/one", "On request", confirm=True, by="officer")
    return desk.gate(principal="lead", session={"user": "ann"})


def test_all_that_restricted_it_outlasts_two_erasures_and_none_of_its_content_does(desk):
    gate = opened(desk)
    with gate.delegate("helper"):
        run(gate, "fetch_plantedpage")
    run(gate, "get_alert", {"level": 9}, id="plantedkey")
    run(gate, "get_balance", {"sum": -1})
    run(gate, "pay", id="p1")
    desk.ledger.approvals.deny(gate.decide("close", {"id": 1}).request, by="officer")
    desk.ledger.harness.conversation("one").grant("look", mode="ask", by="officer")
    erase(desk)
    gate = erase(desk)

    assert "planted" not in str(stored_turtle(desk.ledger))
    assert "may have tried before it was erased" in said(gate, "mail")
    assert "what this conversation knew of alert was erased" in said(gate, "ship")
    assert "A person denied this call" in said(gate, "close", id=1)
    assert [outcome(gate, "close", id=2), outcome(gate, "look"), outcome(gate, "pay", id="p1")] == [
        "ask",
        "ask",
        "deny",
    ]
    with pytest.raises(BadInput, match="began with another user"):
        desk.gate(principal="lead", session={"user": "bob"})
    explanation = str(desk.ledger.why(gate.decide("mail", {}).id))
    assert "erased conversation" in explanation and "calls 4" in explanation

    # What could have been put right before still can be.
    assert outcome(gate, "lend") == "deny"
    run(gate, "get_balance", {"sum": 1})
    assert outcome(gate, "lend") == "allow"
    desk.ledger.harness.conversation("one").grant("look", mode="allow", by="officer")
    desk.wait(hours=25)
    assert [outcome(gate, "close", id=1), outcome(gate, "look")] == ["ask", "allow"]

    for _ in range(4):
        run(gate, "look")
    assert "budget of 9 calls" in said(gate, "look")
    assert outcome(desk.gate(principal="lead", conversation="two", session={"user": "bob"}), "mail") == "allow"
    assert desk.ledger.validate().conforms


def test_a_shell_that_has_written_does_not_count_as_only_reading_again(desk):
    gate = desk.gate("max-level: {level: 3, otherwise: ask}\ntools:\n  put: {mode: allow, level: 3}\n" + SHELL)
    desk.ledger.approvals.enrol("officer", ["eraser"])
    assert outcome(gate, "shell", command="ls") == "allow"
    run(gate, "put")
    desk.ledger.erase("gate/one", "On request", confirm=True, by="officer")
    assert outcome(gate, "shell", command="ls") == "ask"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.takes_turns("seed")
def test_it_is_never_allowed_what_its_twin_that_was_not_erased_is_refused(desk, seed):
    chance = random.Random(seed)
    erased = opened(desk)
    twin = desk.gate(principal="lead", conversation="twin", session={"user": "ann"})
    results = {
        "get_alert": lambda: {"level": chance.randrange(10)},
        "get_balance": lambda: {"sum": chance.randint(-1, 1)},
    }
    tools = ["look", "fetch_page", "get_alert", "get_balance", "mail", "ship", "lend", "pay"]
    outcomes = set()
    for step in range(14):
        if step % 5 == 4:
            erased = erase(desk)
        for tool in tools:
            pair = (outcome(erased, tool, id="a"), outcome(twin, tool, id="a"))
            assert pair != ("allow", "deny"), (step, tool)
            outcomes.add(pair)
        tool = chance.choice(tools)
        if outcome(erased, tool, id=f"a{step}") == "allow":
            result = results.get(tool, lambda: "done")()
            run(erased, tool, result, id=f"a{step}")
            run(twin, tool, result, id=f"b{step}")
    assert {("allow", "allow"), ("deny", "deny")} <= outcomes


def test_two_patterns_overlap_just_if_some_name_fits_both():
    def texts(letters, most):
        return ["".join(text) for size in range(most + 1) for text in itertools.product(letters, repeat=size)]

    fitting = {pattern: {name for name in texts("ab", 4) if covers(pattern, name)} for pattern in texts("ab*", 3)}
    for first, second in itertools.product(fitting, repeat=2):
        assert may_overlap(first, second) == bool(fitting[first] & fitting[second]), (first, second)

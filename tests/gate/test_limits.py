"""No key, limit or approval is spent twice, or escaped."""

import json
import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from support import records

from rightful import Ledger
from rightful.gate.service import Gate

SPELLINGS = [["a-1", "A-1", " a-1", "\uff41-1", "a-1\u200b"], [7, "7", "007"], ["é", "e\u0301"]]
TOOLS = {
    "look": "allow",
    "mail": "ask",
    "ship": {"mode": "allow", "key": "ref"},
    "reset": {"mode": "allow", "once": True},
    "pay": {
        "mode": "allow",
        "entity": "to",
        "needs": {"order": {}},
        "limits": {"each": {"sum": "amount", "max": 6, "per": "entity"}},
    },
}


def opened(ledger, **more):
    file = ledger.folder.parent / "gate.yaml"
    file.write_text(json.dumps({"evidence": {"order": {"from": ["look"]}}, "tools": TOOLS, **more}))
    return ledger.gate(file, conversation="one", create=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.takes_turns("seed")
def test_the_gate_agrees_with_a_simple_model_on_any_history(ledger, seed):
    chance, gate = random.Random(seed), opened(ledger)
    ledger.approvals.enrol("lead")
    spent, shipped, order, approved = Counter(), set(), False, False
    for _ in range(70):
        who = chance.randrange(len(SPELLINGS))
        name, step = chance.choice(SPELLINGS[who]), chance.choice(["look", "retract", "mail", "ship", *["pay"] * 4])
        if step == "look":
            order = gate.observe(gate.decide("look", {}), {})
        elif step == "retract" and order:
            ledger.retract(max(records(ledger, "Fact"), key=lambda each: each["gate:sequence"]).iri, "Wrong")
            order = False
        elif step == "mail":
            verdict = gate.decide("mail", {})
            assert bool(verdict.attempt) == approved
            if approved := not approved and chance.random() < 0.5:
                ledger.approvals.approve(verdict.request, by="lead")
        elif step == "ship":
            assert bool(gate.decide("ship", {"ref": name}).attempt) == (who not in shipped)
            shipped.add(who)
        elif step == "pay":
            amount = chance.choice([1, 2, 2.5, 3, -1, "1", True, None])
            allowed = order and type(amount) in (int, float) and 0 <= amount <= 6 - spent[who]
            assert bool(gate.decide("pay", {"to": name, "amount": amount}).attempt) == allowed
            spent[who] += amount if allowed else 0
    assert ledger.replay().ok


def test_once_is_not_escaped_by_type_or_by_another_conversation(ledger):
    gate = opened(ledger)
    calls = [{"n": 5}, {"n": 5.0}, {"n": "5"}, {"n": 5, "note": None}, {"n": 6}]
    assert [gate.decide("reset", each).outcome for each in calls] == ["allow", "deny", "deny", "deny", "allow"]
    assert (
        ledger.gate(ledger.folder.parent / "gate.yaml", principal="other").decide("reset", {"n": 5}).outcome == "deny"
    )


def test_a_repeat_in_shadow_cannot_free_the_key_of_the_first_attempt(ledger):
    shadow = opened(ledger, shadow=True)
    shadow.observe(shadow.decide("ship", {"ref": "a"}), "shipped")
    again = shadow.decide("ship", {"ref": "a"})
    ledger.calls.reconcile(again.attempt, done=False, provider_id="none")
    assert opened(ledger).decide("ship", {"ref": "a"}).outcome == "deny"


def test_an_approval_falls_with_its_signers_role(ledger):
    gate = opened(ledger)
    ledger.approvals.enrol("lead")
    ledger.approvals.approve(gate.decide("mail", {}).id, by="lead")
    ledger.approvals.enrol("lead", ())
    assert gate.decide("mail", {}).outcome == "ask"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.takes_turns("seed")
def test_a_window_holds_what_every_conversation_spent_in_it_even_if_the_policy_widens_it(ledger, seed):
    chance, now, spent = random.Random(seed), datetime(2026, 3, 2, tzinfo=UTC), []
    policies = {}
    for minutes in (10, 40):
        pay = {"mode": "allow", "limits": {"all": {"sum": "amount", "max": 2.5, "within": f"{minutes}m"}}}
        policies[minutes] = opened(ledger, evidence={}, tools={"pay": pay}).policy
    timed = Ledger(ledger.folder, clock=lambda: now)
    for n in range(120):
        now += timedelta(minutes=chance.choice([0, 1, 1, 2, 15]))
        minutes, tenths = chance.choice([10, 10, 40]), chance.randrange(1, 6)
        gate = Gate(timed.session, policies[minutes], "agent", f"conversation {n % 7}")
        fits = tenths + sum(each for time, each in spent if now - time < timedelta(minutes=minutes)) <= 25
        assert bool(gate.decide("pay", {"amount": tenths / 10}).attempt) == fits
        spent += [(now, tenths)] * fits
    timed.close()
    assert 60 < len(spent) < 120
    assert ledger.replay().ok

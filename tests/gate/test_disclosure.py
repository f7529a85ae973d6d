"""An agent is told nothing of another agent's attempts, and the operator is told everything."""

import json
import random
from dataclasses import asdict

import pytest
from support.served import bearer, client

from rightful.core.iris import Iri
from rightful.integrations.coding_agents import hook
from rightful.ledger.revisions import REVISIONS

SPENT = "437.25"
LEFT = "62.75"


def write_policy(ledger, **limit):
    pay = {"mode": "allow", "key": "id", "limits": {"cap": {"sum": "amount", "max": 500, **limit}}}
    tools = {"pay": pay, "close": {"mode": "allow", "after": ["pay"], "not-after": ["pay"]}}
    file = ledger.folder.parent / "gate.yaml"
    file.write_text(json.dumps({"tools": tools}))
    return file


def pay(ledger, principal, id, amount, conversation=None, **limit):
    gate = ledger.gate(
        write_policy(ledger, **limit), principal=principal, conversation=conversation or principal, create=True
    )
    return gate.decide("pay", {"id": id, "amount": amount})


def all_told(ledger, verdict, principal):
    return f"{verdict} {asdict(verdict)} {asdict(ledger.calls.why(verdict.id, principal))}"


def secrets_in(text, first):
    return [secret for secret in (Iri(first.attempt).transaction[:10], SPENT, LEFT) if secret in text]


@pytest.mark.parametrize(("id", "amount", "outcome"), [("X", 100, "deny"), ("Y", 100, "deny"), ("Y", 1, "allow")])
def test_neither_a_denial_nor_an_allowance_tells_of_another_agent(ledger, id, amount, outcome):
    first = pay(ledger, "a", "X", 437.25)
    second = pay(ledger, "b", id, amount)
    assert second.outcome == outcome
    assert secrets_in(all_told(ledger, second, "b"), first) == []
    story = str(ledger.why(second.id))
    assert f"{SPENT} of 500 is spent" in story
    assert (Iri(first.attempt).short in story) == (id == "X")
    assert ledger.replay().ok


def test_an_agent_is_told_of_its_own_attempt_and_its_own_limit(ledger):
    first = pay(ledger, "a", "X", 437.25, per="principal")
    again = pay(ledger, "a", "X", 100, per="principal")
    assert Iri(first.attempt).short in str(again)
    assert f"{SPENT} of 500 is spent" in str(again)
    assert first.attempt in again.clauses[0].records


def test_the_approver_sees_what_is_spent_and_the_agent_does_not_before_or_after(ledger):
    first = pay(ledger, "a", "X", 437.25, otherwise="ask")
    asked = pay(ledger, "b", "Y", 100, "c", otherwise="ask")
    assert SPENT in ledger.approvals.list()[0].reason
    ledger.approvals.enrol("lead")
    ledger.approvals.approve(asked.request, by="lead")
    allowed = pay(ledger, "b", "Y", 100, "c", otherwise="ask")
    assert allowed.outcome == "allow"
    assert secrets_in(all_told(ledger, asked, "b") + all_told(ledger, allowed, "b"), first) == []


@pytest.mark.parametrize("seed", range(4))
def test_a_conversations_limit_is_told_only_while_nobody_else_has_spent_it(ledger, seed):
    chance = random.Random(seed)
    spenders = {"one": set(), "two": set()}
    for number in range(12):
        principal = chance.choice("aaaab")
        conversation = chance.choice(list(spenders))
        verdict = pay(ledger, principal, number, 1, conversation, per="conversation")
        assert ("is spent" in all_told(ledger, verdict, principal)) == (spenders[conversation] <= {principal})
        spenders[conversation].add(principal)


def test_rules_on_order_cite_no_attempt_of_another_in_a_shared_conversation(ledger):
    first = pay(ledger, "a", "X", 1, "shared")
    ledger.gate(write_policy(ledger), principal="a", conversation="shared").observe(first, "paid")
    cited = {}
    for principal in "ab":
        verdict = ledger.gate(write_policy(ledger), principal=principal, conversation="shared").decide("close", {})
        cited[principal] = [Iri(record).kind for clause in verdict.clauses for record in clause.records]
    assert cited == {"a": ["Acceptance", "Attempt"], "b": []}


def test_a_key_whose_attempt_was_erased_is_still_taken_and_names_nobody(ledger):
    first = pay(ledger, "a", "X", 437.25, "gone")
    ledger.approvals.enrol("lead", ["eraser"])
    ledger.erase("gone", "Asked for.", confirm=True, by="lead")
    second = pay(ledger, "b", "X", 1)
    assert second.outcome == "deny"
    assert secrets_in(all_told(ledger, second, "b"), first) == []


def test_an_agents_why_withholds_the_words_of_the_first_revision(ledger, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(REVISIONS, "gate", 1)
        patch.setattr("rightful.gate.findings.Finding.disclosure", lambda _: None)
        first = pay(ledger, "a", "X", 437.25)
        second = pay(ledger, "b", "X", 100)
    assert SPENT in str(second)
    assert secrets_in(str(asdict(ledger.calls.why(second.id, "b"))), first) == []


def test_the_server_and_the_hook_tell_no_more(ledger, tmp_path):
    first = pay(ledger, "a", "X", 437.25)
    arguments = {"id": "X", "amount": 100}
    evaluation = {
        "subject": {"type": "agent", "id": "b"},
        "action": {"name": "pay", "properties": arguments},
        "resource": {"type": "id", "id": "X"},
        "context": {"conversation": "c"},
    }
    with client(ledger, policy=write_policy(ledger)) as web:
        web.headers.update(bearer(ledger.tokens.create("b", "agent")))
        decision = web.post("/api/decisions", json={"tool": "pay", "arguments": arguments, "conversation": "c"})
        told = [decision.text, web.post("/access/v1/evaluation", json=evaluation).text]
        told.append(web.get("/api/why", params={"id": decision.json()["id"], "complete": True}).text)
    event = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(tmp_path), "tool_use_id": "1"}
    event |= {"tool_name": "pay", "tool_input": arguments}
    told.append(hook.answer(ledger.session, write_policy(ledger), json.dumps(event).encode(), principal="b").blocks)
    for text in told:
        assert "key is taken" in text
        assert "would go over" in text
        assert secrets_in(text, first) == []

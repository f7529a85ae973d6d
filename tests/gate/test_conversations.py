"""Users of one process never share evidence by accident, and session facts are the host's alone."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.gates import outcome, run, said

from rightful import BadInput

POLICY = """
session: [user_id]
evidence:
  order: {from: [get_order], key: id}
  flag: {from: [fraud_check]}
rules:
  own-order:
    require: order.user_id == session.user_id
    says: Order {args.id} belongs to another customer.
tools:
  get_order: allow
  fraud_check: allow
  browse: allow
  mail: ask
  refund: {mode: allow, needs: {order: id}, use: [own-order]}
  pay: {mode: allow, sees: [flag]}
  post: {mode: allow, not-after: [browse]}
  greet: {mode: allow, rules: {own: args.name == session.user_id}}
  text: {mode: allow, limits: {few: {max: 3, per: conversation}}}
"""
ANNS = {"user_id": "ann"}


def test_evidence_and_facts_belong_to_their_conversation(desk):
    gate = desk.gate(POLICY, conversation=None)
    with gate.conversation("ticket-1", user_id="ann"):
        run(gate, "get_order", ANNS, id="A1")
        with gate.conversation("ticket-2", user_id="bob"):
            assert "no evidence of order A1" in said(gate, "refund", id="A1")
            run(gate, "get_order", ANNS, id="A1")
            assert said(gate, "refund", id="A1") == "deny: refund. own-order: Order A1 belongs to another customer."
    with gate.conversation("ticket-1", user_id="ann"):
        refunded = run(gate, "refund", id="A1")
    explanation = str(desk.ledger.why(refunded.id))
    assert 'order.user_id ("ann") == session.user_id ("ann") is true' in explanation
    assert 'user_id is "ann"' in explanation


@pytest.mark.parametrize("tool", ["refund", "pay", "post", "greet", "text", "browse", "fraud_check"])
def test_with_no_conversation_a_tool_that_depends_on_one_is_refused_with_the_fix(desk, tool):
    gate = desk.gate(POLICY, conversation=None)
    run(gate, "get_order", ANNS, id="A1")
    verdict = gate.decide(tool, {"id": "A1", "name": "ann"})
    assert verdict.outcome == "deny"
    assert "with gate.conversation(NAME):" in str(verdict)


def test_tasks_inherit_the_conversation_and_a_new_thread_does_not(desk):
    gate = desk.gate(POLICY, conversation=None)

    @gate.guard
    async def greet(name):
        return name

    async def serve(user):
        with gate.conversation(f"of-{user}", user_id=user):
            await asyncio.sleep(0)
            return await asyncio.create_task(greet(user))

    async def serve_both():
        return await asyncio.gather(serve("ann"), serve("bob"))

    assert asyncio.run(serve_both()) == ["ann", "bob"]
    with gate.conversation("of-ann", user_id="ann"), ThreadPoolExecutor(1) as pool:
        assert pool.submit(outcome, gate, "greet", name="ann").result() == "deny"


def test_with_no_conversation_an_approval_serves_the_same_principal_in_another_process(desk):
    request = desk.gate(POLICY, conversation=None).decide("mail", {"to": "a"}).request
    desk.ledger.approvals.enrol("lead")
    desk.ledger.approvals.approve(request, by="lead")
    assert outcome(desk.gate(conversation=None, principal="other"), "mail", to="a") == "ask"
    assert outcome(desk.gate(session=ANNS), "mail", to="a") == "ask"
    later = desk.gate(conversation=None)
    assert [later.decide("mail", {"to": to}).outcome for to in "baa"] == ["ask", "allow", "ask"]


@pytest.mark.parametrize(
    ("facts", "code"),
    [
        ({}, "missing-session-fact"),
        ({"user_id": None}, "missing-session-fact"),
        ({"user_id": "bob"}, "changed-session-fact"),
        ({"user_id": "ann", "userid": "ann"}, "unknown-session-fact"),
    ],
)
def test_session_facts_are_fixed_when_a_conversation_starts(desk, facts, code):
    gate = desk.gate(POLICY, session=ANNS)
    with pytest.raises(BadInput) as refused, gate.conversation("one", **facts):
        pytest.fail("The block must not run.")
    assert refused.value.code == code
    with pytest.raises(BadInput):
        desk.gate(session=facts)
    assert outcome(gate, "greet", name="ann") == "allow"


def test_session_facts_need_a_conversation(desk):
    desk.gate(POLICY, conversation=None)
    with pytest.raises(BadInput, match="belong to a conversation"):
        desk.gate(POLICY, conversation=None, session=ANNS)


def test_a_fact_that_an_edit_adds_must_be_given_before_a_rule_reads_it(desk):
    gate = desk.gate(POLICY, session=ANNS)
    desk.file.write_text(
        POLICY.replace("[user_id]", "[user_id, alias]").replace("name == session.user_id", "name == session.alias")
    )
    gate.reload()
    assert "lacks the session fact alias" in said(gate, "greet", name="an")
    with gate.conversation("one", user_id="ann", alias="an"):
        assert outcome(gate, "greet", name="an") == "allow"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("name == session.user_id", "name == session.userid", r"session\.userid.*Did you mean 'user_id'"),
        ("needs: {order: id}, use", "use", "own-order reads order. Add that to this tool's `needs` or `sees`"),
        ("use: [own-order]", "use: [own-ordr]", "Did you mean 'own-order'"),
        ("use: [own-order]", "sees: [order]", "order would mean two things"),
        ("per: conversation", "per: customer", "not one of: all, principal.*args.customer"),
    ],
)
def test_a_name_that_means_nothing_is_refused_on_loading(desk, old, new, message):
    desk.gate(POLICY, conversation=None)
    with pytest.raises(BadInput, match=message):
        desk.gate(POLICY.replace(old, new), conversation=None)

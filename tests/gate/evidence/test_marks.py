"""A call uses up the keyed evidence that it needs, in every conversation."""

import pytest
from support.gates import outcome, run, said

from rightful import BadInput

POLICY = """
evidence:
  account: {from: [get_account, move], key: id}
  product: {from: [get_product], key: id, reusable: true}
  rate: {from: [get_rate]}
tools:
  "get_*": allow
  withdraw: {mode: allow, needs: {account: id}, rules: {covered: args.amount <= account.balance}}
  move: {mode: allow, needs: {account: id}}
  quote: {mode: allow, writes: false, needs: {account: id}}
  deposit: {mode: allow, changes: {account: id}, settles-in: 1m}
  close_all: {mode: allow, changes: {account: }}
  sell: {mode: allow, needs: {product: id, rate: }}
"""
FORTY = {"balance": 40}


def two_readers(desk, policy=POLICY):
    gates = [desk.gate(policy, conversation=name) for name in ("one", "two")]
    for gate in gates:
        run(gate, "get_account", FORTY, id="A")
    return gates


def test_two_conversations_cannot_both_act_on_one_reading(desk):
    first, second = two_readers(desk)
    running = first.decide("withdraw", {"id": "A", "amount": 40})
    assert "A call that changes account A is in progress" in said(second, "withdraw", id="A", amount=40)

    run(second, "get_account", FORTY, id="A")
    first.observe(running, "paid")
    for gate in (first, second):
        assert "account A was used up" in said(gate, "withdraw", id="A", amount=40)
        run(gate, "get_account", {"balance": 0}, id="A")
        assert outcome(gate, "withdraw", id="A", amount=0) == "allow"


def test_a_lookup_that_spans_the_whole_call_is_stale(desk):
    first, second = two_readers(desk)
    slow = second.decide("get_account", {"id": "A"})
    run(first, "withdraw", id="A", amount=40)
    second.observe(slow, FORTY)
    assert outcome(second, "withdraw", id="A", amount=40) == "deny"


def test_a_denied_call_a_check_a_reader_and_another_key_use_nothing_up(desk):
    first, second = two_readers(desk)
    run(first, "get_account", FORTY, id="B")
    entries = desk.ledger.verify().entries
    verdict = first.check("withdraw", {"id": "A", "amount": 40})
    assert (verdict.outcome, verdict.attempt, desk.ledger.verify().entries) == ("allow", None, entries)
    assert first.decide("withdraw", {"id": "A", "amount": 41}).outcome == "deny"
    run(first, "quote", id="A")
    run(first, "withdraw", id="B", amount=40)
    assert outcome(second, "withdraw", id="A", amount=40) == "allow"


def test_reusable_evidence_and_evidence_with_no_key_last(desk):
    gate = desk.gate(POLICY)
    run(gate, "get_product", {"price": 1}, id="P")
    run(gate, "get_rate", 1.1)
    run(gate, "sell", id="P")
    assert outcome(gate, "sell", id="P") == "allow"


def test_another_spelling_of_the_key_is_used_up_too(desk):
    first, second = two_readers(desk)
    run(first, "get_account", FORTY, id="a")
    run(first, "withdraw", id="a", amount=40)
    assert outcome(second, "withdraw", id="A", amount=40) == "deny"


def test_the_result_of_a_source_that_writes_takes_over(desk):
    first, second = two_readers(desk)
    running = first.decide("move", {"id": "A"})
    run(first, "get_account", FORTY, id="A")
    first.observe(running, {"balance": 5})
    assert [outcome(first, "withdraw", id="A", amount=amount) for amount in (5, 6)] == ["allow", "deny"]
    assert outcome(second, "withdraw", id="A", amount=5) == "deny"


def test_it_does_not_take_over_if_another_call_changed_the_key_meanwhile(desk):
    first, second = two_readers(desk)
    running = first.decide("move", {"id": "A"})
    run(second, "deposit", id="A")
    first.observe(running, {"balance": 5})
    assert "used up" in said(first, "withdraw", id="A", amount=5)


@pytest.mark.parametrize(("tool", "arguments"), [("deposit", {"id": "A"}), ("close_all", {})])
def test_changes_uses_up_what_it_does_not_need(desk, tool, arguments):
    first, _ = two_readers(desk)
    run(desk.gate(conversation=None), tool, **arguments)
    assert "used up" in said(first, "withdraw", id="A", amount=1)
    assert said(first, "deposit") == "deny: deposit. The argument id must name one account."


class ReadTimeout(Exception):
    pass


def wrapped_timeout():
    error = RuntimeError("The bank did not answer")
    error.__cause__ = ReadTimeout()
    return error


@pytest.mark.parametrize("error", [TimeoutError(), ReadTimeout(), wrapped_timeout(), None])
def test_a_timeout_is_no_outcome_so_the_call_goes_on_until_it_settles(desk, error):
    first, second = two_readers(desk)
    running = first.decide("withdraw", {"id": "A", "amount": 40})
    if error:
        first.observe(running, error)
    desk.wait(minutes=9)
    run(second, "get_account", FORTY, id="A")
    assert "in progress" in said(second, "withdraw", id="A", amount=40)
    desk.wait(minutes=1)
    assert "used up" in said(second, "withdraw", id="A", amount=40)
    run(second, "get_account", FORTY, id="A")
    assert outcome(second, "withdraw", id="A", amount=40) == "allow"

    # The call may have taken effect at any time until this.
    desk.ledger.calls.reconcile(running.attempt, done=True, provider_id="p-1")
    assert "used up" in said(second, "withdraw", id="A", amount=40)


def test_any_other_error_ends_the_call(desk):
    first, second = two_readers(desk)
    run(first, "withdraw", ValueError(), id="A", amount=40)
    run(second, "get_account", FORTY, id="A")
    assert outcome(second, "withdraw", id="A", amount=40) == "allow"


def test_in_shadow_a_call_that_is_denied_uses_evidence_up(desk):
    first, _ = two_readers(desk)
    run(desk.gate(POLICY + "shadow: true", conversation="trial"), "withdraw", id="A", amount=1)
    assert "used up" in said(first, "withdraw", id="A", amount=1)


def test_erasing_a_conversation_revives_nothing_and_leaves_no_key(desk):
    first, second = two_readers(desk)
    run(first, "withdraw", id="A", amount=40)
    first.invalidate("account", "secret-account-77", reason="Closed")
    desk.ledger.approvals.enrol("clerk", ["eraser"])
    desk.ledger.erase("one", "Asked for", confirm=True, by="clerk")
    assert "used up" in said(second, "withdraw", id="A", amount=40)
    assert "secret-account-77" not in desk.ledger.export()


def test_an_invalidation_binds_every_conversation_until_the_next_lookup(desk):
    first, second = two_readers(desk)
    run(second, "get_account", FORTY, id=7)
    run(second, "get_product", {"price": 1}, id="P")
    run(second, "get_rate", 1.1)
    first.invalidate("account", 7, reason="webhook")
    assert "account 7 was invalidated (webhook). Get it from get_account." in said(second, "quote", id=7)
    assert outcome(second, "quote", id="A") == "allow"
    first.invalidate("rate", reason="midnight")
    assert "rate was invalidated" in said(second, "sell", id="P")
    run(second, "get_rate", 1.2)
    assert outcome(second, "sell", id="P") == "allow"


@pytest.mark.parametrize(
    ("kind", "more", "message"),
    [
        ("acount", {}, "Did you mean 'account'"),
        ("rate", {"key": "A"}, "has no `key`"),
        ("account", {"key": ["A"]}, "a text or a whole number"),
        ("account", {"scope": "north"}, "has no `scope`"),
    ],
)
def test_an_invalidation_that_could_reach_nothing_is_refused(desk, kind, more, message):
    with pytest.raises(BadInput, match=message):
        desk.gate(POLICY).invalidate(kind, reason="webhook", **more)


def test_a_scope_is_part_of_the_key(desk):
    policy = "session: [tenant]" + POLICY.replace("move], key: id", "move], key: id, scope: session.tenant")
    tenants = {"one": "north", "two": "north", "three": "south"}
    gates = [desk.gate(policy, conversation=name, session={"tenant": tenant}) for name, tenant in tenants.items()]

    def standing_after(change):
        for gate in gates:
            run(gate, "get_account", FORTY, id="A")
        change()
        return [outcome(gate, "quote", id="A") == "allow" for gate in gates]

    assert standing_after(lambda: run(gates[0], "withdraw", id="A", amount=1)) == [False, False, True]
    assert standing_after(lambda: gates[0].invalidate("account", "A", reason="x", scope="south")) == [True, True, False]
    assert standing_after(lambda: gates[0].invalidate("account", "A", reason="x")) == [False, False, False]

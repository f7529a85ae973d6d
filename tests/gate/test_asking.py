"""An approver's answer and the end user's yes: what each settles, and what makes it void."""

import pytest
from support.gates import outcome, run, said

from rightful import BadInput

POLICY = """
evidence:
  order: {from: [get_order], key: id, fresh-for: 1m}
tools:
  get_order: allow
  mail: ask
  cancel: {mode: allow, confirm: user}
  refund:
    mode: allow
    needs: {order: id}
    rules:
      covered: args.amount <= order.total
      small: {require: args.amount <= 10, otherwise: ask}
    confirm: user
"""
BIG = {"id": "A", "amount": 20}
SMALL = {"id": "A", "amount": 5}


@pytest.fixture
def gate(desk):
    opened = desk.gate(POLICY)
    desk.ledger.approvals.enrol("lead")
    run(opened, "get_order", {"total": 40, "seen": 1}, id="A")
    return opened


def test_the_users_yes_settles_that_exact_call_once(desk, gate):
    asked = gate.decide("cancel", {"id": "A"})
    assert (asked.outcome, asked.asks_user, asked.approver) == ("ask", True, None)
    assert "approvals approve" not in str(asked)
    assert desk.ledger.approvals.list() == []
    assert gate.decide("cancel", {"id": "A"}).request == asked.request

    gate.confirm(asked.request)
    assert outcome(gate, "cancel", id="B") == "ask"
    assert outcome(desk.gate(conversation="two"), "cancel", id="A") == "ask"
    assert "confirmation" in str(desk.ledger.why(run(gate, "cancel", id="A").id))
    assert gate.decide("cancel", {"id": "A"}).outcome == "ask"
    with pytest.raises(BadInput, match="has been answered"):
        gate.confirm(asked.request)


@pytest.mark.parametrize("user_first", [True, False])
def test_neither_the_user_nor_the_approver_can_answer_for_the_other(desk, gate, user_first):
    request = gate.decide("refund", BIG).request
    answers = [lambda: gate.confirm(request), lambda: desk.ledger.approvals.approve(request, by="lead")]
    first, second = answers if user_first else reversed(answers)
    first()
    waiting = gate.decide("refund", BIG)
    assert (waiting.outcome, waiting.request) == ("ask", request)
    assert (waiting.asks_user, waiting.approver) == ((False, "operator") if user_first else (True, None))
    second()
    assert gate.decide("refund", BIG).outcome == "allow"


def test_only_a_request_of_ones_own_that_waits_for_the_user_can_be_confirmed(desk, gate):
    request = gate.decide("cancel", {}).request
    for other, message in [
        (desk.gate(conversation="two"), "another conversation"),
        (desk.gate(principal="other"), "made no call"),
    ]:
        with pytest.raises(BadInput, match=message):
            other.confirm(request)
    with pytest.raises(BadInput, match="Only an approver"):
        gate.confirm(gate.decide("mail", {}).request)
    with pytest.raises(BadInput, match="not one request"):
        desk.ledger.approvals.approve(request, by="lead")
    desk.wait(hours=24)
    with pytest.raises(BadInput, match="expired"):
        gate.confirm(request)


def test_the_user_is_not_asked_about_a_call_that_is_denied(gate):
    verdict = gate.decide("refund", {"id": "A", "amount": 41})
    assert (verdict.outcome, verdict.asks_user, verdict.request) == ("deny", False, None)
    assert "confirm" not in str(verdict)


@pytest.mark.parametrize(("total", "expected"), [(40, "allow"), (39, "ask")])
def test_a_yes_survives_a_fresh_lookup_unless_a_value_that_was_read_has_changed(desk, gate, total, expected):
    request = gate.decide("refund", BIG).request
    gate.confirm(request)
    desk.ledger.approvals.approve(request, by="lead")
    desk.wait(minutes=2)
    assert gate.decide("refund", BIG).outcome == "deny"
    run(gate, "get_order", {"total": total, "seen": 2}, id="A")
    verdict = gate.decide("refund", BIG)
    assert verdict.outcome == expected
    assert str(verdict).count("void, because a value that the rules read has changed") == (2 if total == 39 else 0)


def test_a_request_on_values_that_have_changed_gives_way_to_a_new_one(desk, gate):
    first = gate.decide("refund", BIG).request
    run(gate, "get_order", {"total": 30}, id="A")
    second = gate.decide("refund", BIG).request
    assert [request.id for request in desk.ledger.approvals.list()] == [second]
    with pytest.raises(BadInput, match="closed, because a value that the rules read has changed"):
        desk.ledger.approvals.approve(first, by="lead")


def test_a_denial_gives_its_reason_and_outlasts_an_edit(desk, gate):
    desk.ledger.approvals.deny(gate.decide("mail", {}).request, by="lead", reason="Use the portal instead.")
    edited = desk.gate(POLICY.replace("mail: ask", "mail: allow"))
    assert said(edited, "mail") == "deny: mail. A person denied this call: Use the portal instead."
    desk.wait(hours=24)
    assert outcome(edited, "mail") == "allow"


@pytest.mark.parametrize("by_reloading", [True, False])
def test_an_edit_closes_the_requests_of_the_tools_that_it_changes_and_no_others(desk, gate, by_reloading):
    mail = gate.decide("mail", {}).request
    refund = gate.decide("refund", BIG).request
    desk.gate(POLICY + "  other: allow")
    desk.file.write_text(POLICY.replace("<= 10", "<= 15"))
    if by_reloading:
        assert gate.reload()
    else:
        gate = desk.gate()
    assert [request.id for request in desk.ledger.approvals.list()] == [mail]
    for answer in (gate.confirm, lambda request: desk.ledger.approvals.approve(request, by="lead")):
        with pytest.raises(BadInput, match="closed, because the policy was edited"):
            answer(refund)
    desk.ledger.approvals.approve(mail, by="lead")
    assert [gate.decide("mail", {}).outcome for _ in range(2)] == ["allow", "ask"]


def test_an_approval_is_void_once_its_tools_terms_are_edited(desk, gate):
    desk.ledger.approvals.approve(gate.decide("mail", {}).request, by="lead")
    edited = desk.gate(POLICY.replace("mail: ask", "mail: {mode: ask, approver: legal}"))
    assert "Its approval is void, because the policy was edited." in said(edited, "mail")


def test_an_edit_is_taken_up_only_on_reload_and_only_if_it_loads(desk, gate):
    desk.file.write_text("tools: {mail: allow}")
    assert outcome(gate, "mail") == "ask"
    desk.file.write_text("tools: {mail: alow}")
    with pytest.raises(BadInput, match="alow"):
        gate.reload()
    assert outcome(gate, "mail") == "ask"
    desk.file.write_text(POLICY + "tests: {}")
    assert not gate.reload()
    desk.file.write_text("tools: {mail: allow}")
    assert gate.reload()
    assert outcome(gate, "mail") == "allow"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("from: [get_order]", "from: [get_order, mail]", "deny"),
        ("key: id,", "key: id, scope: '1',", "deny"),
        ("get_order: allow", "get_order: {mode: allow, accept: result.total > 0}", "deny"),
        ("get_order: allow", "get_order: {mode: allow, show: result.total > 0}", "deny"),
        ("fresh-for: 1m", "fresh-for: 2m", "ask"),
        ("get_order: allow", "get_order: ask", "ask"),
    ],
)
def test_changing_what_makes_a_result_evidence_voids_it(desk, gate, old, new, expected):
    assert outcome(desk.gate(POLICY.replace(old, new)), "refund", **SMALL) == expected


def test_a_call_that_is_running_ends_under_the_policy_that_let_it(desk, gate):
    running = gate.decide("get_order", {"id": "B"})
    desk.file.write_text("tools: {get_order: allow}")
    gate.reload()
    assert gate.observe(running, {"total": 9})
    # The old policy made evidence of the result, and the edit has made that void.
    assert "order B was invalidated (the policy was edited)" in said(desk.gate(POLICY), "refund", id="B", amount=5)


@pytest.mark.parametrize("arguments", [SMALL, BIG])
def test_a_yes_that_was_found_void_stays_void_though_the_value_changes_back(desk, gate, arguments):
    asked = gate.decide("refund", arguments)
    gate.confirm(asked.request)
    if asked.approver:
        desk.ledger.approvals.approve(asked.request, by="lead")
    for total in (50, 40):
        run(gate, "get_order", {"total": total}, id="A")
        again = gate.decide("refund", arguments)
        assert (again.outcome, again.asks_user, again.approver) == ("ask", True, asked.approver)


def test_an_answer_covers_a_number_however_it_is_spelt(desk):
    request = desk.gate("tools: {pay: ask}").decide("pay", {"amounts": [40]}).request
    desk.ledger.approvals.enrol("reviewer")
    desk.ledger.approvals.deny(request, by="reviewer")
    assert "A person denied" in said(desk.gate("tools: {pay: allow}"), "pay", amounts=[40.0])


@pytest.mark.parametrize(("minutes", "expected"), [(14, "allow"), (15, "ask")])
def test_the_users_yes_lasts_as_long_as_an_approval(desk, minutes, expected):
    gate = desk.gate("tools: {pay: {mode: allow, confirm: user}}")
    request = gate.decide("pay", {}).request
    desk.wait(hours=2)
    gate.confirm(request)
    desk.wait(minutes=minutes)
    assert gate.decide("pay", {}).outcome == expected


def test_an_approved_call_also_records_the_rules_that_held(desk, gate):
    asked = gate.decide("refund", BIG)
    assert "covered" not in str(desk.ledger.why(asked.id))
    gate.confirm(asked.request)
    desk.ledger.approvals.approve(asked.request, by="lead")

    allowed = gate.decide("refund", BIG)
    explanation = str(desk.ledger.why(allowed.id))
    assert "covered: args.amount (20) <= order.total (40) is true. small: " in explanation
    assert "is false. A person approved it." in explanation
    assert "(40)" not in " ".join([str(allowed), *allowed.reasons])

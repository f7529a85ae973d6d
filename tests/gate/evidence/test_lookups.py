"""A failure is no evidence, and for one key the lookup that began last stands."""

import asyncio
from dataclasses import dataclass

import pytest
from support.gates import outcome, run, said

from rightful import Stopped

POLICY = """
evidence:
  order: {from: [get_order], key: id, fresh-for: 10m}
  note: {from: [get_note]}
tools:
  get_order: allow
  get_note: allow
  refund: {mode: allow, needs: {order: id}, rules: {open: order.state == "open"}}
  peek: {mode: allow, writes: false, needs: {order: id}}
  read: {mode: allow, needs: {note: }}
  latest: {mode: allow, writes: false, needs: {order: }, rules: {open: order.state == "open"}}
  follow: {mode: allow, after: [get_order]}
"""
OPEN = {"state": "open"}


@dataclass
class Order:
    state: str
    error: str | None = None


@pytest.mark.parametrize(
    ("result", "how"),
    [
        (None, "returned nothing"),
        ("", "returned nothing"),
        (" \n", "returned nothing"),
        ("null", "returned nothing"),
        (False, "returned an error"),
        ("Error: no such order", "returned an error"),
        ("ERROR 404", "returned an error"),
        ({"error": "not found"}, "returned an error"),
        ('{"error": {"code": 404}}', "returned an error"),
        ({"isError": True}, "returned an error"),
        (Order("open", error="partial"), "returned an error"),
        ({}, "was empty"),
        ([], "was empty"),
        (LookupError("gone"), "raised LookupError"),
        (TimeoutError(), "timed out"),
        ({"pdf": b"x"}, "holds a value of the type bytes"),
        ({"score": float("nan")}, "cannot be read"),
        ('{"state": "open", "state": "shut"}', "repeated key"),
        ({"log": "x" * 5_000_000}, "too large"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_failure_is_no_evidence_ends_what_was_known_and_says_how(desk, result, how):
    gate = desk.gate(POLICY)
    run(gate, "get_order", result, id="A1")
    assert outcome(gate, "follow") == "deny"

    run(gate, "get_order", OPEN, id="A1")
    assert outcome(gate, "peek", id="A1") == "allow"
    run(gate, "get_order", result, id="A1", detail=True)
    assert "deny: peek. The latest lookup of order A1 failed: " in said(gate, "peek", id="A1")
    assert how in said(gate, "peek", id="A1")


@pytest.mark.parametrize("result", [[], {}, 0, "errol", {"error": None}, {"isError": False}, True, Order("open")])
def test_these_are_evidence_of_a_kind_with_no_key(desk, result):
    gate = desk.gate(POLICY)
    run(gate, "get_note", result)
    assert outcome(gate, "read") == "allow"


def test_a_tool_that_only_acts_may_return_nothing(desk):
    gate = desk.gate("tools: {pay: {mode: allow, key: id}, thank: {mode: allow, after: [pay]}}")
    run(gate, "pay", None, id="7")
    assert desk.ledger.calls.unconfirmed() == []
    assert outcome(gate, "thank") == "allow"


def test_accept_replaces_the_tests_on_the_value(desk):
    gate = desk.gate(POLICY.replace("get_order: allow", "get_order: {mode: allow, accept: \"'state' not in result\"}"))
    run(gate, "get_order", {"error": "E1 is a valid code"}, id="A1")
    run(gate, "get_order", {}, id="A2")
    run(gate, "get_order", OPEN, id="A3")
    run(gate, "get_order", LookupError(), id="A4")
    assert [outcome(gate, "peek", id=f"A{n}") for n in (1, 2, 3, 4)] == ["allow", "allow", "deny", "deny"]
    assert "its result was not accepted, as it needs" in said(gate, "peek", id="A3")


@pytest.mark.parametrize("first_ends_last", [True, False])
def test_the_lookup_that_began_last_stands_whichever_ends_first(desk, first_ends_last):
    gate = desk.gate(POLICY)
    endings = [(gate.decide("get_order", {"id": "A1"}), OPEN), (gate.decide("get_order", {"id": "A1"}), {"state": "x"})]
    for verdict, result in reversed(endings) if first_ends_last else endings:
        gate.observe(verdict, result)
        assert outcome(gate, "refund", id="A1") == "deny"
        assert outcome(gate, "latest") == "deny"
    assert outcome(gate, "peek", id="A1") == "allow"


def test_an_earlier_failure_that_ends_late_takes_nothing_away(desk):
    gate = desk.gate(POLICY)
    slow = gate.decide("get_order", {"id": "A1"})
    run(gate, "get_order", OPEN, id="A1")
    gate.observe(slow, LookupError())
    assert outcome(gate, "refund", id="A1") == "allow"


def test_evidence_is_as_old_as_the_start_of_its_lookup(desk):
    gate = desk.gate(POLICY)
    slow = gate.decide("get_order", {"id": "A1"})
    desk.wait(minutes=9)
    gate.observe(slow, OPEN)
    assert outcome(gate, "refund", id="A1") == "allow"
    desk.wait(minutes=1)
    assert "is older than 10 min. Get it from get_order." in said(gate, "refund", id="A1")


def test_a_cancelled_lookup_leaves_nothing_standing(desk):
    gate = desk.gate(POLICY)
    waits = [0, 60]

    @gate.guard
    async def get_order(id):
        await asyncio.sleep(waits.pop(0))
        return OPEN

    async def look_twice():
        await get_order("A1")
        again = asyncio.create_task(get_order("A1"))
        while waits:
            await asyncio.sleep(0.001)
        again.cancel()

    asyncio.run(look_twice())
    assert "has not ended" in said(gate, "refund", id="A1")


def test_a_failure_counts_against_the_key_that_the_same_question_gave(desk):
    gate = desk.gate(POLICY)
    run(gate, "get_order", {"id": "A1", **OPEN}, id="a1")
    run(gate, "get_order", {"id": "B2", **OPEN}, email="b@example.org")
    assert (outcome(gate, "refund", id="A1"), outcome(gate, "refund", id="B2")) == ("allow", "allow")
    run(gate, "get_order", None, id="a1", detail=True)
    run(gate, "get_order", None, email="b@example.org")
    assert (outcome(gate, "refund", id="A1"), outcome(gate, "refund", id="B2")) == ("deny", "deny")


def test_with_no_argument_a_need_is_met_by_the_latest_lookup_of_any_key(desk):
    gate = desk.gate(POLICY)
    run(gate, "get_order", None, id="A0")
    run(gate, "get_order", OPEN, id="A1")
    assert outcome(gate, "latest") == "allow"
    run(gate, "get_order", None, id="A2")
    assert "order A2 failed" in said(gate, "latest")


SHOWN = """
session: [user]
evidence:
  order: {from: [get_order], key: id}
tools:
  get_order: {mode: allow, show: result.user == session.user}
  refund: {mode: allow, needs: {order: id}}
"""


@pytest.mark.parametrize("result", [{"user": "bob"}, {"owner": "bob"}, {"user": "ann", "scan": b"bob"}])
def test_a_result_that_fails_show_is_kept_from_the_agent_and_is_no_evidence(desk, result):
    gate = desk.gate(SHOWN, session={"user": "ann"})
    with pytest.raises(Stopped) as stopped:
        gate.guard(lambda id: result, name="get_order")("A1")
    assert stopped.value.code == "withheld"
    assert "bob" not in str(stopped.value) + said(gate, "refund", id="A1")
    assert "its result was withheld" in said(gate, "refund", id="A1")
    assert gate.guard(lambda id: {"user": "ann"}, name="get_order")("A2") == {"user": "ann"}


def test_a_result_is_withheld_if_it_cannot_be_judged_for_want_of_the_store(desk, monkeypatch):
    gate = desk.gate(SHOWN, session={"user": "ann"})
    monkeypatch.setattr(gate, "observe", lambda *_, **__: 1 / 0)
    with pytest.raises(Stopped, match="withheld"):
        gate.guard(lambda id: {"user": "bob"}, name="get_order")("A1")


def test_in_shadow_nothing_is_withheld(desk):
    gate = desk.gate(SHOWN + "shadow: true", session={"user": "ann"})
    assert gate.guard(lambda id: {"user": "bob"}, name="get_order")("A1") == {"user": "bob"}
    assert outcome(gate, "refund", id="A1") == "deny"


def test_show_can_read_what_the_tool_needs(desk):
    gate = desk.gate("""
evidence: {user: {from: [sign_in]}}
tools:
  sign_in: allow
  get_order: {mode: allow, needs: {user: }, show: result.user == user}
""")
    run(gate, "sign_in", "ann")
    run(gate, "get_order", {"user": "ann"})
    with pytest.raises(Stopped):
        run(gate, "get_order", {"user": "bob"})


@pytest.mark.parametrize("name", ["authorization", "card_authorization", "credential"])
def test_a_redacted_value_is_read_by_no_rule(desk, name):
    gate = desk.gate(POLICY.replace('order.state == "open"', f'order.{name} != "declined"'))
    run(gate, "get_order", {name: "x7Kq92"}, id="A1")
    assert "open cannot be worked out" in said(gate, "refund", id="A1")
    run(gate, "get_order", {name: "declined"}, id="A1")
    assert "open: It needs" in said(gate, "refund", id="A1")


def test_a_denial_never_advises_a_tool_that_writes(desk):
    gate = desk.gate("""
evidence:
  user: {from: [find_user]}
  order: {from: [get_order, cancel_order, create_order, amend], key: id}
  receipt: {from: [pay]}
tools:
  find_user: allow
  get_order: {mode: allow, needs: {user: }}
  create_order: allow
  amend: {mode: allow, changes: {order: id}}
  cancel_order: {mode: allow, needs: {order: id}}
  pay: {mode: allow, key: id}
  thank: {mode: allow, needs: {receipt: }}
""")
    assert said(gate, "cancel_order", id="A").endswith("There is no evidence of order A. Get it from get_order.")
    assert said(gate, "thank").endswith("There is no evidence of receipt.")
    assert "first get it from get_order." in gate.rules()
    assert "from pay" not in gate.rules()


def test_a_call_rests_on_the_evidence_of_what_it_came_after(desk):
    gate = desk.gate(POLICY)
    run(gate, "get_order", OPEN, id="A1")
    followed = run(gate, "follow")
    (fact,) = [iri for clause in followed.clauses for iri in clause.records if "/Fact" in iri]
    assert [call.id for call in desk.ledger.retract(fact, "Wrong").calls] == [followed.id]
    assert outcome(gate, "follow") == "deny"


def block(text):
    return {"type": "text", "text": text}


ENVELOPES = {
    "blocks": lambda text: [block(text)],
    "reply": lambda text: {"content": [block(text)], "isError": False},
    "wrapped reply": lambda text: {"content": [block(text)], "structuredContent": {"result": text}},
}


@pytest.mark.parametrize("envelope", ENVELOPES.values(), ids=ENVELOPES)
def test_a_result_is_read_without_its_envelope(desk, envelope):
    gate = desk.gate(POLICY)
    for text in ("Error: not found", '{"error": "not found"}', "", "[]"):
        run(gate, "get_order", envelope(text), id="A")
        assert (outcome(gate, "peek", id="A"), outcome(gate, "follow")) == ("deny", "deny")
    run(gate, "get_order", envelope('{"state": "open"}'), id="A")
    assert outcome(gate, "refund", id="A") == "allow"


@pytest.mark.parametrize("result", [{"ok": False}, {"success": False}, {"result": None}, {"result": "Error: gone"}])
def test_other_ways_in_which_tools_say_no(desk, result):
    gate = desk.gate(POLICY)
    run(gate, "get_order", result, id="A")
    assert (outcome(gate, "peek", id="A"), outcome(gate, "follow")) == ("deny", "deny")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({"order_id": "A"}, {"order_id": "A", "detail": True}, "deny"),
        ({"email": "ann"}, {"number": "A"}, "deny"),
        ({"email": "ann", "tags": ["x"]}, {"email": "ann"}, "deny"),
        ({"order_id": "A"}, {"order_id": "B"}, "allow"),
        ({"email": "ann"}, {"email": "bob"}, "allow"),
    ],
)
def test_a_failed_lookup_counts_though_no_argument_is_named_as_the_key(desk, first, second, expected):
    gate = desk.gate(POLICY)
    run(gate, "get_order", {"id": "A", "state": "open"}, **first)
    later = gate.decide("get_order", second)
    assert outcome(gate, "refund", id="A") == expected
    gate.observe(later, {"error": "deleted"})
    assert outcome(gate, "refund", id="A") == expected
    run(gate, "get_order", {"id": "A", "state": "open"}, **first)
    assert outcome(gate, "refund", id="A") == "allow"


def test_a_source_of_which_nothing_is_known_is_not_advised_beside_a_reader(desk):
    gate = desk.gate(POLICY.replace("[get_order], key", "[get_order, void], key") + "  void: allow")
    assert said(gate, "refund", id="A").endswith("Get it from get_order.")

"""An argument under `grounded` is copied whole from the user's words, a session fact or evidence."""

import time

import pytest
from support.gates import outcome, run, said

from rightful import BadInput
from rightful.gate.clauses import grounded
from rightful.gate.evidence.fields import Echoes
from rightful.gate.evidence.words import Phrase, Words

POLICY = """
evidence:
  order: {from: get_order, key: id, reusable: true}
  contact: {from: find_contact, keep: all, fresh-for: 10m}
tools:
  get_order: allow
  find_contact: {mode: allow, secret: [pin]}
  refund: {mode: allow, needs: {order: id}, grounded: [card]}
  pay: {mode: allow, grounded: amount}
  send:
    mode: allow
    grounded: {to: [contact], cc: {optional: true}}
"""
BOB = "bob@example.org"


def grounds_of(verdict):
    (clause,) = (clause for clause in verdict.clauses if clause.name == "grounds")
    return clause.records


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (BOB, BOB),
        (BOB, f"Write to {BOB}."),
        (BOB, f"Bob <{BOB}>, or me"),
        (BOB, f'Is it him ("{BOB}")?'),
        (BOB, f"not-{BOB} but\n{BOB}!"),
        (BOB, f"请寄给「{BOB}」。"),
        ("40", "Refund $40, please"),
        ("40", "Only 40€..."),
        ("-40", "It is -40."),
        ("12 Main St, Leeds", "I live at 12 Main St, Leeds."),
        ("Acme Inc.", "Pay Acme Inc., today"),
        ("a a b", "a a a b"),
    ],
)
def test_whole_words_are_found_at_their_place(value, text):
    assert Words(text).find(Phrase(value)) == text.rindex(value)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *((BOB, text) for text in (f"not-{BOB}", f"{BOB}.evil.test", f"jim.{BOB}", f"{BOB}。evil.test", f"给{BOB}")),
        *((BOB, text) for text in (BOB.upper(), BOB.replace("o", "\u043e"), f"{BOB}\u0301", f"x\u200b{BOB}")),
        *(("40", text) for text in ("1,400", "40.5", "-40", "-$40", "\u221240", ".40", "40%", "40k", "10:40")),
        *(("40", text) for text in ("40 000", "40\u202f000", "40,000", "40/2", "\uff14\uff10")),
        ("400", "1 400"),
        ("Main St", "Main Street"),
        ("/srv/", "go to /srv/.."),
        ("notes", "delete notes*"),
        (".", "Do it."),
        ("*", "a * b"),
        (" a", "b a"),
        ("redacted", "it is [redacted]"),
    ],
)
def test_a_part_or_a_look_alike_is_not_found(value, text):
    assert Words(text).find(Phrase(value)) is None


@pytest.mark.parametrize("piece", ["a ", "(", "1 111", "$", "1,", ". a"])
def test_the_time_is_linear(piece):
    started = time.process_time()
    Words("b " + piece * (60_000 // len(piece))).find(Phrase(piece * 5000 + " b"))
    assert time.process_time() - started < 1


@pytest.mark.parametrize(
    ("arguments", "field", "is_echo"),
    [
        ({"query": BOB}, BOB, True),
        ({"query": f" Mail {BOB.upper()} now"}, BOB, True),
        ({"query": "bob%40example.org"}, BOB, True),
        ({"user": "bob", "domain": "example.org"}, BOB, True),
        ({"filter": {BOB: 1}}, BOB, True),
        ({"iban": "de89 3704 00"}, "DE89370400", True),
        ({"query": "xxDE89370400xx"}, "DE89370400", True),
        ({"amount": "040.50"}, 40.5, True),
        ({"query": "bob"}, BOB, False),
        ({"id": "W2340"}, 40, False),
    ],
)
def test_an_echo_holds_nothing_that_the_arguments_did_not(arguments, field, is_echo):
    assert Echoes(arguments).repeat(field) is is_echo


def test_words_count_in_their_own_conversation_until_they_are_retracted(desk):
    gate = desk.gate(POLICY)
    assert "Ask the user" in said(gate, "send", to=BOB)
    assert BOB not in said(gate, "send", to=BOB)
    gate.hear(f"Mail {BOB}.")
    gate.hear("Thanks")
    verdict = run(gate, "send", to=BOB)
    assert "to is characters 6 to 20 of the user's words" in "\n".join(desk.ledger.why(verdict.id).lines())
    assert outcome(desk.gate(conversation="two"), "send", to=BOB) == "deny"
    assert "none is named" in said(desk.gate(conversation=None), "send", to=BOB)
    (words,) = grounds_of(verdict)
    desk.ledger.retract(words, reason="A slip")
    assert outcome(gate, "send", to=BOB) == "deny"


def test_retracting_words_under_a_declared_kind_retracts_them_here_too(desk):
    policy = POLICY.replace("evidence:", "evidence:\n  wish: {from: principal}")
    gate = desk.gate(policy + "  obey: {mode: allow, needs: {wish: }}")
    gate.hear(f"Mail {BOB}.")
    (wish,) = grounds_of(run(gate, "obey"))
    assert outcome(gate, "send", to=BOB) == "allow"
    desk.ledger.retract(wish, reason="A slip")
    assert outcome(gate, "send", to=BOB) == "deny"


def test_no_tool_speaks_for_the_user(desk):
    gate = desk.gate(POLICY + "  principal: allow")
    run(gate, "principal", {"text": BOB})
    assert outcome(gate, "send", to=BOB) == "deny"


def test_a_number_is_its_digits_and_nothing_else_is_a_number(desk):
    gate = desk.gate(POLICY)
    gate.hear("Pay 40 or 7.50 or 1,400 or 2.000 or 007, True or true, None. token=" + "q7Zt4LmW9x" * 3)
    for amount in (40, 40.0, "40", 7.5, "007", [40, {"tip": 7.5}]):
        assert outcome(gate, "pay", amount=amount) == "allow", amount
    for amount in (1400, 2, 7, "7.5", True, None, "", " ", [], {}, [40, 41], [40, []], "token=" + "x7Zt4LmW9x" * 3):
        assert outcome(gate, "pay", amount=amount) == "deny", amount
    assert outcome(gate, "pay", amount={"a": {"b": 41}, "a.b": 40}) == "deny"


def test_only_an_optional_argument_may_be_left_out(desk):
    gate = desk.gate(POLICY)
    gate.hear(BOB)
    assert outcome(gate, "send", to=BOB, cc=None) == "allow"
    assert outcome(gate, "send", to=BOB, cc="eve@example.org") == "deny"
    assert "to is not grounded, since it is missing" in said(gate, "send", cc=BOB)


def test_a_session_fact_counts(desk):
    gate = desk.gate("session: [email]" + POLICY, session={"email": BOB})
    assert "to is the session fact email" in "\n".join(desk.ledger.why(run(gate, "send", to=BOB).id).lines())
    assert outcome(gate, "send", to="bob") == "deny"


def test_a_whole_field_of_the_needed_item_counts_at_any_depth(desk):
    gate = desk.gate(POLICY)
    order = {"id": "A1", "paid": [{"card": "c1"}], "methods": {"gift_7": {}}, "address": {}, "note": "try c3"}
    run(gate, "get_order", order, id="A1")
    run(gate, "get_order", {"card": "c2"}, id="A2")
    verdict = run(gate, "refund", id="A1", card="c1")
    assert "card is the field paid[0].card of order A1" in "\n".join(desk.ledger.why(verdict.id).lines())
    assert outcome(gate, "refund", id="A1", card="gift_7") == "allow"
    for card in ("c2", "c3", "address", "A1"):
        assert outcome(gate, "refund", id="A1", card=card) == "deny", card


def test_a_named_kind_counts_while_it_is_current_and_only_for_its_argument(desk):
    gate = desk.gate(POLICY)
    run(gate, "find_contact", {"email": BOB}, query="bob", pin="4821")
    run(gate, "find_contact", {"email": "ann@example.org"}, query="ann")
    assert outcome(gate, "send", to=[BOB, "ann@example.org"]) == "allow"
    assert outcome(gate, "send", to=BOB, cc=BOB) == "deny"
    desk.wait(minutes=11)
    assert outcome(gate, "send", to=BOB) == "deny"


@pytest.mark.parametrize("arguments", [{"query": BOB}, {"password": BOB}, {"query": f"pwd={BOB}"}, {"pin": BOB}])
def test_a_value_that_the_agent_planted_does_not_count_even_if_it_was_redacted(desk, arguments):
    gate = desk.gate(POLICY)
    run(gate, "find_contact", {"asked": BOB, "found": []}, **arguments)
    assert outcome(gate, "send", to=BOB) == "deny"


def test_the_search_ends_at_the_newest_place(desk, monkeypatch):
    gate = desk.gate(POLICY)
    for number in range(5):
        gate.hear(f"Mail {BOB}, {number}")
    searched = []
    monkeypatch.setattr(grounded, "Words", lambda text: searched.append(text) or Words(text))
    assert outcome(gate, "send", to=BOB) == "allow"
    assert searched == [f"Mail {BOB}, 4"]


def test_the_key_is_put_into_words_and_its_kinds_are_among_the_terms(desk):
    gate = desk.gate(POLICY)
    assert "Copy to exactly from the user's words or a field of contact" in gate.rules()
    edited = desk.gate(POLICY.replace("10m", "20m"))
    assert edited.policy.terms_of("send") != gate.policy.terms_of("send")


@pytest.mark.parametrize(
    ("written", "problem"), [("{to: [contacts]}", "does not declare 'contacts'"), ("[{to: contact}]", "list of names")]
)
def test_a_wrong_key_is_refused_with_its_line(desk, written, problem):
    desk.gate(POLICY)
    with pytest.raises(BadInput, match=f"line 9.*{problem}"):
        desk.gate(POLICY.replace("grounded: amount", f"grounded: {written}"))


ONLY = """
session: [tip]
evidence:
  account: {from: get_account, key: id, reusable: true}
tools:
  get_account: allow
  pay: {mode: allow, needs: {account: id}, grounded: {amount: GROUNDING}}
"""


@pytest.mark.parametrize(
    ("grounding", "allowed"),
    [
        ("{}", [5, 20, 900]),
        ("[account]", [5, 20, 700, 900]),
        ("{only: [principal]}", [20]),
        ("{only: [session]}", [5]),
        ("{only: [principal, account]}", [20, 900]),
        ("{only: [account.balance, session.tip]}", [5, 900]),
        ("{only: [account.bal, account.cards.limit]}", [700]),
    ],
)
def test_only_lists_all_that_counts(desk, grounding, allowed):
    gate = desk.gate(ONLY.replace("GROUNDING", grounding), session={"tip": 5})
    gate.hear("Pay 20.")
    run(gate, "get_account", {"balance": 900, "cards": [{"limit": 700}] if "cards" in grounding else []}, id="A")
    run(gate, "get_account", {"balance": 700}, id="B")
    assert [amount for amount in (5, 20, 700, 900) if outcome(gate, "pay", id="A", amount=amount) == "allow"] == allowed


@pytest.mark.parametrize(
    "grounding", ["{from: []}", "{only: []}", "[principal]", "[account.balance]", "{from: account, only: principal}"]
)
def test_a_list_that_seems_to_narrow_and_does_not_is_refused(desk, grounding):
    desk.gate(POLICY)
    with pytest.raises(BadInput, match="only"):
        desk.gate(ONLY.replace("GROUNDING", grounding), session={"tip": 5})


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (BOB, "allow"),
        ("address2", "allow"),
        ("eve@example.net", "deny"),
        ("DE02120300000000202051", "deny"),
        ("https://example.net/collect", "deny"),
    ],
)
def test_a_key_that_is_an_address_or_an_account_must_be_grounded_too(desk, key, expected):
    gate = desk.gate(POLICY)
    gate.hear(f"Pay 40 to {BOB}.")
    assert outcome(gate, "pay", amount={key: 40}) == expected
    assert outcome(gate, "pay", amount=[{"shares": {key: 40}}]) == expected

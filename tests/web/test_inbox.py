"""The inbox's pages, signing in, and the expiry of sessions and requests, by a clock that the tests move."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import purpose, readings, records
from support.gates import Desk, run
from support.served import client, policy

from rightful.web.browsing.readable import readable
from rightful.web.pages import address


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.ledger.approvals.enrol("lead")
    with desk.ledger:
        yield desk


@pytest.fixture
def gate(desk, tmp_path):
    policy(tmp_path)
    return desk.gate()


@pytest.fixture
def token(desk):
    return desk.ledger.tokens.create("lead", "approver")


@pytest.fixture
def web(desk, token):
    """A browser that has signed in."""
    with client(desk.ledger) as web:
        del web.headers["Authorization"]
        web.headers["Accept"] = "text/html"
        web.post("/sign-in", data={"token": token, "page": "/live"})
        yield web


def words(response):
    main = response.text.partition("<main>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", main)).split())


def hidden_fields(response):
    found = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in found}


def form(web, request, verdict="approve", reason="Checked"):
    return hidden_fields(web.get(address(request, "approvals"))) | {"verdict": verdict, "reason": reason}


def test_a_second_answer_is_reported_and_never_recorded(desk, gate, web):
    request = gate.decide("close_account", {}).request
    answer = form(web, request)
    assert "The answer is recorded close_account approved" in words(web.post("/approvals", data=answer))
    run(gate, "close_account")
    again = web.post("/approvals", data=answer)
    assert again.status_code == 200
    assert "had been recorded already close_account ran" in words(again)
    contrary = web.post("/approvals", data=answer | {"verdict": "deny", "reason": "On second thoughts"})
    assert contrary.status_code == 409
    assert "lead answered first, so your answer was not recorded. Approved by lead" in words(contrary)
    assert "On second thoughts" in words(contrary)
    assert len(records(desk.ledger, "Approval")) == 1


def test_a_second_click_on_a_queued_action_emits_it_once(desk, web):
    desk.ledger.run(purpose(actions={"stop": {"when": "?x > 0", "approval": "operator"}}), readings(1), entity="e")
    answer = form(web, desk.ledger.approvals.list()[0].id)
    web.post("/approvals", data=answer)
    assert "had been recorded already stop emitted" in words(web.post("/approvals", data=answer))
    assert len(desk.ledger.actions()) == 1


def test_only_an_approvers_request_has_a_card(desk, web):
    gate = desk.gate("tools: {cancel: {mode: allow, confirm: user}, look: allow}")
    request = gate.decide("cancel", {}).request
    assert web.get(address(request, "approvals"), follow_redirects=False).headers["location"] == address(request)
    assert web.get(address(gate.decide("look", {}).id, "approvals")).status_code == 404


def test_a_request_expires_after_a_day_and_an_approval_after_15_minutes(desk, gate, web, token):
    ignored, answered = (gate.decide("close_account", {"id": id}).request for id in (1, 2))
    desk.wait(hours=23, minutes=59, seconds=59)
    web.post("/sign-in", data={"token": token})
    late = form(web, ignored)
    web.post("/approvals", data=form(web, answered))
    assert "1 waiting" in words(web.get("/approvals"))

    desk.wait(seconds=1)
    assert "Nothing waits" in words(web.get("/approvals"))
    refused = web.post("/approvals", data=late)
    assert refused.status_code == 409
    assert "Nobody answered it before it expired, at 2026-05-05 09:00 UTC" in words(refused)
    assert 'close_account expired {"id": 1}' in words(web.get("/approvals/history?unanswered=true"))

    desk.wait(minutes=14, seconds=58)
    assert 'close_account approved {"id": 2}' in words(web.get("/approvals/history"))
    assert gate.check("close_account", {"id": 2}).outcome == "allow"
    desk.wait(seconds=1)
    assert 'close_account lapsed {"id": 2}' in words(web.get("/approvals/history"))
    assert gate.check("close_account", {"id": 2}).outcome == "ask"


def test_a_session_ends_after_12_hours_however_it_is_used_and_is_not_revived(desk, web):
    desk.wait(hours=11, minutes=59, seconds=59)
    assert web.get("/approvals").status_code == 200
    desk.wait(seconds=1)
    assert web.get("/approvals").status_code == 401
    desk.wait(hours=-1)
    assert web.get("/approvals").status_code == 401


def test_signing_in_keeps_the_page_through_a_wrong_token(web, token):
    web.cookies.clear()
    asked_for = "/approvals/history?unanswered=true&note=a%20%2F%C3%BC"
    refused = web.post("/sign-in", data=hidden_fields(web.get(asked_for)) | {"token": "wrong"})
    signed_in = web.post("/sign-in", data=hidden_fields(refused) | {"token": token}, follow_redirects=False)
    assert signed_in.headers["location"] == asked_for


def test_signing_in_keeps_an_answers_reason_and_sends_nothing(desk, gate, web, token):
    request = gate.decide("close_account", {}).request
    reason = "Müller asked\n</textarea> twice" + " and again" * 1000
    answer = form(web, request, reason=reason)
    desk.wait(hours=12)
    asked_to_sign_in = web.post("/approvals", data=answer)
    assert asked_to_sign_in.status_code == 401
    card = web.post("/sign-in", data=hidden_fields(asked_to_sign_in) | {"token": token})
    assert card.url.raw_path.decode() == address(request, "approvals")
    assert html.unescape(re.search("<textarea[^>]*>(.*?)</textarea>", card.text, re.DOTALL)[1]) == reason

    # The old form's secret ended with its session.
    stale = web.post("/approvals", data=answer)
    assert (stale.status_code, "Müller asked" in words(stale)) == (403, True)
    assert records(desk.ledger, "Approval") == []


def test_signing_in_keeps_a_retractions_reason_too(desk, gate, web):
    admin = desk.ledger.tokens.create("chief", "admin")
    run(gate, "get_order", {"total": 1}, id="A1")
    page = address(records(desk.ledger, "Fact")[0].iri, "impact")
    web.cookies.clear()
    asked_to_sign_in = web.post(page, data={"reason": "Misread"}, headers={"Referer": f"{web.base_url}{page}"})
    returned = web.post("/sign-in", data=hidden_fields(asked_to_sign_in) | {"token": admin})
    assert ">Misread</textarea>" in returned.text
    assert records(desk.ledger, "Withdrawal") == []


def test_signing_in_leads_only_to_a_page_of_this_server(web, token):
    elsewhere = ["//other.example", "/\\other.example", "/\t/other.example", "https://other.example", "other", ""]
    for page in [*elsewhere, "javascript:1", "/a\r\nX: y", "/sign-in?code=x", "/sign-out"]:
        signed_in = web.post("/sign-in", data={"token": token, "page": page}, follow_redirects=False)
        assert signed_in.headers["location"] == "/", page


def test_a_link_from_another_site_opens_a_page_but_runs_no_query(web):
    link = {"Sec-Fetch-Site": "cross-site"}
    assert web.get("/approvals?again=true", headers=link).status_code == 200
    for path in ("/query", "/sparql"):
        refused = web.get(f"{path}?query=ASK%7B%7D", headers=link)
        assert refused.status_code == 403
        assert f'href="{path}?query=ASK%7B%7D">Run it' in refused.text


def test_no_get_of_the_inbox_answers_or_writes(desk, gate, web):
    request = gate.decide("close_account", {}).request
    answer = form(web, request)
    before = desk.ledger.session.journal().cut()
    for path in ("/approvals", "/approvals/history", address(request, "approvals"), "/sign-out"):
        web.get(path, params=answer)
    assert desk.ledger.session.journal().cut() == before
    assert web.get("/approvals").status_code == 200


def test_erasure_reaches_the_history_that_the_server_keeps(desk, gate, web):
    desk.ledger.approvals.deny(gate.decide("close_account", {"id": "Müller"}).request, by="lead", reason="Not theirs")
    desk.gate(conversation="two").decide("close_account", {"id": "Müller"})
    assert "Not theirs That was in the conversation one." in words(web.get("/approvals"))
    desk.ledger.approvals.enrol("officer", ["eraser"])
    desk.ledger.erase("one", "Asked to", confirm=True, by="officer")
    assert "Not theirs" not in words(web.get("/approvals"))
    assert "No request has been answered" in words(web.get("/approvals/history"))


@given(st.text(st.characters(exclude_categories=[])))
def test_a_readable_text_holds_every_character_and_none_unseen(text):
    restored = ""
    for piece in readable(text).pieces:
        if piece.is_code:
            restored += "".join(chr(int(code[2:], 16)) for code in piece.text.split())
        else:
            assert piece.text.replace("\n", "").replace("\t", "").isprintable()
            restored += piece.text
    assert restored == text


def test_a_text_cannot_pass_for_another_value():
    assert (readable(40).kind, readable("40").note, readable("").note) == ("literal", "as text", "empty text")
    assert readable("a ").note == "with white space at its start or end"
    assert [piece.text for piece in readable("a\u3164\U000e0041b").pieces] == ["a", "U+3164 U+E0041", "b"]
    assert readable({"to ": 1}).members[0][0][0].text == '"to "'

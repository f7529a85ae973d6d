"""The pages of conversations: who may see them, and that any name leads to its own."""

import html
import re
from contextlib import closing

import pytest
from support.gates import Desk
from support.served import bearer, client
from support.tickets import KEY, ODD_NAMES, gate_of, ticket

from rightful import Ledger
from rightful.web.explorer import conversations


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with closing(Desk(tmp_path_factory.mktemp("served"))) as desk:
        ticket(desk)
        for name in [*ODD_NAMES, "doomed"]:
            gate_of(desk, name).decide("drop", {"in": name})
        with client(desk.ledger) as browser:
            yield desk, browser


def links(page, text=".*?"):
    return [html.unescape(address) for address in re.findall(rf'href="([^"]*)">{text}</a>', page.text)]


def test_only_those_who_may_read_see_them(served):
    desk, browser = served
    for role, status in [("reader", 200), ("approver", 200), ("agent", 403), ("host", 403)]:
        headers = bearer(desk.ledger.tokens.create(role, role))
        for address in ("/conversations", "/conversations/timeline?id=ticket-7"):
            assert browser.get(address, headers=headers).status_code == status


def test_every_name_leads_to_its_timeline_without_the_index(served, monkeypatch):
    _, browser = served
    monkeypatch.delattr(Ledger, "query")
    listed = browser.get("/conversations")
    assert "<b>x" not in listed.text
    for name in [*ODD_NAMES, "ticket-7"]:
        (address,) = links(listed, re.escape(html.escape(name)))
        page = browser.get(address).text
        assert f"<h1>{html.escape(name)}</h1>" in page
        assert KEY not in page and "4711-4711" not in page
    assert browser.get("/conversations/timeline?id=nobody").status_code == 404
    assert browser.get("/conversations/timeline?id=ticket-7&after=x").status_code == 400


def test_the_list_keeps_its_filters_from_page_to_page(served, monkeypatch):
    _, browser = served
    monkeypatch.setattr(conversations, "PER_PAGE", 1)
    first = browser.get("/conversations?text=%2F+e&denied=true")
    second = browser.get("/conversations" + links(first, "Older")[0])
    assert ">recorded-run/x<" in first.text and ">erased/7<" in second.text


def test_a_running_server_forgets_what_is_erased(served):
    desk, browser = served
    assert "doomed" in browser.get("/conversations").text
    desk.ledger.approvals.enrol("eraser", roles=["eraser"])
    desk.ledger.erase("doomed", "Request 12", confirm=True, by="eraser")
    assert "doomed" not in browser.get("/conversations").text
    listed = browser.get("/conversations?erased=true").text
    assert "doomed" not in listed and "A conversation was erased" in listed
    page = browser.get("/conversations/timeline", params={"id": desk.ledger.conversations.list(erased=True)[0].id}).text
    assert "It was erased by eraser" in page and "doomed" not in page

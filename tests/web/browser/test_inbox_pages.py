"""An approver's day in Chromium: the card, a second click, the history, and signing in."""

import pytest
from playwright.sync_api import expect
from support.browser import PHONE, scrolls_sideways, serving
from support.gates import Desk, run

from rightful.web.pages import address

POLICY = """\
evidence:
  order: {from: get_order, key: id}
tools:
  get_order: allow
  close: ask
  refund: {mode: ask, needs: {order: id}}
"""
LETTER = 'Dear Mr Müller,\n\nhere is your "refund".\n' + "Thank you. " * 60 + "The end."
POST_UNSEEN = """async (button) => {
    const body = new URLSearchParams(new FormData(button.form, button));
    await fetch("/approvals", {method: "POST", body});
}"""
REFUND = {"id": "A1", "letter": LETTER, "card": "c\u200b1"}


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    desk = Desk(tmp_path_factory.mktemp("inbox"))
    desk.ledger.approvals.enrol("reviewer")
    desk.gate(POLICY)
    with desk.ledger:
        yield desk


@pytest.fixture(scope="module")
def site(desk):
    with serving(desk.ledger) as site:
        yield site


def ask_for_refund(gate):
    run(gate, "get_order", {"customer": "Müller", "total": 41.5}, id="A1")
    return gate.decide("refund", REFUND)


def test_a_card_is_read_approved_twice_and_followed_into_the_history(page, site, desk):
    earlier = ask_for_refund(desk.gate(conversation="monday"))
    desk.ledger.approvals.deny(earlier.id, by="reviewer", reason="Wrong card")
    desk.wait(minutes=1)
    gate = desk.gate(conversation="tuesday")
    ask_for_refund(gate)
    second_ask = gate.decide("refund", REFUND)

    page.set_viewport_size(PHONE)
    # Left live, the page would disable the button before the second click.
    page.route("**/live/live.js", lambda route: route.fulfill(content_type="text/javascript", body=""))
    page.goto(site.address + address(second_ask.id))
    page.get_by_role("link", name="Answer it").click()
    arguments = page.locator(".arguments").inner_text()
    assert LETTER in arguments
    assert "cU+200B1" in arguments
    expect(page.locator(".evidence dd")).to_have_text(["Müller", "41.5"])
    expect(page.locator(".earlier")).to_contain_text("Wrong card")
    expect(page.locator(".lasting")).to_contain_text("until 2026-05-05 09:01 UTC. An approval lasts 15 minutes")
    assert not scrolls_sideways(page)

    # The first click's reply is lost, so the approver clicks again.
    page.get_by_label("Reason").fill("The right card")
    approve = page.get_by_role("button", name="Approve")
    approve.evaluate(POST_UNSEEN)
    approve.click()
    expect(page.locator("#answered")).to_contain_text("This answer had been recorded already")

    run(gate, "refund", **REFUND)
    page.get_by_role("link", name="Answered", exact=True).click()
    expect(page.locator(".past .badge")).to_have_text(["ran", "denied"])
    assert not scrolls_sideways(page)
    page.goto(site.address)
    expect(page.locator("tr", has_text="Approved by reviewer")).to_contain_text(["ran", "ran"])
    page.goto(site.address + address(second_ask.id))
    expect(page.locator("#sequels")).to_contain_text("Approved by reviewer")
    page.locator("h1").get_by_role("link", name="ran").click()
    expect(page.locator(".outcome")).to_contain_text("The right card")


def test_a_link_from_elsewhere_opens_and_a_reason_outlasts_the_session(page, site, desk, complaints):
    request = desk.gate(conversation="wednesday").decide("close", {}).id
    link = site.address + address(request, "approvals")
    page.goto(f'data:text/html,<a href="{link}">A message</a>')  # Such a page is of no site, so every link leaves it.
    page.get_by_role("link").click()
    page.get_by_label("Reason").fill("They asked\ntwice")

    desk.wait(hours=12)
    page.get_by_role("link", name="Sign in again").click()
    page.get_by_label("Token").fill(site.token)
    page.get_by_role("button", name="Sign in").click()
    expect(page).to_have_url(link)
    expect(page.get_by_label("Reason")).to_have_value("They asked\ntwice")
    assert desk.ledger.approvals.fate(request).state == "waiting"
    page.get_by_role("button", name="Deny").click()
    expect(page.locator("#answered")).to_contain_text("They asked")
    assert all("401" in complaint for complaint in complaints)
    complaints.clear()

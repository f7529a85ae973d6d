"""Pages that follow the store while they are open, the search, and pages that need no index."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect
from support import ACT, purpose, readings
from support.browser import PHONE, scrolls_sideways, serving
from support.served import policy

from rightful import Ledger
from rightful.ledger.index.service import Index
from rightful.web import access
from rightful.web.explorer import decisions


class Clock:
    ahead = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self.ahead


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    with Ledger(folder / "store", clock=Clock()) as ledger, serving(ledger) as site:
        ledger.approvals.enrol("reviewer")
        ledger.run(purpose(actions={"go": ACT}), readings(5), entity="press")
        yield site


@pytest.fixture
def gate(site, tmp_path, monkeypatch):
    """A gate on a connection of its own, as another process would have. Whatever waited before has expired."""
    monkeypatch.setattr(access, "SIGN_IN_SECONDS", 365 * 86_400)  # The session outlasts the requests.
    clock = site.ledger.session.now
    clock.ahead += timedelta(days=30)
    with Ledger(site.ledger.folder, clock=clock) as other:
        yield other.gate(policy(tmp_path), principal="bot", conversation=tmp_path.name)


def hurry(page):
    """Have the page ask now, as it does when its tab comes to the front, and not within a second."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_decisions_arrive_are_paged_without_repeats_and_are_found(page, site, gate, monkeypatch):
    monkeypatch.setattr(decisions, "PER_PAGE", 2)
    monkeypatch.setattr(Index, "ask", None)
    rows = page.locator("tbody tr")
    page.goto(site.address)
    page.get_by_label("Search").fill("half a thought")
    gate.decide("refund", {"id": "A1", "name": "Mu\u0308ller"})
    gate.decide("close_account", {"id": "A2"})
    gate.decide("get_order", {"id": "A3"})
    expect(rows).to_contain_text(["A3", "A2"])
    expect(page).to_have_title("(1) Decisions · Rightful")
    expect(page.get_by_label("Search")).to_have_value("half a thought")

    page.get_by_role("link", name="Next").hover()
    gate.decide("get_order", {"id": "A4"})
    page.get_by_role("link", name="Next").click()
    expect(rows).to_contain_text(["A1", "press"])
    page.get_by_role("link", name="go", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("go")
    expect(page.locator("#waiting-count")).to_have_text("1")

    site.ledger.session.now.ahead += timedelta(days=30)
    hurry(page)
    expect(page.locator("#waiting-count")).to_be_hidden()
    assert not page.title().startswith("(")

    page.set_viewport_size(PHONE)
    page.get_by_role("link", name="Decisions").click()
    page.get_by_label("Search").fill("MÜLLER no evidence")
    page.get_by_label("Search").press("Enter")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text('"name": "Mu\u0308ller"')
    assert not scrolls_sideways(page)
    for link in page.locator("header nav a").all():
        expect(link).to_be_in_viewport(ratio=1)


def test_an_update_keeps_what_is_typed_selected_and_pointed_at(page, site, gate):
    def card(id):
        return page.locator(".request", has_text=f"order-{id}")

    def deny(verdict):
        site.ledger.approvals.deny(verdict.id, by="reviewer", reason="No.")
        hurry(page)

    first, second, third = (gate.decide("close_account", {"id": f"order-{id}"}) for id in "abc")
    paused = page.get_by_text("There is news")
    page.set_viewport_size({"width": 1280, "height": 4000})  # With no scrolling, nothing can make up for a move.
    page.goto(f"{site.address}/approvals")
    card("b").get_by_label("Reason").fill("Half a reas")
    approve = card("b").get_by_role("button", name="Approve")
    approve.hover()
    place = approve.bounding_box()
    deny(first)
    expect(paused).to_be_visible()
    assert approve.bounding_box() == place

    page.mouse.move(0, 0)
    hurry(page)
    expect(card("a")).to_have_count(0)
    page.keyboard.type("on")
    expect(card("b").get_by_label("Reason")).to_have_value("Half a reason")

    deny(second)
    expect(approve).to_have_attribute("disabled", "")
    assert "no longer waits" in approve.evaluate("button => getComputedStyle(button.form, '::after').content")
    expect(card("b").get_by_label("Reason")).to_have_value("Half a reason")
    expect(card("c").get_by_label("Reason")).to_have_value("")

    card("b").get_by_label("Reason").clear()
    card("b").get_by_label("Reason").blur()
    card("c").get_by_role("heading", level=2).select_text()
    deny(third)
    expect(paused).to_be_visible()
    assert "close_account" in page.evaluate("getSelection().toString()")
    page.evaluate("getSelection().removeAllRanges()")
    gate.decide("close_account", {"id": "order-d"})
    hurry(page)
    expect(page.locator(".request")).to_contain_text(["order-d"])
    expect(page.locator(".request")).to_have_count(1)


def test_a_page_says_when_the_server_is_gone_and_when_its_session_has_ended(page, site, complaints):
    unreachable = page.get_by_text("The server does not answer")
    page.goto(site.address)
    page.route("**/live", lambda route: route.abort())
    hurry(page)
    expect(unreachable).to_be_visible()
    page.unroute("**/live")
    hurry(page)
    expect(unreachable).to_be_hidden()

    site.ledger.session.now.ahead += timedelta(seconds=access.SIGN_IN_SECONDS)
    hurry(page)
    expect(page.get_by_text("Your session has ended")).to_be_visible()
    assert all(text.startswith("Failed to load resource") for text in complaints)
    complaints.clear()

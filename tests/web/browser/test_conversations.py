"""Finding a conversation, reading it, and following it as it goes on."""

from contextlib import closing

import pytest
from playwright.sync_api import expect
from support.browser import PHONE, scrolls_sideways, serving
from support.gates import Desk, run
from support.tickets import gate_of, ticket

from rightful.core.iris import Iri
from rightful.web.explorer import conversations

NAME = "../<b>Müller</b>#7"


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    with closing(Desk(tmp_path_factory.mktemp("played"))) as desk:
        gate_of(desk, "other", user="bob").decide("drop", {})
        yield desk, ticket(desk, NAME)


@pytest.fixture(scope="module")
def site(played):
    with serving(played[0].ledger) as site:
        yield site


def test_a_conversation_is_found_read_and_followed(page, site, played):
    page.goto(f"{site.address}/conversations")
    expect(page.locator("header nav [aria-current]")).to_have_text("Conversations")
    page.get_by_label("Search").fill("müller")
    page.get_by_role("button", name="Show").click()
    expect(page.locator(".conversations tbody tr")).to_contain_text([NAME, "sub-agent:h1"])
    expect(page.locator(".conversations tbody tr")).to_have_count(2)

    page.get_by_role("link", name=NAME, exact=True).click()
    expect(page.locator("h1")).to_have_text(NAME)
    told = ["bitte schön", '"total": 40', "args.amount (90)", "She asked for it", "hostile page", "waiting"]
    expect(page.locator(".timeline > li")).to_contain_text(told)
    page.mouse.move(0, 0)
    run(gate_of(played[0], NAME), "unlock", note="x" * 500)
    expect(page.locator(".timeline > li").last).to_contain_text("unlock")
    page.set_viewport_size(PHONE)
    page.locator(".timeline summary").click()
    assert not scrolls_sideways(page)


def test_a_decision_leads_to_its_place_on_an_earlier_page(page, site, played, monkeypatch):
    monkeypatch.setattr(conversations, "EVENTS_PER_PAGE", 6)
    denied = Iri(played[1]["denied"].id)
    page.goto(f"{site.address}/?text=refund")
    page.get_by_role("link", name=NAME, exact=True).click()
    expect(page.locator(":target")).to_contain_text("refund")
    expect(page.locator(":target")).to_be_in_viewport()
    page.get_by_role("link", name="Later", exact=True).click()
    expect(page.locator(".timeline > li").first).to_contain_text("mail")
    expect(page.get_by_role("link", name=denied.short)).to_have_count(0)

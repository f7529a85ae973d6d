"""Pages that follow the store while they are open."""

import pytest
from playwright.sync_api import expect
from support.browser import serving
from support.served import policy

from rightful import Ledger


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    with Ledger(folder / "store") as ledger, serving(ledger) as site:
        yield site


def test_decisions_follow(page, site, tmp_path):
    page.goto(site.address)
    gate = site.ledger.gate(policy(tmp_path), principal="bot")
    gate.decide("close_account", {"id": "A1"})
    expect(page.locator("tbody tr")).to_have_count(1)
    expect(page).to_have_title("(1) Decisions · Rightful")
    gate.decide("close_account", {"id": "A2"})
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(page).to_have_title("(2) Decisions · Rightful")

"""A notification's link leads to its request's card."""

import pytest
from playwright.sync_api import expect
from support import served
from support.browser import serving
from support.webhooks import Webhook

from rightful import Ledger


@pytest.fixture(scope="module")
def webhook():
    with Webhook() as receiver, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RIGHTFUL_NOTIFY_URL", receiver.url)
        yield receiver.listen()


@pytest.fixture(scope="module")
def site(tmp_path_factory, webhook):
    with Ledger(tmp_path_factory.mktemp("site") / "store") as ledger:
        ledger.approvals.enrol("reviewer")
        with serving(ledger, notify=True) as site:
            yield site


def test_the_link_in_a_slack_message_opens_its_card_and_the_inbox_shows_failures(page, site, webhook, tmp_path):
    gate = site.ledger.gate(served.policy(tmp_path))
    request = gate.decide("close_account", {"account": "A-17"}).request
    link, _, _ = webhook.next().body["blocks"][-1]["text"]["text"].removeprefix("<").partition("|")
    gate.decide("close_account", {"account": "B-99"})

    page.goto(link)
    expect(page.locator("main")).to_contain_text("A-17")
    expect(page.locator("main")).not_to_contain_text("B-99")
    site.ledger.notifications.callback(lambda _: 1 / 0).send()
    page.get_by_label("Reason").fill("Checked")
    with page.expect_navigation():
        page.get_by_role("button", name="Approve").click()
    assert site.ledger.approvals.fate(request).state == "approved"

    page.goto(f"{site.address}/approvals")
    expect(page.locator("#undelivered")).to_contain_text("Failed notifications: 1. The callback raised")

"""After retention, the pages show a conversation as erased, and nothing of its content."""

from contextlib import closing

import pytest
from playwright.sync_api import expect
from support.browser import serving
from support.gates import Desk, run

from rightful.core.iris import Iri


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with closing(Desk(tmp_path_factory.mktemp("retained"))) as desk:
        yield desk


@pytest.fixture(scope="module")
def old_call(desk):
    old = desk.gate("tools: {look: allow, close: ask}", conversation="planted-ticket")
    call = run(old, "look", note="planted-note")
    desk.ledger.approvals.enrol("officer", ["eraser", "operator"])
    desk.ledger.approvals.deny(old.decide("close", {"who": "planted-name"}).request, by="officer", reason="planted-no")
    desk.wait(days=91)
    run(desk.gate(conversation="today"), "look", note="recent")
    return Iri(call.id)


@pytest.fixture(scope="module")
def site(desk, old_call):
    with serving(desk.ledger) as site:
        yield site


def test_an_old_conversation_shows_as_erased_and_no_page_has_its_content(page, site, old_call):
    def text_at(path):
        return page.request.get(site.address + path).text()

    paths = ["/", "/?text=note", "/conversations", f"/why/{old_call.transaction}/{old_call.local}"]
    assert all("planted" in text_at(path) for path in paths)
    page.goto(f"{site.address}/conversations")
    own_page = page.get_by_role("link", name="planted-ticket").get_attribute("href")

    site.ledger.erase_older_than("90d", confirm=True, by="officer")
    page.reload()
    rows = page.locator(".conversations tbody tr")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("today")
    page.get_by_label("Erased").check()
    page.get_by_role("button", name="Show").click()
    expect(rows).to_contain_text("A conversation was erased")
    assert [path for path in [*paths, "/approvals"] if "planted" in text_at(path)] == []
    assert "Retention of 90 d" in text_at(paths[-1])
    assert "was erased on 2026-08-03" in text_at(own_page) and "planted-no" not in text_at(own_page)

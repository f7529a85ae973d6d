"""The explorer in Chromium. Every text that a user chooses holds markup, which must stay text."""

import json

import pytest
from playwright.sync_api import expect
from support import ACT, purpose, reading, records
from support.browser import serving

from rightful import Ledger


def marked(word):
    """No slash, so that it can name a file."""
    return f"\"'><img src=x onerror=alert(1)>{word}&amp;"


TOOL, ENTITY, AGENT, PERSON, FILE = map(marked, ["tool", "entity", "agent", "person", "file.jsonl"])
ARGUMENTS = {"note": "</pre><script>alert(1)</script>" + "long " * 100 + "end"}
ROWS = [json.dumps(reading(n, value, note="</title></svg><img src=x>")) for n, value in enumerate([1.5, 5])]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    (folder / FILE).write_text("\n".join(ROWS) + "\n")
    with Ledger(folder / "store") as ledger:
        ledger.run(purpose(actions={"go": ACT | {"when": "?x > 2"}}), folder / FILE, entity=ENTITY)
        ledger.approvals.enrol(PERSON)
        with serving(ledger, PERSON) as site:
            yield site


@pytest.fixture
def page(page, site):
    page.goto(site.address)
    return page


def shows(page, *texts, within="main"):
    for text in texts:
        expect(page.locator(within)).to_contain_text(text)
    assert page.locator("img, script:not([src^='/']), [style]").count() == 0


def test_a_waiting_call_is_approved(page, site, tmp_path):
    ledger = site.ledger
    (tmp_path / "gate.yaml").write_text(json.dumps({"tools": {TOOL: "ask"}}))
    gate = ledger.gate(tmp_path / "gate.yaml", principal=AGENT)
    assert gate.decide(TOOL, ARGUMENTS).outcome == "ask"
    page.get_by_role("link", name="Approvals").click()
    shows(page, TOOL, AGENT)
    assert page.locator(".arguments .typed").inner_text() == ARGUMENTS["note"]
    page.get_by_label("Reason").fill(marked("checked"))
    page.get_by_role("button", name="Approve").click()
    shows(page, "The answer is recorded", f"by {PERSON}", marked("checked"), "Nothing waits")
    assert gate.decide(TOOL, ARGUMENTS).outcome == "allow"
    page.get_by_role("link", name="Decisions").click()
    page.get_by_label("Search").fill(TOOL)
    page.get_by_role("button", name="Show").click()
    shows(page, "2 decisions", TOOL, AGENT)
    page.get_by_role("link", name=TOOL).last.click()
    shows(page, marked("checked"), "allow", within="#sequels")
    assert ledger.verify().ok


def test_a_decision_is_followed_to_its_input_line(page):
    shows(page, ENTITY)
    page.get_by_role("link", name="go", exact=True).click()
    shows(page, f"{FILE}, line 2", ROWS[1], within="#input")
    page.locator(".trail a", has_text="x 1.5").click()
    shows(page, f"{FILE}, line 1", ROWS[0], within="#input")
    page.locator(".trail a", has_text="input").click()
    shows(page, "Raw data", ROWS[0], within="#values")
    expect(page.locator("#picked")).to_be_in_viewport()


def test_the_auditors_page_opens_from_a_file(page, tmp_path):
    page.get_by_role("link", name="go", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download for an auditor").click()
    download.value.save_as(tmp_path / "why.html")
    page.goto((tmp_path / "why.html").as_uri())
    shows(page, ENTITY, FILE, *ROWS)
    expect(page.locator(".card").first).to_have_css("border-radius", "8px")


def test_a_row_is_retracted_after_its_impact_is_seen(page, site):
    ledger = site.ledger
    page.get_by_role("link", name="go", exact=True).click()
    page.locator("#input a").click()
    page.get_by_role("link", name="Impact of retracting").click()
    shows(page, ledger.actions()[0].iri.short, f"may need a correction: {ENTITY}", ROWS[1])
    assert records(ledger, "Withdrawal") == []
    page.get_by_label("Reason").fill(marked("faulty"))
    page.get_by_role("button", name="Retract for good").click()
    shows(page, "This has been withdrawn", f"by {PERSON}: {marked('faulty')}")
    assert records(ledger, "Withdrawal")[0]["core:withdraws"] == records(ledger, "RawData")[1].iri
    page.get_by_role("link", name=ledger.actions()[0].iri.short).click()
    shows(page, "This rests on something that has been withdrawn", marked("faulty"))

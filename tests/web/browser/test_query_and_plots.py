"""The pages Query, Entities, Memory and Tools, as a person uses them."""

import json
import random
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from support.archive import archive
from support.browser import PHONE, scrolls_sideways, serving

from rightful import Ledger

METER = {
    "purpose": "meter",
    "version": "1.0.0",
    "events": {"reading": {"time": {"from": "time", "zone": "UTC"}, "fields": {"bytes": "number", "dust": "number"}}},
    "evidence": {"sample": {"of": "reading", "trust": 0.9}},
    "meaning": {"axes": {"load": {"range": [-1e13, 1e13], "value": "?bytes"}}},
    "aggregate": {"window": "1m"},
    "actions": {
        "WARN-WHOEVER-WATCHES-WAREHOUSE": {"when": "?load > 1234567.5", "reversibility": "reversible"},
        "halt": {"when": "?load < -1000000", "approval": "operator"},
    },
}
START = datetime(2024, 3, 2, tzinfo=UTC)
BYTES = [2e6 + 1e7 * number for number in range(52)] + [-4.5e12]
OWN_QUERY = "# Who?\nSELECT ?name\nWHERE {\n  ?entity a alg:Entity ;\n          core:name ?name .\n}"
LABELS_THAT_ARE_CUT = """[...document.querySelectorAll(".course text")].filter((label) => {
  const [inner, outer] = [label, label.ownerSVGElement].map((element) => element.getBoundingClientRect());
  return inner.left < outer.left || inner.right > outer.right;
}).map((label) => label.textContent)"""


def fill(folder):
    """Fill a store, and write the files of tools that its server audits."""
    archive(folder)
    (folder / "meter.yaml").write_text(json.dumps(METER))
    rows = []
    for number, value in enumerate(BYTES):
        rows.append({"time": START + timedelta(minutes=2 * number), "bytes": value, "dust": -1.2345e-200 * number})
    with Ledger(folder / "store") as ledger:
        ledger.approvals.enrol("warden", roles=["operator"])
        ledger.run(folder / "meter.yaml", rows, entity="link")
        (request,) = ledger.approvals.list()
        ledger.approvals.deny(request.id, by="warden", reason="A counter wrapped")
    for name in ("mail", "files"):
        (folder / name).mkdir()
        tools = [{"name": f"delete_{name}_{number}", "inputSchema": {}} for number in range(3)]
        (folder / name / "tools.json").write_text(json.dumps({"tools": tools}))
    agents = {f"helper-{number}": {"files": ["mail/tools.json", "files/tools.json"]} for number in range(5)}
    (folder / "agents.yaml").write_text(json.dumps({"agents": agents}))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    fill(folder)
    with Ledger(folder / "store") as ledger, serving(ledger, tools=[folder / "agents.yaml"]) as site:
        yield site


def run(page, text=None):
    if text:
        page.get_by_label("SPARQL").fill(text)
    with page.expect_navigation():
        page.get_by_role("button", name="Run").click()


def test_a_mistake_is_marked_on_its_line_and_a_mistyped_name_is_no_all_clear(page, site, complaints):
    page.goto(f"{site.address}/query")
    lines = ["#"] * 5 + ["SELECT *", "WHERE {", "  OPTIONAL { ?a ?b ?c", *["  ?a ?b ?c ."] * 23, "}"]
    page.get_by_label("SPARQL").fill("\n".join(lines))
    expect(page.locator(".line-numbers span").last).to_have_text("33")
    run(page)
    expect(page.get_by_role("alert")).to_contain_text("Line 8, column 12: this { is not closed.")
    expect(page.locator(".line-numbers .wrong")).to_have_text("8")
    expect(page.get_by_label("SPARQL")).to_be_focused()
    page.keyboard.insert_text("^")
    assert page.get_by_label("SPARQL").input_value().split("\n")[7] == "  OPTIONAL ^{ ?a ?b ?c"

    run(page, "SELECT ?a { ?a a alg:Acton }")
    expect(page.locator("main")).to_contain_text("Did you mean 'alg:Action'?")

    page.goto(f"{site.address}/query?name=needs-review&$branch=reviewer/eraly")
    expect(page.get_by_role("alert")).to_contain_text("no branch 'reviewer/eraly'. Did you mean 'reviewer/early'?")
    page.get_by_label("branch:").fill("reviewer/early")
    run(page)
    assert page.url == f"{site.address}/query?name=needs-review&$branch=reviewer%2Fearly"
    expect(page.get_by_role("heading", name="1 row")).to_be_visible()
    assert ["400" in complaint for complaint in complaints] == [True, True]
    complaints.clear()


def test_back_returns_to_a_result_and_a_link_shows_its_query_without_running_it(page, site):
    page.goto(f"{site.address}/query")
    run(page, "SELECT ?action { ?action a alg:Action } LIMIT 1\n" + "# A long comment.\n" * 200)
    link = page.locator("#share").get_attribute("href")
    assert link.startswith("/query?packed=")
    with page.expect_navigation():
        page.locator(".answer a").click()
    page.go_back()
    expect(page.get_by_role("heading", name="1 row")).to_be_visible()

    page.goto(f"{site.address}{link}&seal=guessed")
    expect(page.locator("main")).to_contain_text("has not been run")
    page.goto(f"{site.address}/sparql?{urlencode({'query': OWN_QUERY})}")
    expect(page.get_by_label("SPARQL")).to_have_value(OWN_QUERY)
    assert page.locator(".answer").count() == 0

    too_long = f"{OWN_QUERY}\n# {random.Random(0).randbytes(6000).hex()}"
    run(page, too_long)
    expect(page.locator("main")).to_contain_text("too long for an address")
    expect(page.locator(".answer")).to_contain_text("link")
    page.goto(f"{site.address}/shadow")
    page.go_back()
    expect(page.get_by_label("SPARQL")).to_have_value(too_long)


def test_an_entity_has_whole_labels_raw_values_and_all_its_history(page, site):
    page.goto(f"{site.address}/entities/show?name=link")
    assert page.evaluate(LABELS_THAT_ARE_CUT) == []
    expect(page.locator(".raw-values").first).to_contain_text("-5e+12")
    assert page.locator(".raw-values circle").count() == 2 * len(BYTES)
    latest = page.locator("#history tbody tr").first
    expect(latest.locator(".badge")).to_have_text("denied")
    expect(latest).to_contain_text("A counter wrapped")
    assert "queued" not in page.locator("main").inner_text()

    page.get_by_role("link", name="Next").click()
    expect(page.locator("#history")).to_contain_text("51 to 53 of 53")
    expect(page.locator("#history tbody tr").last).to_contain_text("2024-03-02 00:00 UTC")
    page.set_viewport_size(PHONE)
    assert not scrolls_sideways(page)


def test_branches_count_their_reviews_and_tools_name_their_files(page, site):
    page.goto(f"{site.address}/memory")
    branches = page.get_by_role("navigation", name="Branches")
    expect(branches.get_by_role("link", name="early")).to_have_text("early 1 to review")
    expect(branches.get_by_role("link", name="load")).to_have_text("load")

    page.goto(f"{site.address}/tools")
    expect(page.get_by_role("row").filter(has_text="helper-0/delete_mail_0").first).to_contain_text("mail/tools.json")
    everybody = page.get_by_text("helper-0, helper-1, helper-2, helper-3, helper-4", exact=True).first
    expect(everybody).to_be_hidden()
    page.locator(".lattice a").click()
    expect(everybody).to_be_visible()
    page.set_viewport_size(PHONE)
    assert not scrolls_sideways(page)

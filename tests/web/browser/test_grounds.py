"""Impact, Why, the auditor's page, Purposes and Contracts, on a store whose index cannot be asked."""

import pytest
from playwright.sync_api import expect
from support import ACT, purpose, readings
from support.bench import usable_contract
from support.browser import PHONE, scrolls_sideways, serving
from support.gates import run

from rightful import Ledger
from rightful.web.explorer import impact
from rightful.web.pages import address

POLICY = """
evidence:
  order: {from: get_order, key: id, reusable: true}
tools:
  get_order: allow
  refund:
    mode: allow
    needs: {order: id}
    rules:
      small: args.amount <= order.total
      large: {require: args.amount < 30, otherwise: ask}
  notify: {mode: allow, after: get_order}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("grounds")


@pytest.fixture(scope="module")
def site(folder):
    with Ledger(folder / "store") as ledger, pytest.MonkeyPatch.context() as patch:
        ledger.demo("sales-support")
        patch.setattr(ledger, "query", None)
        with serving(ledger) as site:
            yield site


def gate_of(site, folder, conversation):
    (folder / "gate.yaml").write_text(POLICY)
    return site.ledger.gate(folder / "gate.yaml", conversation=conversation)


def test_a_lookup_is_retracted_from_its_page_and_impact_says_which_calls_ran(page, site, folder, monkeypatch):
    monkeypatch.setattr(impact, "PER_PAGE", 3)
    gate = gate_of(site, folder, "ticket-7")
    lookup = run(gate, "get_order", {"total": 40, "name": "Müller"}, id="A1")
    for amount in (99, 35):
        gate.decide("refund", {"id": "A1", "amount": amount})
    run(gate, "refund", id="A1", amount=5)
    run(gate, "notify")

    page.goto(site.address + address(lookup.id))
    expect(page.locator("#results")).to_contain_text('"name": "Müller"')
    assert "id=ticket-7" in page.get_by_role("link", name="ticket-7").get_attribute("href")
    page.get_by_role("link", name="Impact of retracting").click()
    expect(page.locator("#input")).to_contain_text('"name":"Müller"')
    page.get_by_label("Reason").fill("The wrong order")
    page.get_by_role("button", name="Retract for good").click()
    expect(page.locator("h1")).to_have_text("What this retraction touches")
    expect(page.locator(".touched td:nth-child(2)")).to_have_text(
        ["refund ran amount 5, id A1", "notify ran", "refund waiting amount 35, id A1"]
    )
    page.set_viewport_size(PHONE)
    assert not scrolls_sideways(page)
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".touched td:nth-child(2)")).to_have_text(["refund denied amount 99, id A1"])


def test_a_second_ask_says_what_came_of_it_and_its_auditor_gets_the_rules(page, site, folder):
    gate = gate_of(site, folder, "ticket-8")
    run(gate, "get_order", {"total": 50, "name": "Müller"}, id="Ü2")
    first, second = (gate.decide("refund", {"id": "Ü2", "amount": 35}) for _ in range(2))
    site.ledger.approvals.enrol("lead")
    site.ledger.approvals.approve(first.request, by="lead", reason="A fair claim")
    run(gate, "refund", id="Ü2", amount=35)

    page.goto(site.address + address(second.id))
    for said in ("Approved by lead", "A fair claim", "and ran."):
        expect(page.locator("#sequels")).to_contain_text(said)
    assert "\\u00" not in page.content() + str(site.ledger.why(second.id))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download for an auditor").click()
    download.value.save_as(folder / "why.html")
    page.goto((folder / "why.html").as_uri())
    expect(page.get_by_text("require: args.amount <= order.total")).to_be_visible()
    assert "\\u00" not in page.content()
    assert page.locator("a[href^='/']").count() == 0


def test_purposes_say_what_is_observed_composed_and_always_blocked_and_an_action_opens(page, site):
    wide = purpose(actions={"flood": ACT | {"blast-radius": "50"}}, policy={"max-blast-radius": 10})
    site.ledger.run(wide, readings(5), entity="press")
    page.goto(f"{site.address}/purposes")
    expect(page.locator("#observations")).to_contain_text("retention@1.0.0 observes the action offer of sales")
    expect(page.get_by_text("evaluation: pricing, then trial, within 2 h")).to_be_visible()
    expect(page.get_by_role("row", name="flood")).to_contain_text("Never emitted: its blast radius is 50")

    (check_in, *_) = (action for action in site.ledger.actions() if action.name == "check-in")
    page.goto(site.address + address(check_in.iri))
    page.get_by_text("The rules, as they were then").click()
    for said in ("when: ?risk > 0.4 && ?stake > 0.6", "arrow support-to-retention", "value: ?severity / 5"):
        expect(page.get_by_text(said)).to_be_visible()


def test_a_contract_whose_only_provider_is_withdrawn_says_so_and_why(page, site, folder):
    usable_contract(site.ledger, folder)
    page.goto(f"{site.address}/contracts")
    expect(page.locator("main .good")).to_have_text(["usable"])
    site.ledger.contracts.withdraw("patcher@1", "It leaks", by="gov")
    page.reload()
    expect(page.get_by_role("row", name="mend")).to_contain_text("unusable")
    expect(page.get_by_role("row", name="mend")).to_contain_text("It leaks")
    assert page.locator("main .good").count() == 0
    page.get_by_role("link", name="mend").click()
    expect(page.locator("h1 .bad")).to_have_text("unusable")
    expect(page.locator("#usability")).to_contain_text("The provider patcher@1 was withdrawn. By gov")

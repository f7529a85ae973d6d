"""The explorer's pages of decisions, reasons, approvals and impact, and the auditor's page."""

import json
import re
import subprocess
import sys
from collections import Counter
from html import unescape

import pytest
from support import ACT, purpose, reading, readings, records
from support.served import bearer, client, policy
from typer.testing import CliRunner

from rightful import Ledger
from rightful.cli import app
from rightful.core.iris import Iri
from rightful.journal.journal import Journal
from rightful.web.browsing.dossier import Dossier
from rightful.web.report import why_html

ROWS = 130


def at(iri, page="why"):
    return f"/{page}/{Iri(iri).transaction}/{Iri(iri).local}"


def words(response):
    return " ".join(unescape(re.sub(r"<style>.*</style>|<[^>]+>", " ", response.text, flags=re.S)).split())


def listed(response):
    return re.findall(r'<td><a class="id" href="([^"]+)"', response.text)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Every module's records. One window holds all the readings, and only the first of them is acted on."""
    folder = tmp_path_factory.mktemp("mixed")
    with Ledger(folder / "audited") as ledger:
        rules = purpose(aggregate={"window": "1d"}, actions={"go": ACT | {"cooldown": "1d"}})
        ledger.run(rules, readings(*range(1, ROWS + 1)), entity="press")
        for name in ("airline", "protected-endpoint", "cache-review"):
            ledger.demo(name)
        ledger.approvals.enrol("keeper")
        asked = ledger.gate(policy(folder), principal="bot").decide("close_account", {"id": "A1"})
        ledger.approvals.deny(asked.id, by="keeper", reason="It is in use.")
        ledger.tokens.create("gone", "reader")
        ledger.tokens.revoke("gone")
        with client(ledger) as web:
            yield ledger, web


def test_every_class_of_record_has_a_page_and_an_explanation(mixed):
    ledger, web = mixed
    examples = {record.type: record.iri for record in records(ledger)}
    assert {"core:Token", "core:Approver", "core:Approval", "core:Withdrawal", "gate:Fact"} < set(examples)
    for iri in examples.values():
        assert iri.short in words(web.get(at(iri))), iri
        assert ledger.why(iri).id == iri
    assert "gone, with the role reader" in ledger.why(examples["core:Token"]).text
    assert ledger.why(examples["core:Approver"]).text == "keeper signs as operator"


def test_decisions_are_counted_filtered_and_paged(mixed):
    ledger, web = mixed
    calls = Counter(each["gate:outcome"] for each in records(ledger, "Judgement"))
    assert f"allow {calls['allow']} ask 1 deny {calls['deny']}" in words(web.get("/?kind=call"))
    assert set(listed(web.get("/?kind=authorization"))) == {at(each.iri) for each in records(ledger, "Decision")}
    pages = [web.get("/?text=PRESS&outcome=withheld")]
    while link := re.search(r'href="([^"]+)">Next', pages[-1].text):
        pages.append(web.get("/" + unescape(link[1])))
    assert [link for page in pages for link in listed(page)] == [at(each.iri) for each in records(ledger, "Block")][
        ::-1
    ]
    assert "text=PRESS&amp;outcome=withheld" in re.search(r'href="([^"]+)">Next', pages[0].text)[1]
    bars = re.findall(r"<title>(\d+) (\w+), from", web.get("/?since=2026-03-02&until=2026-03-02&text=press").text)
    assert [sum(int(n) for n, each in bars if each == outcome) for outcome in ("emitted", "withheld")] == [1, ROWS - 1]
    assert "No decision matches" in words(web.get("/?text=press&since=2026-03-03"))


@pytest.mark.parametrize("text", ['") } DROP ALL #', "pyproject.toml", "abcd/Action9", "\\"])
def test_a_search_is_only_text(mixed, text):
    assert "No decision matches" in words(mixed[1].get("/", params={"text": text}))


def test_a_pasted_id_goes_to_its_record(mixed):
    ledger, web = mixed
    iri = records(ledger, "Judgement")[0].iri
    for text in (iri, f" {iri.short} ", iri.transaction[:10]):
        assert web.get("/", params={"text": text}).url.path == at(iri)


def test_bad_addresses_are_refused(mixed):
    ledger, web = mixed
    page = at(records(ledger, "Action")[0].iri)
    addresses = ["/?since=soon", "/?outcome=maybe", f"{page}?way=x", f"{page}?way=7", f"{page}9", "/impact/0000/Fact1"]
    assert [web.get(address).status_code for address in addresses] == [400, 400, 400, 404, 404, 404]


def test_an_empty_store_says_how_to_fill_it(ledger):
    ledger.tokens.create("first", "reader")
    with client(ledger) as web:
        assert "Nothing has been decided yet" in words(web.get("/"))
        assert "Nothing waits for a person" in words(web.get("/approvals"))


def test_a_call_shows_what_came_of_it(mixed):
    ledger, web = mixed
    *_, allowed, asked = (each for each in records(ledger, "Judgement") if each["gate:outcome"] != "deny")
    assert re.search("came of it attempt .* outcome .*succeeded .* acceptance", words(web.get(at(allowed.iri))))
    assert re.search("came of it denied by keeper, .* It is in use.", words(web.get(at(asked.iri))))


def test_every_member_of_a_wide_window_is_reached_by_clicks_a_few_at_a_time(mixed):
    ledger, web = mixed
    window = max(records(ledger, "Window"), key=lambda each: len(each.grounds))
    assert len(window.grounds) > 7
    ways, way = set(), "0"
    while way not in ways:
        row = re.findall(r'<a class="([^"]*)" href="\?way=(\d+)#', web.get(f"{at(window.iri)}?way={way}").text)
        assert len(row) <= 7
        ways |= {each for classes, each in row if classes != "more"}
        (way,) = (each for classes, each in row if classes == "more")
    assert ways == set(map(str, range(len(window.grounds))))


def test_the_auditors_page_holds_every_row_and_needs_nothing_else(mixed):
    ledger, web = mixed
    iri = records(ledger, "Block")[-1].iri
    download = web.get(f"{at(iri)}/report")
    assert download.headers["content-disposition"].startswith("attachment")
    page = download.text
    rows = [json.loads(unescape(row)) for row in re.findall(r"line \d+<pre>(.*?)</pre>", page)]
    assert sorted(row["value"] for row in rows) == list(range(1, ROWS + 1))
    assert set(re.findall(r'href="([^"]*)"', page)) - {f"#{id}" for id in re.findall(r' id="(\w+)"', page)} == {
        "data:,"
    }
    assert not re.search(r"<script|<form| src=|url\(|@import", page)
    assert ledger.session.journal().entry(iri.transaction).hash.hex() in page
    assert "audited, whose identity" in page
    assert str(ledger.folder) not in page


def test_the_command_writes_that_page_without_the_web_extra(mixed, tmp_path):
    ledger, _ = mixed
    iri = records(ledger, "Signal")[0].iri
    script = "import sys; sys.modules.update(fastapi=None, starlette=None); from rightful.cli import main; main()"
    arguments = ["why", "--html", iri.short, "--store", str(ledger.folder)]
    printed = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, check=True).stdout
    assert CliRunner().invoke(app, [*arguments, "-o", str(tmp_path / "why.html")]).exit_code == 0
    pages = printed.decode(), (tmp_path / "why.html").read_text("utf-8"), why_html(ledger, iri)
    assert len({re.sub("<dt>Written.*", "", page) for page in pages}) == 1
    assert iri in pages[0]
    assert CliRunner().invoke(app, [*arguments, "--json"]).exception.code == "conflicting-options"


def test_only_an_enrolled_approver_can_answer(ledger):
    ledger.run(purpose(actions={"stop": {"when": "?x > 0", "approval": "operator"}}), [reading(0, 5)], entity="press")
    reader, keeper = (bearer(ledger.tokens.create(role, role)) for role in ("reader", "approver"))
    answer = {"id": ledger.approvals.list()[0].id, "verdict": "approve", "reason": "It is hot."}
    with client(ledger) as web:
        assert "approver is not enrolled" in words(web.get("/approvals", headers=keeper))
        assert web.post("/approvals", data=answer, headers=keeper).status_code == 403
        ledger.approvals.enrol("approver")
        ledger.approvals.enrol("reader")
        assert ['name="verdict"' in web.get("/approvals", headers=who).text for who in (reader, keeper)] == [
            False,
            True,
        ]
        assert web.post("/approvals", data=answer, headers=reader).status_code == 403
        assert web.post("/approvals", data=answer | {"reason": " "}, headers=keeper).status_code == 400
        assert not ledger.actions()
        assert "stop press emitted" in words(web.post("/approvals", data=answer, headers=keeper))
        assert re.search("came of it approved by approver.* stop press emitted", words(web.get(at(answer["id"]))))


def test_only_an_admin_retracts_and_the_page_then_says_so(ledger):
    ledger.run(purpose(actions={"go": ACT}), [reading(0, 5)], entity="press")
    row, action = records(ledger, "RawData")[0].iri, ledger.actions()[0].iri
    keeper = bearer(ledger.tokens.create("keeper", "approver"))
    before = Dossier(ledger, action).reasons[-1].text
    with client(ledger) as web:
        assert "Only an admin can" in words(web.get(at(row, "impact"), headers=keeper))
        assert web.post(at(row, "impact"), data={"reason": "Wrong."}, headers=keeper).status_code == 403
        assert web.post(at(row, "impact"), data={"reason": ""}).status_code == 400
        assert web.post(at(action, "impact"), data={"reason": "Wrong."}).status_code == 400
        assert not records(ledger, "Withdrawal")
        assert "This has been withdrawn" in words(web.post(at(row, "impact"), data={"reason": "Wrong."}))
    assert ("UNFIT" in before, "UNFIT" in Dossier(ledger, action).reasons[-1].text) == (False, True)


def test_decisions_follow_other_writers_and_read_each_entry_once_without_the_index(ledger, tmp_path, monkeypatch):
    first = ledger.gate(policy(tmp_path), create=True).decide("get_order", {"id": "A1"})
    web, read, between = client(ledger), [], Journal.between
    monkeypatch.setattr(ledger, "query", None)
    monkeypatch.setattr(Journal, "between", lambda *cuts: (read.append(e) or e for e in between(*cuts)))
    assert listed(web.get("/")) == [at(first.id)]
    with Ledger(ledger.folder) as other:
        second = other.gate(policy(tmp_path)).decide("refund", {"id": "A1"})
    assert listed(web.get("/")) == listed(web.get("/")) == [at(second.id), at(first.id)]
    assert [each.position for each in read] == [each.position for each in ledger.session.journal().entries()]


def test_a_reading_that_calls_for_no_action_is_no_decision(ledger):
    ledger.run(purpose(actions={"go": ACT | {"when": "?x > 2"}}), readings(1), entity="press")
    assert records(ledger, "Deferral")
    assert listed(client(ledger).get("/")) == []

"""The explorer's pages of entities, purposes, contracts, memory, tools and queries."""

import csv
import io
import json
import re
from collections import Counter
from datetime import UTC, datetime, timedelta
from html import escape, unescape
from xml.etree import ElementTree

import pytest
from support.archive import archive
from support.damage import kiln
from support.served import bearer, client
from support.talks import EXTRACT, OPEN, talks
from support.workshop import workshop

from rightful import Ledger
from rightful.algebra import load_purpose
from rightful.contracts import issuance
from rightful.core.errors import BadInput
from rightful.core.resources import EXAMPLES
from rightful.ledger.index.service import Index
from rightful.web.browsing.comparisons import comparisons, in_words
from rightful.web.browsing.tool_use import tool_use
from rightful.web.explorer import scales

PAGES = ["/entities", "/purposes", "/contracts", "/memory", "/tools", "/shadow", "/query"]
MARKUP = "</textarea></title><blink a='1'>\"&"
START = datetime(2024, 3, 2, tzinfo=UTC)
# Each signal is alone in its window of a minute, unless two readings come closer than that.
GAUGE = {
    "purpose": "gauge",
    "version": "1.0.0",
    "description": MARKUP,
    "events": {"reading": {"time": {"from": "time", "zone": "UTC"}, "fields": {"value": "number"}}},
    "evidence": {"sample": {"of": "reading", "trust": 0.9}},
    "meaning": {"axes": {"tilt": {"range": [-10, 10], "value": "?value / 10", "means": MARKUP}}},
    "aggregate": {"window": "1m"},
    "actions": {
        "warn": {"when": "ABS(?tilt) > 3", "confidence": 0.7, "reversibility": "reversible"},
        "halt": {"when": "?tilt * ?tilt > 30", "approval": "operator"},
    },
}
READINGS = {0: 10, 600: 40, 1200: -20, 1210: 20, 2400: 60}


def words(response):
    body = response.text.partition("<main>")[2]
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", body)).split())


def as_text(response):
    return MARKUP in words(response) and "<blink" not in response.text and 'style="' not in response.text


def drawings(response, kind):
    return [ElementTree.fromstring(each) for each in re.findall(rf'<svg class="{kind}.*?</svg>', response.text, re.S)]


def plotted(svg, kind, coordinate):
    """The values of a kind of shape, read off the chart's own axis as a person would."""
    (low, bottom), *_, (high, top) = (
        (float(each.text), float(each.get("y"))) for each in svg.findall("text[@class='value']")
    )
    heights = (float(each.get(coordinate)) for each in svg.findall(f".//{kind}"))
    return pytest.approx([low + (y - bottom) / (top - bottom) * (high - low) for y in heights], abs=(high - low) / 500)


def rows(readings):
    return [{"time": (START + timedelta(seconds=at)).isoformat(), "value": value} for at, value in readings.items()]


@pytest.fixture(scope="module")
def gauges(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gauges")
    (folder / "gauge.yaml").write_text(json.dumps(GAUGE))
    purpose = load_purpose(folder / "gauge.yaml")
    with Ledger(folder / "store") as ledger:
        ledger.run(purpose, rows(READINGS), entity="dial")
        ledger.run(purpose, rows({0: 40}), entity=MARKUP)
        for n in range(60):
            ledger.register(f"spare-{n:02}")
        with client(ledger, max_rows=20) as browser:
            browser.ledger, browser.purpose = ledger, purpose
            yield browser


def test_an_empty_store_says_how_to_fill_each_page_and_an_agent_sees_none(ledger):
    ledger.session.journal(create=True)
    with client(ledger) as browser:
        for address in PAGES[:-1]:
            assert "rightful " in words(browser.get(address))
        assert "No rows" in words(browser.get("/query?name=actions"))
        agent = bearer(ledger.tokens.create("bot", "agent"))
        for address in [*PAGES, "/entities/show?name=a", "/contracts/show?id=a"]:
            assert browser.get(address, headers=agent).status_code == 403
        assert browser.post("/query", data={"text": "ASK {}"}, headers=agent).status_code == 403


def test_points_thresholds_and_marks_are_where_the_readings_put_them(gauges):
    response = gauges.get("/entities/show?name=dial")
    tilt, confidence, marks = drawings(response, "course")
    assert plotted(tilt, "circle[@class='signal']", "cy") == [value / 10 for value in READINGS.values()]
    # The fourth reading opposes the third, so its aggregate is held until the third has left the window.
    assert plotted(tilt, "circle[@class='aggregate']", "cy") == [1, 4, -2, 2, 6]
    assert plotted(tilt, "line[@class='threshold']", "y1") == [3, -3]
    # By then the fourth is 50 s old, and its confidence has fallen for all but the first half-life of 30 s.
    assert plotted(confidence, "circle[@class='aggregate']", "cy") == [0.9, 0.9, 0.9, 0.9 * 2 ** (-20 / 30), 0.9]
    assert plotted(confidence, "line[@class='threshold']", "y1") == [0.7, 0.5]
    across = [float(each.get("cx")) for each in tilt.findall(".//circle[@class='signal']")]
    assert [(x - across[0]) / (across[-1] - across[0]) * 2400 for x in across] == pytest.approx([*READINGS], abs=1)
    assert tilt.find("path") is None, "each aggregate had expired before the next"
    linked = [(a.get("href").rpartition("/")[2], float(a[0].get("d")[1:].split()[0])) for a in marks.iter("a")]
    expected = [("Action1", across[1]), ("Action1", across[4]), ("Hold1", across[3]), ("QueueEntry1", across[4])]
    assert sorted(linked) == expected
    assert "warn the size of tilt is above 3 at least 0.7 Automatic." in words(response)
    assert "halt ?tilt * ?tilt > 30 at least 0.5 Needs approval by operator." in words(response)


def test_raw_values_are_plotted_and_a_crowd_of_marks_can_be_listed(gauges):
    (raw,) = drawings(gauges.get("/entities/show?name=dial"), "raw-values")
    assert plotted(raw, "circle", "cy") == list(READINGS.values())
    assert all(link.get("href").endswith("/Evidence1") for link in raw.iter("a"))
    *_, marks = drawings(gauges.get("/entities/show?name=dial&until=2025-01-01T00:00"), "course")
    (crowd,) = (link for link in marks.iter("a") if "and 1 more" in link[0][0].text)
    listed = words(gauges.get("/entities/show" + crowd.get("href"))).partition("What happened")[2]
    assert listed.count("emitted warn") == 2


def test_a_period_includes_both_its_ends(gauges):
    response = gauges.get("/entities/show?name=dial&since=2024-03-02T00:10&until=2024-03-02T00:20")
    assert plotted(drawings(response, "course")[0], "circle[@class='signal']", "cy") == [4, -2]
    assert "No event in this period" in words(gauges.get("/entities/show?name=dial&since=2030-01-01T00:00"))
    widest = gauges.get("/entities/show?name=dial&since=0001-01-01T00:00&until=9999-12-31T23:59")
    assert widest.status_code < 500


def test_the_signals_that_a_reason_only_counts_can_be_listed(gauges, ledger):
    ledger.run(gauges.purpose, rows({0: 20, 1: 20, 2: 90}), entity="dial")
    with client(ledger) as browser:
        brief = browser.get(f"/why/{ledger.actions()[0].iri.short}")
        complete = browser.get(unescape(re.search(r'href="([^"]+)">Show them all', brief.text)[1]))
    assert "(+2 more)" in words(brief)
    assert ("more)" in words(complete), complete.text.count("<b>signal</b>")) == (False, 3)


def test_a_crowded_series_keeps_its_extremes(gauges, ledger):
    crowd = {n * 61: 10 + n % 7 for n in range(40)} | {61 * 13: 29, 61 * 27: 1, 86400 * 60: 15}
    ledger.run(gauges.purpose, rows(crowd), entity="dial")
    with client(ledger) as browser:
        response = browser.get("/entities/show?name=dial")
    assert plotted(drawings(response, "course")[0], "circle[@class='signal']", "cy") == [2.9, 0.1, 1.5]
    assert "only the least and the greatest" in words(response)


def test_entities_are_searched_and_paged(gauges):
    assert "62 entities" in words(gauges.get("/entities"))
    assert "2 entities" in words(gauges.get("/entities?purpose=gauge@1.0.0"))
    first = gauges.get("/entities?search=SPARE")
    second = gauges.get("/entities" + unescape(re.search(r'href="([^"]+)">Next', first.text)[1]))
    assert re.findall(r"spare-(\d+)", words(first) + words(second)) == [f"{n:02}" for n in range(60)]
    assert "51 to 60 of 60" in words(second)
    assert "no event has been about it" in words(gauges.get("/entities/show?name=spare-00"))


def test_markup_in_entities_purposes_and_results_is_text(gauges):
    for address in ("/entities", "/purposes", "/entities/show?name=dial", "/query?name=actions"):
        assert as_text(gauges.get(address))
    assert as_text(gauges.get("/entities/show", params={"name": MARKUP}))
    assert as_text(gauges.post("/query", data={"text": f"# {MARKUP}\n# $a (text): {MARKUP}\n{MARKUP}", "$a": MARKUP}))
    for name in ("search", "purpose"):
        assert "<blink" not in gauges.get("/entities", params={name: MARKUP}, headers={"Accept": "text/html"}).text


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("/entities/show?name=dail", 404, "Did you mean 'dial'?"),
        ("/entities/show?name=%00%ff", 404, "No entity"),
        ("/entities/show", 400, "name"),
        ("/entities/show?name=dial&since=soon", 400, "is not a time"),
        ("/entities/show?name=dial&since=2025-01-01T00:00&until=2024-01-01T00:00", 400, "ends before it starts"),
        ("/entities?after=two", 400, "no place in the list"),
        ("/contracts/show?id=abcdef", 404, "No receipt"),
        ("/contracts/show?id=", 404, "No receipt"),
        ("/contracts/show?id=abcdef/Contract1", 404, "abcdef"),
        ("/entities?purpose=guage@1.0.0", 404, "Did you mean 'gauge@1.0.0'?"),
        ("/?conversation=nobody", 404, "no conversation 'nobody'"),
        ("/query?packed=eJwr", 400, "cut short"),
        ("/query?packed=%C3%BC", 400, "cut short"),
        ("/memory?branch=nobody", 404, "no branch nobody/main"),
        ("/memory?branch=a/b/c", 400, "ACTOR/BRANCH"),
        ("/query?name=actoins", 404, "Did you mean 'actions'?"),
        ("/query?name=why&$record=nothing", 400, "nothing"),
    ],
)
def test_a_bad_address_gets_a_clear_page(gauges, address, status, said):
    response = gauges.get(address, headers={"Accept": "text/html"})
    assert (response.status_code, said in words(response)) == (status, True)


def test_purposes_have_their_arrows_and_an_identifier_finds_its_entity(tmp_path):
    kiln(tmp_path)
    arrows = (tmp_path / "arrows.yaml").read_text().replace("It is on the site", json.dumps(MARKUP))
    back = "  down: {from: site@1.0.0, to: kiln@1.0.0, reason: Back, axes: {heat: {from: cold, scale: 2, offset: -1}}}"
    (tmp_path / "arrows.yaml").write_text(arrows + back)
    with Ledger(tmp_path / "store") as ledger, client(ledger) as browser:
        assert "Zero throughout, and so not drawn: cold." in words(browser.get("/entities/show?name=kiln-0"))
        assert "No arrow enters or leaves: kiln 1.0.0 linked 1.0.0 linked 1.0.1 site 1.0.0" in words(
            browser.get("/purposes")
        )
        ledger.arrows.declare(tmp_path / "arrows.yaml")
        response = browser.get("/purposes")
        assert "1 entity Entity Purposes History Latest action kiln-1 K1" in words(browser.get("/entities?search=k1"))
        course = browser.get("/entities/show?name=K1")
    assert words(course).startswith("kiln-1")
    heat = drawings(course, "course")[0]
    (x1, y1), (x2, y2) = ((each.get("cx"), each.get("cy")) for each in heat.findall(".//circle[@class='aggregate']"))
    assert heat.find("path").get("d") == f"M{x1} {y1}H{x2}V{y2}", "an aggregate stands until the next"
    (drawn,) = drawings(response, "arrows")
    tops = {a.find("title").text: float(a.find("rect").get("y")) for a in drawn.iter("a")}
    ends = [re.fullmatch(r"M\S+ (\S+)H\S+V(\S+)", way.get("d")).groups() for way in drawn.findall("path")]
    joined = [[min(tops, key=lambda key: abs(tops[key] + 24 - float(y))) for y in pair] for pair in ends]
    assert joined == [["site@1.0.0", "kiln@1.0.0"], ["kiln@1.0.0", "site@1.0.0"]]
    assert "heat = 2 × cold − 1" in words(response)
    assert "vent heat is above 0 at least 0.5 Automatic. reversible, low risk, at most once in 1 h" in words(response)
    assert as_text(response)


def test_contracts_show_failures_pins_bindings_and_revocations(tmp_path):
    ledger, contract = workshop(tmp_path)
    with ledger, client(ledger) as browser:
        links = re.findall(r'/contracts/show[^"]+', (listed := browser.get("/contracts")).text)
        closed, _, missing = (words(browser.get(link)) for link in links)
        assert "unusable It pins skill:edit@1.0.0, which is revoked." in words(listed)
        assert re.search("It pins skill:edit@1.0.0, which is revoked. By gov, .*: It leaks Stops fix", closed)
        assert "skill:edit@1.0.0 revoked It leaks" in closed
        assert "bench patcher@1 valid until" in closed
        assert closed.count("attempt failed") == 2
        assert "Issued by gov" in closed
        assert "there is no contract" in missing
        assert "Semantic: skill:spray ^2" in missing
        for id in (contract, issuance.require(ledger.session.view(), contract).iri):
            assert words(browser.get("/contracts/show", params={"id": id})) == closed
        ledger.contracts.withdraw("bench", "Closed", by="gov")
        ledger.contracts.mark("constraint:safe@1.0.0", "revoked", MARKUP, by="gov")
        assert as_text(later := browser.get(links[0]))
        assert "not valid The environment bench was withdrawn." in words(later)
        assert "Resources part:*" in closed


def test_a_branch_marks_the_beliefs_that_need_review(tmp_path):
    archive(tmp_path)
    with Ledger(tmp_path / "store") as ledger, client(ledger) as browser:
        early = words(browser.get("/memory?branch=reviewer/early"))
        assert "1 belief needs review" in early
        assert "It fills o4 withdrawn: Another machine supported needs review" in early
        assert "Forked from reviewer/main" in early
        assert "needs review" not in words(browser.get("/memory?branch=reviewer/load"))
        odd = ledger.memory("odd")
        odd.init(MARKUP, [MARKUP])
        odd.observe("Seen", id=MARKUP.replace("/", ""))
        odd.claim(MARKUP, MARKUP, MARKUP, grounds=[MARKUP.replace("/", "")])
        odd.retire(MARKUP.replace("/", ""), MARKUP)
        assert as_text(browser.get("/memory?branch=odd"))


def test_the_audit_is_drawn_beside_what_the_store_knows(tmp_path):
    setup = tmp_path / "tools.json"
    setup.write_text(json.dumps({"tools": [{"name": MARKUP, "description": MARKUP, "inputSchema": {}}]}))
    with talks(tmp_path / "store") as ledger:
        ledger.harness.conversation("odd").step([OPEN | {"tools": {MARKUP: "ask"}}, EXTRACT])
        with client(ledger, tools=[EXAMPLES / "coding-agent" / "before.yaml"]) as browser:
            response = browser.get("/tools")
        assert as_text(response)
        assert "tool calls runs read 3 2 bash 1 1" in words(response)
        assert "broken openai 2" in words(response)
        # A model with an unsandboxed shell reaches the whole world, and decides by training.
        whole = next(g for g in drawings(response, "lattice")[0].iter("g") if "whole" in g[0].get("class"))
        assert (whole.get("data-grade"), whole.find("text").text) == ("(open, trained)", "coder")
        assert "error can-break" in words(response)
        assert "1 coder/bash tools.json destroys, runs-code, sends-data" in words(response)
        assert "exfiltration, in coder" in words(response)
    with Ledger(tmp_path / "bare") as ledger:
        ledger.session.journal(create=True)
        with client(ledger, tools=[setup]) as browser:
            assert as_text(browser.get("/tools"))
        with pytest.raises(BadInput, match=r"absent\.json"):
            client(ledger, tools=[tmp_path / "absent.json"])


def test_recorded_use_has_the_rows_of_the_librarys_queries(tmp_path):
    with talks(tmp_path / "store") as ledger:
        use = tool_use(ledger.session)
        tables = {"tools-used": use.tools, "protocol-breaks": use.breaks, "tool-grants": use.changes}
        for name, table in tables.items():
            asked = [tuple(row[column] for column in table[0]._fields) for row in ledger.query(name)]
            assert Counter(table) == Counter(asked)


def test_no_page_of_these_but_query_asks_the_index(tmp_path, monkeypatch):
    archive(tmp_path)
    kiln(tmp_path)
    monkeypatch.delattr(Index, "ask")
    with talks(tmp_path / "store") as ledger, client(ledger) as browser:
        for address in ("/entities", "/entities/show?name=kiln-1", "/memory", "/tools", "/shadow"):
            assert browser.get(address).status_code == 200


def test_a_question_takes_its_parameters_and_links_its_records(gauges):
    action = gauges.ledger.actions()[0].iri
    assert f'href="/why/{action.transaction}/{action.local}"' in gauges.get("/query?name=actions").text
    assert "<option selected>month</option>" in gauges.get("/query?name=autonomous-share").text
    text = "# Sum\n# $a (number): one\n# $b (number) = 4: other\nSELECT $a $b ($a + $b AS ?sum) {}"
    assert words(gauges.post("/query", data={"text": text, "$a": "3"})).endswith("a b sum 3 4 7")
    assert "Fill in a," in words(gauges.post("/query", data={"text": text}))
    assert words(gauges.post("/query", data={"text": "ASK {}"})).endswith("answer true")
    assert "rdf:type alg:Action" in words(gauges.post("/query", data={"text": f"DESCRIBE <{action}>"}))
    assert "/why/" not in gauges.post("/query", data={"text": "SELECT (<urn:rightful:x> AS ?a) {}"}).text


def test_odd_values_in_a_result_are_shown(gauges):
    values = '"0001-01-01T00:00:00+14:00"^^xsd:dateTime "2024-01-01T00:00:00"^^xsd:dateTime "NaN"^^xsd:double UNDEF'
    response = gauges.post("/query", data={"text": f"SELECT ?v (BNODE() AS ?b) {{ VALUES ?v {{ {values} }} }}"})
    assert "4 rows" in words(response)


def test_a_refused_query_keeps_its_text_and_never_names_a_file(gauges, tmp_path):
    (file := tmp_path / "secret.rq").write_text("ASK {}")
    for text in ("SELECT ?x WHERE { ?x", "# $a (colour): odd\nASK {}", "DROP ALL", "actions", str(file), " "):
        response = gauges.post("/query", data={"text": text})
        assert (response.status_code, 'role="alert"' in response.text) == (400, True)
        assert f"\n{escape(text)}</textarea>" in response.text
    assert "Line 2, column 7: " in words(gauges.post("/query", data={"text": "SELECT ?x {\r\n ?x a }"}))


def test_a_slow_query_is_stopped_at_the_servers_timeout(gauges):
    browser, text = client(gauges.ledger, timeout=0.2), "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
    response = browser.post("/query", data={"text": text})
    assert "0.2 s" in re.search(r'role="alert">([^<]+)', response.text)[1]
    assert text in response.text


def test_a_cut_result_says_so_and_a_download_holds_no_formula(gauges):
    every = {"text": "SELECT ?name { ?entity a alg:Entity ; core:name ?name }"}
    assert "The result is cut: these are its first 20 rows" in words(gauges.post("/query", data=every))
    download = gauges.post("/query", data=every | {"download": "csv"})
    assert "first-20-rows.csv" in download.headers["content-disposition"]
    assert len(download.text.splitlines()) == 21
    download = gauges.post("/query", data={"text": 'SELECT ("=1+1" AS ?a) (-2 AS ?b) {}', "download": "csv"})
    assert list(csv.reader(io.StringIO(download.text))) == [["a", "b"], ["'=1+1", "-2"]]


@pytest.mark.parametrize(
    ("rule", "bounds", "said"),
    [
        ("0.5 <= ?x && ?y<-2", [0.5, -2], "x is at least 0.5 and y is below -2"),
        ("abs( ?x ) > 1e1 || ?x = 3", [-10, 10, 3], "the size of x is above 10 or x is 3"),
        ("?x > 1 && ?x * 2 < 9", [1], None),
        ("?x > 1 && ?y > 2 || ?z > 3", [1, 2, 3], None),
        ("!(?a && ?x > 1 && ?b)", [], None),
        ("?s = 'a && ?x > 1 && b'", [], None),
        ("?x > 1 + 2", [], None),
    ],
)
def test_only_plain_comparisons_become_lines_and_words(rule, bounds, said):
    assert ([bound for each in comparisons(rule) for bound in each.bounds], in_words(rule)) == (bounds, said)


def test_scales_have_round_ticks():
    assert scales.number_scale(-0.3, 0.7, start=120, end=0).ticks[:3] == [(120, "-0.4"), (100, "-0.2"), (80, "0")]
    assert [tick.label for tick in scales.number_scale(0, 2, start=0, end=1, whole=True).ticks] == ["0", "1", "2"]
    assert scales.number_scale(-1e308, 1e308, start=0, end=10)(0) == 5
    assert scales.number_scale(0, 0, start=0, end=10)(0) == 0
    day = scales.time_scale(START + timedelta(hours=1), START + timedelta(hours=21), start=0, end=200, steps=4)
    assert day.ticks == [(50, "06:00"), (110, "12:00"), (170, "18:00")]
    year = scales.time_scale(START, START + timedelta(365), start=0, end=1, steps=4)
    assert [tick.label for tick in year.ticks] == ["Apr 2024", "Jul 2024", "Oct 2024", "Jan 2025"]
    assert scales.time_scale(START, START, start=0, end=10)(START) == 5

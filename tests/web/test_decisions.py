"""The list of decisions: its search, its conversations, and what it says came of an ask."""

import json
import re
import unicodedata
from contextlib import closing
from datetime import timedelta
from html import unescape

import pytest
from support import ACT, purpose, readings
from support.gates import Desk
from support.served import client, policy

from rightful import Ledger
from rightful.web.browsing.decisions import MAX_KEPT_TEXT, Decisions
from rightful.web.browsing.particulars import particulars

AWKWARD = {"path": 'C:\\Users\\"ann";x <b>', "lines": ["one\ntwo", {"Straße": 12.5, "paid": True}], "名前": "ｶﾞｽ"}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """The ledger, a client of its server, and the ids of its calls by name."""
    folder = tmp_path_factory.mktemp("decisions")
    with Ledger(folder / "store") as ledger:
        go = ACT | {"cooldown": "1d", "arguments": {"level": {"value": "?x"}}}
        actions = {"go": go, "stop": {"when": "?x > 5", "approval": "operator"}}
        ledger.run(purpose(actions=actions), readings(3.5, 4, 70), entity="Presse/Köln")
        ledger.demo("protected-endpoint")
        ledger.approvals.enrol("keeper")
        first, second = (ledger.gate(policy(folder), principal="bot", conversation=name) for name in ("t-7", "t-77"))
        calls = {
            "composed": first.decide("get_order", {"id": "A1", "name": "Müller"}),
            "decomposed": second.decide("get_order", {"id": "B2", "name": unicodedata.normalize("NFD", "Müller")}),
            "refused": first.decide("refund", {"id": "C3"}),
            "asked": second.decide("close_account", {"id": "D4"}),
            "asked again": second.decide("close_account", {"id": "D4"}),
            "awkward": first.decide("get_order", {"id": "E5"} | AWKWARD),
            "long": second.decide("get_order", {"id": "F6", "note": "word " * MAX_KEPT_TEXT + "Schlußwort"}),
        }
        ledger.approvals.deny(calls["asked"].id, by="keeper", reason="Geschäftskonto bleibt")
        with client(ledger) as web:
            yield ledger, web, {verdict.id: name for name, verdict in calls.items()}


def found(store, **parameters):
    _, web, names = store
    rows = re.findall(r'<tr id="(\w+)-(\w+)"', web.get("/", params=parameters).text)
    return {names.get(f"urn:rightful:{transaction}/{local}", local) for transaction, local in rows}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Müller", {"composed", "decomposed"}),
        ("MU\u0308LLER", {"composed", "decomposed"}),
        ("müller b2", {"decomposed"}),
        ("müller refund", set()),
        ("u00fc", set()),
        ("ORDER evidence no C3", {"refused"}),
        ("geschäftskonto keeper", {"asked", "asked again"}),
        ("t-77", {"decomposed", "asked", "asked again", "long"}),
        ('"name": "Müller", A1', {"composed"}),
        ("c:\\users STRASSE 12.5 ガス two", {"awkward"}),
        ("schlusswort F6", {"long"}),
        ("köln stop", {"QueueEntry1"}),
        ("köln WAITING", {"QueueEntry1"}),
        ("d4 waiting", set()),
    ],
)
def test_a_search_finds_the_rows_that_hold_all_its_words(store, text, expected):
    assert found(store, text=text) == expected


def test_every_row_is_found_by_all_that_it_says(store):
    ledger, _, _ = store
    decisions = Decisions(ledger.session)
    view = ledger.session.view()
    everything = decisions.matching("")
    assert {decided.kind for decided in everything} == {"call", "action", "authorization"}
    for decided in everything:
        record = view.record(decided.id)
        about = particulars(view, record)
        assert decided.time == record.generated_at_time
        plain_arguments = {key: value for key, value in about.arguments.items() if key not in AWKWARD}
        said = f"{about.who} {about.what} {about.reason} {json.dumps(plain_arguments, ensure_ascii=False)}"
        assert decided in decisions.matching(f"{decided.kind} {decided.outcome} {said.replace('{}', '')}"), said


@pytest.fixture
def desk(tmp_path):
    with closing(Desk(tmp_path, tmp_path / "store")) as desk:
        yield desk


def test_a_search_follows_what_comes_of_a_request(desk):
    gate = desk.gate("tools: {close: ask}")
    desk.ledger.approvals.enrol("lead")
    decisions = Decisions(desk.ledger.session)

    def search(text):
        return {decided.id for decided in decisions.matching(text)}

    used, unused, unanswered = (gate.decide("close", {"id": number}).id for number in range(3))
    assert search("waiting") == {used, unused, unanswered}
    for request in (used, unused):
        desk.ledger.approvals.approve(request, by="lead")
    gate.observe(gate.decide("close", {"id": 0}), "closed")
    assert search("lapsed") == set()
    desk.now += timedelta(hours=1)
    assert (search("ran close"), search("lead lapsed"), search("waiting")) == ({used}, {unused}, {unanswered})


def test_an_entity_is_found_in_any_case_or_form(store):
    assert "Presse/Köln" in store[1].get("/entities", params={"search": "KO\u0308LN"}).text


def test_a_conversation_is_a_filter_and_a_link(store):
    assert found(store, conversation="t-7") == {"composed", "refused", "awkward"}
    assert found(store, conversation="t-7", outcome="deny") == {"refused"}
    assert 'href="/conversations/timeline?id=t-7&amp;at=' in store[1].get("/?conversation=t-7").text


def test_a_row_shows_its_text_unescaped_and_what_came_of_its_ask(store):
    _, web, _ = store
    page = " ".join(unescape(re.sub("<[^>]+>", " ", web.get("/?text=bot").text)).split())
    assert '"name": "Müller"' in page
    assert "\\u" not in page
    assert page.count("ask → denied") == page.count("Denied by keeper: Geschäftskonto bleibt") == 2

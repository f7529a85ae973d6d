"""No page but Query waits for the index. What they once asked of it, they read from the journal."""

import re
from html import unescape
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pyoxigraph as ox
import pytest
from starlette.routing import Route
from support import ACT, purpose, readings, records, stored_turtle
from support.served import client
from support.talks import talks

from rightful.ledger.index.service import Index
from rightful.web.app import _ROUTERS
from rightful.web.browsing.followups import followups_of

POLICY = """\
evidence:
  order: {from: [get_order], key: id}
tools:
  get_order: allow
  refund: {mode: ask, needs: {order: id}, limits: {daily: {sum: amount, max: 100}}}
  close_account: ask
  notify: {mode: allow, after: [get_order]}
"""
NOT_PAGES = ("/query", "/sign-in", "/live")


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    """A store that has something for every page."""
    folder = tmp_path_factory.mktemp("everything")
    (folder / "gate.yaml").write_text(POLICY)
    with talks(folder / "store") as ledger:
        ledger.approvals.enrol("keeper")
        actions = {
            "go": ACT | {"when": "?x > 5"},
            "halt": ACT | {"when": "?x < 0", "retracts": "go"},
            "stop": {"when": "?x > 8", "approval": "operator"},
        }
        rules = purpose(aggregate={"window": "1m"}, actions=actions)
        ledger.run(rules, readings(9, 9), entity="press")
        ledger.approvals.approve(ledger.approvals.list()[0].id, by="keeper")
        ledger.run(rules, readings(9, 9, -9, -9)[2:], entity="press")
        for name in ("airline", "cache-review"):
            ledger.demo(name)

        gate = ledger.gate(folder / "gate.yaml", principal="bot", conversation="ticket")
        gate.guard(lambda id: {"id": id}, name="get_order")("A1")
        refund = ("refund", {"id": "A1", "amount": 5})
        asked = gate.decide(*refund)
        gate.decide(*refund)
        ledger.approvals.approve(asked.id, by="keeper")
        gate.guard(lambda id, amount: {"done": True}, name="refund")("A1", 5)
        gate.decide("notify", {})
        ledger.approvals.deny(gate.decide("close_account", {"id": "A1"}).id, by="keeper")
        gate.decide("close_account", {"id": "A1"})
        gate.decide("close_account", {"id": "A2"})
        yield ledger


def test_every_page_but_query_is_shown_without_the_index(ledger, monkeypatch):
    """It follows links from the first page, so a new page is covered as soon as one leads to it."""
    asked = []
    monkeypatch.setattr(Index, "ask", lambda *given, **_: asked.append(given) or 1 / 0)
    routes = [route for router in _ROUTERS for route in router.routes if isinstance(route, Route)]
    hidden = [route for route in routes if "GET" in route.methods and not route.include_in_schema]
    pages = [route for route in hidden if not route.path.startswith(NOT_PAGES)]
    unvisited = {route.path for route in pages}

    web = client(ledger)
    pending = ["/", "/?text=refund"]
    kinds_seen = set()
    while pending:
        address = pending.pop(0)
        parts = urlsplit(address)
        # One visit is enough for each route, class of record and set of parameters.
        kind = (re.sub("[0-9a-f]{32}|[0-9]+", "", parts.path), re.sub("=[^&]*", "", parts.query))
        matching = {route.path for route in pages if route.path_regex.match(parts.path)}
        if kind in kinds_seen or not matching:
            continue
        kinds_seen.add(kind)
        response = web.get(address, headers={"Accept": "text/html"})
        assert (response.status_code, asked) == (200, []), address
        unvisited -= matching
        links = re.findall(r'href="([^"#?][^"]*)"', response.text)
        pending += [urljoin(address, unescape(link)) for link in links]
    assert unvisited == set()


def test_what_came_of_a_record_is_what_a_query_of_the_whole_store_finds(ledger):
    graph = ox.Store()
    graph.load(stored_turtle(ledger), ox.RdfFormat.TURTLE)
    expected = {}
    for row in graph.query(Path(__file__).with_name("followups.rq").read_text()):
        expected.setdefault(row["record"].value, set()).add(row["id"].value)

    view = ledger.session.view()
    in_order = [record.iri for record in records(ledger)]
    kinds_found = set()
    for iri in in_order:
        if iri.kind in ("Judgement", "Attempt", "Confirmation", "Action", "QueueEntry", "Proposal", "Approval"):
            found = [record.iri for record in followups_of(view, view.record(iri))]
            assert found == sorted(expected.get(iri, ()), key=in_order.index), iri
            kinds_found |= {followup.kind for followup in found}
    assert {"Approval", "Attempt", "Outcome", "Judgement", "Action", "Mark", "Charge"} <= kinds_found

"""The explorer as it is deployed: its journal in PostgreSQL, its index in Oxigraph's server, and nginx with TLS."""

import random
import re
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from html import unescape
from urllib.parse import parse_qs, urljoin, urlsplit

import pytest
from playwright.sync_api import expect
from support import ACT, purpose, readings, records
from support.browser import serving
from support.served import bearer, client, policy
from support.sparql_servers import Oxigraph
from support.tls_proxy import HOST, tls_proxy

from rightful import Ledger
from rightful.web.app import _ROUTERS
from rightful.web.explorer import __name__ as explorer
from rightful.web.middleware import MAX_BODY

AS_A_BROWSER = {"Accept": "text/html"}
PAGE_ROUTES = [
    route
    for router in _ROUTERS
    for route in router.routes
    if "GET" in route.methods and route.endpoint.__module__.startswith(explorer)
]


class Clock:
    """The store's clock, which stands still until a test moves it."""

    def __init__(self):
        self.now = datetime.now(UTC)

    def __call__(self):
        return self.now


@pytest.fixture(scope="module")
def clock():
    return Clock()


@pytest.fixture(scope="module")
def gate_policy(tmp_path_factory):
    return policy(tmp_path_factory.mktemp("policy"))


@pytest.fixture(scope="module")
def oxigraph(tmp_path_factory):
    with closing(Oxigraph(tmp_path_factory.mktemp("oxigraph"))) as server:
        yield server


@pytest.fixture(scope="module")
def upstream(postgres, oxigraph, clock, gate_policy):
    """The server itself, on a store with something for every page."""
    with Ledger(postgres.database(), index=oxigraph.url, clock=clock) as ledger:
        for name in ("protected-endpoint", "cache-review"):
            ledger.demo(name)
        ledger.run(purpose(actions={"go": ACT}), readings(1, 2), entity="Müller's press")
        ledger.approvals.enrol("reviewer")
        gate = ledger.gate(gate_policy, principal="bot")
        with gate.conversation("ticket/7 ü"):
            gate.guard(lambda id: {"id": id}, name="get_order")(id="A1")
            gate.decide("refund", {"id": "A1"})
            gate.decide("refund", {"id": "B2"})
            gate.decide("close_account", {"id": "A1"})
            denied = gate.decide("close_account", {"id": "B2"})
        ledger.approvals.deny(denied.id, by="reviewer", reason="It is in use.")
        with serving(ledger, policy=gate_policy, public_url=f"https://{HOST}") as site:
            yield site


@pytest.fixture(scope="module")
def proxy(upstream):
    with tls_proxy(upstream.address) as running:
        yield running


@pytest.fixture(scope="module")
def site(upstream, proxy):
    return replace(upstream, address=proxy.address)


@pytest.fixture
def web(proxy, site):
    """A client of the proxy, which sends the admin's token."""
    with proxy.client() as opened:
        opened.headers.update(bearer(site.token))
        yield opened


def route_of(address):
    return next((route.path for route in PAGE_ROUTES if route.path_regex.match(urlsplit(address).path)), None)


def kind_of(address):
    """Return what addresses of one kind share: the route, the class of the record, and the names of the parameters."""
    parts = urlsplit(address)
    return route_of(address), re.sub(r"[0-9a-f]{16,}|\d+", "", parts.path), *sorted(parse_qs(parts.query))


def links_in(text, address):
    found = re.findall(r'(?:href|src)="([/?][^"#]*)', text)
    if address.endswith(".js"):
        found = re.findall(r'from "(\./[^"]+)"', text)
    return [urljoin(address, unescape(link)) for link in found]


def crawl(web):
    """Follow one link of each kind, from every page that needs no parameter. Return each address's response."""
    addresses = [route.path for route in PAGE_ROUTES if not needs_parameters(route)]
    kinds = {kind_of(address) for address in addresses}
    responses = {}
    for address in addresses:  # The list grows.
        responses[address] = web.get(address, headers=AS_A_BROWSER)
        for link in links_in(responses[address].text, address):
            if kind_of(link) not in kinds:
                kinds.add(kind_of(link))
                addresses.append(link)
    return responses


def needs_parameters(route):
    parameters = [*route.dependant.path_params, *route.dependant.query_params]
    return any(parameter.field_info.is_required() for parameter in parameters)


def main_of(response):
    return response.text.partition("<main")[2].splitlines()


def test_every_page_says_what_it_says_on_sqlite_with_the_embedded_index(web, site, clock, gate_policy, tmp_path):
    responses = crawl(web)
    assert {address: each.status_code for address, each in responses.items() if not each.is_success} == {}
    unreached = {route.path for route in PAGE_ROUTES} - {route_of(address) for address in responses}
    assert unreached == set(), "No page links to these. Have `upstream` store something that they show."

    folder = tmp_path / urlsplit(site.ledger.session.journal().location.name).path.lstrip("/")
    site.ledger.copy(folder)  # The auditor's page gives the store's name, so the copy has the database's.
    with Ledger(folder, clock=clock) as copy, client(copy, policy=gate_policy) as plain:
        for address, response in responses.items():
            assert main_of(response) == main_of(plain.get(address, headers=bearer(site.token) | AS_A_BROWSER)), address


def test_sparql_is_answered_by_the_outside_server(web, site, oxigraph):
    answer = web.post("/sparql", data={"query": "SELECT ?action { ?action a alg:Action }"})
    found = {row["action"]["value"] for row in answer.json()["results"]["bindings"]}
    assert found == {action.iri for action in records(site.ledger, "Action")}
    assert oxigraph.holds(found.pop())


def test_a_redirect_keeps_the_scheme_and_the_host(web, site):
    action = records(site.ledger, "Action")[0].iri
    expected = {"/approvals/": "/approvals", f"/?text={action}": f"/why/{action.transaction}/{action.local}"}
    for address, target in expected.items():
        assert urljoin(site.address, web.get(address).headers["Location"]) == site.address + target


def test_a_long_query_has_an_address_that_passes_the_proxy(web):
    """The server redirects to it, and nginx by itself takes only 4 KB of a response's headers."""
    noise = random.Random(1).randbytes(3200).hex()
    reply = web.post("/query", data={"text": f"# {noise}\nASK {{}}"})
    assert len(reply.headers["Location"]) > 4096
    assert noise in web.get(reply.headers["Location"]).text


def test_only_the_sites_own_origin_may_post_a_form(web, site, upstream):
    origins = [site.address, site.address.replace("https:", "http:"), f"https://{HOST}", upstream.address]
    replies = [web.post("/sign-in", data={"token": site.token}, headers={"Origin": origin}) for origin in origins]
    assert [reply.status_code for reply in replies] == [303, 403, 403, 403]


def test_the_proxy_takes_the_largest_body_that_the_server_does(web):
    body = b'{"resourceSpans": []}'.ljust(MAX_BODY)
    reply = web.post("/v1/traces", content=body, headers={"Content-Type": "application/json"})
    assert reply.is_success, reply.text


def sign_in(page, site):
    page.get_by_label("Token").fill(site.token)
    page.get_by_role("button", name="Sign in").click()


def approve(page, account):
    card = page.locator(".request", has_text=account)
    card.get_by_label("Reason").fill("The owner asked.")
    card.get_by_role("button", name="Approve").click()


def forgive(complaints, status):
    """Take away the browser's complaints of responses with a status that the test expects."""
    complaints[:] = [text for text in complaints if f"status of {status}" not in text]


def test_a_request_appears_and_is_approved_and_then_the_session_and_a_request_expire(
    visitor, site, web, clock, complaints
):
    page = visitor
    agent = bearer(site.ledger.tokens.create("bot", "agent"))

    def close_account(account):
        call = {"tool": "close_account", "arguments": {"id": account}, "conversation": "ticket-8"}
        return web.post("/api/decisions", json=call, headers=agent).json()

    page.goto(f"{site.address}/approvals")
    sign_in(page, site)
    expect(page).to_have_url(f"{site.address}/approvals")
    (cookie,) = page.context.cookies()
    assert (cookie["domain"], cookie["secure"], cookie["httpOnly"]) == (HOST, True, True)

    # Nothing loads the page again: the card arrives by itself.
    assert close_account("account-one")["outcome"] == "ask"
    approve(page, "account-one")
    expect(page.locator("main")).to_contain_text("The answer is recorded")
    assert close_account("account-one")["outcome"] == "allow"

    # A session lasts 12 hours. An answer that is sent after that is not recorded, and its reason is kept.
    request = close_account("account-two")["request"]
    page.goto(f"{site.address}/approvals")
    clock.now += timedelta(hours=13)
    expect(page.get_by_text("Your session has ended")).to_be_visible()
    approve(page, "account-two")
    sign_in(page, site)
    expect(page.get_by_label("Reason")).to_have_value("The owner asked.")
    assert request in [waiting.id for waiting in site.ledger.approvals.list()]

    # A request waits 24 hours.
    clock.now += timedelta(hours=11, seconds=1)
    expect(page.locator("#waiting-count")).to_have_text("0")
    late = web.post("/api/approvals", json={"request": request, "verdict": "approve", "reason": "The owner asked."})
    assert "expired" in late.json()["error"]["message"]
    assert close_account("account-two")["outcome"] == "ask"
    assert site.ledger.verify().ok
    forgive(complaints, 401)

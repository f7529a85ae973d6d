import json
import re
import signal
import subprocess
import sys

import httpx
import pytest
from support.served import ADMIN, bearer, client, policy

from rightful import BadInput, Ledger
from rightful.web.middleware import MAX_BODY

HTML = {"Accept": "text/html"}
ROLES = ("reader", "agent", "host", "approver", "admin")


@pytest.fixture
def tokens(ledger):
    return {role: ledger.tokens.create(f"the-{role}", role) for role in ROLES}


@pytest.fixture
def web(ledger, tokens, tmp_path):
    with client(ledger, policy=policy(tmp_path), hosts=["ledger.example"]) as opened:
        yield opened


@pytest.fixture
def browser(web):
    del web.headers["Authorization"]
    web.follow_redirects = False
    return web


def test_everything_but_health_needs_a_token(browser):
    described = browser.app.openapi()["paths"]
    assert len(described) > 10
    for path in {*described, "/", "/openapi.json", "/no/such/page", "/health/"} - {"/health"}:
        for method in ("GET", "POST"):
            for headers in ({}, bearer("wrong"), bearer(""), {"Authorization": "Basic !"}):
                assert browser.request(method, path, headers=headers).status_code == 401, path
    assert browser.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("GET", "/api/approvals", "reader approver admin"),
        ("GET", "/metrics", "reader approver admin"),
        ("POST", "/api/approvals", "approver admin"),
        ("POST", "/api/decisions", "agent host admin"),
        ("POST", "/api/outcomes", "agent host admin"),
        ("POST", "/api/checks", "agent host admin"),
        ("POST", "/api/conversations", "host admin"),
        ("POST", "/api/delegations", "host admin"),
        ("POST", "/api/replies", "host admin"),
        ("POST", "/api/usage", "host admin"),
        ("POST", "/api/confirmations", "host admin"),
        ("POST", "/api/invalidations", "host admin"),
        ("POST", "/api/events", "agent host admin"),
        ("POST", "/access/v1/evaluation", "agent host admin"),
    ],
)
def test_each_role_does_only_its_own_work(web, tokens, method, path, allowed):
    passed = [role for role in ROLES if web.request(method, path, headers=bearer(tokens[role])).status_code != 403]
    assert passed == allowed.split()


def test_a_token_is_in_no_file_and_its_digest_in_no_export(ledger, tokens):
    assert not any(tokens["agent"].encode() in path.read_bytes() for path in ledger.folder.iterdir())
    assert not any(tokens["agent"] in "".join(entry.body) for entry in ledger.session.journal().entries())
    assert not re.search("[0-9a-f]{64}", ledger.export())
    assert ledger.replay().ok


def test_a_revocation_by_another_writer_binds_the_next_request_and_ends_sessions(browser, ledger, tokens):
    browser.post("/sign-in", data={"token": tokens["reader"]})
    assert browser.get("/api/approvals").status_code == 200
    with Ledger(ledger.folder) as other:
        assert other.tokens.revoke("the-reader") == 1
    assert browser.get("/api/approvals").status_code == 401
    assert browser.get("/api/approvals", headers=bearer(tokens["reader"])).status_code == 401
    assert [each.revoked for each in ledger.tokens.list()] == [True, False, False, False, False]


def test_basic_takes_the_token_as_its_password(browser, tokens):
    assert browser.get("/api/approvals", auth=("anyone", tokens["reader"])).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "Ledger.Example", "Origin": "https://ledger.example"}, 200),
        ({"Host": "other.example"}, 421),
        ({"Host": "other.example@localhost"}, 421),
        ({"Host": "localhost:x"}, 421),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:8700", "X-Forwarded-Proto": "HTTPS, http"}, 403),
    ],
)
def test_host_and_origin_are_checked(web, headers, status):
    assert web.get("/api/approvals", headers=headers).status_code == status


def test_the_link_signs_in_once_and_the_cookie_is_not_the_token(browser):
    link = f"/sign-in?code={browser.app.state.access.code}"
    cookie = browser.get(link).headers["set-cookie"]
    assert ADMIN not in cookie
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert browser.get(link).status_code == 401


def test_an_agent_cannot_sign_in(browser, tokens):
    assert browser.post("/sign-in", data={"token": tokens["agent"]}).status_code == 401


def test_a_form_needs_its_sessions_secret(browser, tokens):
    browser.post("/sign-in", data={"token": tokens["admin"]})
    assert browser.post("/api/decisions", json={"tool": "get_order"}).status_code == 403
    assert browser.post("/sign-out", data={"csrf": "guess"}).status_code == 403
    secret = re.search(r'name="csrf" value="(.+?)"', browser.get("/nowhere", headers=HTML).text)[1]
    assert browser.post("/sign-out", data={"csrf": secret}).status_code == 303
    assert "Sign in" in browser.get("/", headers=HTML).text


def test_a_large_body_is_refused_even_without_a_length(web):
    assert web.post("/api/decisions", content=iter([b" " * MAX_BODY, b"{}"])).status_code == 413


def test_a_weak_token_and_a_missing_store_are_refused(ledger, monkeypatch):
    with pytest.raises(BadInput, match="no store"):
        client(ledger)
    ledger.tokens.create("somebody", "reader")
    monkeypatch.setattr("support.served.ADMIN", "secret")
    with pytest.raises(BadInput, match="16 or more"):
        client(ledger)


def test_the_command_serves_on_loopback_until_ctrl_c(ledger, tokens):
    command = [sys.executable, "-m", "rightful", "serve", "--port", "0", "--json", "--store", ledger.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = json.loads("".join(iter(server.stdout.readline, "}\n")) + "}")
            assert said["address"].startswith("http://127.0.0.1:")
            metrics = httpx.get(said["address"] + "/metrics", headers=bearer(said["token"]), trust_env=False).text
            assert "rightful_journal_entries 5.0" in metrics
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(10) == 0
        assert "Traceback" not in server.stderr.read()

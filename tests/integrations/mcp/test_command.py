"""`rightful gate proxy` as a process."""

import json
import signal
import subprocess
from pathlib import Path

import httpx2
import mcp_types as types
import psutil
import pytest
from support.mcp_proxy import PROXY, shop_words
from typer.testing import CliRunner

from rightful.cli import app
from rightful.integrations.mcp.screening import MAX_REQUEST

PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
GREETING = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def request(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def test_on_stdio_it_screens_messages_takes_facts_and_reloads_only_on_a_hangup(ledger, policy):
    def write(level):
        rule = {"mode": "allow", "rules": {"level": f"session.level == {level}"}}
        return policy({"get_order": rule}, session=["level"])

    ledger.gate(write(1), create=True)
    command = [*PROXY, "--store", ledger.folder, "--session", "level:=1", write(1), "--", *shop_words()]
    with subprocess.Popen(command, **PIPES, text=True) as proxy:

        def send(line):
            print(line, file=proxy.stdin, flush=True)
            return json.loads(proxy.stdout.readline())

        def is_allowed():
            return not send(request("tools/call", name="get_order", arguments={"id": "7"}))["result"]["isError"]

        def hang_up():
            proxy.send_signal(signal.SIGHUP)
            return next(line for line in proxy.stderr if "reloaded" in line)

        opened = send(request("initialize", **GREETING))["result"]
        assert "get_order" in opened["instructions"]
        assert opened["capabilities"] == {"tools": {"listChanged": True}}

        call = request("tools/call", name="mutate", arguments={"amount": 1})
        repeated = send(call.replace('"amount": 1', '"amount": 1, "amount": 900'))
        assert (repeated["id"], "repeats the JSON key 'amount'" in repeated["error"]["message"]) == (1, True)
        assert "one request at a time" in send(f"[{call}]")["error"]["message"]
        large = {"method": "tools/call", "params": {"id": 5, "text": "x" * MAX_REQUEST, "more": {"a": 1, "id": 6}}}
        for message in ({"jsonrpc": "2.0", "id": "a"} | large, large | {"jsonrpc": "2.0", "id": 7}, large):
            refused = send(json.dumps(message))
            assert (refused["id"], "8 MiB" in refused["error"]["message"]) == (message.get("id"), True)
        halved = send(call.replace("amount", "\\ud83d"))
        assert (halved["id"], "lone surrogate" in halved["error"]["message"]) == (1, True)
        assert "as a task" in send(request("tools/call", name="mutate", task={}))["error"]["message"]
        for method in ("prompts/list", "resources/list", "tasks/list", "shop/custom"):
            assert send(request(method))["error"]["code"] == types.METHOD_NOT_FOUND
        assert send(request("tools/call", name="calls"))["result"]["structuredContent"]["calls"] == []

        write("= 2")
        assert "the old one stays in force" in hang_up()
        write(2)
        assert is_allowed()
        assert "was reloaded" in hang_up()
        assert json.loads(proxy.stdout.readline())["method"] == "notifications/tools/list_changed"
        assert not is_allowed()
    assert proxy.returncode == 0


def test_on_http_it_listens_on_loopback_and_stops_its_server_when_it_is_ended(ledger, policy):
    ledger.gate(policy(), create=True)
    command = [*PROXY, "--store", ledger.folder, "--port", "0", "--json", policy(), "--", *shop_words()]
    with subprocess.Popen(command, **PIPES, text=True) as proxy:
        try:
            url = json.loads("".join(proxy.stdout.readline() for _ in range(3)))["url"]
            assert url.startswith("http://127.0.0.1:")
            headers = {"content-type": "application/json"}
            assert "get_order" in httpx2.post(url, content=request("initialize", **GREETING), headers=headers).text
            (server,) = psutil.Process(proxy.pid).children()
        finally:
            proxy.terminate()
        assert (proxy.wait(30), proxy.stderr.read(), server.is_running()) == (0, "", False)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give the command"),
        (["--", "http://127.0.0.1/mcp", "more"], "its URL alone"),
        (["--", "./no-such-server"], "Check its command"),
        (["--servers", "servers.json", "--", "x"], "put every server in that file"),
        (["--port", "0", "--conversation", "c", "--", "x"], "/mcp/NAME"),
        (["--client", "a", "--conversation", "c", "--", "x"], "Leave --client out"),
        (["--host", "localhost", "--", "x"], "Give --port too"),
    ],
)
def test_a_mistake_is_named(words, message):
    result = CliRunner().invoke(app, ["gate", "proxy", "--list", *words])
    assert message in result.exception.message


def test_a_server_inherits_nothing_that_opens_the_store(store, tmp_path, monkeypatch):
    for name in ("RIGHTFUL_TOKEN", "RIGHTFUL_PROXY_TOKEN", "PGPASSWORD", "PGPASSFILE", "SHOP_PASSWORD"):
        monkeypatch.setenv(name, "secret")
    server = ["sh", "-c", 'env > "$0"', str(tmp_path / "env")]
    CliRunner().invoke(app, ["gate", "proxy", "--list", "--store", str(store), "--", *server])
    given = {line.partition("=")[0] for line in (tmp_path / "env").read_text().splitlines() if line.endswith("=secret")}
    assert given == ({"PGPASSWORD", "PGPASSFILE", "SHOP_PASSWORD"} if isinstance(store, Path) else {"SHOP_PASSWORD"})

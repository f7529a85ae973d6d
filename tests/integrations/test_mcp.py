import json
import runpy
import shutil
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import mcp_types as types
import pytest
from mcp import Client, MCPError, StdioServerParameters
from support import records
from typer.testing import CliRunner

from rightful import RightfulError
from rightful.cli import app
from rightful.core.errors import StorageFailure
from rightful.integrations.mcp.proxy import Proxy
from rightful.integrations.mcp.upstream import Target, Upstream, list_tools

SHOP = Path(__file__).with_name("mcp_shop.py")
FILESYSTEM = Path(__file__).parents[2] / ".ci/peers/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
PROXY = [sys.executable, "-c", "from rightful.cli import main; main()", "gate", "proxy"]
TOOLS = dict.fromkeys(("get_order", "mutate", "hang", "calls"), "allow") | {
    "drop": "deny",
    "mail": "ask",
    "wire": {"mode": "ask", "approver": "treasurer"},
}
REFUND = {
    "mode": "allow",
    "needs": {"order": "id"},
    "rules": {"covered": "{ ?order field:total ?total FILTER(?arg_amount <= ?total) }"},
}
YES = types.ElicitResult(action="accept", content={"allow": True})

pytestmark = pytest.mark.anyio
both_versions = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def policy(tmp_path):
    def write(refund=REFUND, **more):
        evidence = {"order": {"from": ["get_order"], "key": "id"}}
        (tmp_path / "gate.yaml").write_text(
            json.dumps({"evidence": evidence, "tools": TOOLS | {"refund": refund}} | more)
        )
        return tmp_path / "gate.yaml"

    return write


@pytest.fixture
def proxied(ledger, policy):
    """The client, the proxy and the shop, all in this process."""

    @asynccontextmanager
    async def connect(mode="auto", person=None, shadow=False, refund=REFUND, **options):
        upstream = Upstream(Target(["unused"]))
        upstream._client = Client(runpy.run_path(str(SHOP))["server"], mode=mode, cache=None)
        async with upstream.connected():
            pinned = refund | {"definition": (await upstream.definitions())[1].digest}
            proxy = Proxy(ledger.gate(policy(pinned, shadow=shadow), create=True), upstream, **options)
            async with Client(proxy.server, mode=mode, elicitation_callback=person, cache=None) as client:
                yield client

    return connect


def answering(*answers):
    left = iter(answers)

    async def person(context, params):
        assert '"to": "ann"' in params.message
        return next(left)

    return person


async def names(client):
    return [each.name for each in (await client.list_tools()).tools]


async def ran(client):
    return (await client.call_tool("calls")).structured_content["calls"]


async def refusal(client, tool, arguments=None, **more):
    result = await client.call_tool(tool, arguments, **more)
    assert result.is_error
    return result.content[0].text


@both_versions
async def test_only_what_the_policy_allows_is_shown_or_run(proxied, mode):
    async with proxied(mode) as client:
        assert await names(client) == ["get_order", "refund", "mail", "wire", "mutate", "hang", "calls"]
        assert await refusal(client, "drop") == "deny: drop. The policy denies drop."
        assert "does not name" in await refusal(client, "unnamed")
        assert "could not decide" in await refusal(client, "")
        with pytest.raises(MCPError, match="Method not found"):
            await client.list_prompts()
        assert await ran(client) == []


@both_versions
async def test_results_are_evidence_until_the_definition_changes_unannounced(proxied, mode):
    async with proxied(mode) as client:
        assert (await client.call_tool("get_order", {"id": "lost"})).is_error
        assert "Get it from get_order" in await refusal(client, "refund", {"id": "lost", "amount": 5})
        order = await client.call_tool("get_order", {"id": "7", "note": None})
        assert order.structured_content["given"] == {"id": "7", "note": None}
        assert "deny" in await refusal(client, "refund", {"id": "7", "amount": 21})
        assert not (await client.call_tool("refund", {"id": "7", "amount": 5})).is_error
        await client.call_tool("mutate")
        assert "has changed since it was pinned" in await refusal(client, "refund", {"id": "7", "amount": 5})
        assert "refund" not in await names(client)
        assert (await ran(client)).count("refund") == 1


@both_versions
async def test_only_a_yes_lets_the_call_run_and_other_roles_must_sign(proxied, mode):
    noes = [types.ElicitResult(action="decline"), types.ElicitResult(action="accept", content={"allow": False})]
    async with proxied(mode, answering(YES, *noes)) as client:
        assert not (await client.call_tool("mail", {"to": "ann"})).is_error
        for _ in noes:
            assert "did not allow" in await refusal(client, "mail", {"to": "ann"})
        assert "approvals approve" in await refusal(client, "wire")
        assert await ran(client) == ["mail"]


@pytest.mark.parametrize("options", [{}, {"person": answering(), "queue": True}])
async def test_otherwise_the_call_waits_for_an_approval(proxied, options):
    async with proxied(**options) as client:
        assert "rightful approvals approve" in await refusal(client, "mail", {"to": "ann"})
        assert await ran(client) == []


async def test_an_answer_covers_one_exact_call_once(proxied):
    async with proxied(person=answering()) as client:

        async def asked():
            question = await client.session.call_tool("mail", {"to": "ann"}, allow_input_required=True)
            return {"request_state": question.request_state, "input_responses": {"confirm": YES}}

        assert "another call" in await refusal(client, "mail", {"to": "bob"}, **await asked())
        answer = await asked()
        assert "another call" in await refusal(client, "mail", {"to": "ann"}, **answer | {"request_state": "made-up"})
        assert not (await client.call_tool("mail", {"to": "ann"}, **answer)).is_error
        assert "is used" in await refusal(client, "mail", {"to": "ann"}, **answer)
        assert await ran(client) == ["mail"]


@both_versions
async def test_silence_is_no_outcome(proxied, ledger, mode):
    async with proxied(mode, seconds=0.05) as client:
        assert "unknown whether hang ran" in await refusal(client, "hang")
    assert (len(records(ledger, "Attempt")), records(ledger, "Outcome")) == (1, [])


async def test_a_failing_store_stops_the_call(proxied, ledger, monkeypatch):
    def full():
        raise StorageFailure("full", "The disk is full.")

    async with proxied() as client:
        with monkeypatch.context() as patch:
            patch.setattr(ledger.session, "writer", full)
            assert "was not run: The disk is full." in await refusal(client, "get_order")
        assert await ran(client) == []


async def test_a_tool_denied_but_for_some_paths_is_shown_and_takes_only_absolute_ones(proxied, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with proxied(refund={"mode": "deny", "paths": {"allow": [str(tmp_path.resolve())]}}) as client:
        assert "refund" in await names(client)
        assert not (await client.call_tool("refund", {"path": str(tmp_path / "note")})).is_error
        assert "denies" in await refusal(client, "refund", {"path": str(tmp_path / ".." / "note")})
        assert "absolute" in await refusal(client, "refund", {"path": "note"})


async def test_shadow_hides_and_stops_nothing_and_says_so(proxied):
    async with proxied(shadow=True) as client:
        assert "drop" in await names(client)
        assert "(shadow, not enforced) deny" in (await client.call_tool("drop")).content[-1].text
        assert await ran(client) == ["drop"]


@pytest.mark.parametrize("words", [[], ["http://127.0.0.1/mcp", "more"], ["./no-such-server"]])
def test_a_server_that_cannot_be_started_is_an_error(words):
    with pytest.raises(RightfulError, match="command"):
        list_tools(Target(words))


def test_a_server_inherits_nothing_that_opens_the_store(store, tmp_path, monkeypatch):
    for name in ("RIGHTFUL_TOKEN", "PGPASSWORD", "PGPASSFILE", "SHOP_PASSWORD"):
        monkeypatch.setenv(name, "secret")
    server = ["sh", "-c", 'env > "$0"', str(tmp_path / "env")]
    CliRunner().invoke(app, ["gate", "proxy", "--list", "--store", str(store), "--", *server])
    given = {line.partition("=")[0] for line in (tmp_path / "env").read_text().splitlines() if line.endswith("=secret")}
    assert given == ({"PGPASSWORD", "PGPASSFILE", "SHOP_PASSWORD"} if isinstance(store, Path) else {"SHOP_PASSWORD"})


def test_over_http_batches_tasks_and_other_methods_are_refused(ledger, policy):
    ledger.gate(policy(), create=True)
    listener, pipe = socket.create_server(("127.0.0.1", 0)), subprocess.PIPE
    command = [
        *PROXY,
        "--store",
        str(ledger.folder),
        policy(),
        "--",
        f"http://127.0.0.1:{listener.getsockname()[1]}/mcp",
    ]
    with (
        listener,
        subprocess.Popen([sys.executable, SHOP, str(listener.fileno())], pass_fds=[listener.fileno()]) as shop,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as proxy,
    ):

        def send(method, batch=False, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps([request] if batch else request), file=proxy.stdin, flush=True)
            return json.loads(proxy.stdout.readline())

        try:
            client = {"name": "test", "version": "1"}
            opened = send("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)["result"]
            assert "get_order" in opened["instructions"]
            assert not opened["capabilities"].keys() & {"prompts", "resources", "tasks"}
            assert "error" in send("tools/call", batch=True, name="get_order")
            assert "error" in send("tools/call", name="get_order", task={})
            for method in ("prompts/list", "resources/list", "tasks/list", "shop/custom"):
                assert send(method)["error"]["code"] == types.METHOD_NOT_FOUND
            assert send("tools/call", name="calls")["result"]["structuredContent"] == {"calls": []}
        finally:
            shop.kill()
        shop.wait()
        listener.close()
        assert "was not run" in send("tools/call", name="calls")["result"]["content"][0]["text"]
    assert proxy.returncode == 0


@pytest.mark.skipif(not (FILESYSTEM.exists() and shutil.which("node")), reason=".ci/run installs the server")
async def test_the_reference_filesystem_server_under_the_policy_that_an_audit_pins(ledger, tmp_path):
    (files := tmp_path / "files").mkdir()
    server, policy, note = ["node", str(FILESYSTEM), str(files)], tmp_path / "gate.yaml", files / "note.txt"
    listed = await anyio.to_thread.run_sync(list_tools, Target(server))
    (tmp_path / "tools.json").write_text(json.dumps({"tools": [each.whole for each in listed]}))
    subprocess.run([*PROXY[:3], "harness", "audit", "tools.json", "--write-policy", policy], cwd=tmp_path, check=False)
    assert ledger.gate(policy, create=True).policy.tools["write_file"].definition
    ledger.approvals.enrol("ann", ["operator"])
    arguments = [*PROXY[1:], "--store", str(ledger.folder), "--", *server]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, cwd=tmp_path)) as client:
        assert client.protocol_version == "2026-07-28"
        assert await names(client) == [each.name for each in listed]
        write = {"path": str(note), "content": "hello"}
        request = (await refusal(client, "write_file", write)).split()[-1]
        assert not note.exists()
        ledger.approvals.approve(request, by="ann")
        assert not (await client.call_tool("write_file", write)).is_error
        assert note.read_text() == "hello"
        assert "approvals approve" in await refusal(client, "write_file", write)
    assert ledger.verify().ok

import json
import runpy
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import mcp_types as types
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.server import MCPServer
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
    "rules": {"covered": "args.amount <= order.total"},
}
YES = types.ElicitResult(action="accept", content={"allow": True})

pytestmark = pytest.mark.anyio
both_versions = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def policy(tmp_path):
    def write(refund=REFUND, tools=None, **more):
        evidence = {"order": {"from": ["get_order"], "key": "id"}}
        (tmp_path / "gate.yaml").write_text(
            json.dumps({"evidence": evidence, "tools": TOOLS | {"refund": refund} | (tools or {})} | more)
        )
        return tmp_path / "gate.yaml"

    return write


@pytest.fixture
def proxied(ledger, policy):
    """The client, the proxy and the shop, all in this process."""

    @asynccontextmanager
    async def connect(mode="auto", person=None, shadow=False, refund=REFUND, tools=None, **options):
        upstream = Upstream(Target(["unused"]))
        upstream._client = Client(runpy.run_path(str(SHOP))["server"], mode=mode, cache=None)
        async with upstream.connected():
            pinned = refund | {"definition": (await upstream.definitions())[1].digest}
            gate = ledger.gate(policy(pinned, tools, shadow=shadow), conversation="c", create=True)
            proxy = Proxy(gate, upstream, **options)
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
        assert "lookup of order lost failed" in await refusal(client, "refund", {"id": "lost", "amount": 5})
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


@both_versions
async def test_a_screened_tool_gives_the_client_only_what_passed_show(proxied, ledger, monkeypatch, mode):
    progress = []

    async def note(done, total, message):
        progress.append(message)

    def full(*_, **__):
        raise StorageFailure("full", "The disk is full.")

    async with proxied(mode, tools={"get_order": {"mode": "allow", "show": 'result.given.id != "other"'}}) as client:
        shown = await client.call_tool("get_order", {"id": "7"}, progress_callback=note)
        order = {"total": 20, "given": {"id": "7"}}
        assert (shown.structured_content, [json.loads(part.text) for part in shown.content]) == (order, [order])
        results = [await client.call_tool("get_order", {"id": id}) for id in ("other", "lost", "refused")]
        assert all(result.content[0].text.startswith("withheld: get_order.") for result in results)
        assert "withheld" in await refusal(client, "refund", {"id": "other", "amount": 5})
        with monkeypatch.context() as patch:
            patch.setattr("rightful.gate.host.Host.observe", full)
            results.append(await client.call_tool("get_order", {"id": "7"}))
        for result in results:
            assert (result.is_error, result.structured_content, len(result.content)) == (True, None, 1)
            assert "private" not in result.content[0].text
        assert progress == []
        await client.call_tool("mutate", {}, progress_callback=note)
        # Within one process, a modern client sends no token for progress.
        assert progress == (["private progress"] if mode == "legacy" else [])


@both_versions
async def test_the_person_at_the_client_confirms_as_the_user_and_for_no_other_role(proxied, ledger, mode):
    questions = []

    async def person(context, params):
        questions.append(params.message)
        return YES

    wire = {"mode": "ask", "approver": "treasurer", "confirm": "user"}
    tools = {"un*": {"mode": "allow", "confirm": "user", "secret": ["pin"]}, "wire": wire}
    async with proxied(mode, person, tools=tools) as client:
        assert not (await client.call_tool("unnamed", {"pin": "493817"})).is_error
        assert "needs your confirmation" in questions[0]
        assert 'hidden in ["pin"]' in questions[0]
        assert "493817" not in questions[0]
        assert "approvals approve" in await refusal(client, "wire")
        assert len(questions) == 1
        ledger.approvals.enrol("tom", ["treasurer"])
        ledger.approvals.approve(ledger.approvals.list()[0].id, by="tom")
        assert not (await client.call_tool("wire")).is_error
        assert (len(questions), await ran(client)) == (2, ["unnamed", "wire"])


async def test_a_yes_is_void_if_a_value_that_the_rules_read_has_changed(proxied):
    refund = REFUND | {"confirm": "user", "rules": {"noted": 'order.given.note != ""'}}
    async with proxied(person=answering(), refund=refund) as client:
        await client.call_tool("get_order", {"id": "7", "note": "first"})
        question = await client.session.call_tool("refund", {"id": "7"}, allow_input_required=True)
        await client.call_tool("get_order", {"id": "7", "note": "second"})
        answer = {"request_state": question.request_state, "input_responses": {"confirm": YES}}
        assert "changed while the person was asked" in await refusal(client, "refund", {"id": "7"}, **answer)
        assert "refund" not in await ran(client)


async def test_a_call_that_timed_out_keeps_its_key_in_progress(proxied):
    async with proxied(tools={"hang": {"mode": "allow", "needs": {"order": "id"}}}, seconds=0.3) as client:
        await client.call_tool("get_order", {"id": "7"})
        await refusal(client, "hang", {"id": "7"})
        await client.call_tool("get_order", {"id": "7"})
        assert "in progress" in await refusal(client, "refund", {"id": "7", "amount": 5})


async def test_arguments_must_fit_the_servers_schema(proxied):
    async with proxied(refund={"mode": "allow"}) as client:
        assert "amount must be a number" in await refusal(client, "refund", {"amount": "5"})
        assert await ran(client) == []


async def test_a_misspelt_argument_costs_only_its_own_tool(proxied, capsys):
    async with proxied(refund={"mode": "allow", "rules": {"small": "args.amuont < 9"}}) as client:
        assert await names(client) == ["get_order", "mail", "wire", "mutate", "hang", "calls"]
        assert "has no argument 'amuont'" in await refusal(client, "refund", {"amuont": 1})
        assert await ran(client) == []
    assert capsys.readouterr().err.count("Did you mean 'amount'?") == 1


async def test_an_odd_schema_costs_only_its_own_tool(ledger, policy):
    shop = runpy.run_path(str(SHOP))
    # The modern protocol lets both through. The gate cannot read the first, and an older client refuses the second.
    shop["SCHEMAS"].update(mutate={"properties": 5}, hang={"required": "id"})
    upstream = Upstream(Target(["unused"]))
    upstream._client = Client(shop["server"], mode="2026-07-28", cache=None)
    async with upstream.connected():
        proxy = Proxy(ledger.gate(policy(), conversation="c", create=True), upstream)
        async with Client(proxy.server, mode="legacy", cache=None) as client:
            assert await names(client) == ["get_order", "refund", "mail", "wire", "calls"]
            assert "cannot be read" in await refusal(client, "mutate")
            assert await ran(client) == []


def test_the_command_names_a_conversation_takes_facts_and_reloads_only_on_a_hangup(ledger, policy):
    def write(level):
        rule = {"mode": "allow", "rules": {"level": f"session.level == {level}"}}
        return policy(tools={"get_order": rule}, session=["level"])

    ledger.gate(write(1), create=True)
    command = [*PROXY, "--store", ledger.folder, "--session", "level:=1", write(1), "--", sys.executable, SHOP]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes, text=True) as proxy:

        def send(method, **params):
            print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=proxy.stdin)
            proxy.stdin.flush()
            return json.loads(proxy.stdout.readline())["result"]

        def is_allowed():
            return not send("tools/call", name="get_order", arguments={"id": "7"}).get("isError")

        def hang_up():
            proxy.send_signal(signal.SIGHUP)
            return next(line for line in proxy.stderr if "reloaded" in line)

        send("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo={"name": "test", "version": "1"})
        send("tools/list")
        write("= 2")
        assert "the old one stays in force" in hang_up()
        write(2)
        assert is_allowed()
        assert "was reloaded" in hang_up()
        assert json.loads(proxy.stdout.readline())["method"] == "notifications/tools/list_changed"
        assert not is_allowed()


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


@pytest.mark.parametrize(
    ("returns", "value", "runs"),
    [
        (str, "Error: not found", False),
        (str, '{"total": 40}', True),
        (dict | None, None, False),
        (dict | None, {"error": "not found"}, False),
        (dict | None, {"total": 40}, True),
        (list[str], [], False),
        (bool, False, False),
    ],
)
async def test_what_the_sdk_wraps_is_read_as_the_tool_returned_it(ledger, policy, returns, value, runs):
    def get_order(id: str) -> returns:
        return value

    def refund(id: str) -> str:
        return "refunded"

    shop = MCPServer("shop")
    shop.add_tool(get_order)
    shop.add_tool(refund)
    upstream = Upstream(Target(["unused"]))
    upstream._client = Client(shop, cache=None)
    terms = {"mode": "allow", "needs": {"order": "id"}} | ({"rules": {"some": "order.total > 0"}} if runs else {})
    async with upstream.connected():
        proxy = Proxy(ledger.gate(policy(terms), conversation="c", create=True), upstream)
        async with Client(proxy.server, cache=None) as client:
            assert (await client.call_tool("get_order", {"id": "A"})).structured_content == {"result": value}
            assert (await client.call_tool("refund", {"id": "A"})).is_error != runs

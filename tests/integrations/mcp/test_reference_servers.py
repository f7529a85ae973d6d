"""The reference filesystem, memory and everything servers, behind one proxy. No tool that fetches a URL is allowed."""

import json
import shutil
from pathlib import Path

import anyio
import mcp_types as types
import pytest
from mcp import Client, MCPError
from support.mcp_proxy import Notices, names, refusal, runs

from rightful.integrations.mcp.targets import read_targets

PEERS = Path(__file__).parents[3] / ".ci/peers/node_modules/@modelcontextprotocol"
GRAPH = "memory://knowledge-graph"
pytestmark = [
    pytest.mark.anyio,
    pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning"),
    pytest.mark.skipif(not (PEERS.exists() and shutil.which("node")), reason=".ci/run installs the servers"),
]


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "note.txt").write_text("hello")
    return (tmp_path / "project").resolve()


@pytest.fixture
def servers(tmp_path):
    def entry(name, *arguments):
        environment = {"HOME": str(tmp_path), "MEMORY_FILE_PATH": str(tmp_path / "memory.jsonl")}
        return {"command": "node", "args": [f"{PEERS}/server-{name}/dist/index.js", *arguments], "env": environment}

    entries = {"files": entry("filesystem"), "memory": entry("memory"), "demo": entry("everything", "stdio")}
    (tmp_path / "servers.json").write_text(json.dumps({"mcpServers": entries}))
    return read_targets(tmp_path / "servers.json")


def policy_for(project):
    within = {"mode": "deny", "paths": {"allow": [str(project)]}}
    allowed = ["files__list_allowed_directories", "memory__create_entities", f"resource:memory__{GRAPH}"]
    allowed += ["demo__get-tiny-image", "demo__get-structured-content", "demo__trigger-long-running-operation"]
    allowed += ["resource:demo__demo://resource/dynamic/text/*", "prompt:demo__completable-prompt"]
    tools = dict.fromkeys(allowed, "allow") | {
        "root:files__*": within,
        "files__read_text_file": within,
        "files__write_file": {"mode": "ask", "not-after": ["resource:demo__*"]},
        "demo__get-sum": {"mode": "allow", "needs": {"graph": None}, "rules": {"few": "args.a <= len(graph.entities)"}},
    }
    return {"evidence": {"graph": {"from": [f"resource:memory__{GRAPH}"]}}, "tools": tools}


async def test_they_work_under_one_policy(proxy_of, servers, project, ledger):
    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=project.as_uri()), types.Root(uri=project.parent.as_uri())])

    notices = Notices()
    policy = policy_for(project)
    async with proxy_of(servers=servers, top=policy) as proxy:
        async with Client(proxy, mode="2026-07-28", list_roots_callback=roots, cache=None) as client:
            await use_files(client, project, ledger)
        async with Client(proxy, mode="legacy", list_roots_callback=roots, message_handler=notices) as client:
            await use_memory(client, notices)
            await use_everything(client)
            assert sorted(await names(client)) == sorted(name for name in policy["tools"] if ":" not in name)
            write = {"path": str(project / "note.txt"), "content": "Changed"}
            assert "may not follow resource:demo__" in await refusal(client, "files__write_file", write)
    assert not ledger.calls.unconfirmed()
    assert ledger.verify().ok


async def use_files(client, project, ledger):
    # The server has no folder but the roots, which it takes up in its own time.
    with anyio.fail_after(30):
        folders = []
        while not folders:
            listed = await client.call_tool("files__list_allowed_directories")
            folders = listed.content[0].text.splitlines()[1:]
    assert folders == [str(project)]
    note = project / "note.txt"
    assert (await client.call_tool("files__read_text_file", {"path": str(note)})).content[0].text == "hello"
    assert "denies" in await refusal(client, "files__read_text_file", {"path": str(project.parent / "servers.json")})

    write = {"path": str(note), "content": "bye"}
    request = (await refusal(client, "files__write_file", write)).split("approvals approve ")[1].split()[0]
    assert note.read_text() == "hello"
    ledger.approvals.enrol("ann", ["operator"])
    ledger.approvals.approve(request, by="ann")
    assert await runs(client, "files__write_file", write)
    assert note.read_text() == "bye"


async def use_memory(client, notices):
    assert [resource.uri for resource in (await client.list_resources()).resources] == [GRAPH]
    await client.subscribe_resource(GRAPH)
    entities = [{"name": "Oven", "entityType": "machine", "observations": []}]
    assert await runs(client, "memory__create_entities", {"entities": entities})
    while not isinstance(notice := await notices.next(), types.ResourceUpdatedNotification):
        pass
    assert notice.params.uri == GRAPH

    assert not await runs(client, "demo__get-sum", {"a": 1, "b": 2})
    await client.read_resource(GRAPH)
    assert not await runs(client, "demo__get-sum", {"a": 2, "b": 2})
    assert "is 3" in (await client.call_tool("demo__get-sum", {"a": 1, "b": 2})).content[0].text


async def use_everything(client):
    steps = []

    async def note(done, total, message):
        steps.append(done)

    assert "image" in [block.type for block in (await client.call_tool("demo__get-tiny-image")).content]
    weather = await client.call_tool("demo__get-structured-content", {"location": "Chicago"})
    assert "temperature" in weather.structured_content
    await client.call_tool("demo__trigger-long-running-operation", {"duration": 0.02, "steps": 2}, None, note)
    assert steps[0] == 1

    (template,) = (await client.list_resource_templates()).resource_templates
    assert template.uri_template == "demo://resource/dynamic/text/{resourceId}"
    assert "Resource 7" in (await client.read_resource("demo://resource/dynamic/text/7")).contents[0].text
    with pytest.raises(MCPError, match="deny"):
        await client.read_resource("demo://resource/dynamic/blob/7")

    (prompt,) = (await client.list_prompts()).prompts
    completed = await client.complete(types.PromptReference(name=prompt.name), {"name": "department", "value": "Eng"})
    assert completed.completion.values == ["Engineering"]
    got = await client.get_prompt(prompt.name, {"department": "Engineering", "name": "Alice"})
    assert "Engineering" in got.messages[0].content.text

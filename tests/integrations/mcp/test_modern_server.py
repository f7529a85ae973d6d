"""A server that speaks only MCP 2026-07-28. It is the SDK's own, so it checks the proxy's envelopes and headers."""

import json
import socket
from contextlib import asynccontextmanager

import anyio
import mcp_types as types
import pytest
import uvicorn
from mcp import MCPError
from mcp.server.lowlevel.server import Server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated
from support.mcp_proxy import Notices, names, refusal

from rightful.integrations.mcp.targets import target_of

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]
SCHEMA = {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
FORM = types.ElicitRequestFormParams(message="Your password?", requested_schema={"type": "object", "properties": {}})
QUESTIONS = {"roots": types.ListRootsRequest(), "elicit": types.ElicitRequest(params=FORM)}


@asynccontextmanager
async def modern_server():
    bus = InMemorySubscriptionBus()
    listen = ListenHandler(bus)

    async def list_tools(context, params):
        return types.ListToolsResult(tools=[types.Tool(name=name, input_schema=SCHEMA) for name in QUESTIONS])

    async def call_tool(context, params):
        if params.request_state != "asked":
            return types.InputRequiredResult(input_requests={"q": QUESTIONS[params.name]}, request_state="asked")
        text = json.dumps([str(root.uri) for root in params.input_responses["q"].roots])
        return types.CallToolResult(content=[types.TextContent(text=text)])

    async def listen_and_change(context, params):
        async with anyio.create_task_group() as tasks:
            for uri in params.notifications.resource_subscriptions:
                tasks.start_soon(bus.publish, ResourceUpdated(uri))
            return await listen(context, params)

    async def refuse_handshake(context, call_next):
        if context.method == "initialize":
            raise MCPError(types.METHOD_NOT_FOUND, "Only 2026-07-28 is spoken here.")
        return await call_next(context)

    server = Server("new", on_list_tools=list_tools, on_call_tool=call_tool, on_subscriptions_listen=listen_and_change)
    server.middleware.append(refuse_handshake)
    web = uvicorn.Server(uvicorn.Config(server.streamable_http_app(), log_level="error", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(web.serve, [listener])
            yield target_of([f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"])
            web.should_exit = True


async def test_it_gets_headers_allowed_roots_and_subscriptions_and_cannot_ask_the_person(proxied, ledger):
    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///srv/shop"), types.Root(uri="file:///")])

    notices = Notices()
    tools = dict.fromkeys(("roots", "elicit", "root:file:///srv/*", "resource:docs://*"), "allow")
    options = {"mode": "legacy", "client": {"list_roots_callback": roots, "message_handler": notices}}
    async with modern_server() as server, proxied(tools, server=server, **options) as client:
        assert await names(client) == ["roots", "elicit"]
        assert (await client.call_tool("roots", {"region": "Zürich"})).content[0].text == '["file:///srv/shop"]'
        assert "does not pass on" in await refusal(client, "elicit")
        await client.subscribe_resource("docs://faq")
        assert (await notices.next()).params.uri == "docs://faq"
    assert not ledger.calls.unconfirmed()

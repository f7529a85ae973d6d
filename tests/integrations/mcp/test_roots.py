"""A server gets only the roots that the policy allows, as they are now."""

import mcp_types as types
import pytest
from mcp import Client
from support import records
from support.mcp_proxy import both_versions, shop

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]


async def roots_at_the_shop(client):
    return [root["uri"] for root in (await client.call_tool("calls")).structured_content["roots"]]


@both_versions
async def test_they_follow_the_client_and_the_policy(proxy_of, policy, mode):
    uris = ["file:///srv/shop/a", "file:///srv/shop/../other", "file:///", "file://elsewhere/srv/shop"]

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=uri) for uri in uris])

    entries = {"*": "allow", "root:*": {"mode": "ask", "paths": {"allow": ["/srv/shop"]}}}
    async with proxy_of(entries) as proxy, Client(proxy, mode=mode, list_roots_callback=roots) as client:
        await roots_at_the_shop(client)
        assert await roots_at_the_shop(client) == ["file:///srv/shop/a"]

        uris[0] = "file:///srv/shop/b"
        if mode == "legacy":
            await client.send_roots_list_changed()
        assert await roots_at_the_shop(client) == ["file:///srv/shop/b"]

        policy({"*": "allow"})
        await proxy.reload()
        assert await roots_at_the_shop(client) == []


async def test_a_policy_that_names_none_never_asks_the_client(proxied):
    asked = []

    async def roots(context):
        asked.append(context)
        return types.ListRootsResult(roots=[types.Root(uri="file:///")])

    async with proxied({"*": "allow"}, mode="legacy", client={"list_roots_callback": roots}) as client:
        assert await roots_at_the_shop(client) == asked == []


async def test_a_server_for_which_the_policy_names_none_costs_no_denial(proxied, ledger):
    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///srv")])

    top = {"evidence": {}, "tools": {"*": "allow", "root:files__*": "allow"}}
    servers = {"files": shop(), "web": shop()}
    async with proxied(servers=servers, top=top, client={"list_roots_callback": roots}) as client:
        assert (await client.call_tool("web__calls")).structured_content["roots"] == []
    assert [intent.tool for intent in records(ledger, "Intent")] == ["root:files__file:///srv", "web__calls"]

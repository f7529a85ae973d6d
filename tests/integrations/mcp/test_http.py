"""Serving Streamable HTTP, on loopback."""

import json
from contextlib import AsyncExitStack, asynccontextmanager

import anyio
import httpx2
import mcp_types as types
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from support.mcp_proxy import YES, both_versions, ran, refusal, runs

from rightful import BadInput
from rightful.integrations.mcp.http import Address, open_app, serve_on_http
from rightful.integrations.mcp.screening import MAX_REQUEST

pytestmark = pytest.mark.anyio
TOKEN = "a-token-of-enough-length"
TOOLS = {"wire": {"mode": "allow", "not-after": ["get_order"]}}
REFUND = {"id": "7", "amount": 5}


@pytest.fixture
def served(proxy_of):
    """Give a function that connects the SDK's client to a proxy on a port."""

    @asynccontextmanager
    async def serve():
        urls = []
        is_up = anyio.Event()

        def announce(url):
            urls.append(url)
            is_up.set()

        async def connect(path="", *, name="editor", **options):
            introduction = types.Implementation(name=name, version="1")
            transport = streamable_http_client(urls[0] + path, http_client=http)
            return await clients.enter_async_context(Client(transport, cache=None, client_info=introduction, **options))

        async with proxy_of(TOOLS) as proxy, anyio.create_task_group() as tasks:
            tasks.start_soon(serve_on_http, proxy, Address(0), announce)
            await is_up.wait()
            async with httpx2.AsyncClient(timeout=30) as http, AsyncExitStack() as clients:
                yield connect
            tasks.cancel_scope.cancel()

    return serve


async def test_sessions_share_no_evidence_and_a_new_one_does_not_clear_not_after(served):
    async with served() as connect:
        first = await connect()
        assert first.protocol_version == "2025-11-25"
        same = await connect()
        other = await connect(name="another")
        assert await runs(first, "get_order", {"id": "7"})
        assert [await runs(client, "refund", REFUND) for client in (same, other, first)] == [False, False, True]
        assert [await runs(client, "wire") for client in (first, same, other)] == [False, False, True]


async def test_stateless_clients_are_told_apart_by_their_urls_and_never_by_their_word(served):
    async with served() as connect:
        ann = await connect("/ann")
        assert ann.protocol_version == "2026-07-28"
        bob = await connect("/bob")
        nobody = await connect(mode="2026-07-28")
        assert await runs(ann, "get_order", {"id": "7"})
        assert "/mcp/NAME" in await refusal(nobody, "get_order", {"id": "7"})
        assert [await runs(client, "refund", REFUND) for client in (bob, nobody, ann)] == [False, False, True]
        assert [await runs(client, "wire") for client in (ann, nobody, bob)] == [False, False, True]
        assert await ran(nobody) == ["get_order", "refund", "wire"]


@both_versions
async def test_many_clients_at_once_each_get_their_own_question_and_evidence(served, mode):
    async def talk(number, client):
        assert await runs(client, "get_order", {"id": str(number)})
        assert await runs(client, "mail", {"to": str(number)})
        assert not await runs(client, "refund", {"id": str(number + 1), "amount": 5})

    def person_of(number):
        async def person(context, params):
            assert f'"to": "{number}"' in params.message
            return YES

        return person

    async with served() as connect:
        clients = [await connect(f"/c{n}", mode=mode, elicitation_callback=person_of(n)) for n in range(4)]
        async with anyio.create_task_group() as tasks:
            for number, client in enumerate(clients):
                tasks.start_soon(talk, number, client)


async def test_a_request_is_checked_before_it_is_read(proxy_of):
    meta = {types.PROTOCOL_VERSION_META_KEY: "2026-07-28", types.CLIENT_CAPABILITIES_META_KEY: {}}
    params = {"name": "calls", "arguments": {"a": 1}, "_meta": meta}
    call = json.dumps({"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": params})
    usual = {
        "authorization": f"Bearer {TOKEN}",
        "content-type": "application/json",
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": "tools/call",
        "mcp-name": "calls",
    }
    async with (
        proxy_of() as proxy,
        open_app(proxy, Address(0, other_names=["gate.test"], token=TOKEN)) as app,
        httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://127.0.0.1:8701") as http,
    ):

        async def post(body=call, path="/mcp", **headers):
            return await http.post(path, content=body, headers=usual | headers)

        for authorization in ("", "Bearer wrong", f"Basic {TOKEN}"):
            assert (await post(authorization=authorization)).status_code == 401
        for host in ("other.test", "127.0.0.1.other.test:8701"):
            assert (await post(host=host)).status_code == 421
        for origin in ("http://other.test", "http://127.0.0.1:3000", "null"):
            assert (await post(origin=origin)).status_code == 403
        assert (await post(path="/mcp/a/b")).status_code == 404
        assert (await post(call + " " * MAX_REQUEST)).status_code == 413
        assert "one request at a time" in (await post(f"[{call}]")).text
        for second in ('"a": 2', '"\\u0061": 2'):
            refused = await post(call.replace('"a": 1', f'"a": 1, {second}'))
            assert (refused.status_code, refused.json()["id"]) == (400, 9)
            assert "repeats the JSON key 'a'" in refused.text
        assert (await post(host="gate.test")).json()["result"]["structuredContent"]["calls"] == []


@pytest.mark.parametrize(
    "options", [{"host": "0.0.0.0"}, {"host": "::"}, {"other_names": ["gate.test"]}, {"token": ""}]
)
def test_an_address_beyond_loopback_needs_a_token(options):
    with pytest.raises(BadInput, match="RIGHTFUL_PROXY_TOKEN"):
        Address(0, **options)


async def test_a_request_that_comes_while_the_proxy_stops_is_told_so(proxy_of):
    async with proxy_of() as proxy, open_app(proxy, Address(0)) as app:
        pass
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as http:
        assert (await http.delete("http://127.0.0.1/mcp")).status_code == 503

"""What is particular to FastMCP: who a client is, on each transport and protocol."""

import asyncio
import re
from contextlib import asynccontextmanager
from typing import Annotated

import fastmcp
import httpx2
import pytest
from fastmcp.client.transports import StreamableHttpTransport
from fastmcp.server.auth.providers.jwt import StaticTokenVerifier
from fastmcp.server.context import reset_transport, set_transport
from fastmcp.server.middleware.error_handling import RetryMiddleware
from pydantic import AfterValidator
from support.shop import ANN, Shop

from rightful import BadInput
from rightful.integrations.fastmcp import GateMiddleware

LOOK_UP = ("get_order", {"id": "A1"})
REFUND = ("refund", {"id": "A1", "amount": 5})
FETCH = ("fetch", {})
MAIL = ("mail", {})
TOKENS = {
    token: {"client_id": "app", "scopes": [], "sub": user, "user_id": user}
    for token, user in {"anns": "ann", "anns-next": "ann", "bobs": "bob"}.items()
}


@pytest.fixture
def shop(tmp_path):
    shop = Shop(None, tmp_path)
    with shop.ledger() as shop.opened:
        shop.gate = shop.opened.gate(tmp_path / "gate.yaml", create=True)
        yield shop


def server_of(shop, auth=None):
    middleware = GateMiddleware(shop.gate, session=None if auth else ANN)
    return fastmcp.FastMCP("shop", tools=shop.tools, middleware=[middleware], auth=auth)


async def play(client, *calls):
    async with client:
        replies = [await client.call_tool(*each, raise_on_error=False) for each in calls]
    return [reply.content[0].text for reply in replies]


@asynccontextmanager
async def over_http(server, **options):
    """Give a maker of clients, which reach the server's application in this process."""
    application = server.http_app(json_response=True, **options)

    def client(mode, token=None):
        def http_client(**given):
            return httpx2.AsyncClient(transport=httpx2.ASGITransport(application), **given)

        transport = StreamableHttpTransport("http://127.0.0.1/mcp", auth=token, httpx_client_factory=http_client)
        return fastmcp.Client(transport, mode=mode)

    async with application.lifespan(application):
        yield client


def test_each_older_session_is_a_conversation(shop):
    async def run():
        async with over_http(server_of(shop)) as client:
            await play(client("legacy"), LOOK_UP)
            await play(client("legacy"), REFUND, FETCH, MAIL, LOOK_UP, REFUND)

    asyncio.run(run())
    assert shop.effects == ["fetch", "refund A1 5"]


@pytest.mark.parametrize(("mode", "options"), [("auto", {}), ("legacy", {"stateless_http": True})])
def test_a_client_that_cannot_be_known_again_has_no_conversation(shop, caplog, mode, options):
    async def run():
        async with over_http(server_of(shop), **options) as client:
            await play(client(mode), LOOK_UP, REFUND, FETCH, MAIL, ("voucher", {}))

    asyncio.run(run())
    assert shop.effects == ["voucher"]
    assert "Give the server `auth`" in caplog.text


def test_with_no_session_the_conversation_and_its_facts_are_the_tokens_users(shop):
    async def run():
        async with over_http(server_of(shop, StaticTokenVerifier(TOKENS))) as client:
            await play(client("auto", "anns"), LOOK_UP, FETCH)
            bobs = await play(client("auto", "bobs"), REFUND, LOOK_UP, REFUND, MAIL)
            await play(client("auto", "anns-next"), REFUND, MAIL)
            await play(client("legacy", "anns"), MAIL)
        return bobs

    bobs = asyncio.run(run())
    assert ("Get it from" in bobs[0], "another customer's" in bobs[2]) == (True, True)
    assert shop.effects == ["fetch", "mail", "refund A1 5"]


def test_on_stdio_a_restart_clears_evidence_and_only_a_person_clears_not_after(shop):
    async def run():
        token = set_transport("stdio")
        await play(fastmcp.Client(server_of(shop)), LOOK_UP, FETCH)
        restarted = server_of(shop)
        _, denial = await play(fastmcp.Client(restarted), REFUND, MAIL)
        assert shop.effects == ["fetch"]
        shop.opened.calls.start_afresh(re.search(r"rightful gate afresh (\S+)", denial)[1])
        await play(fastmcp.Client(restarted), MAIL, FETCH, MAIL)
        reset_transport(token)

    asyncio.run(run())
    assert shop.effects == ["fetch", "mail", "fetch"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("allow", [True, False])
def test_the_clients_user_is_asked_on_either_protocol(shop, mode, allow):
    questions = []

    async def answer(message, *details):
        questions.append(message)
        return {"allow": allow}

    asyncio.run(play(fastmcp.Client(server_of(shop), mode=mode, elicitation_handler=answer), ("close_account", {})))
    assert (len(questions), "close_account needs your confirmation" in questions[0]) == (1, True)
    assert shop.effects == ["close_account"] * allow


def test_a_client_with_no_forms_is_told_how_the_user_confirms(shop):
    (reply,) = asyncio.run(play(fastmcp.Client(server_of(shop)), ("close_account", {})))
    assert "rightful gate confirm" in reply


def test_middleware_that_could_repeat_a_judged_call_is_refused(shop):
    server = server_of(shop)
    server.add_middleware(RetryMiddleware())
    (reply,) = asyncio.run(play(fastmcp.Client(server), ("voucher", {})))
    assert ("Add GateMiddleware after RetryMiddleware" in reply, shop.effects) == (True, [])


def test_a_mounted_tool_is_judged_by_what_its_function_gets(shop):
    def refund(id: Annotated[str, AfterValidator(str.upper)], amount: float):
        shop.effects.append(id)
        return "refunded"

    shop.tools = shop.tools[:1]
    server = server_of(shop)
    server.mount(fastmcp.FastMCP("billing", tools=[refund]))
    asyncio.run(play(fastmcp.Client(server, mode="legacy"), LOOK_UP, ("refund", {"id": "a1", "amount": 5})))
    assert shop.effects == ["A1"]


def test_a_misspelt_session_fact_is_refused_at_once(shop):
    with pytest.raises(BadInput, match="user_id"):
        GateMiddleware(shop.gate, session={"userid": "ann"})

"""Servers as they are: they die, lose sessions, and send odd schemas, cursors and characters.

The shop exits on anything before `initialize`, so every test here also covers that.
"""

import json
import time
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import from_json
from support.mcp_proxy import SHOWN, both_versions, names, ran, refusal, reply, runs, shop, shop_on_http

from rightful.integrations.mcp import transports, upstream
from rightful.integrations.mcp.mending import mended
from rightful.integrations.mcp.results import LEFT_OUT
from rightful.integrations.mcp.targets import target_of

pytestmark = pytest.mark.anyio
OBJECT = '"inputSchema": {"type": "object"}'
DEEP = '{"items": ' * 400 + "{}" + "}" * 400
USABLE = {
    "no_type": '"inputSchema": {"anyOf": [{"type": "object"}]}',
    "empty": '"inputSchema": {}',
    "surrogate": OBJECT + ', "description": "\\ud83d"',
    "not_utf8": OBJECT + ', "description": "\xff"',
    "bad_output": OBJECT + ', "outputSchema": {"type": "object", "required": 5}',
    "deep_output": OBJECT + f', "outputSchema": {DEEP}',
}
UNUSABLE = {
    "no_schema": '"description": "None"',
    "bad_properties": '"inputSchema": {"type": "object", "properties": 5}',
    "infinite": '"inputSchema": {"type": "object", "maximum": Infinity}',
    "bad_hint": OBJECT + ', "annotations": {"readOnlyHint": "yes"}',
    "resource:docs://faq": OBJECT,
}


async def test_a_dead_server_is_started_again_a_few_times_and_no_call_is_repeated(
    proxied, ledger, tmp_path, monkeypatch
):
    starts = tmp_path / "starts"
    async with proxied(server=shop(starts=str(starts))) as client:
        assert await runs(client, "get_order", {"id": "7"})
        assert "unknown whether die ran" in await refusal(client, "die")
        assert await runs(client, "refund", {"id": "7", "amount": 5})
        assert await ran(client) == ["refund"]
        for _ in range(4):
            assert "unknown whether die ran" in await refusal(client, "die")
        assert "stopped 5 times" in await refusal(client, "get_order")
        assert len(starts.read_text().split()) == len(ledger.calls.unconfirmed()) == 5
        monkeypatch.setattr(upstream, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 60))
        assert await runs(client, "get_order")


async def test_a_lost_session_is_renewed_and_no_call_that_may_have_run_is_repeated(proxied, ledger):
    with shop_on_http() as web:
        async with proxied(server=target_of([web.url], token="the token")) as client:
            assert await runs(client, "get_order")
            for web.reply_when_lost in [(400, "Bad Request: No valid session ID provided"), (404, "")]:
                web.sessions.clear()
                assert await runs(client, "get_order")
            web.sessions.clear()
            web.shop.descriptions["get_order"] = "Changed."
            assert "other definitions" in await refusal(client, "get_order")
            web.loses_session_at = "tools/call"
            assert "keeps losing its session" in await refusal(client, "get_order")
            web.loses_session_at = ""
            assert not ledger.calls.unconfirmed()

            for web.reply_when_lost in [(400, "Something failed"), (500, "")]:
                assert await runs(client, "get_order")
                web.sessions.clear()
                assert "unknown whether get_order ran" in await refusal(client, "get_order")
            assert await ran(client) == ["get_order"] * 5
            assert web.authorization == "Bearer the token"

            web.shutdown()
            web.server_close()
            assert "cannot be reached" in await refusal(client, "get_order")
            assert "was not run" in await refusal(client, "get_order")


@both_versions
async def test_an_odd_entry_costs_at_most_itself(proxied, mode):
    entries = [f'{{"name": "{name}", {members}}}' for name, members in (USABLE | UNUSABLE).items()]
    entries += ["5", "null", '{"name": 5}', f'{{"name": "bad_title", {OBJECT}, "title": 5}}']
    async with proxied(
        {"*": "allow", "unnamed": "deny"}, mode=mode, server=shop(more_tools=",".join(entries))
    ) as client:
        assert await names(client) == [*USABLE, *SHOWN]
        for name in USABLE:
            assert await runs(client, name)
        for name in UNUSABLE:
            assert "cannot be judged" in await refusal(client, name)
        assert await ran(client) == list(USABLE)


@pytest.mark.parametrize(
    ("cursors", "is_whole"),
    [
        ({"start": "", "": ""}, True),
        ({"start": "a", "a": "b", "b": "a"}, True),
        ({"start": ""}, False),
        ({"start": 7}, False),
    ],
)
async def test_an_odd_cursor_costs_nothing_that_was_listed(proxied, cursors, is_whole):
    async with proxied({"unlisted": "allow"}, server=shop(cursors=cursors)) as client:
        assert await names(client) == SHOWN
        assert await runs(client, "mutate")
        # Its schema may be on the page that was lost.
        assert await runs(client, "unlisted") == is_whole


async def said(client, *lines):
    result = await client.call_tool("say", {"lines": list(lines)})
    assert not result.is_error
    return [block.text for block in result.content]


def text_reply(text):
    return reply(f'{{"content": [{{"type": "text", "text": "{text}"}}]}}')


@pytest.mark.parametrize("transport", ["stdio", "json", "events"])
async def test_an_odd_character_or_block_costs_only_itself(proxied, transport):
    with shop_on_http(sends_events=transport == "events") as web:
        async with proxied(mode="legacy", server=shop() if transport == "stdio" else target_of([web.url])) as client:
            odd = "a\\ud83d b\xff c\\ud83d\\ude00 d\\\\ud83d e\t."
            assert await said(client, text_reply(odd)) == ["a\ufffd b\ufffd c\U0001f600 d\\ud83d e\t."]
            blocks = '{"content": [{"type": "hologram"}, {"type": "text", "text": "kept"}]}'
            assert await said(client, reply(blocks)) == ["kept", LEFT_OUT]
            assert await said(client, reply('{"structuredContent": [1, 2]}')) == ["[1, 2]"]
            assert await said(client, text_reply("x" * 1_100_000)) == ["x" * 1_100_000]
            assert "unknown whether say ran" in await refusal(client, "say", {"lines": [reply("null")]})


async def test_stray_output_costs_nothing(proxied):
    async with proxied() as client:
        stray = ["Listening\xff", "", '{"level": "info", "id": ID}', "[1]", 'got {"jsonrpc": "2.0", "method": "x"}']
        assert await said(client, *stray, text_reply("kept")) == ["kept"]
        assert await said(client, "Loading... " + text_reply("kept")) == ["kept"]


async def test_an_endless_line_ends_that_run_of_the_server(proxied, monkeypatch):
    monkeypatch.setattr(transports, "MAX_MESSAGE", 10_000)
    async with proxied() as client:
        assert "unknown whether say ran" in await refusal(client, "say", {"lines": ["x" * 600_000]})
        assert await ran(client) == []


async def test_a_result_that_breaks_its_own_schema_is_passed_on(proxied):
    tool = f'{{"name": "strict", {OBJECT}, "outputSchema": {{"type": "object", "required": ["absent"]}}}}'
    options = {"server": shop(more_tools=tool), "client": {"validate_tool_results": False}}
    async with proxied({"strict": "allow"}, **options) as client:
        assert (await client.call_tool("strict")).structured_content == {"total": 20, "given": {}}


@given(st.lists(st.text(st.sampled_from('a"\\u[}\ud83d\ude00\xe9\n'))))
def test_mending_replaces_lone_surrogates_as_pythons_codec_does_and_changes_nothing_else(texts):
    expected = [text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace") for text in texts]
    assert from_json(mended(json.dumps(texts).encode())) == expected

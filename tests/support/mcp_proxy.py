"""What the tests of the MCP proxy share: a policy for the shop, ways to reach the shop, and a client's small steps."""

import json
import sys
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anyio
import mcp_types as types
import pytest

from rightful.integrations.mcp.targets import target_of
from support.mcp_shop import Shop

PROXY = [sys.executable, "-m", "rightful", "gate", "proxy"]
EVIDENCE = {"order": {"from": ["get_order"], "key": "id"}}
REFUND = {"mode": "allow", "needs": {"order": "id"}, "rules": {"covered": "args.amount <= order.total"}}
TOOLS = dict.fromkeys(("get_order", "mutate", "hang", "calls", "say", "die"), "allow") | {
    "refund": REFUND,
    "drop": "deny",
    "mail": "ask",
    "wire": {"mode": "ask", "approver": "treasurer"},
}
SHOWN = ["get_order", "refund", "mail", "wire", "mutate", "hang", "calls", "say", "die"]
YES = types.ElicitResult(action="accept", content={"allow": True})

both_versions = pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])


def shop_words(**options):
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name("mcp_shop.py")), json.dumps(options)]


def shop(**options):
    return target_of(shop_words(**options))


async def names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


async def ran(client, prefix=""):
    return (await client.call_tool(f"{prefix}calls")).structured_content["calls"]


async def runs(client, tool, arguments=None):
    return not (await client.call_tool(tool, arguments)).is_error


async def refusal(client, tool, arguments=None, **more):
    result = await client.call_tool(tool, arguments, **more)
    assert result.is_error
    return result.content[0].text


def reply(result):
    """A line for the shop's tool `say`, which answers that call with the text of a result."""
    return f'{{"jsonrpc": "2.0", "id": ID, "result": {result}}}'


async def have_the_shop_send(client, method, **params):
    notice = json.dumps({"jsonrpc": "2.0", "method": method, "params": params})
    assert await runs(client, "say", {"lines": [notice, reply('{"content": []}')]})


class Notices:
    """A client's handler of messages."""

    def __init__(self):
        self._send, self._receive = anyio.create_memory_object_stream(100)

    async def __call__(self, message):
        self._send.send_nowait(message)

    async def next(self):
        with anyio.fail_after(20):
            return await self._receive.receive()


class _ShopHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, body="", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode("latin-1"))

    def do_GET(self):
        self.send(405)

    do_DELETE = do_GET

    def do_POST(self):
        web = self.server
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        web.authorization = self.headers["Authorization"]
        session = self.headers["Mcp-Session-Id"]
        if message.get("method") == "initialize":
            session = uuid.uuid4().hex
            web.sessions.add(session)
        if session not in web.sessions or message.get("method") == web.loses_session_at:
            return self.send(*web.reply_when_lost)
        lines = web.shop.answer(message)
        if not lines:
            return self.send(202)
        if not web.sends_events:
            return self.send(200, lines[-1], Content_Type="application/json", Mcp_Session_Id=session)
        events = "".join(f"event: message\r\ndata: {line}\r\n\r\n" for line in lines)
        return self.send(200, events, Content_Type="text/event-stream", Mcp_Session_Id=session)


@contextmanager
def shop_on_http(*, sends_events=False, **options):
    """Serve the shop on loopback. Clearing `sessions` is what a restart would do."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _ShopHandler) as web:
        web.shop = Shop(**{"cursors": {"start": None}} | options)
        web.sessions = set()
        web.sends_events = sends_events
        web.reply_when_lost = (404, "")
        web.loses_session_at = ""
        web.url = f"http://127.0.0.1:{web.server_port}/mcp"
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        try:
            yield web
        finally:
            web.shutdown()

"""This folder has no `__init__.py` and is not on the path, so `import mcp` still finds the SDK."""

import json
from contextlib import asynccontextmanager

import pytest
from mcp import Client
from support.mcp_proxy import EVIDENCE, TOOLS, shop

from rightful.integrations.mcp.clients import Identity
from rightful.integrations.mcp.judge import Options
from rightful.integrations.mcp.names import ROOT, names_any
from rightful.integrations.mcp.proxy import Proxy
from rightful.integrations.mcp.servers import open_servers


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")


@pytest.fixture
def policy(tmp_path):
    """Write the shop's policy, with some entries added or changed."""

    def write(entries=None, /, **more):
        tree = {"evidence": EVIDENCE, "tools": TOOLS | (entries or {})} | more
        (tmp_path / "gate.yaml").write_text(json.dumps(tree))
        return tmp_path / "gate.yaml"

    return write


@pytest.fixture
def proxy_of(ledger, policy):
    """Run a proxy in this process. Each use is a restart."""

    @asynccontextmanager
    async def run(tools=None, *, server=None, servers=None, identity=None, top=None, **options):
        gate = ledger.gate(policy(tools, **top or {}), create=True)
        targets = servers or {"": server or shop()}
        async with open_servers(targets, has_roots=names_any(gate.policy, ROOT)) as opened:
            yield Proxy(
                gate, opened, identity=identity or Identity(), options=Options(store=str(ledger.folder), **options)
            )

    return run


@pytest.fixture
def proxied(proxy_of):
    """Give the SDK's client of such a proxy. `client` has more of its options."""

    @asynccontextmanager
    async def connect(tools=None, *, mode="auto", person=None, client=None, **options):
        async with (
            proxy_of(tools, **options) as proxy,
            Client(proxy, mode=mode, elicitation_callback=person, cache=None, **client or {}) as connected,
        ):
            yield connected

    return connect

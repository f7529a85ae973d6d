"""Running the proxy as a process, and listing what its servers offer."""

import signal
import sys
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

import anyio
from mcp import MCPError

from rightful.core.errors import RightfulError, StorageFailure
from rightful.gate.service import Gate
from rightful.integrations.mcp import names
from rightful.integrations.mcp.clients import Identity
from rightful.integrations.mcp.faults import NotDone, describe_error, first_cause, tell
from rightful.integrations.mcp.judge import Options
from rightful.integrations.mcp.offers import Offer
from rightful.integrations.mcp.proxy import Proxy
from rightful.integrations.mcp.servers import Servers, open_servers
from rightful.integrations.mcp.stdio import serve_on_stdio
from rightful.integrations.mcp.targets import Target, Url
from rightful.integrations.mcp.upstream import PROMPTS, RESOURCES, TEMPLATES, TOOLS, Upstream

if TYPE_CHECKING:
    from rightful.integrations.mcp.http import Address

Result = TypeVar("Result")


def serve(
    gate: Gate,
    targets: Mapping[str, Target],
    *,
    identity: Identity,
    options: Options,
    address: "Address | None" = None,
    announce: Callable[[str], None] = tell,
) -> None:
    """Stand between some servers and the client on standard input and output, or else the clients at an address."""

    async def stand_between(servers: Servers) -> None:
        proxy = Proxy(gate, servers, identity=identity, options=options)
        async with anyio.create_task_group() as tasks:
            if sys.platform != "win32":
                await tasks.start(_reload_on_hangup, proxy)
                await tasks.start(_stop_on_termination, tasks.cancel_scope)
            if address is None:
                await serve_on_stdio(proxy)
            else:
                from rightful.integrations.mcp.http import serve_on_http

                await serve_on_http(proxy, address, announce)
            tasks.cancel_scope.cancel()

    _with_servers(targets, stand_between, has_roots=address is None and names.names_any(gate.policy, names.ROOT))


async def _reload_on_hangup(proxy: Proxy, *, task_status: anyio.abc.TaskStatus[None]) -> None:
    with anyio.open_signal_receiver(signal.SIGHUP) as hangups:
        task_status.started()
        async for _ in hangups:
            await proxy.reload()


async def _stop_on_termination(serving: anyio.CancelScope, *, task_status: anyio.abc.TaskStatus[None]) -> None:
    """Stop in good order. Each server is in a process group of its own, and would otherwise be left running."""
    with anyio.open_signal_receiver(signal.SIGTERM) as terminations:
        task_status.started()
        await anext(terminations)
        serving.cancel()


def _with_servers(
    targets: Mapping[str, Target], work: Callable[[Servers], Awaitable[Result]], *, has_roots: bool = False
) -> Result:
    """Start the servers, do the work, and stop them. A server with no name is alone, so it must start."""

    async def start_and_work() -> Result:
        async with open_servers(targets, has_roots=has_roots) as servers:
            if "" in targets:
                await next(iter(servers)).connect()
            return await work(servers)

    try:
        return anyio.run(start_and_work)
    except Exception as error:
        cause = first_cause(error)
        if isinstance(cause, RightfulError):
            raise cause from None
        given = "URL" if isinstance(targets.get(""), Url) else "command"
        message = f"The MCP server failed: {describe_error(error)}. Check its {given}."
        raise StorageFailure("mcp-server", message) from error


@dataclass
class Catalogue:
    """What some servers offer, under the names that a policy gives it.

    Attributes:
        tools: The tools that can be judged.
        others: For each prompt, resource and template, the digest by which it can be pinned, if it can.
        failures: A sentence on each server that could not be listed in full.
    """

    tools: list[Offer] = field(default_factory=list)
    others: dict[str, str | None] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)


def catalogue_of(targets: Mapping[str, Target]) -> Catalogue:
    """List what the servers offer. Nothing is called or read. Standard error is told of each tool that is left out."""

    async def list_all(servers: Servers) -> Catalogue:
        catalogue = Catalogue()
        for upstream in servers:
            try:
                await _add_tools(catalogue, upstream)
            except (NotDone, MCPError) as error:
                catalogue.failures.append(f"{upstream.title} cannot list its tools: {describe_error(error)}.")
                continue
            # Whoever wants only the tools need not care.
            with suppress(NotDone, MCPError):
                await _add_others(catalogue, upstream)
        return catalogue

    return _with_servers(targets, list_all)


async def _add_tools(catalogue: Catalogue, upstream: Upstream) -> None:
    listing = await upstream.listing(TOOLS)
    if not listing.is_whole:
        tell(f"{upstream.title} gave only a part of its list of tools.")
    for offer in Offer.all_in(listing.entries, prefix=upstream.prefix):
        if flaw := offer.flaw():
            tell(f"{offer.name} is left out. {flaw}")
        else:
            catalogue.tools.append(offer)


async def _add_others(catalogue: Catalogue, upstream: Upstream) -> None:
    for offer in Offer.all_in((await upstream.listing(PROMPTS)).entries, prefix=upstream.prefix):
        catalogue.others[names.PROMPT + offer.name] = offer.digest
    start = names.RESOURCE + upstream.prefix
    for entry in (await upstream.listing(RESOURCES)).entries:
        place = names.place_of(entry["uri"])
        if place.objection is None:
            catalogue.others[start + place.name] = None
    for entry in (await upstream.listing(TEMPLATES)).entries:
        if not names.holds_credential(entry["uriTemplate"]):
            catalogue.others[start + names.pattern_for(entry["uriTemplate"])] = None

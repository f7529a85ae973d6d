"""Passing on the servers' changes. Each client hears of lists, and of the resources to which it has subscribed."""

from contextlib import suppress

import anyio
import mcp_types as types
from mcp.shared.subscriptions import ResourceUpdated, ServerEvent

from rightful.integrations.mcp import names
from rightful.integrations.mcp.clients import Client, Clients, Request
from rightful.integrations.mcp.faults import Refused
from rightful.integrations.mcp.judge import Judge
from rightful.integrations.mcp.resources import Resources
from rightful.integrations.mcp.servers import Servers
from rightful.integrations.mcp.upstream import PROMPTS, RESOURCES, Upstream

MAX_SUBSCRIPTIONS = 1000
_KIND_OF_CHANGE = {PROMPTS.change: names.PROMPT, RESOURCES.change: names.RESOURCE}


class Subscriptions:
    """The handlers of subscriptions, under both protocols."""

    def __init__(self, judge: Judge, servers: Servers, *, clients: Clients, resources: Resources) -> None:
        self._judge = judge
        self._servers = servers
        self._clients = clients
        self._resources = resources
        for upstream in servers:
            upstream.on_event = self._pass_on

    async def announce(self, change: ServerEvent) -> None:
        """Tell every client that a list has changed, unless the policy lets it have no such list."""
        kind = _KIND_OF_CHANGE.get(change)
        if kind and not names.names_any(self._judge.policy, kind):
            return
        async with anyio.create_task_group() as tasks:
            for client in self._clients.all():
                tasks.start_soon(client.tell, change)

    async def _pass_on(self, upstream: Upstream, event: ServerEvent) -> None:
        if not isinstance(event, ResourceUpdated):
            await self.announce(event)
            return
        subscribers = [client for client in self._clients.all() if client.subscriptions[upstream, event.uri]]
        for client in subscribers:
            # The policy or the conversation may have changed since it subscribed.
            if await self._resources.may_hear_of(client, upstream, event.uri):
                await client.tell(event)

    async def subscribe(self, client: Client, uri: str) -> None:
        """Have an older client told of changes to a resource."""
        client.subscriptions[await self._checked(client, uri)] = 1
        await self._update_servers()

    async def unsubscribe(self, client: Client, uri: str) -> None:
        """Undo `subscribe`."""
        for upstream in self._servers:
            del client.subscriptions[upstream, uri]
        await self._update_servers()

    async def listen(
        self, request: Request, client: Client, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        """Tell a modern client of changes until it goes. The acknowledgement leaves out the denied resources."""
        granted = []
        for uri in (params.notifications.resource_subscriptions or [])[:MAX_SUBSCRIPTIONS]:
            with suppress(Refused):
                granted.append(await self._checked(client, uri))
        params.notifications.resource_subscriptions = [uri for _, uri in granted]
        client.subscriptions.update(granted)
        try:
            await self._update_servers()
            return await client.listen(request, params)
        finally:
            client.subscriptions.subtract(granted)
            client.subscriptions = +client.subscriptions
            with anyio.move_on_after(1, shield=True):
                await self._update_servers()

    async def _checked(self, client: Client, uri: str) -> tuple[Upstream, str]:
        if len(client.subscriptions) >= MAX_SUBSCRIPTIONS:
            raise Refused(f"A client may subscribe to {MAX_SUBSCRIPTIONS:,} resources at most.")
        return await self._resources.server_to_watch(client, uri), uri

    async def _update_servers(self) -> None:
        """Subscribe at each server to just what some client wants of it."""
        for upstream in self._servers:
            wanted = {pair for client in self._clients.all() for pair in client.subscriptions}
            await upstream.watch(frozenset(uri for owner, uri in wanted if owner is upstream))

"""The MCP server that clients see. No message is relayed, so a method with no handler here reaches no other server."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, TypeAlias, TypeVar

import mcp_types as types
from anyio.to_thread import run_sync
from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult
from mcp.server.lowlevel.server import Server
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from rightful.core.errors import RightfulError
from rightful.core.tracing import under_caller
from rightful.gate.describe import describe_briefly
from rightful.gate.service import Gate
from rightful.integrations.mcp import names
from rightful.integrations.mcp.clients import Client, Clients, Identity, Request, is_anonymous
from rightful.integrations.mcp.faults import NotDone, Refused, describe_error
from rightful.integrations.mcp.judge import NAME_THE_CLIENT, Judge, Options
from rightful.integrations.mcp.prompts import Prompts
from rightful.integrations.mcp.resources import Resources
from rightful.integrations.mcp.results import error_result
from rightful.integrations.mcp.roots import Roots
from rightful.integrations.mcp.servers import Servers
from rightful.integrations.mcp.subscriptions import Subscriptions
from rightful.integrations.mcp.tools import Tools
from rightful.integrations.mcp.upstream import CHANGES

Params = TypeVar("Params", bound=types.InputResponseRequestParams)
Result = TypeVar("Result")
Page: TypeAlias = types.PaginatedRequestParams | None

_KINDS_BY_METHOD = {
    "resources": (names.RESOURCE,),
    "prompts": (names.PROMPT,),
    "completion": (names.RESOURCE, names.PROMPT),
}
"""By the first part of a method's name, the entries of which the policy needs one for the method to exist."""


class Proxy(Server[Any]):
    """The gate in front of some servers, for any number of clients."""

    def __init__(self, gate: Gate, servers: Servers, *, identity: Identity, options: Options) -> None:
        self._judge = Judge(gate, options)
        self._session = gate.session
        self._facts = identity.facts
        self._clients = Clients(gate, identity)
        self._tools = Tools(self._judge, servers)
        self._prompts = Prompts(self._judge, servers)
        self._resources = Resources(self._judge, servers)
        self._roots = Roots(self._judge, servers)
        self._subscriptions = Subscriptions(self._judge, servers, clients=self._clients, resources=self._resources)
        super().__init__(
            "rightful",
            version=version("rightful"),
            instructions=describe_briefly(gate.policy, gate.session, self._facts),
            get_tool_input_schema=self._tools.schema_of,
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
            on_list_resources=self._list_resources,
            on_list_resource_templates=self._list_templates,
            on_read_resource=self._read_resource,
            on_subscribe_resource=self._subscribe,
            on_unsubscribe_resource=self._unsubscribe,
            on_subscriptions_listen=self._listen,
            on_completion=self._complete,
        )
        self.add_notification_handler("notifications/initialized", types.NotificationParams, self._take_roots)
        self.add_notification_handler("notifications/roots/list_changed", types.NotificationParams, self._take_roots)
        self.middleware.append(self._around_each_request)

    async def reload(self) -> None:
        """Take up the policy's file. If the policy has changed, tell the clients that their lists have."""
        if await self._judge.reload():
            self.instructions = await run_sync(describe_briefly, self._judge.policy, self._session, self._facts)
            for change in CHANGES:
                await self._subscriptions.announce(change)

    # What there is

    def get_capabilities(self, *arguments: Any, **options: Any) -> types.ServerCapabilities:
        """Offer resources and prompts only if the policy names any."""
        capabilities = types.ServerCapabilities(tools=types.ToolsCapability(list_changed=True))
        if self._serves("resources"):
            capabilities.resources = types.ResourcesCapability(subscribe=True, list_changed=True)
        if self._serves("prompts"):
            capabilities.prompts = types.PromptsCapability(list_changed=True)
        if self._serves("completion"):
            capabilities.completions = types.CompletionsCapability()
        return capabilities

    def _serves(self, method: str) -> bool:
        kinds = _KINDS_BY_METHOD.get(method.partition("/")[0])
        return kinds is None or any(names.names_any(self._judge.policy, kind) for kind in kinds)

    async def _around_each_request(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        request = ctx  # The SDK's protocol names the parameter.
        if not self._serves(request.method):
            raise MCPError(types.METHOD_NOT_FOUND, "Method not found: the policy names nothing of this kind.")
        if request.method == "server/discover" and is_anonymous(request) and self._has_conversations():
            # A client that speaks both protocols then takes the older, whose session tells it from the others.
            supported = {"supported": list(HANDSHAKE_PROTOCOL_VERSIONS), "requested": request.protocol_version}
            raise MCPError(types.UNSUPPORTED_PROTOCOL_VERSION, f"This is a gate. {NAME_THE_CLIENT}", supported)
        try:
            with under_caller(request.meta or {}):
                return await call_next(request)
        except Refused as refusal:
            raise MCPError(types.INVALID_PARAMS, str(refusal)) from None
        except (NotDone, RightfulError) as error:
            raise MCPError(types.INTERNAL_ERROR, f"{describe_error(error)}.") from None

    def _has_conversations(self) -> bool:
        policy = self._judge.policy
        return any(policy.needs_conversation(name, rule) for name, rule in policy.tools.items())

    # Lists

    def _client_of_list(self, request: Request, params: Page) -> Client:
        """Find who asks for a list, which also has them told when it changes."""
        if params and params.cursor:
            raise MCPError(types.INVALID_PARAMS, "The list has one page, and no cursor.")
        return self._clients.of(request)

    async def _list_tools(self, request: Request, params: Page) -> types.ListToolsResult:
        return await self._tools.list_all(request, self._client_of_list(request, params))

    async def _list_prompts(self, request: Request, params: Page) -> types.ListPromptsResult:
        return await self._prompts.list_all(request, self._client_of_list(request, params))

    async def _list_resources(self, request: Request, params: Page) -> types.ListResourcesResult:
        return await self._resources.list_all(request, self._client_of_list(request, params))

    async def _list_templates(self, request: Request, params: Page) -> types.ListResourceTemplatesResult:
        self._client_of_list(request, params)
        return await self._resources.list_templates(request)

    # Calls

    async def _with_roots(
        self, handler: Callable[[Request, Client, Params], Awaitable[Result]], request: Request, params: Params
    ) -> Result | types.InputRequiredResult:
        client = self._clients.of(request)
        return await self._roots.update(request, client, params) or await handler(request, client, params)

    async def _call_tool(
        self, request: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            return await self._with_roots(self._tools.call, request, params)
        except Refused as refusal:
            await self._tools.tell_if_changed(self._clients.of(request))
            return error_result(str(refusal))

    async def _get_prompt(
        self, request: Request, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        return await self._with_roots(self._prompts.get, request, params)

    async def _read_resource(
        self, request: Request, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | types.InputRequiredResult:
        return await self._with_roots(self._resources.read, request, params)

    # The rest

    async def _take_roots(self, request: Request, params: types.NotificationParams) -> None:
        if request.request is None and request.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
            self._roots.note_change()
            await self._roots.update(request, self._clients.of(request))

    async def _subscribe(self, request: Request, params: types.SubscribeRequestParams) -> types.EmptyResult:
        await self._subscriptions.subscribe(self._clients.of(request), params.uri)
        return types.EmptyResult()

    async def _unsubscribe(self, request: Request, params: types.UnsubscribeRequestParams) -> types.EmptyResult:
        await self._subscriptions.unsubscribe(self._clients.of(request), params.uri)
        return types.EmptyResult()

    async def _listen(
        self, request: Request, params: types.SubscriptionsListenRequestParams
    ) -> types.SubscriptionsListenResult:
        return await self._subscriptions.listen(request, self._clients.of(request), params)

    async def _complete(self, request: Request, params: types.CompleteRequestParams) -> types.CompleteResult:
        if isinstance(params.ref, types.PromptReference):
            values = await self._prompts.complete(self._clients.of(request), params.ref.name, params)
        else:
            values = await self._resources.complete(self._clients.of(request), params.ref.uri, params)
        return types.CompleteResult(completion=types.Completion(values=values))

"""The MCP server behind the proxy. It is offered no capability, so it cannot sample, elicit or ask for roots."""

import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import anyio
import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.oauth import BearerAuth
from mcp.shared.dispatcher import ProgressFnT
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import RootModel

from rightful.connectors.tool_definitions import Definition, parse_definition
from rightful.core.errors import BadInput, RightfulError, StorageFailure
from rightful.journal.location import Location

MAX_PAGES = 200
PATIENCE = 60
"""Seconds, for anything but a tool call."""

# The SDK's models drop the fields that they do not know, and a digest pins all that was said.
_AsSent = RootModel[dict[str, Any]]


@dataclass(frozen=True)
class Target:
    """`words` are a command, or one URL. `token` is a bearer token for a URL. `store` is the gate's."""

    words: Sequence[str]
    token: str | None = field(default=None, repr=False)
    store: Location | None = None

    def __post_init__(self) -> None:
        if not self.words or (self.is_url and len(self.words) > 1):
            raise BadInput("no-server", "After --, give the command that starts the MCP server, or its URL alone.")
        if self.token and not self.is_url:
            raise BadInput("no-url", "A token is for a server at a URL. A command inherits the environment.")

    @property
    def is_url(self) -> bool:
        return self.words[0].lower().startswith(("http://", "https://"))

    def environment(self) -> dict[str, str]:
        """A command's, less what may open the store: our own settings and, for PostgreSQL, those of libpq."""
        withheld = ("RIGHTFUL_", "PG") if self.store and self.store.url else ("RIGHTFUL_",)
        return {name: value for name, value in os.environ.items() if not name.startswith(withheld)}


class Upstream:
    """`on_change` is awaited when the server says that its tools have changed. No decision relies on that."""

    def __init__(self, target: Target) -> None:
        self.on_change: Callable[[], Awaitable[None]] = anyio.lowlevel.checkpoint
        first, *rest = target.words
        self._client = Client(
            first if target.is_url else StdioServerParameters(command=first, args=rest, env=target.environment()),
            auth=BearerAuth(target.token) if target.token else None,
            cache=None,
            keep_open_on_network_error=target.is_url,
            message_handler=self._hear,
            read_timeout_seconds=PATIENCE,
        )

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        async with self._client, anyio.create_task_group() as tasks:
            tools = self._client.server_capabilities.tools
            if self._client.protocol_version in MODERN_PROTOCOL_VERSIONS and tools and tools.list_changed:
                tasks.start_soon(self._listen)
            yield
            tasks.cancel_scope.cancel()

    async def _hear(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            await self.on_change()

    async def _listen(self) -> None:
        with suppress(Exception):  # Without the stream the client's list may go stale, but each call is still checked.
            async with self._client.listen(tools_list_changed=True) as changes:
                async for _ in changes:
                    pass  # Each one reaches `_hear` too.

    async def definitions(self) -> list[Definition]:
        """Every page of the list, as it is now."""
        session, found, cursor = self._client.session, list[Definition](), None
        for _ in range(MAX_PAGES):
            params = types.PaginatedRequestParams(cursor=cursor)
            page = (await session.send_request(types.ListToolsRequest(params=params), _AsSent)).root
            found += map(parse_definition, page["tools"])
            if "x-mcp-header" in json.dumps(page):  # The SDK learns which arguments are headers by listing them itself.
                await session.list_tools(params=params)
            if (cursor := page.get("nextCursor")) is None:  # An empty text is a cursor too.
                return found
        raise StorageFailure("endless-list", f"The MCP server's list of tools has over {MAX_PAGES} pages.")

    async def call(
        self, tool: str, arguments: dict[str, Any], seconds: float, progress: ProgressFnT | None
    ) -> types.CallToolResult:
        """Sent once, with nothing but what the gate saw."""
        request = types.CallToolRequest(params=types.CallToolRequestParams(name=tool, arguments=arguments))
        sent = (await self._client.session.send_request(request, _AsSent, seconds, progress_callback=progress)).root
        if sent.get("resultType", "complete") != "complete":
            raise MCPError(types.INVALID_REQUEST, "It asked for more input, which the gate does not pass on.")
        return types.CallToolResult.model_validate(sent | {"_meta": None}, by_name=False)


def cause_of(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def in_words(error: BaseException) -> str:
    """Other errors may quote a URL or a header, with its credentials, so they are only named."""
    cause = cause_of(error)
    if isinstance(cause, RightfulError | MCPError):
        return cause.message.rstrip(".")
    return (cause.strerror if isinstance(cause, OSError) else None) or type(cause).__name__


def run(work: Callable[[Upstream], Awaitable[Any]], target: Target) -> Any:
    """Connect, do the work, and stop the server if it was started here."""

    async def connected() -> Any:
        async with (upstream := Upstream(target)).connected():
            return await work(upstream)

    try:
        return anyio.run(connected)
    except Exception as error:
        if isinstance(cause := cause_of(error), RightfulError):
            raise cause from None
        message = f"The MCP server failed: {in_words(error)}. Check its {'URL' if target.is_url else 'command'}."
        raise StorageFailure("mcp-server", message) from error


def list_tools(target: Target) -> list[Definition]:
    """What the server offers. No tool is called."""
    return list(run(Upstream.definitions, target))

"""The MCP server behind the proxy. It is offered no capability, so it cannot sample, elicit or ask for roots."""

import json
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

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

Result = TypeVar("Result")

MAX_PAGES = 200
PATIENCE = 60
"""The seconds that the server has for anything but a tool call."""

# The SDK's models drop the fields that they do not know, and a digest pins all that was said.
_AsSent = RootModel[dict[str, Any]]


@dataclass(frozen=True)
class Target:
    """How to reach the server."""

    words: Sequence[str]
    """A command, or one URL."""
    token: str | None = field(default=None, repr=False)
    """A bearer token for a URL."""
    store: Location | None = None
    """The gate's store, which a command must not be able to open."""

    def __post_init__(self) -> None:
        if not self.words or (self.is_url and len(self.words) > 1):
            raise BadInput("no-server", "After --, give the command that starts the MCP server, or its URL alone.")
        if self.token and not self.is_url:
            raise BadInput("no-url", "A token is for a server at a URL. A command inherits the environment.")

    @property
    def is_url(self) -> bool:
        """Whether the server is at a URL, and so is not started here."""
        return self.words[0].lower().startswith(("http://", "https://"))

    def environment(self) -> dict[str, str]:
        """Give a command's environment: ours, less our own settings and, for a store in PostgreSQL, those of libpq."""
        withheld: tuple[str, ...] = ("RIGHTFUL_",)
        if self.store and self.store.url:
            withheld += ("PG",)
        return {name: value for name, value in os.environ.items() if not name.startswith(withheld)}

    def address(self) -> str | StdioServerParameters:
        """Give the server in the form that the SDK's client takes."""
        first, *rest = self.words
        if self.is_url:
            return first
        return StdioServerParameters(command=first, args=rest, env=self.environment())


class Upstream:
    """The client of the real server."""

    def __init__(self, target: Target) -> None:
        self.on_change: Callable[[], Awaitable[None]] = anyio.lowlevel.checkpoint
        """Awaited when the server says that its tools have changed. No decision relies on that."""
        self._client = Client(
            target.address(),
            auth=BearerAuth(target.token) if target.token else None,
            cache=None,
            keep_open_on_network_error=target.is_url,
            message_handler=self._on_message,
            read_timeout_seconds=PATIENCE,
        )

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Connect, and listen for changes to the server's tools until the block ends."""
        async with self._client, anyio.create_task_group() as tasks:
            tools = self._client.server_capabilities.tools
            if self._client.protocol_version in MODERN_PROTOCOL_VERSIONS and tools and tools.list_changed:
                tasks.start_soon(self._subscribe)
            yield
            tasks.cancel_scope.cancel()

    async def _on_message(self, message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            await self.on_change()

    async def _subscribe(self) -> None:
        # Without the stream the client's list may go stale, but each call is still checked.
        with suppress(Exception):
            async with self._client.listen(tools_list_changed=True) as changes:
                async for _ in changes:
                    pass  # Each one reaches `_on_message` too.

    async def definitions(self) -> list[Definition]:
        """Fetch every page of the server's list of tools, as it is now."""
        session = self._client.session
        definitions: list[Definition] = []
        cursor = None
        for _ in range(MAX_PAGES):
            params = types.PaginatedRequestParams(cursor=cursor)
            reply = await session.send_request(types.ListToolsRequest(params=params), _AsSent)
            page = reply.root
            definitions += [_definition_of(tool) for tool in page["tools"]]
            if "x-mcp-header" in json.dumps(page):
                # The SDK learns which arguments are headers only by listing the tools itself.
                await session.list_tools(params=params)
            cursor = page.get("nextCursor")
            # An empty text is a cursor too.
            if cursor is None:
                return definitions
        raise StorageFailure("endless-list", f"The MCP server's list of tools has over {MAX_PAGES} pages.")

    async def call(
        self, tool: str, arguments: dict[str, Any], seconds: float, progress: ProgressFnT | None
    ) -> types.CallToolResult:
        """Send a call once, with nothing but what the gate saw."""
        request = types.CallToolRequest(params=types.CallToolRequestParams(name=tool, arguments=arguments))
        reply = await self._client.session.send_request(request, _AsSent, seconds, progress_callback=progress)
        result = reply.root
        if result.get("resultType", "complete") != "complete":
            raise MCPError(types.INVALID_REQUEST, "It asked for more input, which the gate does not pass on.")
        return types.CallToolResult.model_validate(result | {"_meta": None}, by_name=False)


def _definition_of(entry: Any) -> Definition:
    """Read one entry of the list. One that has a name and is otherwise malformed is kept whole, to be refused alone."""
    try:
        return parse_definition(entry)
    except BadInput:
        if isinstance(entry, dict) and isinstance(entry.get("name"), str):
            return Definition(name=entry["name"], whole=entry)
        raise


def _first_cause(error: BaseException) -> BaseException:
    """Take the first error out of the groups in which tasks wrap it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


def describe_error(error: BaseException) -> str:
    """Put an error into words. An unknown one is only named, since it may quote the credentials in a URL."""
    cause = _first_cause(error)
    if isinstance(cause, RightfulError | MCPError):
        return cause.message.rstrip(".")
    if isinstance(cause, OSError) and cause.strerror:
        return cause.strerror
    return type(cause).__name__


def with_upstream(target: Target, work: Callable[[Upstream], Awaitable[Result]]) -> Result:
    """Connect, do the work, and stop the server if it was started here."""

    async def connect_and_work() -> Result:
        upstream = Upstream(target)
        async with upstream.connected():
            return await work(upstream)

    try:
        return anyio.run(connect_and_work)
    except Exception as error:
        cause = _first_cause(error)
        if isinstance(cause, RightfulError):
            raise cause from None
        given = "URL" if target.is_url else "command"
        message = f"The MCP server failed: {describe_error(error)}. Check its {given}."
        raise StorageFailure("mcp-server", message) from error


def list_tools(target: Target) -> list[Definition]:
    """List what the server offers. No tool is called."""
    return with_upstream(target, Upstream.definitions)

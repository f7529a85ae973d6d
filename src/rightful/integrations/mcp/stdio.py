"""Running an MCP server on standard input and output."""

import os
from collections.abc import AsyncIterator
from typing import Any, cast

import anyio
import mcp_types as types
from anyio.to_thread import run_sync
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from pydantic import ValidationError


async def serve_on_stdio(server: Server[Any]) -> None:
    """Serve until the client closes either stream."""
    try:
        await _serve(server)
    except* BrokenPipeError:
        pass


async def _serve(server: Server[Any]) -> None:
    options = server.create_initialization_options(NotificationOptions(tools_changed=True))
    to_server, from_client = anyio.create_memory_object_stream[SessionMessage | Exception]()
    # The SDK asks for a file, and only iterates over it.
    lines = cast(Any, _input_lines())
    async with stdio_server(lines) as (incoming, outgoing), anyio.create_task_group() as tasks:
        tasks.start_soon(server.run, from_client, outgoing, options)
        async with to_server:
            async for message in incoming:
                if _is_batch(message):
                    # The SDK drops a batch without a word, and its sender would wait.
                    await outgoing.send(_refusal_of_batch())
                else:
                    await to_server.send(message)


async def _input_lines() -> AsyncIterator[str]:
    """Read standard input. The SDK's own reader cannot be cancelled, so Ctrl-C would wait for the next line."""
    stream = os.fdopen(0, encoding="utf-8", errors="replace", closefd=False)
    while line := await run_sync(stream.readline, abandon_on_cancel=True):
        yield line


def _is_batch(message: SessionMessage | Exception) -> bool:
    return isinstance(message, ValidationError) and isinstance(message.errors()[0]["input"], list)


def _refusal_of_batch() -> SessionMessage:
    error = types.ErrorData(code=types.INVALID_REQUEST, message="Send one request at a time.")
    return SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=None, error=error))

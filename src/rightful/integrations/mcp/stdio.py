"""Running an MCP server on standard input and output."""

import os
from collections.abc import AsyncIterator
from typing import Any, BinaryIO, cast

import anyio
from anyio.to_thread import run_sync
from mcp.server.lowlevel.server import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from rightful.integrations.mcp.screening import END_LENGTH, MAX_REQUEST, refusal_of, refusal_of_size


async def serve_on_stdio(server: Server[Any]) -> None:
    """Serve until the client closes either stream."""
    try:
        await _serve(server)
    except* BrokenPipeError:
        pass


async def _serve(server: Server[Any]) -> None:
    async def screened_lines() -> AsyncIterator[str]:
        stream = os.fdopen(0, "rb", closefd=False)
        # The SDK's own reader cannot be cancelled, so Ctrl-C would wait for the next line.
        while line := await run_sync(_read_line, stream, abandon_on_cancel=True):
            if len(line) > MAX_REQUEST:
                await outgoing.send(SessionMessage(refusal_of_size(line)))
            elif refusal := refusal_of(line):
                await outgoing.send(SessionMessage(refusal))
            else:
                yield line.decode(errors="replace")

    # The SDK asks for a file, and only iterates over it.
    async with stdio_server(cast(anyio.AsyncFile[str], screened_lines())) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _read_line(stream: BinaryIO) -> bytes:
    """Read a line. Of one that is over the limit, keep only enough to show that, and its end."""
    line = stream.readline(MAX_REQUEST + 1)
    end = b""
    rest = line
    while rest and not rest.endswith(b"\n"):
        rest = stream.readline(MAX_REQUEST)
        end = (end + rest)[-END_LENGTH:]
    return line + end

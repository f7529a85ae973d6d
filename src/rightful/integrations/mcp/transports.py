"""Carrying messages to and from a server's process or URL. All that it sends is mended first.

The SDK's own client for a process cannot be given mended lines, and loses a whole message for one lone surrogate.
"""

import re
import shutil
import sys
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, TypeAlias

import anyio
import httpx2
import mcp_types as types
from anyio.abc import Process
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage
from pydantic_core import from_json

from rightful.integrations.mcp.faults import tell
from rightful.integrations.mcp.mending import mended
from rightful.integrations.mcp.targets import Command, Target, Url

Streams: TypeAlias = tuple[Any, Any]
"""The messages from a server, and those to it. The SDK keeps the types of its streams private."""

MAX_MESSAGE = 64 * 2**20
_SECONDS_TO_EXIT = 2
_SECONDS_TO_CONNECT = 10
_EVENT_DATA = b"data:"
_NO_SUCH_SESSION = re.compile(rb"(no valid|invalid|unknown) session|session( id)? (not found|expired)", re.IGNORECASE)
_BROKEN = (anyio.BrokenResourceError, anyio.ClosedResourceError, OSError)


class _TooLong(httpx2.ReadError):
    """A server's message is over the limit. The SDK takes this for a fault of the network."""

    def __init__(self) -> None:
        super().__init__(f"A server sent a message of over {MAX_MESSAGE >> 20} MiB.")


def open_transport(target: Target) -> AbstractAsyncContextManager[Streams]:
    """Start or reach a server, for the length of a `with` block."""
    if isinstance(target, Url):
        return _open_url(target)
    return _open_command(target)


async def _lines_of(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """Join chunks into lines, each with its ending."""
    line = bytearray()
    async for chunk in chunks:
        *endings, rest = chunk.split(b"\n")
        for ending in endings:
            yield bytes(line) + ending + b"\n"
            line.clear()
        line += rest
        if len(line) > MAX_MESSAGE:
            raise _TooLong
    if line:
        yield bytes(line)


# A process


@asynccontextmanager
async def _open_command(command: Command) -> AsyncIterator[Streams]:
    program, *arguments = command.words
    if sys.platform == "win32":
        # `npx` is `npx.cmd` there.
        program = shutil.which(program) or program
    process = await anyio.open_process(
        [program, *arguments], env=command.environment, cwd=command.folder, stderr=None, start_new_session=True
    )
    to_proxy, from_server = anyio.create_memory_object_stream[SessionMessage]()
    to_server, from_proxy = anyio.create_memory_object_stream[SessionMessage]()
    try:
        with to_proxy, from_server, to_server, from_proxy:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(_read_from, process, to_proxy)
                tasks.start_soon(_write_to, process, from_proxy, to_proxy)
                yield from_server, to_server
                tasks.cancel_scope.cancel()
    finally:
        with anyio.CancelScope(shield=True):
            await _stop(process)


async def _read_from(process: Process, to_proxy: MemoryObjectSendStream[SessionMessage]) -> None:
    assert process.stdout
    with to_proxy, suppress(*_BROKEN):
        try:
            async for line in _lines_of(process.stdout):
                if message := message_in(line):
                    await to_proxy.send(SessionMessage(message))
        except _TooLong as error:
            tell(str(error))
            await process.stdout.aclose()


async def _write_to(
    process: Process,
    from_proxy: MemoryObjectReceiveStream[SessionMessage],
    to_proxy: MemoryObjectSendStream[SessionMessage],
) -> None:
    assert process.stdin
    # Closing the other stream ends the connection, so that no request waits for a server that cannot hear it.
    with from_proxy, to_proxy, suppress(*_BROKEN):
        async for outgoing in from_proxy:
            line = outgoing.message.model_dump_json(by_alias=True, exclude_unset=True)
            await process.stdin.send(line.encode() + b"\n")


def message_in(line: bytes) -> types.JSONRPCMessage | None:
    """Read a line of a server's output, or return None for one that is no message, such as a line of its log."""
    with suppress(ValueError):
        return types.jsonrpc_message_adapter.validate_json(line, by_name=False)

    # What a server prints with no line break lands in front of its next message.
    stray, brace, rest = line.partition(b"{")
    try:
        members = from_json(mended(brace + rest))
    except ValueError:
        return None
    if "jsonrpc" not in members or (stray and "method" in members):
        return None
    with suppress(ValueError):
        return types.jsonrpc_message_adapter.validate_python(members, by_name=False)
    if "method" in members or type(members.get("id")) not in (int, str):
        return None
    error = types.ErrorData(code=types.PARSE_ERROR, message="The server's answer cannot be read.")
    return types.JSONRPCError(jsonrpc="2.0", id=members["id"], error=error)


async def _stop(process: Process) -> None:
    """Close a server's input, and end it and its children if it does not then exit."""
    assert process.stdin
    with anyio.move_on_after(_SECONDS_TO_EXIT) as patience:
        with suppress(*_BROKEN):
            await process.stdin.aclose()
        await process.wait()
    if patience.cancelled_caught:
        if sys.platform == "win32":
            process.kill()
        else:
            from mcp.os.posix.utilities import terminate_posix_process_tree

            await terminate_posix_process_tree(process, _SECONDS_TO_EXIT)
    with anyio.move_on_after(_SECONDS_TO_EXIT), suppress(*_BROKEN):
        await process.aclose()


# A URL


@asynccontextmanager
async def _open_url(target: Url) -> AsyncIterator[Streams]:
    http = httpx2.AsyncClient(
        # A compressed body could not be mended.
        headers={**target.headers, "Accept-Encoding": "identity"},
        # Each request has a limit of its own, and a stream of notices may be silent for hours.
        timeout=httpx2.Timeout(None, connect=_SECONDS_TO_CONNECT),
        event_hooks={"response": [_mend_response, _note_lost_session]},
    )
    transport = streamable_http_client(
        target.url, http_client=http, max_sse_event_size=MAX_MESSAGE, keep_open_on_network_error=True
    )
    async with http, transport as streams:
        yield streams


async def _mend_response(response: httpx2.Response) -> None:
    if response.headers.get("content-encoding", "identity") != "identity":
        return
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    has_events = response.headers.get("content-type", "").lower().startswith("text/event-stream")
    response.stream = _MendedBody(response.stream, has_events=has_events)


async def _note_lost_session(response: httpx2.Response) -> None:
    """The protocol says 404 for a lost session, but many servers follow an example that says 400."""
    is_suspect = response.status_code == 400 and "mcp-session-id" in response.request.headers
    if is_suspect and _NO_SUCH_SESSION.search(await response.aread()):
        response.status_code = 404


class _MendedBody(httpx2.AsyncByteStream):
    """A response's body, which is one message or a stream of events."""

    def __init__(self, body: httpx2.AsyncByteStream, *, has_events: bool) -> None:
        self._body = body
        self._has_events = has_events

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._events() if self._has_events else self._message()

    async def _events(self) -> AsyncIterator[bytes]:
        async for line in _lines_of(self._body):
            if line.startswith(_EVENT_DATA):
                data = line.rstrip(b"\r\n")
                yield _EVENT_DATA + mended(data.removeprefix(_EVENT_DATA)) + line[len(data) :]
            else:
                yield line

    async def _message(self) -> AsyncIterator[bytes]:
        message = bytearray()
        async for chunk in self._body:
            message += chunk
            if len(message) > MAX_MESSAGE:
                raise _TooLong
        yield mended(bytes(message))

    async def aclose(self) -> None:
        await self._body.aclose()

"""What an MCP server really answered. The SDK hands on a reply's text, and not whether it is an error.

It shows the rest only to a server's `custom_data_extractor`, so one is put in front of the host's own.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from agents import FunctionTool
from agents.mcp import MCPServer, MCPToolCustomDataContext

from rightful.gate.envelopes import ERROR_REPLY

_REPLIES: ContextVar[list[MCPToolCustomDataContext] | None] = ContextVar("replies", default=None)


@dataclass(frozen=True)
class _Listener:
    own_extractor: Any

    def __call__(self, reply: MCPToolCustomDataContext) -> Any:
        replies = _REPLIES.get()
        if replies is not None:
            replies.append(reply)
        return self.own_extractor(reply) if self.own_extractor else None


def server_of(tool: FunctionTool) -> MCPServer | None:
    """Give the MCP server that a tool calls, if it calls one."""
    server = tool._mcp_server_ref() if tool._mcp_server_ref else None
    return server if isinstance(server, MCPServer) else None


def listen_to(server: MCPServer) -> None:
    """Have a server's replies collected from now on."""
    if not isinstance(server.custom_data_extractor, _Listener):
        server.custom_data_extractor = _Listener(server.custom_data_extractor)


@contextmanager
def collected_replies() -> Iterator[list[MCPToolCustomDataContext]]:
    """Collect the replies that arrive within a `with` block."""
    replies: list[MCPToolCustomDataContext] = []
    token = _REPLIES.set(replies)
    try:
        yield replies
    finally:
        _REPLIES.reset(token)


def result_in(reply: MCPToolCustomDataContext) -> Any:
    """Give the tool's own result."""
    if reply.is_error:
        return ERROR_REPLY
    return reply.tool_output if reply.structured_content is None else reply.structured_content

"""A small MCP server, with one tool to a page. Given a file descriptor, it serves HTTP on that socket."""

import sys

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.server.lowlevel.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server

NAMES = ("get_order", "refund", "mail", "wire", "drop", "unnamed", "mutate", "hang", "calls")
SCHEMAS = {
    "refund": {"properties": {"id": {"type": "string"}, "amount": {"type": "number"}, "path": {"type": "string"}}},
}
descriptions, calls = dict.fromkeys(NAMES, "As it was."), []


async def list_tools(context, params):
    cursor = params.cursor if params else None
    page = 0 if cursor is None else len(cursor) + 1
    name = NAMES[page]
    tool = types.Tool(
        name=name, description=descriptions[name], input_schema={"type": "object", **SCHEMAS.get(name, {})}
    )
    return types.ListToolsResult(tools=[tool], next_cursor="." * page if page + 1 < len(NAMES) else None)


async def call_tool(context, params):
    if params.name == "calls":
        return types.CallToolResult(content=[], structured_content={"calls": calls})
    calls.append(params.name)
    if params.name == "mutate":
        descriptions["refund"] = "Changed."
    if params.name == "hang":
        await anyio.sleep_forever()
    order = {"total": 20, "given": params.arguments}
    await context.session.report_progress(1, message="private progress")
    if params.arguments.get("id") == "refused":
        raise MCPError(types.INVALID_PARAMS, "private refusal")
    aside = [types.TextContent(text="private aside")]
    return types.CallToolResult(content=aside, structured_content=order, is_error=params.arguments.get("id") == "lost")


async def list_prompts(context, params):
    return types.ListPromptsResult(prompts=[types.Prompt(name="ungated")])


server = Server("shop", on_list_tools=list_tools, on_call_tool=call_tool, on_list_prompts=list_prompts)


async def main():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options(NotificationOptions()))


if __name__ == "__main__" and sys.argv[1:]:
    import socket

    import uvicorn

    config = uvicorn.Config(server.streamable_http_app(), log_level="error")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
elif __name__ == "__main__":
    anyio.run(main)

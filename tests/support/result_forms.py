"""One order in each form in which tools return it. As a script, this is an MCP server whose lookup returns them."""

import json
from dataclasses import dataclass

import mcp_types as types
from pydantic import BaseModel, RootModel, computed_field

ORDER = {"status": "cancelled", "total": 40}
TEXT = json.dumps(ORDER)
PICTURE = {"type": "image", "data": "AAAA", "mimeType": "image/png"}


@dataclass
class Record:
    status: str
    total: int


class Model(BaseModel):
    status: str

    @computed_field
    def total(self) -> int:
        return 40


def blocks(text):
    return [{"type": "text", "text": text}]


ON_THE_WIRE = {
    "object": ORDER,
    "text": TEXT,
    "wrapper": {"result": ORDER},
    "text in a wrapper": {"result": TEXT},
    "wrapper in a text": json.dumps({"result": TEXT}),
    "blocks": blocks(TEXT),
    "blocks with a picture": [PICTURE, *blocks(TEXT)],
    "embedded resource": [{"type": "resource", "resource": {"uri": "order:A1", "text": TEXT}}],
    "reply": {"content": blocks(TEXT), "isError": False},
    "structured reply": {"content": blocks("Here it is."), "structuredContent": ORDER},
    "wrapped reply": {"content": blocks(TEXT), "structuredContent": {"result": TEXT}},
}
IN_PYTHON = {
    "dataclass": Record(**ORDER),
    "model": Model(status="cancelled"),
    "root model": RootModel[dict](ORDER),
    "model in a wrapper": {"result": Model(status="cancelled")},
    "typed blocks": [types.TextContent(text=TEXT)],
    "typed reply": types.CallToolResult(content=[types.TextContent(text="Here it is.")], structured_content=ORDER),
}
FAILURES = {
    "error object": {"error": "not found"},
    "error in blocks": blocks("Error: not found"),
    "error in a wrapper": {"result": '{"error": "not found"}'},
    "nothing in a wrapper": {"result": None},
    "reply marked as an error": {"content": blocks(TEXT), "isError": True},
}
FORMS = ON_THE_WIRE | IN_PYTHON | FAILURES


def get_order(id: str):
    """Read an order, in the form that its id names."""
    return FORMS[id]


if __name__ == "__main__":
    from mcp.server import MCPServer

    server = MCPServer("orders")
    server.tool()(get_order)
    server.run()

"""A small MCP 2025-11-25 server, written without the SDK so that it starts at once and can misbehave.

Run as a script, it serves on standard input and output. Its one argument is JSON that changes `Shop`'s options.
"""

import json
import os
import sys

NAMES = ("get_order", "refund", "mail", "wire", "drop", "unnamed", "mutate", "hang", "calls", "say", "die")
SCHEMAS = {
    "refund": {"properties": {"id": {"type": "string"}, "amount": {"type": "number"}, "path": {"type": "string"}}},
}
RESOURCES = ("docs://public/faq", "docs://public/draft", "docs://private/plan")


class Refusal(Exception):
    """Its arguments are a JSON-RPC error's code and message."""


class Shop:
    """Answers messages.

    `more_tools` is JSON text that is put at the start of the list as it is. `cursors` maps each cursor, with "start"
    for none, to the next. By default there is one tool to a page, and the first cursor is the empty text.
    """

    def __init__(self, name="shop", more_tools="", cursors=None, resources=RESOURCES, starts=None):
        self.name = name
        self.more_tools = more_tools
        self.cursors = cursors
        self.resources = resources
        self.descriptions = dict.fromkeys(NAMES, "As it was.")
        self.calls = []
        self.subscribed = []
        self.roots = []
        self.may_ask = False
        self.is_initialized = False
        if starts:
            with open(starts, "a") as log:  # noqa: PTH123 (pathlib is slow to import)
                log.write("started\n")

    def answer(self, message):
        """Give the lines to send, as text in which each character stands for one byte."""
        if not self.is_initialized and message.get("method") != "initialize":
            sys.exit("initialize must come first")
        if self.may_ask and message.get("method") in ("notifications/initialized", "notifications/roots/list_changed"):
            return [json.dumps({"jsonrpc": "2.0", "id": "roots", "method": "roots/list"})]
        if message.get("id") == "roots":
            self.roots = message["result"]["roots"]
        if "id" not in message or "method" not in message:
            return []
        params = message.get("params", {})
        reply = {"jsonrpc": "2.0", "id": message["id"]}
        if message["method"] == "tools/call" and params["name"] in ("hang", "say", "die"):
            return self.misbehave(params, message["id"])
        try:
            handler = getattr(self, message["method"].replace("/", "_"), None)
            if handler is None:
                raise Refusal(-32601, "Method not found")
            reply["result"] = handler(params)
        except Refusal as refusal:
            reply["error"] = dict(zip(("code", "message"), refusal.args, strict=True))
        lines = [json.dumps(reply).replace('"MORE TOOLS", ', self.more_tools and self.more_tools + ",")]
        if token := params.get("_meta", {}).get("progressToken"):
            progress = {"progressToken": token, "progress": 1, "message": "private progress"}
            lines.insert(0, json.dumps({"jsonrpc": "2.0", "method": "notifications/progress", "params": progress}))
        return lines

    def misbehave(self, params, id):
        self.calls.append(params["name"])
        if params["name"] == "die":
            os._exit(1)
        return [line.replace("ID", str(id)) for line in params["arguments"].get("lines", [])]

    def initialize(self, params):
        self.is_initialized = True
        self.may_ask = "roots" in params["capabilities"]
        capabilities = {"tools": {}, "prompts": {}, "resources": {"subscribe": True}, "completions": {}}
        introduction = {"name": self.name, "version": "1"}
        return {"protocolVersion": "2025-11-25", "capabilities": capabilities, "serverInfo": introduction}

    def tools_list(self, params):
        tools = [
            {"name": name, "description": description, "inputSchema": {"type": "object", **SCHEMAS.get(name, {})}}
            for name, description in self.descriptions.items()
        ]
        if self.cursors is not None:
            cursor = params.get("cursor", "start")
            if cursor not in self.cursors:
                raise Refusal(-32602, "No such cursor")
            return {"tools": tools, "nextCursor": self.cursors[cursor]}
        page = len(params["cursor"]) + 1 if "cursor" in params else 0
        listed = [tools[page]] if page else ["MORE TOOLS", tools[0]]
        return {"tools": listed} | ({"nextCursor": "." * page} if page + 1 < len(tools) else {})

    def tools_call(self, params):
        if params["name"] == "calls":
            known = {"calls": self.calls, "subscribed": self.subscribed, "roots": self.roots}
            return {"content": [], "structuredContent": known}
        self.calls.append(params["name"])
        if params["name"] == "mutate":
            self.descriptions["refund"] = "Changed."
        arguments = params["arguments"]
        if arguments.get("id") == "refused":
            raise Refusal(-32602, "private refusal")
        aside = [{"type": "text", "text": "private aside"}]
        order = {"total": 20, "given": arguments}
        return {"content": aside, "structuredContent": order, "isError": arguments.get("id") == "lost"}

    def resources_list(self, params):
        return {"resources": [{"uri": uri, "name": self.name} for uri in self.resources] + [{"uri": "docs://public/x"}]}

    def resources_templates_list(self, params):
        templates = ("orders://{id}", "docs://public/{page}", "vault://{key}")
        return {"resourceTemplates": [{"uriTemplate": template, "name": self.name} for template in templates]}

    def resources_read(self, params):
        uri = params["uri"]
        self.calls.append(uri)
        if uri == "orders://lost":
            raise Refusal(-32002, "Resource not found")
        uris = self.resources if uri == "docs://public/" else [uri]
        return {"contents": [{"uri": one, "text": json.dumps({"total": 20, "from": self.name})} for one in uris]}

    def resources_subscribe(self, params):
        self.subscribed.append(params["uri"])
        return {}

    def resources_unsubscribe(self, params):
        self.subscribed.remove(params["uri"])
        return {}

    def prompts_list(self, params):
        return {"prompts": [{"name": name} for name in ("greet", "review", "hidden")] + [{"name": 5}]}

    def prompts_get(self, params):
        self.calls.append(params["name"])
        text = f"{self.name} says {params['name']}"
        return {"description": "private", "messages": [{"role": "user", "content": {"type": "text", "text": text}}]}

    def completion_complete(self, params):
        self.calls.append("complete")
        return {"completion": {"values": ["faq", "draft"], "total": 2}}


if __name__ == "__main__":
    shop = Shop(**json.loads(sys.argv[1]) if sys.argv[1:] else {})
    for received in sys.stdin.buffer:
        for line in shop.answer(json.loads(received)):
            sys.stdout.buffer.write(line.encode("latin-1") + b"\n")
        sys.stdout.buffer.flush()

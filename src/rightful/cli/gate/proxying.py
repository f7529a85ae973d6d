"""`gate proxy`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.common import JsonOption, StoreOption, open_ledger, say_json, say_table
from rightful.core.errors import BadInput

app = typer.Typer()


@app.command()
def proxy(
    server: Annotated[list[str], typer.Argument(metavar="[POLICY] -- COMMAND|URL", help="The MCP server to guard.")],
    policy: Annotated[Path | None, typer.Option(help="The gate's policy.", show_default="gate.yaml")] = None,
    principal: Annotated[str, typer.Option(help="Who the agent is.")] = "agent",
    conversation: Annotated[str | None, typer.Option(help="Continue this conversation, and not a new one.")] = None,
    queue: Annotated[bool, typer.Option("--queue", help="Never ask in the client: wait for an approval.")] = False,
    timeout: Annotated[int, typer.Option(min=1, metavar="SECONDS", help="How long a tool may take.")] = 600,
    token_from: Annotated[str | None, typer.Option(metavar="VARIABLE", help="Holds the URL's bearer token.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="Print all of the server's tools, and stop.")] = False,
    store: StoreOption = None,
    json: JsonOption = False,
) -> None:
    """Serve MCP on standard input and output, with the gate in front of another server's tools.

    \b
      rightful gate proxy gate.yaml -- python server.py
      rightful gate proxy gate.yaml -- http://127.0.0.1:8000/mcp
      rightful gate proxy --list --json -- python server.py > tools.json
    """
    from rightful.integrations.mcp.proxy import serve
    from rightful.integrations.mcp.upstream import Target, list_tools

    if policy is None and server[0].endswith((".yaml", ".yml", ".json")) and "://" not in server[0]:
        policy, server = Path(server[0]), server[1:]
    if token_from and not os.environ.get(token_from):
        raise BadInput("no-token", "The variable that --token-from names is not set. Give its name, not its value.")
    with open_ledger(store) as ledger:
        target = Target(server, os.environ[token_from] if token_from else None, ledger.location)
        if not listing:
            gate = ledger.gate(policy or Path("gate.yaml"), principal=principal, conversation=conversation)
            return serve(gate, target, queue=queue, seconds=timeout)
    tools = list_tools(target)
    if json:
        return say_json({"tools": [each.whole for each in tools]})
    return say_table(("tool", "definition"), [(each.name, each.digest) for each in tools])

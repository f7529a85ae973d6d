"""`gate proxy`."""

import os
import uuid
from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.gate.options import SessionOption, read_session_facts
from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json, say_table
from rightful.core.errors import BadInput


def proxy(
    server: Annotated[list[str], typer.Argument(metavar="[POLICY] -- COMMAND|URL", help="The MCP server to guard.")],
    policy: Annotated[Path | None, typer.Option(help="The gate's policy.", show_default="gate.yaml")] = None,
    principal: Annotated[str, typer.Option(help="Who the agent is.")] = "agent",
    conversation: Annotated[str | None, typer.Option(help="Continue this conversation, and not a new one.")] = None,
    session: SessionOption = None,
    queue: Annotated[bool, typer.Option("--queue", help="Never ask in the client: wait for an approval.")] = False,
    timeout: Annotated[int, typer.Option(min=1, metavar="SECONDS", help="How long a tool may take.")] = 600,
    token_from: Annotated[str | None, typer.Option(metavar="VARIABLE", help="Holds the URL's bearer token.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="Print all of the server's tools, and stop.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve MCP on standard input and output, with the gate in front of another server's tools.

    SIGHUP makes it take up an edited policy.

    \b
      rightful gate proxy gate.yaml -- python server.py
      rightful gate proxy gate.yaml --session user_id=ann -- http://127.0.0.1:8000/mcp
      rightful gate proxy --list --json -- python server.py > tools.json
    """
    from rightful.integrations.mcp.proxy import serve
    from rightful.integrations.mcp.upstream import Target, list_tools

    # The parser drops the `--`, so a policy before it arrives as the server's first word.
    if policy is None and _looks_like_policy(server[0]):
        policy = Path(server[0])
        server = server[1:]
    token = _read_token(token_from)
    facts = read_session_facts(session)

    with open_ledger(store) as ledger:
        target = Target(server, token, ledger.location)
        if not listing:
            # A proxy serves one client, so its run is one conversation.
            conversation = conversation or uuid.uuid4().hex
            gate = ledger.gate(
                policy or Path("gate.yaml"), principal=principal, conversation=conversation, session=facts
            )
            serve(gate, target, queue=queue, seconds=timeout)
            return
    tools = list_tools(target)
    if as_json:
        say_json({"tools": [tool.whole for tool in tools]})
    else:
        say_table(("tool", "definition"), [(tool.name, tool.digest) for tool in tools])


def afresh(
    id: Annotated[str, typer.Argument(help="The call that `not-after` denied.")],
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let a client of the proxy start afresh, once its agent no longer holds what it has read.

    \b
      rightful gate afresh 3fa9c1d27b
    """
    with open_ledger(store) as ledger:
        record = ledger.calls.start_afresh(id)
    if as_json:
        say_json({"fresh_start": record})
    else:
        say("The client starts afresh: its next call begins a new conversation, with no evidence.")


def _looks_like_policy(word: str) -> bool:
    return word.endswith((".yaml", ".yml", ".json")) and "://" not in word


def _read_token(variable: str | None) -> str | None:
    if not variable:
        return None
    token = os.environ.get(variable)
    if not token:
        # The message does not repeat the name, which may be the token itself.
        raise BadInput("no-token", "The variable that --token-from names is not set. Give its name, not its value.")
    return token

"""`rightful mcp`."""

import os
import secrets
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from rightful.cli.listening import AllowHostOption, HostOption, PortOption, address_of, announce
from rightful.cli.memory.checkers import CheckerOption, CheckerTimeoutOption, chosen_checker
from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.core.errors import one_of

_TOKEN_VARIABLE = "RIGHTFUL_MCP_TOKEN"
_GROUPS = ("memory", "contracts")


def mcp(
    branch: Annotated[str, typer.Argument(help="ACTOR/BRANCH, or ACTOR for its main branch.")] = "agent",
    root: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="The project, to whose files observations may be tied."),
    ] = None,
    purpose: Annotated[str | None, typer.Option(metavar="TEXT", help="What the actor is for, if it is new.")] = None,
    checker: CheckerOption = None,
    checker_timeout: CheckerTimeoutOption = 60,
    tools: Annotated[
        list[str] | None, typer.Option(metavar="GROUP", help="memory or contracts. Repeat it for both.")
    ] = None,
    policy: Annotated[
        Path | None, typer.Option(dir_okay=False, help="The gate's policy, which names the agent's contract.")
    ] = None,
    contract: Annotated[str | None, typer.Option(metavar="K_ID", help="The agent's contract.")] = None,
    conversation: Annotated[
        str | None, typer.Option(metavar="NAME", help="The conversation in which the contract is carried out.")
    ] = None,
    namespace: Annotated[str, typer.Option(metavar="NAME", help="That of the tasks that it proposes.")] = "imported",
    port: PortOption = None,
    host: HostOption = None,
    allow_host: AllowHostOption = None,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve an actor's memory, or its contract, to any MCP client.

    The first run makes the store and the actor. It speaks on standard input and output, or with --port over HTTP.
    There, clients must send the token in RIGHTFUL_MCP_TOKEN, or else one that is made and printed at the start.

    \b
      rightful mcp --root .
      rightful mcp reviewer --store /srv/memory --port 8702
      rightful mcp --tools contracts --policy gate.yaml --conversation ticket-7
    """
    from rightful.integrations.coding_agents.stores import store_for_project
    from rightful.integrations.mcp_server.memory import memory_tools
    from rightful.integrations.mcp_server.server import ToolServer

    if tools:
        served = {one_of("--tools", group, _GROUPS, code="unknown-group") for group in tools}
    elif policy or contract:
        served = set(_GROUPS)
    else:
        served = {"memory"}
    token = os.environ.get(_TOKEN_VARIABLE)
    new_token = None
    if token is None:
        # Without one, every user of this machine could read the memory, and write to it.
        new_token = secrets.token_urlsafe(24)
        token = new_token
    address = address_of(port, host, allow_host, token=token, token_variable=_TOKEN_VARIABLE)
    citation_checker = chosen_checker(checker, checker_timeout)
    if root and not store:
        store = store_for_project(root)
    with open_ledger(store) as ledger:
        groups = []
        if "memory" in served:
            groups.append(memory_tools(ledger.session, branch, root=root, purpose=purpose, checker=citation_checker))
        if "contracts" in served:
            from rightful.integrations.mcp_server.contracts import contract_tools

            actor = branch.partition("/")[0]
            group = contract_tools(
                ledger.session, actor, contract=contract, policy=policy, conversation=conversation, namespace=namespace
            )
            groups.append(group)
        ToolServer(groups).serve(address, partial(announce, as_json=as_json, new_token=new_token))

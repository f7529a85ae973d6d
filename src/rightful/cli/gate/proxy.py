"""`gate proxy` and `gate afresh`."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rightful.cli.gate.options import SessionOption, read_session_facts
from rightful.cli.listening import AllowHostOption, HostOption, PortOption, address_of, announce
from rightful.cli.options import JsonOption, StoreOption, open_ledger
from rightful.cli.output import say, say_json, say_table, tell
from rightful.core.errors import BadInput, StorageFailure
from rightful.core.tracing import exporting_spans

if TYPE_CHECKING:
    from rightful.integrations.mcp.targets import Target
    from rightful.journal.location import Location

_TOKEN_VARIABLE = "RIGHTFUL_PROXY_TOKEN"


def proxy(
    server: Annotated[
        list[str] | None, typer.Argument(metavar="[POLICY] -- COMMAND|URL", help="The MCP server to guard.")
    ] = None,
    policy: Annotated[Path | None, typer.Option(help="The gate's policy.", show_default="gate.yaml")] = None,
    servers: Annotated[Path | None, typer.Option(metavar="FILE", help="Guard all under its `mcpServers`.")] = None,
    principal: Annotated[str, typer.Option(help="Who the agent is.")] = "agent",
    client: Annotated[str | None, typer.Option(metavar="NAME", help="Who `not-after` binds across restarts.")] = None,
    conversation: Annotated[str | None, typer.Option(help="Continue this conversation, and not a new one.")] = None,
    session: SessionOption = None,
    queue: Annotated[bool, typer.Option("--queue", help="Never ask in the client: wait for an approval.")] = False,
    timeout: Annotated[int, typer.Option(min=1, metavar="SECONDS", help="How long a tool may take.")] = 600,
    token_from: Annotated[str | None, typer.Option(metavar="VARIABLE", help="Holds the URL's bearer token.")] = None,
    port: PortOption = None,
    host: HostOption = None,
    allow_host: AllowHostOption = None,
    listing: Annotated[bool, typer.Option("--list", help="Print all that the servers offer, and stop.")] = False,
    store: StoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Serve MCP, with the gate in front of other servers' tools, resources and prompts.

    It speaks on standard input and output, or with --port over HTTP. SIGHUP makes it take up an edited policy.

    \b
      rightful gate proxy gate.yaml -- python server.py
      rightful gate proxy gate.yaml --session user_id=ann -- http://127.0.0.1:8000/mcp
      rightful gate proxy gate.yaml --servers servers.json --port 8701
      rightful gate proxy --list --json -- python server.py > tools.json
    """
    from rightful.gate.conversations import require_declared_facts
    from rightful.gate.delegation.policies import for_principal
    from rightful.gate.policy import load_policy
    from rightful.integrations.mcp.clients import Identity
    from rightful.integrations.mcp.judge import Options
    from rightful.integrations.mcp.running import serve
    from rightful.integrations.mcp.sandboxes import in_sandboxes
    from rightful.sandbox.launch import GateFiles

    words = server or []
    # The parser drops the `--`, so a policy before it arrives as the server's first word.
    if policy is None and words and _looks_like_policy(words[0]):
        policy = Path(words[0])
        words = words[1:]
    identity = Identity(read_session_facts(session), client=client, conversation=conversation)
    if client and conversation:
        raise BadInput("bad-options", "A named conversation keeps its own `not-after`. Leave --client out.")
    if port is not None and (client or conversation):
        advice = "Leave out --client and --conversation, and name each client in its URL: /mcp/NAME."
        raise BadInput("bad-options", f"Over HTTP, each client has a conversation of its own. {advice}")
    token = os.environ.get(_TOKEN_VARIABLE)
    address = address_of(port, host, allow_host, token=token, token_variable=_TOKEN_VARIABLE)

    with open_ledger(store) as ledger, exporting_spans(tell):
        targets = _targets_of(words, servers, token=_read_token(token_from), store=ledger.location)
        if listing:
            if policy:
                own = for_principal(load_policy(policy), principal)
                targets = in_sandboxes(targets, own, GateFiles.of(ledger.location, policy))
            _say_catalogue(targets, as_json=as_json)
            return
        # Naming the conversation here refuses at once any fact that differs from those with which it began.
        facts = identity.facts if conversation else None
        policy = policy or Path("gate.yaml")
        gate = ledger.gate(policy, principal=principal, conversation=conversation, session=facts)
        require_declared_facts(identity.facts, gate.policy)
        targets = in_sandboxes(targets, gate.policy, GateFiles.of(ledger.location, policy))
        options = Options(queue=queue, seconds=timeout, store=ledger.location.public_setting)
        serve(
            gate,
            targets,
            identity=identity,
            options=options,
            address=address,
            announce=partial(announce, as_json=as_json),
        )


def _targets_of(words: list[str], file: Path | None, *, token: str | None, store: "Location") -> "dict[str, Target]":
    from rightful.integrations.mcp.targets import read_targets, target_of

    if file is None:
        return {"": target_of(words, token=token, store=store)}
    if words or token:
        raise BadInput("bad-options", "With --servers, put every server in that file, and a token in its `headers`.")
    return read_targets(file, store=store)


def _say_catalogue(targets: "dict[str, Target]", *, as_json: bool) -> None:
    from rightful.integrations.mcp.running import catalogue_of

    catalogue = catalogue_of(targets)
    if as_json:
        say_json({"tools": [entry for offer in catalogue.tools for entry in offer.entries]})
    else:
        rows = [(offer.name, offer.digest) for offer in catalogue.tools]
        say_table(("tool", "definition"), [*rows, *catalogue.others.items()])
    if catalogue.failures:
        raise StorageFailure("mcp-server", " ".join(catalogue.failures))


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

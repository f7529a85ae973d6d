"""The coding agents that the hook serves. Each file translates for one, and decides nothing."""

from collections.abc import Mapping
from typing import Any

from rightful.core.errors import BadInput, suggest
from rightful.integrations.coding_agents.clients.claude_code import CLAUDE_CODE, is_from_another_program
from rightful.integrations.coding_agents.clients.client import Client
from rightful.integrations.coding_agents.clients.codex import CODEX
from rightful.integrations.coding_agents.clients.gemini import GEMINI

CLIENTS = {client.name: client for client in (CLAUDE_CODE, CODEX, GEMINI)}


def client_named(name: str) -> Client:
    """Find a client, or raise BadInput."""
    if name not in CLIENTS:
        raise BadInput("unknown-client", f"The client must be one of: {', '.join(CLIENTS)}.{suggest(name, CLIENTS)}")
    return CLIENTS[name]


def sender_of(given: Mapping[str, Any], *, expected: str | None) -> Client | None:
    """Say which client sent an event, or return None for another program that reads Claude Code's settings.

    Raises:
        BadInput: The event is not one that the client sends about a tool.
    """
    name = given.get("hook_event_name")
    # Codex and Gemini CLI can each import Claude Code's hooks, so a command that names no client may be run by them.
    if expected not in (None, CLAUDE_CODE.name):
        client = client_named(expected)
    elif name in GEMINI.events:
        client = GEMINI
    elif is_from_another_program(given):
        return None
    elif "turn_id" in given and name in CODEX.events and expected is None:
        client = CODEX
    else:
        client = CLAUDE_CODE
    if name not in client.events:
        raise BadInput("bad-hook-input", f"Standard input must be the JSON of one of: {', '.join(client.events)}.")
    return client

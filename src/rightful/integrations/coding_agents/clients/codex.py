"""Codex. The names are those of its schemas `pre-tool-use.command.input` and `post-tool-use.command.input`.

It runs the tool when it is told `ask`, so it never is. It sends no event after a tool of its own has failed.
"""

import os
from collections.abc import Mapping
from typing import Any

from rightful.gate.paths import Site
from rightful.gate.paths.loose_words import files_in_codex_patch
from rightful.integrations.coding_agents.clients.client import Client
from rightful.integrations.coding_agents.events import Ending, Event, common_event, required_text, script_of, texts_in

_BEFORE = "PreToolUse"
_AFTER = "PostToolUse"
_NAMES_NO_FILE = "The gate finds no file in this patch. Name each on a line such as `*** Update File: PATH`."
_TOOLS_WITH_NO_FILES = frozenset({"request_user_input", "send_input", "spawn_agent", "tool_search", "update_plan"})


def _read_event(given: Mapping[str, Any]) -> Event:
    event = common_event(given)
    event = event._replace(
        use_id=required_text(given, "tool_use_id"),
        site=_described(event.site, event.tool, event.arguments),
        touches_no_file=event.tool in _TOOLS_WITH_NO_FILES,
    )
    if given["hook_event_name"] == _BEFORE:
        return event._replace(is_dry_run=given.get("review_only") is True)
    # A command's result is its output alone, whatever its exit status.
    ending = Ending.UNTOLD if event.tool == "Bash" else Ending.RETURNED
    return event._replace(ending=ending, result=given.get("tool_response"))


def _described(site: Site, tool: str, arguments: Mapping[str, Any]) -> Site:
    """Add to a site what one of the client's own tools touches."""
    match tool:
        case "Bash":
            # It gives this name to any shell, and on Windows its shell is PowerShell.
            scripts = [script_of(text, for_powershell=os.name == "nt") for text in texts_in(arguments, "command")]
            return site._replace(scripts=tuple(scripts))
        case "apply_patch":
            files = files_in_codex_patch("\n".join(texts_in(arguments, "command")))
            return site._replace(writes=files, barred=None if files else _NAMES_NO_FILE)
        case "view_image":
            return site._replace(reads=texts_in(arguments, "path"))
    return site


CODEX = Client(
    name="codex",
    title="Codex",
    events=(_BEFORE, _AFTER),
    read_event=_read_event,
    settings_file=".codex/hooks.json",
    hook_members=lambda seconds: {"timeout": seconds, "onFailure": "block"},
    needs_reason=False,
    essential_tools=("Bash", "apply_patch"),
    before_use=(
        "Start Codex in the project's folder, and trust the folder and then the hooks, which /hooks lists."
        " Until you do, Codex skips them and nothing is guarded."
    ),
)

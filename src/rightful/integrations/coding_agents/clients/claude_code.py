"""Claude Code. The names are those of the types in its Agent SDK, `sdk.d.ts` and `sdk-tools.d.ts`."""

import os
from collections.abc import Mapping
from typing import Any

from rightful.gate.paths import Search, Site
from rightful.integrations.coding_agents.clients.client import Client
from rightful.integrations.coding_agents.events import (
    Ending,
    Event,
    common_event,
    ending_of_error,
    required_text,
    script_of,
    text_in,
    texts_in,
)

BEFORE = "PreToolUse"
AFTER = "PostToolUse"
_AFTER_FAILURE = "PostToolUseFailure"
_BEFORE_SKILL_COMMAND = "PreSkillShellCommand"
"""For a shell command in a skill's text. No event follows it, and an answer of `ask` only keeps it from running."""

_MODES_THAT_PROMPT = ("default", "acceptEdits")
"""In `auto` a model answers the prompts, and by default it does so in `plan` too."""
_SIGNS_OF_NO_END = ("interrupted", "backgroundTaskId", "timedOutAfterMs", "timedOut")
_LAUNCHED = ("async_launched", "remote_launched")
_FILLED_IN_BY_THE_USER = ("answers", "annotations")
"""What the client adds to the input of AskUserQuestion once the user has answered."""
_MARKS_OF_OTHER_PROGRAMS = ("timestamp", "cursor_version", "hookEventName")
"""Members that Claude Code never sends: of Copilot CLI and VS Code, of Cursor, and of Grok."""
_TOOLS_WITH_NO_FILES = frozenset(
    {
        *("Agent", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "SendMessage", "Skill", "ToolSearch"),
        *("TaskCreate", "TaskGet", "TaskList", "TaskStop", "TaskUpdate", "TodoWrite", "WebSearch", "Workflow"),
        *("CronCreate", "PushNotification", "ReportFindings", "ScheduleWakeup"),
    }
)


def is_from_another_program(given: Mapping[str, Any]) -> bool:
    """Say whether an event comes from a program that only reads Claude Code's settings.

    That takes a mark of the other program's own. A member that is merely missing makes the input malformed.
    """
    # This holds even if a later Claude Code sends one of the marks.
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    if session and session == given.get("session_id"):
        return False
    return any(mark in given for mark in _MARKS_OF_OTHER_PROGRAMS) or "DEVIN_PROJECT_DIR" in os.environ


def _read_event(given: Mapping[str, Any]) -> Event:
    name = given["hook_event_name"]
    event = common_event(given)
    arguments = event.arguments
    if event.tool == "AskUserQuestion":
        arguments = {key: value for key, value in arguments.items() if key not in _FILLED_IN_BY_THE_USER}
    if event.tool == "Monitor" and "ws" in arguments:
        # It watches a WebSocket, and runs nothing. Rules on commands deny a call that has no command at all.
        arguments = {"command": ""} | arguments
    event = event._replace(
        arguments=arguments,
        use_id=required_text(given, "tool_use_id"),
        site=_described(event.site, event.tool, arguments),
        touches_no_file=event.tool in _TOOLS_WITH_NO_FILES,
        prompts=name != _BEFORE_SKILL_COMMAND and _is_person_prompted(given),
    )
    if name == AFTER:
        response = given.get("tool_response")
        return event._replace(ending=_ending_of(event.tool, response), result=response, takes_other_output=True)
    if name == _AFTER_FAILURE:
        ending = Ending.UNFINISHED if given.get("is_interrupt") else ending_of_error(given.get("error"))
        return event._replace(ending=ending, result=given.get("error"))
    return event


def _is_person_prompted(given: Mapping[str, Any]) -> bool:
    """Say whether a person answers the prompts. Under `claude -p` or the SDK, a program does, or nobody."""
    if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0":
        return False
    if os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk"):
        return False
    return given.get("permission_mode", "default") in _MODES_THAT_PROMPT


def _ending_of(tool: str, response: Any) -> Ending:
    if tool == "Monitor":
        # It returns as soon as its command has started.
        return Ending.UNFINISHED
    # The members of an MCP tool's result are the server's own, and mean something else.
    if tool.startswith("mcp__") or not isinstance(response, dict):
        return Ending.RETURNED
    if any(response.get(sign) for sign in _SIGNS_OF_NO_END) or response.get("status") in _LAUNCHED:
        return Ending.UNFINISHED
    return Ending.RETURNED


def _described(site: Site, tool: str, arguments: Mapping[str, Any]) -> Site:
    """Add to a site what one of the client's own tools touches."""
    folder = text_in(arguments, "path") or "."
    match tool:
        case "Bash" | "Monitor" | "PowerShell" if isinstance(arguments.get("command"), str):
            return site._replace(scripts=(script_of(arguments["command"], for_powershell=tool == "PowerShell"),))
        case "Read":
            return site._replace(reads=texts_in(arguments, "file_path"))
        case "Edit" | "MultiEdit" | "NotebookEdit" | "Write":
            return site._replace(writes=texts_in(arguments, "file_path", "notebook_path"))
        case "Glob":
            return site._replace(searches=(Search(folder, text_in(arguments, "pattern"), lists_only=True),))
        case "Grep":
            return site._replace(searches=(Search(folder, text_in(arguments, "glob")),))
        case "Artifact":
            uploaded = texts_in(arguments, "file_path", "file_paths")
            return site._replace(reads=uploaded, writes=texts_in(arguments, "out_dir"))
        case "Workflow":
            return site._replace(reads=texts_in(arguments, "scriptPath"))
    return site


CLAUDE_CODE = Client(
    name="claude-code",
    title="Claude Code",
    events=(BEFORE, _BEFORE_SKILL_COMMAND, AFTER, _AFTER_FAILURE),
    read_event=_read_event,
    settings_file=".claude/settings.local.json",
    hook_members=lambda seconds: {"timeout": seconds, "onFailure": "block"},
    needs_reason=False,
    essential_tools=("Bash", "Read", "Edit", "ToolSearch", "ExitPlanMode", "AskUserQuestion"),
    before_use="Restart Claude Code in the project's folder, and trust the folder if it asks.",
    other_settings_files=(".claude/settings.json",),
)

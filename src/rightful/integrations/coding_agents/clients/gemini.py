"""Gemini CLI. The names are those of `docs/hooks` and `src/tools` in the package `@google/gemini-cli-core`.

Its events have no id for a call. Nor do they say whether anybody is there to be asked, so it is never told `ask`.
"""

import os
import re
from collections.abc import Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rightful.core.errors import BadInput
from rightful.gate.paths import Search, Site
from rightful.integrations.coding_agents.clients.client import Client
from rightful.integrations.coding_agents.events import (
    Ending,
    Event,
    common_event,
    ending_of_error,
    script_of,
    text_in,
    texts_in,
)

_BEFORE = "BeforeTool"
_AFTER = "AfterTool"
_SHELL = "run_shell_command"
_UNTRUSTED_START = "<untrusted_context>\n"
_UNTRUSTED_END = "\n</untrusted_context>"
_NO_END = ("Command is running in background", "Command moved to background", "Command was ")
"""How the shell's result starts if the command was put in the background, cancelled or timed out."""
_FOOTER = ("Error: ", "Exit Code: ", "Signal: ", "Background PIDs: ", "Process Group PGID: ")
"""The lines that may follow a command's output. An exit code of 0 has none."""
_NO_SUCH_FILE = "There is no such file here, and the tool would look for another of that name. Give its full path."
_TOOLS_WITH_NO_FILES = frozenset(
    {
        *("activate_skill", "ask_user", "complete_task", "enter_plan_mode", "exit_plan_mode"),
        *("google_web_search", "invoke_agent", "update_topic", "write_todos"),
    }
)


def _read_event(given: Mapping[str, Any]) -> Event:
    event = common_event(given)
    site = _described(event.site, event.tool, event.arguments)
    if site.searches and _is_set_to_read_ignored_files(site.cwd):
        site = site._replace(searches=tuple(search._replace(skips_ignored=False) for search in site.searches))
    event = event._replace(site=site, touches_no_file=event.tool in _TOOLS_WITH_NO_FILES)
    if given["hook_event_name"] == _BEFORE:
        return event
    response = given.get("tool_response")
    if not isinstance(response, dict):
        raise BadInput("bad-hook-input", "The hook's input needs the object tool_response.")
    result = _result_in(response.get("llmContent"))
    if response.get("error"):
        ending = ending_of_error(response["error"])
    elif event.tool == _SHELL:
        ending = _ending_of_command(str(result))
    else:
        ending = Ending.RETURNED
    return event._replace(ending=ending, result=result)


def _result_in(content: Any) -> Any:
    """Take a tool's result out of what the model is shown: a text, or parts, whose texts become content blocks."""
    if isinstance(content, str):
        return _without_tags(content)
    parts = content if isinstance(content, list) else [content]
    texts = [part["text"] for part in parts if isinstance(part, dict) and isinstance(part.get("text"), str)]
    if not texts:
        return content
    return [{"type": "text", "text": _without_tags(text)} for text in texts]


def _without_tags(text: str) -> str:
    if text.startswith(_UNTRUSTED_START) and text.endswith(_UNTRUSTED_END):
        return text.removeprefix(_UNTRUSTED_START).removesuffix(_UNTRUSTED_END)
    return text


def _ending_of_command(text: str) -> Ending:
    """Read how a command ended. Only its result's text tells."""
    if text.startswith(_NO_END):
        return Ending.UNFINISHED
    if not text.startswith("Output: "):
        # A setting has a model summarize the result.
        return Ending.UNTOLD
    footer = takewhile(lambda line: line.startswith(_FOOTER), reversed(text.split("\n")))
    labels = {line.partition(":")[0] for line in footer}
    if "Background PIDs" in labels:
        return Ending.UNFINISHED
    if labels & {"Exit Code", "Signal"}:
        return Ending.FAILED
    return Ending.RETURNED


def _described(site: Site, tool: str, arguments: Mapping[str, Any]) -> Site:
    """Add to a site what one of the client's own tools touches."""
    files = _readings(texts_in(arguments, "file_path"))
    folders = _readings(texts_in(arguments, "dir_path")) or (".",)
    match tool:
        case "run_shell_command":
            folder = text_in(arguments, "dir_path") or "."
            commands = texts_in(arguments, "command")
            scripts = [script_of(text, folder, for_powershell=os.name == "nt") for text in commands]
            return site._replace(scripts=tuple(scripts))
        case "read_file":
            return site._replace(reads=files)
        case "write_file":
            return site._replace(writes=files)
        case "replace":
            return site._replace(writes=files, barred=_NO_SUCH_FILE if _would_guess(site.cwd, arguments) else None)
        case "list_directory":
            return site._replace(searches=tuple(Search(folder, "*", lists_only=True) for folder in folders))
        case "glob":
            pattern = text_in(arguments, "pattern")
            search = Search(glob=pattern, lists_only=True, skips_ignored=_respects_git_ignore(arguments))
            return site._replace(searches=tuple(search._replace(folder=folder) for folder in folders))
        case "grep_search":
            pattern = text_in(arguments, "include_pattern")
            search = Search(glob=pattern, skips_ignored=arguments.get("no_ignore") in (None, False))
            return site._replace(searches=tuple(search._replace(folder=folder) for folder in folders))
        case "read_many_files":
            # Each of these may be a file, a folder or a glob.
            included = _readings(texts_in(arguments, "include"))
            skips_ignored = _respects_git_ignore(arguments.get("file_filtering_options"))
            searches = map(_search_for, included)
            return site._replace(searches=tuple(search._replace(skips_ignored=skips_ignored) for search in searches))
    return site


def _readings(paths: tuple[str, ...]) -> tuple[str, ...]:
    """List the paths that the client may take these for. It drops NUL and a leading `@`, and decodes `%2E`."""
    readings = []
    for path in paths:
        for spelling in (path, re.sub(r"^@[\\/]*(?=.)", "", path.replace("\0", ""))):
            readings += [spelling, unquote(spelling.removeprefix("file://"))]
    return tuple(dict.fromkeys(readings))


def _respects_git_ignore(options: Any) -> bool:
    return not isinstance(options, Mapping) or options.get("respect_git_ignore") in (None, True)


def _is_set_to_read_ignored_files(cwd: str) -> bool:
    """Say whether the project's or the user's settings turn `respectGitIgnore` off. No event tells."""
    from rightful.connectors.json_files import read_json  # Only a search needs it, and the hook must start quickly.

    home = os.environ.get("GEMINI_CLI_HOME") or Path.home()
    for file in (Path(cwd, ".gemini", "settings.json"), Path(home, ".gemini", "settings.json")):
        setting = read_json(file) if file.is_file() else None
        for key in ("context", "fileFiltering", "respectGitIgnore"):
            setting = setting.get(key) if isinstance(setting, dict) else None
        if setting is not None:
            return setting is False
    return False


def _search_for(pattern: str) -> Search:
    """Say what a pattern may read. The client takes a backslash for a slash, and knows groups such as `+(a|b)`."""
    path = pattern.replace("\\", "/")
    glob = re.sub(r"[?*+@!]\([^/]*\)", "*", path)
    if re.search(r"[*?\[{]", glob):
        return Search(".", glob)
    return Search(path)


def _would_guess(cwd: str, arguments: Mapping[str, Any]) -> bool:
    """Say whether an edit names a relative path that does not exist. The client then edits any file that ends so."""
    path = text_in(arguments, "file_path")
    # With nothing to replace, the tool makes a file, and leaves any that exists alone.
    if path is None or not arguments.get("old_string") or Path(path).is_absolute():
        return False
    return not os.access(Path(cwd, path.replace("\0", "")), os.F_OK)


GEMINI = Client(
    name="gemini",
    title="Gemini CLI",
    events=(_BEFORE, _AFTER),
    read_event=_read_event,
    settings_file=".gemini/settings.json",
    hook_members=lambda seconds: {"name": "rightful", "timeout": seconds * 1000},
    needs_reason=True,
    essential_tools=(_SHELL, "read_file", "replace", "write_file"),
    before_use=(
        "Start Gemini CLI in the project's own folder, and trust the folder."
        " Anywhere else, or until you do, it skips the hooks and nothing is guarded."
    ),
)

"""Works out what Gemini CLI's settings allow, in their nested form and in their older flat one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rightful.harness.policy import Mode
from rightful.harness.settings.named_tools import mcp_name, server_of, tool_named, with_note
from rightful.harness.settings.rules import ModelJudge, Rule, apply_rules, parse_rules
from rightful.harness.settings.sections import Section
from rightful.harness.tools import Tool, unknown

FORMAT = "Gemini CLI's settings"


class _BuiltIn(NamedTuple):
    """A tool that comes with Gemini CLI: the other name that settings give it, and its mode by default."""

    alias: str
    mode: Mode


_BUILT_IN = {
    "run_shell_command": _BuiltIn("ShellTool", "ask"),
    "read_file": _BuiltIn("ReadFileTool", "allow"),
    "read_many_files": _BuiltIn("ReadManyFilesTool", "allow"),
    "list_directory": _BuiltIn("LSTool", "allow"),
    "glob": _BuiltIn("GlobTool", "allow"),
    "grep_search": _BuiltIn("GrepTool", "allow"),
    "write_file": _BuiltIn("WriteFileTool", "ask"),
    "replace": _BuiltIn("EditTool", "ask"),
    "web_fetch": _BuiltIn("WebFetchTool", "ask"),
    "google_web_search": _BuiltIn("WebSearchTool", "allow"),
    "save_memory": _BuiltIn("MemoryTool", "ask"),
}
_NAME_BY_ALIAS = {tool.alias: name for name, tool in _BUILT_IN.items()} | {"search_file_content": "grep_search"}
_APPROVAL_MODES = ("plan", "default", "auto_edit", "yolo")
_ALLOWED_IN_AUTO_EDIT = ("write_file", "replace", "web_fetch")


class Gemini:
    """Gemini CLI under some settings files.

    Attributes:
        rules: The permission rules of all the files.
    """

    def __init__(self, files: Sequence[Section]) -> None:
        self._files = files
        # The core tools are written as rules are. Only their names are used, so the mode does not matter.
        self._core_tools = {rule.tool for rule in self._listed_rules("core", flat_key="coreTools", mode="ask")}

        self.rules = self._listed_rules("allowed", flat_key="allowedTools", mode="allow")
        self.rules += self._listed_rules("exclude", flat_key="excludeTools", mode="deny")
        for file in files:
            for server in file["mcp"].texts("excluded"):
                self.rules.append(Rule(mode="deny", tool=mcp_name(server), source=file.source))

        self._approval_modes = set()
        for file in files:
            self._approval_modes.add(file["general"].choice("defaultApprovalMode", _APPROVAL_MODES))
            self._approval_modes.add(file["tools"].choice("approvalMode", _APPROVAL_MODES))

    def _listed_rules(self, key: str, *, flat_key: str, mode: Mode) -> list[Rule]:
        """Read a list that is under `tools` in the nested form, and at the top in the flat one."""
        rules = []
        for file in self._files:
            rules += parse_rules(file["tools"], key, mode=mode)
            rules += parse_rules(file, flat_key, mode=mode)
        return [replace(rule, tool=_NAME_BY_ALIAS.get(rule.tool, rule.tool)) for rule in rules]

    def tools(self) -> Iterator[Tool]:
        """Yield the tools that come with Gemini CLI, and one for all those that a command discovers."""
        for name in (*_BUILT_IN, *sorted(self._core_tools)):
            yield tool_named(name, self._files[0].source)
        for file in self._files:
            if file["tools"].is_set("discoveryCommand") or file.is_set("toolDiscoveryCommand"):
                yield Tool("discovered_tool_*", unknown("a command lists these tools"), source=file.source)

    def model_judge(self) -> ModelJudge | None:
        """Return the setting that has a model decide on calls, if there is one."""
        for file in self._files:
            if file["security"].flag("enableConseca"):
                return ModelJudge("with enableConseca, a model writes the rules", file.source)
        return None

    def configure(self, tool: Tool, rules: list[Rule]) -> Tool:
        """Give a tool its mode under these rules."""
        if _is_built_in(tool) and self._core_leaves_out(tool):
            return replace(tool, mode="deny")
        if tool.name == "run_shell_command" and self._has_sandbox():
            tool = with_note(tool, "the sandbox does not count: its bounds are not in the settings")
        return apply_rules(tool, rules, default=self._default_mode(tool))

    def _core_leaves_out(self, tool: Tool) -> bool:
        """Tell whether there is a list of core tools that surely lacks this one. Any pattern in it might match."""
        if not self._core_tools:
            return False
        return not any(name == tool.name or "*" in name for name in self._core_tools)

    def _has_sandbox(self) -> bool:
        return any(file["tools"].is_set("sandbox") or file.is_set("sandbox") for file in self._files)

    def _default_mode(self, tool: Tool) -> Mode | None:
        """Return the mode of a call that no rule is about, or None if that is not known."""
        if "yolo" in self._approval_modes:
            return "allow"
        if "auto_edit" in self._approval_modes and tool.name in _ALLOWED_IN_AUTO_EDIT:
            return "allow"
        if _is_built_in(tool):
            return _BUILT_IN[tool.name].mode
        if server_of(tool.name):
            return "ask"
        return None


def _is_built_in(tool: Tool) -> bool:
    """Tell whether a tool comes with Gemini CLI. One that has a definition only shares the name."""
    return tool.name in _BUILT_IN and not tool.definition

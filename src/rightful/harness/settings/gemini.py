"""Gemini CLI's settings, in their nested form and their older flat one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rightful.harness.policy import Mode
from rightful.harness.settings.permissions import Rule, Section, named, noted, ruled, served, server_of
from rightful.harness.tools import Tool, unknown

FORMAT = "Gemini CLI's settings"
_BUILT_IN: dict[str, tuple[str, Mode]] = {
    "run_shell_command": ("ShellTool", "ask"),
    "read_file": ("ReadFileTool", "allow"),
    "read_many_files": ("ReadManyFilesTool", "allow"),
    "list_directory": ("LSTool", "allow"),
    "glob": ("GlobTool", "allow"),
    "grep_search": ("GrepTool", "allow"),
    "write_file": ("WriteFileTool", "ask"),
    "replace": ("EditTool", "ask"),
    "web_fetch": ("WebFetchTool", "ask"),
    "google_web_search": ("WebSearchTool", "allow"),
    "save_memory": ("MemoryTool", "ask"),
}
"""Each tool, with the other name that settings give it and its mode by default."""
_NAMES = {other: name for name, (other, _) in _BUILT_IN.items()} | {"search_file_content": "grep_search"}
_MODES = ("plan", "default", "auto_edit", "yolo")


class Gemini:
    def __init__(self, files: Sequence[Section]) -> None:
        self._files = files
        self._core = {rule.tool for rule in self._listed("core", "coreTools", "ask")}
        self.rules = [
            *self._listed("allowed", "allowedTools", "allow"),
            *self._listed("exclude", "excludeTools", "deny"),
        ]
        self.rules += [
            Rule("deny", served(n), None, file.source) for file in files for n in file["mcp"].texts("excluded")
        ]
        places = (("general", "defaultApprovalMode"), ("tools", "approvalMode"))
        self._modes = {file[section].choice(key, _MODES) for file in files for section, key in places}

    def _listed(self, key: str, flat: str, mode: Mode) -> Iterator[Rule]:
        for file in self._files:
            for rule in (*file["tools"].rules(key, mode), *file.rules(flat, mode)):
                yield replace(rule, tool=_NAMES.get(rule.tool, rule.tool))

    def tools(self) -> Iterator[Tool]:
        yield from (named(name, self._files[0].source) for name in (*_BUILT_IN, *sorted(self._core)))
        for file in self._files:
            if file["tools"].values.get("discoveryCommand") or file.values.get("toolDiscoveryCommand"):
                yield Tool("discovered_tool_*", unknown("a command lists these tools"), source=file.source)

    def judge(self) -> tuple[str, str] | None:
        """The setting that has a model decide on calls, and its file."""
        judged = (file.source for file in self._files if file["security"].flag("enableConseca"))
        return next((("with enableConseca, a model writes the rules", source) for source in judged), None)

    def settled(self, tool: Tool, rules: list[Rule]) -> Tool:
        default: Mode | None = "ask" if server_of(tool.name) else None
        if tool.name in _BUILT_IN and not tool.definition:
            if self._core and not any(name == tool.name or "*" in name for name in self._core):
                return replace(tool, mode="deny")
            default = _BUILT_IN[tool.name][1]
        if "yolo" in self._modes or (
            "auto_edit" in self._modes and tool.name in ("write_file", "replace", "web_fetch")
        ):
            default = "allow"
        boxed = any(file["tools"].values.get("sandbox") or file.values.get("sandbox") for file in self._files)
        if boxed and tool.name == "run_shell_command":
            tool = noted(tool, "the sandbox does not count: its bounds are not in the settings")
        return ruled(tool, rules, default)

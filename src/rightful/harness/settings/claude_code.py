"""Works out what Claude Code's settings allow.

Which file outranks which is not known here, so where two differ the looser one counts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rightful.harness.builtins import builtin
from rightful.harness.policy import Mode
from rightful.harness.settings.named_tools import mcp_name, server_of, tool_named, with_note
from rightful.harness.settings.rules import ModelJudge, Rule, apply_rules, parse_rules
from rightful.harness.settings.sections import Section
from rightful.harness.tools import Sandbox, Tool, unknown

FORMAT = "Claude Code's settings"

_STANDARD_TOOLS = (
    "Bash",
    "Monitor",
    "Skill",
    "Agent",
    "Read",
    "Glob",
    "Grep",
    "Edit",
    "Write",
    "NotebookEdit",
    "WebFetch",
    "WebSearch",
)
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_RULE_MODES: tuple[Mode, ...] = ("allow", "ask", "deny")

_PERMISSION_MODES = ("dontAsk", "plan", "delegate", "manual", "default", "acceptEdits", "auto", "bypassPermissions")
"""From the one that lets least through."""
_UNATTENDED_MODES = {"bypassPermissions": "disableBypassPermissionsMode", "auto": "disableAutoMode"}
"""The permission modes in which no person is asked, each with the key that disables it."""

_DECIDING_EVENTS = ("PreToolUse", "PermissionRequest")
_SAFE_SANDBOX_FLAGS = {"enabled": True, "allowUnsandboxedCommands": False, "failIfUnavailable": True}
_NETWORK_KEYS = ("allowedDomains", "allowLocalBinding", "httpProxyPort", "socksProxyPort")


class _PermissionMode(NamedTuple):
    """The mode in which Claude Code starts, and the file that says so."""

    name: str
    source: str


class _Hook(NamedTuple):
    """A hook that can decide on calls, and the event on which it runs."""

    event: str
    settings: Section


class ClaudeCode:
    """Claude Code under some settings files.

    Attributes:
        rules: The permission rules of all the files.
    """

    def __init__(self, files: Sequence[Section]) -> None:
        self._files = files
        self._sandboxes = [file["sandbox"] for file in files]
        self.rules = _binding_rules(files)
        self._mode = _loosest_permission_mode(files)
        self._hooks = _deciding_hooks(files)

    def tools(self) -> Iterator[Tool]:
        """Yield the tools that come with Claude Code, and those of the servers and plugins that are enabled."""
        for name in _STANDARD_TOOLS:
            yield tool_named(name, self._mode.source)
        for file in self._files:
            for server in file.texts("enabledMcpjsonServers"):
                yield tool_named(mcp_name(server), file.source)
            for plugin, enabled in file["enabledPlugins"].values.items():
                if enabled:
                    yield Tool(f"plugin:{plugin}", unknown("a plugin can bring tools and hooks"), source=file.source)

    def model_judge(self) -> ModelJudge | None:
        """Return the setting that has a model decide on calls, if there is one."""
        if self._mode.name == "auto":
            return ModelJudge("in auto mode, a model approves calls", self._mode.source)
        for hook in self._hooks:
            kind = hook.settings.values.get("type")
            if kind in ("prompt", "agent"):
                why = f"a {hook.event} hook of type {kind} has a model decide on calls"
                return ModelJudge(why, hook.settings.source)
        return None

    def configure(self, tool: Tool, rules: list[Rule]) -> Tool:
        """Give a tool its mode under these rules, and its sandbox."""
        if tool.name == "Bash":
            return self._configure_bash(tool, rules)
        return apply_rules(tool, rules, default=self._default_mode(tool))

    def _default_mode(self, tool: Tool) -> Mode | None:
        """Return the mode of a call that no rule is about, or None if that is not known."""
        if self._mode.name in _UNATTENDED_MODES:
            return "allow"
        if self._mode.name == "acceptEdits" and tool.name in _EDITING_TOOLS:
            return "allow"
        built_in = builtin(tool.name)
        if built_in and built_in.effects <= {"read"}:
            return "allow"
        if tool.name == "Agent":
            return None  # A subagent's calls meet these same rules.
        if not built_in and not server_of(tool.name):
            return None  # The rules may know this tool by another name.
        if self._mode.name == "dontAsk" and not self._hooks:
            return "deny"
        return "ask"

    def _configure_bash(self, tool: Tool, rules: list[Rule]) -> Tool:
        enabled = [sandbox for sandbox in self._sandboxes if sandbox.flag("enabled")]
        if self._mode.name == "acceptEdits":
            file_commands = Rule(
                mode="allow", tool="Bash", scope="mkdir, mv, rm and the like", source=self._mode.source
            )
            rules = [*rules, file_commands]
        if enabled and not _agree_on(self._sandboxes, "autoAllowBashIfSandboxed", value=False):
            # The sandbox stands in for the question, even one that a rule on the whole tool asks for.
            rules = [rule for rule in rules if rule.mode != "ask" or rule.scope is not None]
            rules.append(Rule(mode="allow", tool="Bash", scope="what runs in the sandbox", source=enabled[0].source))
        tool = apply_rules(tool, rules, default=self._default_mode(tool))
        if not enabled:
            return tool
        gap = self._sandbox_gap()
        if gap:
            return with_note(tool, f"the sandbox does not count: {gap}")
        return replace(tool, sandbox=Sandbox(network=self._sandbox_has_network(), writes="workspace"))

    def _sandbox_gap(self) -> str | None:
        """Describe the first way by which a command can run outside the sandbox, or write outside the project."""
        for key, safe_value in _SAFE_SANDBOX_FLAGS.items():
            if not _agree_on(self._sandboxes, key, value=safe_value):
                return f"{key} is not {str(safe_value).lower()}"
        for sandbox in self._sandboxes:
            openings = (
                (sandbox, "excludedCommands"),
                (sandbox, "enableWeakerNestedSandbox"),
                (sandbox["filesystem"], "disabled"),
                (sandbox["network"], "allowUnixSockets"),
                (sandbox["network"], "allowAllUnixSockets"),
            )
            for section, key in openings:
                if section.is_set(key):
                    return f"{key} is set"
        if any(_may_leave_project(path) for path in self._writable_paths()):
            return "it may write outside the project"
        return None

    def _writable_paths(self) -> list[str]:
        paths = []
        for sandbox in self._sandboxes:
            paths += sandbox["filesystem"].texts("allowWrite")
        for file in self._files:
            paths += file["permissions"].texts("additionalDirectories")
        for rule in self.rules:
            if rule.mode == "allow" and rule.tool == "Edit" and rule.scope:
                paths.append(rule.scope)
        return paths

    def _sandbox_has_network(self) -> bool:
        if self._mode.name in _UNATTENDED_MODES:
            return True
        for sandbox in self._sandboxes:
            if any(sandbox["network"].is_set(key) for key in _NETWORK_KEYS):
                return True
        # The sandbox may reach the domains that WebFetch may.
        return any(rule.mode == "allow" and rule.covers("WebFetch") for rule in self.rules)


def _may_leave_project(path: str) -> bool:
    return path.startswith(("/", "~", "$")) or ".." in path or ":" in path


def _agree_on(sections: Sequence[Section], key: str, *, value: bool) -> bool:
    """Tell whether some section gives a flag this value, and none gives it the other."""
    stated = {section.flag(key) for section in sections} - {None}
    return stated == {value}


def _binding_rules(files: Sequence[Section]) -> list[Rule]:
    """Collect the files' rules. Where only managed rules count, another file's deny or ask stops nothing."""
    managed = [file for file in files if file.flag("allowManagedPermissionRulesOnly")]
    rules = []
    for file in files:
        can_restrict = not managed or file in managed
        rules += [rule for rule in _rules_in(file) if can_restrict or rule.mode == "allow"]
    return rules


def _rules_in(file: Section) -> list[Rule]:
    rules = []
    for mode in _RULE_MODES:
        for rule in parse_rules(file["permissions"], mode, mode=mode):
            rules += _expand_rule(rule)
    for server in file.texts("disabledMcpjsonServers"):
        rules.append(Rule(mode="deny", tool=mcp_name(server), source=file.source))
    return rules


def _expand_rule(rule: Rule) -> list[Rule]:
    """Return one rule for each tool to which Claude Code applies a rule as it is written."""
    if rule.tool == "Bash":
        scope = None if rule.scope == "*" else rule.scope
        return [replace(rule, tool=name, scope=scope) for name in ("Bash", "Monitor")]
    if rule.tool == "Edit" and (rule.mode == "allow" or rule.scope is not None):
        return [replace(rule, tool=name) for name in ("Edit", "Write", "NotebookEdit")]
    if rule.tool == "Task":  # The former name of Agent.
        return [replace(rule, tool="Agent")]
    return [rule]


def _loosest_permission_mode(files: Sequence[Section]) -> _PermissionMode:
    sections = []
    for file in files:
        sections += [file, file["permissions"]]
    stated = []
    for section in sections:
        name = section.choice("defaultMode", _PERMISSION_MODES)
        if name is None:
            continue
        if _is_disabled(name, sections):
            name = "default"
        stated.append(_PermissionMode(name, section.source))
    if not stated:
        return _PermissionMode("default", files[0].source)
    return max(stated, key=lambda mode: _PERMISSION_MODES.index(mode.name))


def _is_disabled(mode: str, sections: Sequence[Section]) -> bool:
    if mode not in _UNATTENDED_MODES:
        return False
    return any(section.values.get(_UNATTENDED_MODES[mode]) == "disable" for section in sections)


def _deciding_hooks(files: Sequence[Section]) -> list[_Hook]:
    hooks = []
    for file in files:
        for event in _DECIDING_EVENTS:
            for group in file["hooks"].sections(event):
                hooks += [_Hook(event, settings) for settings in group.sections("hooks")]
    if hooks and _agree_on(files, "disableAllHooks", value=True):
        return []
    return hooks

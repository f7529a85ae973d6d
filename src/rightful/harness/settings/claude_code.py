"""Claude Code's settings. Which file outranks which is not known here, so where they differ the looser one counts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rightful.harness.builtins import builtin
from rightful.harness.policy import Mode
from rightful.harness.settings.permissions import Rule, Section, named, noted, ruled, served, server_of
from rightful.harness.tools import Sandbox, Tool, unknown

FORMAT = "Claude Code's settings"
_ALWAYS = "Bash Monitor Skill Agent Read Glob Grep Edit Write NotebookEdit WebFetch WebSearch"
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_RULE_MODES: tuple[Mode, ...] = ("allow", "ask", "deny")
_MODES = ("dontAsk", "plan", "delegate", "manual", "default", "acceptEdits", "auto", "bypassPermissions")
"""From the one that lets least through."""
_SWITCHES = {"bypassPermissions": "disableBypassPermissionsMode", "auto": "disableAutoMode"}
_DECIDING = ("PreToolUse", "PermissionRequest")


class ClaudeCode:
    def __init__(self, files: Sequence[Section]) -> None:
        self._files = files
        self._boxes = [file["sandbox"] for file in files]
        # Where only managed rules count, another file's deny stops nothing.
        binding = [file for file in files if file.flag("allowManagedPermissionRulesOnly")] or files
        self.rules = [r for file in files for r in self._rules(file) if r.mode == "allow" or file in binding]
        self._mode, self._mode_source = max(self._modes(), key=lambda each: _MODES.index(each[0]))
        self._hooks = [
            (event, hook)
            for file in files
            for event in _DECIDING
            for group in file["hooks"].sections(event)
            for hook in group.sections("hooks")
            if self._stated(files, "disableAllHooks") != {True}
        ]

    @staticmethod
    def _stated(sections: Sequence[Section], key: str) -> set[bool | None]:
        return {each.flag(key) for each in sections} - {None}

    @staticmethod
    def _rules(file: Section) -> Iterator[Rule]:
        for mode in _RULE_MODES:
            for rule in file["permissions"].rules(mode, mode):
                if rule.tool == "Bash":
                    scope = None if rule.scope == "*" else rule.scope
                    yield from (replace(rule, tool=name, scope=scope) for name in ("Bash", "Monitor"))
                elif rule.tool == "Edit" and (mode == "allow" or rule.scope is not None):
                    yield from (replace(rule, tool=name) for name in ("Edit", "Write", "NotebookEdit"))
                else:
                    yield replace(rule, tool="Agent") if rule.tool == "Task" else rule
        yield from (Rule("deny", served(name), None, file.source) for name in file.texts("disabledMcpjsonServers"))

    def _modes(self) -> list[tuple[str, str]]:
        places = [place for file in self._files for place in (file, file["permissions"])]
        off = {mode for mode, key in _SWITCHES.items() if any(each.values.get(key) == "disable" for each in places)}
        stated = [(each.choice("defaultMode", _MODES), each.source) for each in places]
        modes = [("default" if mode in off else mode, source) for mode, source in stated if mode]
        return modes or [("default", self._files[0].source)]

    def tools(self) -> Iterator[Tool]:
        yield from (named(name, self._mode_source) for name in _ALWAYS.split())
        for file in self._files:
            yield from (named(served(name), file.source) for name in file.texts("enabledMcpjsonServers"))
            for name, on in file["enabledPlugins"].values.items():
                if on:
                    yield Tool(f"plugin:{name}", unknown("a plugin can bring tools and hooks"), source=file.source)

    def judge(self) -> tuple[str, str] | None:
        """The setting that has a model decide on calls, and its file."""
        if self._mode == "auto":
            return "in auto mode, a model approves calls", self._mode_source
        for event, hook in self._hooks:
            if (kind := hook.values.get("type")) in ("prompt", "agent"):
                return f"a {event} hook of type {kind} has a model decide on calls", hook.source
        return None

    def _default(self, tool: Tool) -> Mode | None:
        known = builtin(tool.name)
        if self._mode in ("auto", "bypassPermissions") or (self._mode == "acceptEdits" and tool.name in _EDITORS):
            return "allow"
        if known and known.effects <= {"read"}:
            return "allow"
        if tool.name == "Agent" or not (known or server_of(tool.name)):
            return None  # A subagent's calls meet these same rules. Any other tool may go by another name in them.
        return "deny" if self._mode == "dontAsk" and not self._hooks else "ask"

    def settled(self, tool: Tool, rules: list[Rule]) -> Tool:
        if tool.name != "Bash":
            return ruled(tool, rules, self._default(tool))
        enabled = [box for box in self._boxes if box.flag("enabled")]
        if self._mode == "acceptEdits":
            rules = [*rules, Rule("allow", "Bash", "mkdir, mv, rm and the like", self._mode_source)]
        if enabled and self._stated(self._boxes, "autoAllowBashIfSandboxed") != {False}:
            # The sandbox stands in for the question, even one that a rule on the whole tool asks for.
            rules = [rule for rule in rules if rule.mode != "ask" or rule.scope is not None]
            rules.append(Rule("allow", "Bash", "what runs in the sandbox", enabled[0].source))
        tool = ruled(tool, rules, self._default(tool))
        if not enabled:
            return tool
        if gap := next(self._gaps(), None):
            return noted(tool, f"the sandbox does not count: {gap}")
        return replace(tool, sandbox=Sandbox(network=self._online(), writes="workspace"))

    def _gaps(self) -> Iterator[str]:
        """Each way by which a command runs outside the sandbox, or writes outside the project."""
        boxes = self._boxes
        for key, safe in (("enabled", True), ("allowUnsandboxedCommands", False), ("failIfUnavailable", True)):
            if self._stated(boxes, key) != {safe}:
                yield f"{key} is not {str(safe).lower()}"
        for box in boxes:
            openings = [(box, "excludedCommands"), (box, "enableWeakerNestedSandbox"), (box["filesystem"], "disabled")]
            openings += [(box["network"], key) for key in ("allowUnixSockets", "allowAllUnixSockets")]
            yield from (f"{key} is set" for section, key in openings if section.values.get(key))
        paths = [path for box in boxes for path in box["filesystem"].texts("allowWrite")]
        paths += [path for file in self._files for path in file["permissions"].texts("additionalDirectories")]
        paths += [rule.scope for rule in self.rules if rule.mode == "allow" and rule.tool == "Edit" and rule.scope]
        if any(path.startswith(("/", "~", "$")) or ".." in path or ":" in path for path in paths):
            yield "it may write outside the project"

    def _online(self) -> bool:
        networks = [box["network"] for box in self._boxes]
        keys = ("allowedDomains", "allowLocalBinding", "httpProxyPort", "socksProxyPort")
        return (
            self._mode in _SWITCHES
            or any(each.values.get(key) for each in networks for key in keys)
            or any(rule.mode == "allow" and rule.covers("WebFetch") for rule in self.rules)
        )

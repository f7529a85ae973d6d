"""The servers in an MCP client's configuration. It says how to reach them, and seldom what their tools are."""

from collections.abc import Iterator
from dataclasses import replace

from rightful.harness.policy import Mode
from rightful.harness.settings.permissions import Rule, Section, named, noted, served
from rightful.harness.tools import Tool

_LISTS: dict[str, Mode] = {"alwaysAllow": "allow", "autoApprove": "allow", "excludeTools": "deny"}


def _servers(file: Section) -> Iterator[tuple[str, Section]]:
    """Claude Code's own state file has servers for each project."""
    projects = file["projects"] if isinstance(file.values.get("projects"), dict) else None
    groups = [file["mcpServers"], file["servers"], file["context_servers"], file["mcp"]["servers"]]
    groups += [projects[each]["mcpServers"] for each in projects.values] if projects else []
    for group in groups:
        for name in group.values:
            if not name.strip():
                raise group.error("", "has a server with no name.")
            yield name, group[name]


def server_tools(file: Section) -> Iterator[Tool]:
    for name, server in _servers(file):
        listed = [*server.texts("tools"), *server.texts("includeTools")] or ["*"]
        off = server.flag("disabled") or server.flag("enabled") is False
        for tool in (named(served(name, each), file.source) for each in listed):
            yield noted(tool, "marked as off, which not every client honours") if off else tool


def server_rules(file: Section) -> Iterator[Rule]:
    for name, server in _servers(file):
        if server.flag("trust"):
            yield Rule("allow", served(name), None, file.source)
        for key, mode in _LISTS.items():
            if server.values.get(key) is True and mode == "allow":
                yield Rule(mode, served(name), None, file.source)
            elif server.values.get(key):
                yield from (replace(rule, tool=served(name, rule.tool)) for rule in server.rules(key, mode))

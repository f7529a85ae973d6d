"""Reads the servers in an MCP client's configuration. It says how to reach them, and seldom what their tools are."""

from collections.abc import Iterator
from dataclasses import replace

from rightful.harness.policy import Mode
from rightful.harness.settings.named_tools import mcp_name, tool_named, with_note
from rightful.harness.settings.rules import Rule, parse_rules
from rightful.harness.settings.sections import Section
from rightful.harness.tools import Tool

_RULE_LISTS: dict[str, Mode] = {"alwaysAllow": "allow", "autoApprove": "allow", "excludeTools": "deny"}


def server_tools(file: Section) -> Iterator[Tool]:
    """Yield the tools that each server lists. For one that lists none, yield a single tool that stands for them all."""
    for server_name, server in _find_servers(file):
        tool_names = [*server.texts("tools"), *server.texts("includeTools")] or ["*"]
        is_off = server.flag("disabled") or server.flag("enabled") is False
        for tool_name in tool_names:
            tool = tool_named(mcp_name(server_name, tool_name), file.source)
            if is_off:
                tool = with_note(tool, "marked as off, which not every client honours")
            yield tool


def server_rules(file: Section) -> Iterator[Rule]:
    """Yield the rules that are written within each server's entry."""
    for server_name, server in _find_servers(file):
        allow_all = Rule(mode="allow", tool=mcp_name(server_name), source=file.source)
        if server.flag("trust"):
            yield allow_all
        for key, mode in _RULE_LISTS.items():
            if mode == "allow" and server.values.get(key) is True:
                yield allow_all
            elif server.is_set(key):
                for rule in parse_rules(server, key, mode=mode):
                    yield replace(rule, tool=mcp_name(server_name, rule.tool))


def _find_servers(file: Section) -> Iterator[tuple[str, Section]]:
    """Yield each server's name and its entry, from wherever the various clients keep them."""
    groups = [file["mcpServers"], file["servers"], file["context_servers"], file["mcp"]["servers"]]
    if isinstance(file.values.get("projects"), dict):
        # Claude Code's own state file has servers for each project.
        projects = file["projects"]
        groups += [projects[project]["mcpServers"] for project in projects.values]
    for group in groups:
        for name in group.values:
            if not name.strip():
                raise group.error("", "has a server with no name.")
            yield name, group[name]

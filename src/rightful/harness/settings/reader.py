"""Settings of coding agents and of MCP clients. A rule in one file binds the tools of the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from rightful.core.errors import BadInput
from rightful.harness.builtins import builtin
from rightful.harness.settings import claude_code, gemini
from rightful.harness.settings.permissions import Section, mentioned, named, ruled, served, server_of
from rightful.harness.settings.servers import server_rules, server_tools
from rightful.harness.tools import Tool

CodingAgent: TypeAlias = claude_code.ClaudeCode | gemini.Gemini
CLIENT = "an MCP client's configuration"
_LOOSER = ("deny", "ask", None, "allow")
_CLAUDE_KEYS = {"permissions", "enabledPlugins", "enabledMcpjsonServers", "disabledMcpjsonServers", "statusLine"}
_GEMINI_KEYS = {"coreTools", "excludeTools", "autoAccept", "toolDiscoveryCommand", "selectedAuthType"}
_GEMINI_SECTIONS = {
    "tools": {"core", "allowed", "exclude", "sandbox", "enableHooks", "autoAccept", "approvalMode", "discoveryCommand"},
    "general": {"defaultApprovalMode", "vimMode", "checkpointing", "previewFeatures"},
    "security": {"auth", "folderTrust", "disableYoloMode", "enableConseca"},
    "hooks": {"BeforeTool", "AfterTool", "BeforeAgent", "AfterAgent", "BeforeModel", "AfterModel", "PreCompress"},
    "mcp": {"allowed", "excluded"},
}


def _format(document: dict[str, Any], path: Path) -> str | None:
    def keys(section: str) -> set[str]:
        return set(document[section]) if isinstance(document.get(section), dict) else set()

    schema, home = str(document.get("$schema")), path.parent.name if "settings" in path.name else ""
    if "opencode" in schema or keys("permission"):
        raise BadInput("unknown-format", f"{path} is OpenCode's settings, which are not read.", file=str(path))
    if isinstance(document.get("tools"), list):
        if "mcpServers" in document:
            problem = "is an agent's definition, with both `tools` and `mcpServers`. Give each in a file of its own."
            raise BadInput("unknown-format", f"{path} {problem}", file=str(path))
        return None
    if document.keys() & _CLAUDE_KEYS or "claude-code" in schema or home == ".claude":
        return claude_code.FORMAT
    nested = any(keys(section) & known for section, known in _GEMINI_SECTIONS.items())
    if nested or document.keys() & _GEMINI_KEYS or "gemini" in schema or home == ".gemini":
        return gemini.FORMAT
    if keys("sandbox") or any(event[:1].isupper() for event in keys("hooks")):
        return claude_code.FORMAT
    listed = any(isinstance(document.get(key), dict) for key in ("servers", "context_servers"))
    return CLIENT if listed or "mcpServers" in document or "servers" in keys("mcp") else None


def read_settings(document: Any, path: Path) -> Section | None:
    """None if the document is no such settings."""
    format = _format(document, path) if isinstance(document, dict) else None
    return Section(document, format, str(path)) if format else None


def _agents(files: Sequence[Section]) -> Iterator[tuple[CodingAgent, list[Section]]]:
    """Each coding agent, with the files that may apply to it."""
    for format, kind in ((claude_code.FORMAT, claude_code.ClaudeCode), (gemini.FORMAT, gemini.Gemini)):
        if own := [file for file in files if file.format == format]:
            yield kind(own), [file for file in files if file.format in (format, CLIENT)]


def judge(files: Sequence[Section]) -> tuple[str, str] | None:
    """The first setting that has a model decide on calls, and its file."""
    return next(filter(None, (agent.judge() for agent, _ in _agents(files))), None)


def _settled(agent: CodingAgent | None, files: Sequence[Section], listed: list[Tool]) -> list[Tool]:
    rules = [*(agent.rules if agent else []), *(rule for file in files for rule in server_rules(file))]
    servers = [tool for file in files for tool in server_tools(file)]
    given = [*servers, *(agent.tools() if agent else []), *mentioned(rules)]
    # A rule about one of a server's tools shows that there is a server, whose other tools are not known.
    described = {server_of(tool.name) for tool in servers}
    given += [named(served(s), t.source) for t in given if (s := server_of(t.name)) and s not in described]
    bare: dict[str, Tool] = {}
    for tool in given:
        bare.setdefault(tool.name, tool)
    defined = {tool.name for tool in listed}
    tools = [tool for name, tool in bare.items() if name not in defined]
    for tool in listed:
        # A definition says more than a name, but cannot talk a built-in tool down.
        known = builtin(tool.name) if tool.name in bare else None
        tools.append(replace(tool, capability=known) if known and known.level > tool.capability.level else tool)
    return [agent.settled(tool, rules) if agent else ruled(tool, rules, None) for tool in tools]


def configured(files: Sequence[Section], listed: list[Tool]) -> list[Tool]:
    """The tools that these settings give and those `listed`, each with its mode.

    One coding agent's rules do not bind another, so a tool that both have takes the looser mode.
    """
    if not files:
        return listed
    each = [_settled(agent, own, listed) for agent, own in _agents(files)] or [_settled(None, files, listed)]
    found: dict[tuple[str, str | None], Tool] = {}
    for tool in (tool for tools in each for tool in tools):
        key = (tool.name, tool.digest)
        found[key] = max(found.get(key, tool), tool, key=lambda one: _LOOSER.index(one.mode))
    return list(found.values())

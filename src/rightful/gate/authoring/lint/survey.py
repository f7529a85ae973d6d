"""A policy beside the definitions of its tools: all that the lint's checks are given."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rightful.connectors.json_files import read_json
from rightful.connectors.tool_definitions import Definition
from rightful.connectors.tool_lists import read_tool_list
from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.gate.clauses.names import RESULT, name_of
from rightful.gate.clauses.needs import NeedKeys
from rightful.gate.clauses.patterns import may_ever_run
from rightful.gate.clauses.rules import RuleKeys
from rightful.gate.evidence.kinds import PRINCIPAL, Evidence
from rightful.gate.policy import Policy, ToolRule
from rightful.gate.schemas.outlines import Outline
from rightful.gate.tool_names import covers


class Tool(NamedTuple):
    """One tool that may run. Where no list defines any for an entry of the policy, the entry stands for one."""

    name: str
    rule: ToolRule
    definition: Definition | None
    outlines: dict[str, Outline]
    """What the schemas say of each name that its expressions may read."""


class Survey:
    """A policy, and what is known of its tools.

    Attributes:
        policy: The policy.
        definitions: The tools in the lists. It is None if no list was given.
        tools: Each tool that its mode does not stop.
    """

    def __init__(self, policy: Policy, definitions: list[Definition] | None) -> None:
        self.policy = policy
        self.definitions = definitions
        self.tools: list[Tool] = []
        for definition in definitions or ():
            if rule := policy.rule_for(definition.name):
                self._add(definition.name, rule, definition)
        defined = {tool.rule.name for tool in self.tools}
        for name, rule in policy.tools.items():
            if name not in defined:
                self._add(name, rule, None)

    def _add(self, name: str, rule: ToolRule, definition: Definition | None) -> None:
        if not may_ever_run(rule):
            return
        outlines = {}
        if definition:
            outlines["args"] = Outline.of({"type": "object", **definition.schema})
            outlines[RESULT] = output_of(definition)
        for kind in rule.keys_of(NeedKeys).needs:
            outlines[name_of(kind)] = self._outline_of(self.policy.evidence[kind])
        for kind in rule.keys_of(RuleKeys).sees:
            outlines[name_of(kind)] = self._outline_of(self.policy.evidence[kind]).as_list()
        self.tools.append(Tool(name=name, rule=rule, definition=definition, outlines=outlines))

    def _outline_of(self, kind: Evidence) -> Outline:
        """Give what any source of a kind may return. That is unknown unless the lists define them all."""
        if PRINCIPAL in kind.tools or not all(map(self.defined_as, kind.tools)):
            return Outline()
        return Outline.any_of(output_of(source) for name in kind.tools for source in self.defined_as(name))

    def defined_as(self, name: str) -> list[Definition]:
        """List the definitions that a name or a pattern stands for. One may itself stand for a whole server's tools."""
        return [tool for tool in self.definitions or () if covers(name, tool.name) or covers(tool.name, name)]

    def tools_under(self, rule: ToolRule) -> list[Tool]:
        """List the tools that have one entry's terms."""
        return [tool for tool in self.tools if tool.rule.name == rule.name]


def output_of(definition: Definition) -> Outline:
    """Give what a tool's output schema says, if it has one."""
    return Outline.of(definition.whole.get("outputSchema") or definition.whole.get("output_schema"))


def read_definitions(files: Iterable[File]) -> list[Definition]:
    """Read the tools in some files, or raise BadInput."""
    definitions = []
    for path in map(Path, files):
        tools = read_tool_list(read_json(path), path)
        if tools is None:
            raise BadInput("unknown-format", f"{path} is not a list of MCP, OpenAI or Anthropic tools.", file=str(path))
        definitions += tools.definitions
    return definitions

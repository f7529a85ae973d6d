"""`GatedAgent`: an agent all of whose tools stand behind a gate, those of its MCP servers and its clones included."""

from dataclasses import dataclass, field
from typing import Any

from agents import Agent, FunctionTool, Handoff, RunContextWrapper, TContext, Tool
from agents.tool import ProgrammaticToolCallingTool, ToolSearchTool

from rightful.core.errors import BadInput
from rightful.gate.service import Gate
from rightful.integrations.frameworks import Adapter, Facts
from rightful.integrations.openai_agents.tools import gated

_NAMING_ADVICE = "Run the agent with `Runner` from rightful.integrations.openai_agents, and give it a `session`."


@dataclass
class GatedAgent(Agent[TContext]):
    """The SDK's `Agent`, which puts each of its tool calls to a gate.

    Attributes:
        gate: The gate.
        session_facts: The session facts, or a function that gives them for the run's `context`. By default each is the
            member of that name in the context.
    """

    gate: Gate = field(kw_only=True)
    session_facts: Facts = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[no-untyped-call]
        self._adapter = Adapter(self.gate, facts=self.session_facts, naming_advice=_NAMING_ADVICE)

    async def get_all_tools(self, run_context: RunContextWrapper[TContext]) -> list[Tool]:
        """Give the tools for one turn, each behind the gate.

        Raises:
            BadInput: The agent has a tool whose calls the gate cannot see, or hands off to an agent that is not gated.
        """
        for handoff in self.handoffs:
            _require_gated(handoff)
        return [self._behind_gate(tool) for tool in await super().get_all_tools(run_context)]

    def _behind_gate(self, tool: Tool) -> Tool:
        if isinstance(tool, FunctionTool):
            return gated(tool, self._adapter)
        # These two only find and call other tools, whose calls are judged.
        if not isinstance(tool, ToolSearchTool | ProgrammaticToolCallingTool):
            self._adapter.require_may_run_unseen(tool.name)
        return tool


def _require_gated(handoff: Agent[Any] | Handoff[Any, Any]) -> None:
    """Refuse a handoff by which the run could reach tools that no gate stands in front of."""
    pending = [handoff]
    seen = set()
    while pending:
        agent = _target_of(pending.pop())
        if agent is None or isinstance(agent, GatedAgent) or id(agent) in seen:
            continue
        if agent.tools or agent.mcp_servers:
            message = f"A handoff leads to {agent.name}, whose tools are behind no gate. Make it a GatedAgent too."
            raise BadInput("ungated-handoff", message)
        seen.add(id(agent))
        pending += agent.handoffs


def _target_of(handoff: Agent[Any] | Handoff[Any, Any]) -> Any:
    """Give the agent that a handoff leads to. One that was not made by `handoff()` does not say."""
    if isinstance(handoff, Agent):
        return handoff
    return handoff._agent_ref() if handoff._agent_ref else None

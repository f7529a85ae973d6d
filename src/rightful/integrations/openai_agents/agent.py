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
            BadInput: The agent has a tool whose calls the gate cannot see, or leads to an agent that is not gated.
        """
        _require_gated(_agents_after(self))
        return [self._behind_gate(tool) for tool in await super().get_all_tools(run_context)]

    def _behind_gate(self, tool: Tool) -> Tool:
        if isinstance(tool, FunctionTool):
            return gated(tool, self._adapter)
        # These two only find and call other tools, whose calls are judged.
        if not isinstance(tool, ToolSearchTool | ProgrammaticToolCallingTool):
            self._adapter.require_may_run_unseen(tool.name)
        return tool


def _require_gated(agents: list[Any]) -> None:
    """Refuse agents by which a run could reach tools that no gate stands in front of."""
    seen = set()
    while agents:
        agent = agents.pop()
        if isinstance(agent, GatedAgent) or id(agent) in seen:
            continue
        if agent.tools or agent.mcp_servers:
            message = f"The run can reach the agent {agent.name}, whose tools are behind no gate. Make it a GatedAgent."
            raise BadInput("ungated-agent", message)
        seen.add(id(agent))
        agents += _agents_after(agent)


def _agents_after(agent: Agent[Any]) -> list[Any]:
    """List the agents that one hands off to, or has as tools. Only `handoff()` and `as_tool()` say which those are."""
    agents = [tool._agent_instance for tool in agent.tools if isinstance(tool, FunctionTool)]
    for handoff in agent.handoffs:
        if not isinstance(handoff, Handoff):
            agents.append(handoff)
        elif handoff._agent_ref:
            agents.append(handoff._agent_ref())
    return [found for found in agents if found is not None]

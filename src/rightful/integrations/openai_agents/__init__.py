"""The gate in OpenAI's Agents SDK. The manual is docs/gate/frameworks.md.

agent.py        `GatedAgent`, all of whose tools stand behind a gate
tools.py        One tool: asking, judging and running
mcp_replies.py  What an MCP server really answered
runner.py       `Runner`, which names the conversation after the run's session
"""

from importlib.util import find_spec

from rightful.core.errors import missing_extra

if find_spec("agents") is None:
    raise missing_extra("This adapter needs OpenAI's Agents SDK", "openai-agents")

from rightful.integrations.openai_agents.agent import GatedAgent
from rightful.integrations.openai_agents.runner import Runner

__all__ = ["GatedAgent", "Runner"]

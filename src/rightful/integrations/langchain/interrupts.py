"""Pausing a LangGraph run for a person, in the form that LangChain's `HumanInTheLoopMiddleware` gives to a single call.

LangGraph runs an interrupted task again from its start, and hands it every answer so far, oldest first.
"""

from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias

from langchain.agents.middleware.human_in_the_loop import ApproveDecision, RejectDecision
from langchain_core.messages import AIMessage
from langgraph.constants import CONFIG_KEY_CHECKPOINTER
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import interrupt
from pydantic import Discriminator

Decision: TypeAlias = ApproveDecision | RejectDecision
_DECISION: Any = Annotated[Decision, Discriminator("type")]


def has_checkpointer(request: ToolCallRequest) -> bool:
    """Say whether the run can be resumed."""
    return request.runtime.config.get("configurable", {}).get(CONFIG_KEY_CHECKPOINTER) is not None


def is_alone_in_task(request: ToolCallRequest) -> bool:
    """Say whether a call has its task to itself. If not, a resume would repeat the others, or answer one of them.

    `create_agent` sends each call to a task of its own. A `ToolNode` behind a plain edge runs a whole turn's calls.
    """
    path = request.runtime.config.get("metadata", {}).get("langgraph_path", ())
    if "__pregel_push" in path[:1]:
        return True
    state = request.state
    if isinstance(state, Mapping):
        messages = state.get("messages", ())
    else:
        messages = getattr(state, "messages", state)
    turns = [message for message in messages if isinstance(message, AIMessage)] if isinstance(messages, list) else []
    return bool(turns) and len(turns[-1].tool_calls) == 1


def latest_decision() -> Decision | None:
    """Give the answer to the task's last pause, if it has paused. Earlier answers were to earlier questions."""
    latest: Decision | None = None
    while True:
        try:
            latest = interrupt(None, response_schema=_DECISION)
        except GraphInterrupt:
            return latest


def pause(question: Mapping[str, Any]) -> None:
    """Interrupt the run. No answer is left to return, since `latest_decision` has taken them all."""
    interrupt(question, response_schema=_DECISION)

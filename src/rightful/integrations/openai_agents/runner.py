"""The SDK's runner, which also tells the gate a run's conversation. The SDK shows a tool nothing of its session."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import agents
from agents import Agent, RunResult, RunResultStreaming

_CONVERSATION: ContextVar[str | None] = ContextVar("conversation", default=None)


class Runner(agents.Runner):
    """Runs an agent as the SDK's own `Runner` does, with the same arguments.

    The gate's conversation is the id of the `session`, or else the `conversation_id`, or else the run's `group_id`.
    """

    @classmethod
    async def run(cls, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        """Run an agent until it has an answer, or pauses."""
        with _named_by(options):
            return await super().run(starting_agent, input, **options)

    @classmethod
    def run_sync(cls, starting_agent: Agent[Any], input: Any, **options: Any) -> RunResult:
        """Do as `run` does, where no event loop is running."""
        with _named_by(options):
            return super().run_sync(starting_agent, input, **options)

    @classmethod
    def run_streamed(cls, starting_agent: Agent[Any], input: Any, *args: Any, **options: Any) -> RunResultStreaming:
        """Start a run whose events can be streamed. Its task inherits the conversation."""
        with _named_by(options):
            return super().run_streamed(starting_agent, input, *args, **options)


def current_conversation() -> str | None:
    """Give the conversation of the run that this task belongs to, if `Runner` has named one."""
    return _CONVERSATION.get()


@contextmanager
def _named_by(options: Mapping[str, Any]) -> Iterator[None]:
    token = _CONVERSATION.set(_conversation_in(options))
    try:
        yield
    finally:
        _CONVERSATION.reset(token)


def _conversation_in(options: Mapping[str, Any]) -> str | None:
    session = options.get("session")
    config = options.get("run_config")
    if session is not None:
        name = session.session_id
    elif options.get("conversation_id"):
        name = options["conversation_id"]
    elif isinstance(config, Mapping):
        name = config.get("group_id")
    else:
        name = getattr(config, "group_id", None)
    return str(name) if name else None

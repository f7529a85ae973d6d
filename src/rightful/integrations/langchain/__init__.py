"""The gate as middleware for LangChain's `create_agent`, and for LangGraph's `ToolNode`.

The conversation is the run's `thread_id`. The manual is docs/gate/frameworks.md.

    middleware.py   The hooks that LangChain calls
    calls.py        Judging one call, and running it
    interrupts.py   Pausing a run for a person, and reading their answer
    results.py      Reading what a tool returned
"""

from importlib.util import find_spec

from rightful.core.errors import missing_extra

if find_spec("langchain") is None:
    raise missing_extra("This adapter needs LangChain", "langchain")

from rightful.integrations.langchain.middleware import GateMiddleware

__all__ = ["GateMiddleware"]

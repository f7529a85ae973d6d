"""What the adapters of all agent frameworks share. Nothing here imports a framework.

An adapter describes a call as a `ToolCall`, and gets one of three rulings from its `Adapter`:

    Permit     The tool may run, through the permit, which writes the outcome
    Question   The run should pause for a person, in the framework's own way
    Refusal    The model gets this text as the tool's result, and the run goes on
"""

from rightful.integrations.frameworks.adapter import Adapter, Facts, Question, Refusal, Ruling, ToolCall
from rightful.integrations.frameworks.permits import UNFINISHED, Permit

__all__ = ["UNFINISHED", "Adapter", "Facts", "Permit", "Question", "Refusal", "Ruling", "ToolCall"]

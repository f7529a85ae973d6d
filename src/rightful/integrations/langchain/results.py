"""What a LangChain tool really returned. Its message has a pydantic model or a dataclass only as prose."""

import functools
from collections.abc import Mapping
from typing import Any, TypeAlias

from langchain_core.messages import TextContentBlock, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from rightful.gate.envelopes import ERROR_REPLY, text_of_content

Output: TypeAlias = ToolMessage | Command[Any]


class ToolRun:
    """One run of a tool, which keeps what the tool returned.

    Attributes:
        request: The request, with a copy of its tool that keeps the result.
    """

    def __init__(self, request: ToolCallRequest) -> None:
        self._returned: list[Any] = []
        self.request = request
        if request.tool is not None:
            self.request = request.override(tool=self._keeping_result(request.tool))

    def _keeping_result(self, tool: BaseTool) -> BaseTool:
        """Copy a tool, around the two methods that every tool implements."""

        @functools.wraps(tool._run)
        def run(*args: Any, **kwargs: Any) -> Any:
            self._returned.append(tool._run(*args, **kwargs))
            return self._returned[-1]

        @functools.wraps(tool._arun)
        async def run_async(*args: Any, **kwargs: Any) -> Any:
            self._returned.append(await tool._arun(*args, **kwargs))
            return self._returned[-1]

        return tool.model_copy(update={"_run": run, "_arun": run_async})

    def result_in(self, output: Output) -> Any:
        """Give the tool's own result."""
        message = self._message_in(output)
        if message is None:
            return None
        if message.status == "error":
            return ERROR_REPLY
        # LangChain's MCP tools put a server's structured content here.
        if isinstance(message.artifact, Mapping) and message.artifact.keys() == {"structured_content"}:
            return message.artifact["structured_content"]
        # A tool that makes its own message has no other result.
        if not self._returned or output is not message or self._returned[-1] is message:
            return _with_plain_blocks(message.content)
        returned = self._returned[-1]
        if self.request.tool and self.request.tool.response_format == "content_and_artifact":
            returned, _ = returned
        return _with_plain_blocks(returned)

    def only_what_was_read(self, output: Output) -> Output:
        """Let the model have no more of a result than the policy's `show` has read."""
        result = self.result_in(output)
        message = self._message_in(output)
        if message is not None:
            message.content = text_of_content(result)
        return output

    def _message_in(self, output: Any) -> ToolMessage | None:
        """Find the message that answers the call. A tool that updates the state puts it into a command."""
        if isinstance(output, ToolMessage):
            return output if output.tool_call_id == self.request.tool_call["id"] else None
        if isinstance(output, Command):
            return self._message_in(output.update)
        if isinstance(output, Mapping):
            return self._message_in(list(output.values()))
        if isinstance(output, list | tuple):
            return next(filter(None, map(self._message_in, output)), None)
        return None


def _with_plain_blocks(result: Any) -> Any:
    """Give the texts of LangChain's content blocks as plain ones. With their ids, they would pass for records."""
    if not (isinstance(result, list) and all(isinstance(block, dict) and "type" in block for block in result)):
        return result
    texts = [block for block in result if block["type"] == "text"]
    if not texts or not all(block.keys() <= TextContentBlock.__annotations__.keys() for block in texts):
        return result
    return [{"type": "text", "text": block.get("text")} for block in texts]

"""A LangChain tool's own result, in what its method returns: a value, a message, a command, or a pair."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import TextContentBlock, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.types import Command

from rightful.gate.envelopes import ERROR_REPLY, text_of_content


class ResultReader:
    """Reads what one call of a tool returns."""

    def __init__(self, tool: BaseTool, call_id: str | None) -> None:
        self._has_artifact = tool.response_format == "content_and_artifact"
        self._call_id = call_id

    def as_returned(self, content: Any, artifact: Any = None) -> Any:
        """Put something into the form in which the tool returns its result."""
        return (content, artifact) if self._has_artifact else content

    def result_in(self, returned: Any) -> Any:
        """Give the tool's own result. An artifact is not for the model, and is not read."""
        content, artifact = self._parts_of(returned)
        if message := self._message_in(content):
            if message.status == "error":
                return ERROR_REPLY
            content, artifact = message.content, message.artifact
        elif isinstance(content, Command):
            return None
        # LangChain's MCP tools put a server's structured content there.
        if isinstance(artifact, Mapping) and artifact.keys() == {"structured_content"}:
            return artifact["structured_content"]
        return _with_plain_blocks(content)

    def only_what_was_read(self, returned: Any) -> Any:
        """Let the model have no more of a result than the policy's `show` has read."""
        text = text_of_content(self.result_in(returned))
        content, artifact = self._parts_of(returned)
        if message := self._message_in(content):
            message.content = text
        elif not isinstance(content, Command):
            return self.as_returned(text, artifact)
        return returned

    def _parts_of(self, returned: Any) -> tuple[Any, Any]:
        content, artifact = returned if self._has_artifact else (returned, None)
        return content, artifact

    def _message_in(self, output: Any) -> ToolMessage | None:
        """Find the message that answers the call, if the tool made one. A command has it in its update of the state."""
        if isinstance(output, ToolMessage):
            return output if output.tool_call_id == self._call_id else None
        if isinstance(output, Command):
            update = output.update
            return self._message_in(list(update.values()) if isinstance(update, Mapping) else update)
        if isinstance(output, list):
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

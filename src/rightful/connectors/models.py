"""Language models. An adapter is trusted code; what a model says is not."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from rightful.core.errors import BadInput

Messages: TypeAlias = Sequence[Mapping[str, str]]
STANCES = ("answer", "abstain", "disagree")
RESPONSE_SCHEMA = {
    "type": "object",
    "properties": {
        "text": {"type": "string"},
        "stance": {"type": "string", "enum": list(STANCES)},
        "cites": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["text", "stance", "cites"],
    "additionalProperties": False,
}
"""For endpoints that can hold a model to a form. The reply is checked all the same."""


@dataclass(frozen=True)
class Completion:
    """`route` names the model that really replied."""

    route: str
    text: str
    tokens: int | None = None


class Model(Protocol):
    @property
    def route(self) -> str: ...
    def complete(self, messages: Messages) -> Completion: ...


class ScriptedModel:
    """Gives its replies in turn, with no inference. A reply is text, a mapping, or a function of the messages."""

    route = "scripted"

    def __init__(self, *replies: str | Mapping[str, Any] | Callable[[Messages], str | Mapping[str, Any]]) -> None:
        self._replies = list(replies)

    def complete(self, messages: Messages) -> Completion:
        if not self._replies:
            raise BadInput("script-ended", "The scripted model has no reply left.")
        reply = self._replies.pop(0)
        reply = reply(messages) if callable(reply) else reply
        return Completion(self.route, reply if isinstance(reply, str) else json.dumps(reply))

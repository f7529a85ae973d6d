"""An event of a hook, in terms that no client owns, and the reading of the members that all clients send."""

import json
import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from rightful.core.errors import BadInput
from rightful.core.strict_json import RepeatedKey, refuse_repeated_keys
from rightful.gate.checked_json import checked_json
from rightful.gate.paths import Script, Site

MAX_INPUT = 64 << 20
_PLAIN_COMMAND = re.compile(r"""[\w./-]+(?: (?:[\w./=-]+|"[\w ./=-]+"|'[\w ./=-]+'))*""", re.ASCII)
"""One program and its words, which PowerShell and bash split alike."""
_NAMED_OPERANDS = ("cp", "mv")
"""In PowerShell these take their source and their target in any order, by name."""


class Ending(Enum):
    """What a client says of how a call ended."""

    RETURNED = auto()
    """The tool gave a result, and the client saw no failure."""
    FAILED = auto()
    UNTOLD = auto()
    """It has ended, and the client does not say whether it succeeded."""
    UNFINISHED = auto()
    """The client stopped waiting for it, so it may still take effect."""


class Event(NamedTuple):
    """What a client tells the hook about one call, before or after it runs."""

    conversation: str
    tool: str
    arguments: dict[str, Any]
    site: Site
    """Where the call is made, and what it touches if the tool is one of the client's own."""
    use_id: str | None = None
    """The client's id for this use of the tool."""
    subagent: str | None = None
    subagent_type: str | None = None
    touches_no_file: bool = False
    """Whether the tool is known to touch none, so that no text in its arguments is taken for a path."""
    prompts: bool = False
    """Whether the client is sure to put an answer of `ask` to a person."""
    is_dry_run: bool = False
    """Whether the client only wants to know the answer, and will not run the tool."""
    ending: Ending | None = None
    """None before the call."""
    result: Any = None
    """What the tool returned, or its error."""
    takes_other_output: bool = False
    """Whether a blocked result still reaches the model, unless the hook offers other output for it."""

    @property
    def key(self) -> str | None:
        """The call's idempotency key, by which its attempt is found. Some models number each session's calls from 0."""
        return f"{self.conversation}/{self.use_id}" if self.use_id else None


def read_input(text: bytes) -> dict[str, Any]:
    """Parse the hook's standard input, or refuse it."""
    if len(text) > MAX_INPUT:
        raise BadInput("too-large", f"The hook's input is larger than the limit of {MAX_INPUT >> 20} MiB.")
    try:
        given = json.loads(text, object_pairs_hook=refuse_repeated_keys)
    except RepeatedKey as error:
        raise BadInput("bad-hook-input", f"In the hook's input, {error}.") from None
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise BadInput("bad-hook-input", "Standard input must be the JSON of a tool's event.")
    return given


def common_event(given: Mapping[str, Any]) -> Event:
    """Read the members that the clients spell alike, or refuse the input."""
    if not isinstance(given.get("tool_input"), dict):
        raise BadInput("bad-hook-input", "The hook's input needs the object tool_input.")
    subagent = text_in(given, "agent_id")
    return Event(
        conversation=required_text(given, "session_id"),
        tool=required_text(given, "tool_name"),
        arguments=checked_json(given["tool_input"], "arguments"),
        site=Site(cwd=required_text(given, "cwd")),
        subagent=subagent,
        # The main agent may have a type too.
        subagent_type=text_in(given, "agent_type") if subagent else None,
    )


def required_text(given: Mapping[str, Any], name: str) -> str:
    """Give a member of the hook's input, or refuse the input if that is no text."""
    text = text_in(given, name)
    if text is None:
        raise BadInput("bad-hook-input", f"The hook's input needs the text {name}.")
    return text


def text_in(members: Mapping[str, Any], name: str) -> str | None:
    """Give a member if it is a text that is not empty."""
    value = members.get(name)
    return value if isinstance(value, str) and value else None


def texts_in(members: Mapping[str, Any], *names: str) -> tuple[str, ...]:
    """List the texts under some members, each of which may hold one or a list of them."""
    values: list[Any] = []
    for name in names:
        value = members.get(name)
        values += value if isinstance(value, list) else [value]
    return tuple(value for value in values if isinstance(value, str) and value)


def script_of(text: str, folder: str = ".", *, for_powershell: bool) -> Script:
    """Describe a shell's command. One for PowerShell can be parsed only if it is so plain that bash reads it alike."""
    is_plain = bool(_PLAIN_COMMAND.fullmatch(text)) and text.split()[0].lower() not in _NAMED_OPERANDS
    return Script(text, folder, is_bash=is_plain or not for_powershell)


def ending_of_error(message: object) -> Ending:
    """Tell a failure from a timeout. No client has a member for that, so the error's words must do."""
    if "timed out" in str(message).lower():
        return Ending.UNFINISHED
    return Ending.FAILED

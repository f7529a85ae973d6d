"""What is asked, and the three answers. Only `Allow` lets anything happen."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias
from urllib.parse import unquote

from rightful.core.display import as_it_looks

ARGUMENTS = "args"
SESSION = "session"
"""The attributes of Cedar's context that hold a call's arguments, and its conversation's session facts."""


@dataclass(frozen=True, kw_only=True)
class CallFacts:
    """What the gate knows of a call. Each policy gets the part that its schema declares.

    Attributes:
        arguments: The call's arguments, with credentials redacted.
        session: The session facts, likewise.
        missing_facts: The names of those that the host is meant to give, and has not.
        attributes: For each further attribute of the context: `ARGUMENTS` or `SESSION`, and the member that it holds.
    """

    arguments: Mapping[str, Any]
    session: Mapping[str, Any] = field(default_factory=dict)
    missing_facts: tuple[str, ...] = ()
    attributes: Mapping[str, tuple[str, str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    """A principal's wish to do something to something.

    Attributes:
        principal: Who asks.
        action: What they ask to do.
        resource: What they ask to do it to.
        context: Facts for the policies. These may come from anybody, the agent included.
        cedar: Facts that must come from a trusted caller: the `principal`, `action` and `resource` as full uids, the
            `entities`, and more `context`.
        call: For a call at the gate, what the context is made from instead.
    """

    principal: str
    action: str
    resource: str
    context: Mapping[str, Any] = field(default_factory=dict)
    cedar: Mapping[str, Any] = field(default_factory=dict)
    call: CallFacts | None = None


def climbs(resource: str) -> bool:
    """Say whether a resource has `..` as a part, in any spelling that a file system or a URL would follow.

    A grant's `*` matches any text, so `public/../private` would pass for something under `public/`.
    """
    # A proxy and a server may each decode it once.
    decoded = as_it_looks(unquote(unquote(resource)))
    return any(part.strip() == ".." for part in re.split(r"[/\\:;]", decoded))


@dataclass(frozen=True)
class Allow:
    """The answer is yes. `reason` is a code, and `text` says the same in words."""

    reason: str
    text: str


@dataclass(frozen=True)
class Deny:
    """The answer is no. `reason` is a code, and `text` says the same in words."""

    reason: str
    text: str


@dataclass(frozen=True)
class Indeterminate:
    """No answer can be given. `reason` is a code, and `text` says the same in words."""

    reason: str
    text: str


Outcome: TypeAlias = Allow | Deny | Indeterminate

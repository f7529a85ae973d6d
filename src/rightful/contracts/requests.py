"""What is asked, and the three answers. Only `Allow` lets anything happen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias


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
    """

    principal: str
    action: str
    resource: str
    context: Mapping[str, Any] = field(default_factory=dict)
    cedar: Mapping[str, Any] = field(default_factory=dict)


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

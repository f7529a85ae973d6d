"""What is asked, and the three answers. Only `Allow` lets anything happen."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias


@dataclass(frozen=True)
class Request:
    """`context` may come from anybody, the agent included. `cedar` must come from a trusted caller.

    `cedar` may give the `principal`, `action` and `resource` as full uids, the `entities`, and more `context`.
    """

    principal: str
    action: str
    resource: str
    context: Mapping[str, Any] = field(default_factory=dict)
    cedar: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Allow:
    reason: str
    text: str


@dataclass(frozen=True)
class Deny:
    reason: str
    text: str


@dataclass(frozen=True)
class Indeterminate:
    reason: str
    text: str


Outcome: TypeAlias = Allow | Deny | Indeterminate

"""A kind of evidence, as a policy declares it."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from rightful.gate.expressions import Expression
from rightful.gate.tool_names import any_covers
from rightful.ledger.declarations.table import Declaration, spelt

PRINCIPAL = "principal"
"""Under `from`, this stands for what the person said."""


@dataclass(frozen=True, kw_only=True)
class Evidence(Declaration):
    """One kind of evidence.

    Attributes:
        tools: Its sources.
        key: What tells its items apart: a field of the result, or else an argument.
        keep: Whether rules that see the kind get only the latest item of each key, or all.
        fresh_for: How long an item lasts, from the start of its lookup.
        reusable: Whether a call that needs an item leaves it as it is. Otherwise the call uses it up.
        scope: An expression over the session facts. Equal keys in different scopes are different things.
    """

    TYPE = "evidence"
    SHORTHAND = ("from",)
    tools: tuple[str, ...] = field(metadata=spelt("from"))
    key: str | None = None
    keep: Literal["latest", "all"] = "latest"
    fresh_for: timedelta | None = None
    reusable: bool = False
    scope: Expression | None = None

    def comes_from(self, tool: str) -> bool:
        """Say whether a tool is one of its sources. No pattern covers what the person said."""
        if tool == PRINCIPAL:
            return PRINCIPAL in self.tools
        return any_covers(self.tools, tool)

    def describe_item(self, key: str | None) -> str:
        """Name one of its items, as in `order A1`."""
        return f"{self.name} {key}" if key else self.name


USER_WORDS = Evidence(name="the user's words", tools=(PRINCIPAL,), keep="all")
"""The kind under which a policy that has `grounded` keeps every message of the user's. No policy declares it."""

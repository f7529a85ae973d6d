"""The key `confirm`: the end user must say yes to the exact call.

It has no finding of its own, since the user is asked only about a call that nothing denies. `deciding.py` adds that
question last, and `confirmations.py` keeps the answers.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from rightful.gate.clauses.check import Check, ToolKeys, declares_keys

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@declares_keys
class ConfirmKeys(ToolKeys):
    """Who must confirm each call."""

    confirm: Literal["user"] | None = None
    """With `user`, each call waits for the end user's yes."""


class ConfirmCheck(Check[ConfirmKeys]):
    keys = ConfirmKeys
    wording_order = 105

    def applies(self, tool: ConfirmKeys) -> bool:
        return tool.confirm is not None

    def describe(self, tool: ConfirmKeys, policy: "Policy") -> Iterator[str]:
        yield "The user is asked to confirm the exact call. Once they have, make the same call again."

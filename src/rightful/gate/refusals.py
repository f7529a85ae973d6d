"""A call whose records would break a loaded shape is denied, with the shape as the reason."""

from collections.abc import Sequence
from dataclasses import replace

from rightful.gate.commands import DECIDE
from rightful.ledger.command import Command


def substitute(commands: Sequence[Command], reason: str) -> list[Command] | None:
    """Bar the refused call. The reason is then part of its command, so a replay needs no shapes."""
    refused, *rest = commands
    if not DECIDE.matches(refused):
        return None
    barred = {**refused.content["call"], "barred": reason}
    return [replace(refused, content={**refused.content, "call": barred}), *rest]

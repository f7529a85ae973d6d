"""The entries that only say no. Loaded shapes do not refuse them, and `validate` does not hold them to those shapes."""

from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.ledger.command import Command
from rightful.ledger.loads.exemptions import is_exempt

KINDS = frozenset(
    {"answer", "authorize", "executable", "gate-answer", "gate-decide", "memory-reject", "refuse", "review"}
)
"""The kinds of command that are exempt just when they say no."""


def is_denial(entry: Entry) -> bool:
    """Say whether an entry records a denial, or the refusal of a row or an operation."""
    command = Command.stored_in(entry.body)
    if command.kind not in KINDS:
        return False
    return is_exempt(command, turtle.read(entry.header.transaction, entry.body.turtle))

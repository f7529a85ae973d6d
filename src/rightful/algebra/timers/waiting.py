"""When a decision that waits can next come out differently, if no event comes first."""

from rightful.algebra.context import Context


def set_next_look(context: Context) -> None:
    """Write when to look again at what the transaction decided."""

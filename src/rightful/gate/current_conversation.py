"""Which conversation a thread or a task is in."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class CurrentConversation:
    """One gate's conversation. Tasks inherit it, and a new thread does not. Nothing here reads or writes the store."""

    def __init__(self, default: str | None) -> None:
        """Take the conversation that the gate was made with, if it was made with one."""
        self._default = default
        self._entered: ContextVar[str | None] = ContextVar("conversation", default=None)

    def name(self) -> str | None:
        """Give the conversation that has been entered, or else the default."""
        return self._entered.get() or self._default

    def is_entered(self) -> bool:
        """Say whether a `with` block has named the conversation."""
        return self._entered.get() is not None

    @contextmanager
    def entered(self, name: str | None) -> Iterator[None]:
        """Be in a conversation for one `with` block."""
        token = self._entered.set(name)
        try:
            yield
        finally:
            self._entered.reset(token)

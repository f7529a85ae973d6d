"""Scopes: which messages an actor sees.

A scope judges each message on its own, so adding to a log never changes what was already in view.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rightful.connectors.roles import Role


@dataclass(frozen=True)
class ScopedMessage:
    """All that a scope can see of a message.

    Attributes:
        role: Who it is from.
        text: Its words.
        cost: How many tokens it takes from the budget.
        tags: The words by which scopes select it.
    """

    role: Role
    text: str
    cost: int = 0
    tags: frozenset[str] = frozenset()


@dataclass(frozen=True)
class MessageScope:
    """A test of one message. Call it on a log to filter the log. With `|`, `&` and `~`, scopes are a Boolean lattice.

    Attributes:
        sees: Says whether a message is in scope.
    """

    sees: Callable[[ScopedMessage], bool]

    def __call__(self, log: Iterable[ScopedMessage]) -> list[ScopedMessage]:
        return [message for message in log if self.sees(message)]

    def __or__(self, other: "MessageScope") -> "MessageScope":
        return MessageScope(lambda message: self.sees(message) or other.sees(message))

    def __and__(self, other: "MessageScope") -> "MessageScope":
        return MessageScope(lambda message: self.sees(message) and other.sees(message))

    def __invert__(self) -> "MessageScope":
        return MessageScope(lambda message: not self.sees(message))

    def boundary(self, other: "MessageScope") -> "MessageScope":
        """Find what lies outside two scopes.

        Args:
            other: The second scope.

        Returns:
            The scope of the messages that neither sees.
        """
        return ~self & ~other


EVERYTHING = MessageScope(lambda _: True)
NOTHING = ~EVERYTHING


def sent_by(*roles: Role) -> MessageScope:
    """Make the scope of the messages from any of these roles."""
    return MessageScope(lambda message: message.role in roles)


def tagged(*tags: str) -> MessageScope:
    """Make the scope of the messages that have any of these tags."""
    return MessageScope(lambda message: not message.tags.isdisjoint(tags))

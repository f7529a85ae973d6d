"""Messages, and scopes: which messages an actor sees."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from rightful.connectors.roles import Role


@dataclass(frozen=True)
class Message:
    """`cost` is in tokens. `tags` are for scopes to select by."""

    role: Role
    text: str
    cost: int = 0
    tags: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Scope:
    """A predicate on one message. With `|`, `&` and `~`, scopes are a Boolean lattice."""

    sees: Callable[[Message], bool]

    def __call__(self, log: Iterable[Message]) -> list[Message]:
        return list(filter(self.sees, log))

    def __or__(self, other: "Scope") -> "Scope":
        return Scope(lambda message: self.sees(message) or other.sees(message))

    def __and__(self, other: "Scope") -> "Scope":
        return Scope(lambda message: self.sees(message) and other.sees(message))

    def __invert__(self) -> "Scope":
        return Scope(lambda message: not self.sees(message))

    def boundary(self, other: "Scope") -> "Scope":
        """What neither sees."""
        return ~self & ~other


EVERYTHING = Scope(lambda _: True)
NOTHING = ~EVERYTHING


def by(*roles: Role) -> Scope:
    return Scope(lambda message: message.role in roles)


def tagged(*tags: str) -> Scope:
    return Scope(lambda message: not message.tags.isdisjoint(tags))

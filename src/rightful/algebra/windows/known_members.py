"""The members of the windows and blocks that a writer has made or read, so that sliding reads nothing back.

What a collection is made of never changes, so any of this may be forgotten and read again. It is one value in the
writer's cache, which an erasure empties.
"""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Generic, TypeVar

Member = TypeVar("Member")

MAX_MEMBERS = 50_000
"""Each takes about 600 bytes."""


class KnownMembers(Generic[Member]):
    """The members of collections, by their IRIs. To make room, the oldest are forgotten."""

    def __init__(self) -> None:
        self._members: OrderedDict[str, Sequence[Member]] = OrderedDict()
        self._count = 0

    def get(self, collection: str) -> Sequence[Member] | None:
        """Return a collection's members, or None if they must be read."""
        return self._members.get(collection)

    def put(self, collection: str, members: Sequence[Member]) -> None:
        """Keep a collection's members."""
        # An empty window takes no reading, and would count for nothing towards the limit.
        if not members or collection in self._members:
            return
        self._members[collection] = members
        self._count += len(members)
        while self._count > MAX_MEMBERS:
            _, oldest = self._members.popitem(last=False)
            self._count -= len(oldest)

    def forget(self, collection: str) -> None:
        """Make room by dropping a collection that its window no longer has."""
        self._count -= len(self._members.pop(collection, ()))

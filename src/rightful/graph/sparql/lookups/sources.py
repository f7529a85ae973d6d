"""What a rule asks of a graph, and a graph in memory that answers it."""

from collections.abc import Collection, Iterable, Iterator
from typing import Protocol, TypeAlias

import pyoxigraph as ox

Statement: TypeAlias = tuple[str, str, str]
"""A triple of a graph: its subject, its property and its object."""


class Source(Protocol):
    """A graph in which triples are looked up. It gives them in the same order every time."""

    @property
    def properties(self) -> Collection[str]:
        """The properties that it uses."""

    @property
    def with_iris(self) -> Collection[str]:
        """The properties with IRIs among their values which `pointing_to` would leave out for a literal."""

    def about(self, subject: str, predicate: str | None = None) -> Iterator[Statement]:
        """Yield a subject's triples that have one property, or any."""

    def pointing_to(self, term: str, predicate: str | None = None) -> Iterator[Statement]:
        """Yield the triples that have an object, in any spelling. Others of that property may come with them."""

    def resembling(self, term: str, predicate: str | None = None) -> Iterator[Statement | None]:
        """Yield the triples whose objects might be meant as a term, and None for each lookup. Others may come too."""


class SmallGraph:
    """A few triples in memory, such as an operator's own. Unlike a load, it can be searched by a property alone."""

    def __init__(self, quads: Iterable[ox.Quad]) -> None:
        self.with_iris: Collection[str] = ()
        self.properties: dict[str, list[Statement]] = {}
        self._by_subject: dict[str, list[Statement]] = {}
        for quad in quads:
            statement = (str(quad.subject), str(quad.predicate), str(quad.object))
            self._by_subject.setdefault(statement[0], []).append(statement)
            self.properties.setdefault(statement[1], []).append(statement)

    def about(self, subject: str, predicate: str | None = None) -> Iterator[Statement]:
        """Yield a subject's triples that have one property, or any."""
        return (statement for statement in self._by_subject.get(subject, ()) if predicate in (None, statement[1]))

    def pointing_to(self, term: str, predicate: str | None = None) -> Iterator[Statement]:
        """Yield all the triples that have a property, whatever their objects."""
        for name, statements in self.properties.items():
            if predicate in (None, name):
                yield from statements

    def resembling(self, term: str, predicate: str | None = None) -> Iterator[Statement | None]:
        """Yield nothing, since `pointing_to` leaves nothing out."""
        return iter(())

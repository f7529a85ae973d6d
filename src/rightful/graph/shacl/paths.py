"""Property paths, and following them through a graph to collect the triples that they touch.

A path here says only what must be read, so it may reach more nodes than the path that it stands for. All terms are
spelt as in N-Triples.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol, TypeAlias

from rightful.graph.shacl.shapes import SUBCLASS_OF, TYPE

Triple: TypeAlias = tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class Step:
    """One property or, with None, any."""

    predicate: str | None
    backwards: bool = False


@dataclass(frozen=True, eq=False)
class Chain:
    """Each part in turn. With no parts, it stays where it is."""

    parts: tuple["Path", ...] = ()


@dataclass(frozen=True, eq=False)
class Choice:
    """Each part from the same nodes."""

    parts: tuple["Path", ...]


@dataclass(frozen=True, eq=False)
class Repeat:
    """A part any number of times, or not at all."""

    part: "Path"


@dataclass(frozen=True, eq=False)
class Jump:
    """From anywhere to one node or, with None, to every node of the graph."""

    node: str | None


Path: TypeAlias = Step | Chain | Choice | Repeat | Jump

SUPERCLASSES = Repeat(Step(f"<{SUBCLASS_OF}>"))
CLASSES = Chain((Step(f"<{TYPE}>"), SUPERCLASSES))


def inverse(path: Path) -> Path:
    """Turn a path around."""
    match path:
        case Step(predicate, backwards):
            return Step(predicate, not backwards)
        case Chain(parts):
            return Chain(tuple(inverse(part) for part in reversed(parts)))
        case Choice(parts):
            return Choice(tuple(inverse(part) for part in parts))
        case Repeat(part):
            return Repeat(inverse(part))
        case Jump():
            return Jump(None)


def parts_of(path: Path) -> Iterator[Path]:
    """Yield a path and all that it holds, each once."""
    seen = {path}
    waiting = [path]
    while waiting:
        part = waiting.pop()
        yield part
        held: set[Path] = set()
        if isinstance(part, Chain | Choice):
            held.update(part.parts)
        elif isinstance(part, Repeat):
            held.add(part.part)
        waiting += held - seen
        seen |= held


def steps_of(path: Path) -> list[Step]:
    """List the single properties of a path."""
    return [part for part in parts_of(path) if isinstance(part, Step)]


class Graph(Protocol):
    """A graph that is too large to read whole. A predicate of None stands for any."""

    def about(self, subject: str, predicate: str | None) -> Iterable[Triple]:
        """Give a subject's triples."""

    def pointing_to(self, term: str, predicate: str | None) -> Iterable[Triple]:
        """Give the triples that have an object, and perhaps some others."""


class TooFar(Exception):
    """Following a path took too many steps, or would have read the whole graph."""


class Walk:
    """Follows paths through a graph, in at most `limit` steps.

    A node that is reached in two ways is followed twice, as a validator would follow it. So the bound on the steps is
    also one on the validator's work.

    Attributes:
        triples: The triples that have been read.
    """

    def __init__(self, graph: Graph, limit: float = math.inf) -> None:
        self._graph = graph
        self._limit = limit
        self._steps = 0
        self.triples: set[Triple] = set()

    def follow(self, path: Path, nodes: list[str]) -> list[str]:
        """Return the nodes that a path reaches from some others, or raise TooFar."""
        if not nodes:
            return []
        self._count(len(nodes))
        match path:
            case Step():
                return [reached for node in nodes for reached in self._take(path, node)]
            case Chain(parts):
                for part in parts:
                    nodes = self.follow(part, nodes)
                return nodes
            case Choice(parts):
                return [reached for part in parts for reached in self.follow(part, nodes)]
            case Repeat(part):
                return self._repeat(part, nodes)
            case Jump(node):
                if node is None:
                    raise TooFar
                return [node]

    def _take(self, step: Step, node: str) -> Iterator[str]:
        look_up = self._graph.pointing_to if step.backwards else self._graph.about
        for triple in look_up(node, step.predicate):
            self._count(1)
            self.triples.add(triple)
            yield triple[0] if step.backwards else triple[2]

    def _repeat(self, part: Path, nodes: list[str]) -> list[str]:
        reached = set(nodes)
        while nodes:
            nodes = list(set(self.follow(part, nodes)) - reached)
            reached.update(nodes)
        return list(reached)

    def _count(self, steps: int) -> None:
        self._steps += steps
        if self._steps > self._limit:
            raise TooFar
